"""One driver for each chip. They are handed their bus and the time, so they also run on chip models."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


def const(value: "T") -> "T":
    """MicroPython's compiler writes such a number straight into the code, so its name takes no memory."""
    return value
