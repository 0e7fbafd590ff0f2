"""One driver for each chip. They are handed their bus and the time, so they also run on chip models."""


def const(value: int) -> int:
    """MicroPython's compiler writes such a number straight into the code, so its name takes no memory."""
    return value
