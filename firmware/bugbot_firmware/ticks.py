"""Millisecond times that wrap round, as the chip's own counter does after twelve days."""

WRAP = 1 << 30
_HALF = WRAP // 2


def since(now: int, then: int) -> int:
    """Milliseconds from `then` to `now`, right across a wrap. Negative if `then` is still to come."""
    return ((now - then + _HALF) & (WRAP - 1)) - _HALF


def later(time: int, milliseconds: int) -> int:
    """The time that many milliseconds on."""
    return (time + milliseconds) & (WRAP - 1)


def from_seconds(seconds: float) -> int:
    """A laptop's or a simulator's clock, as such a time."""
    return round(seconds * 1000) % WRAP
