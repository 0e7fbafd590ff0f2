"""Millisecond times that wrap round, as the chip's own counter does after twelve days."""

from .drivers import const

WRAP = 1 << 30  # on the chip this is a long integer, so any sum that reaches it takes memory
_MASK = const(0x3FFFFFFF)
_HALF = const(0x20000000)


def since(now: int, then: int) -> int:
    """Milliseconds from `then` to `now`, right across a wrap. Negative if `then` is still to come."""
    return ((now - then) & _MASK ^ _HALF) - _HALF


def later(time: int, milliseconds: int) -> int:
    """The time that many milliseconds on."""
    return (time - _HALF + milliseconds) & _MASK ^ _HALF


def from_seconds(seconds: float) -> int:
    """A laptop's or a simulator's clock, as such a time."""
    return round(seconds * 1000) % WRAP
