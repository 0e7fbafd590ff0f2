"""What every chip on the I2C bus has in common."""

import math
from typing import Protocol

NO_CHIP = 19  # MicroPython's ENODEV and ETIMEDOUT on the ESP32, whatever this computer calls them
TIMED_OUT = 116
_ROUNDING = 1e-9


class Clock(Protocol):
    now: float  # seconds


class Chip:
    """One `write` or `read` is one transfer. A write names the register, and a read carries on there."""

    name: str

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.deaf_until = -math.inf
        self.reset()

    def reset(self) -> None:
        """Forget everything, as when the power goes."""
        raise NotImplementedError

    def write(self, data: bytes) -> None:
        raise NotImplementedError

    def read(self, count: int) -> bytes:
        raise NotImplementedError

    def answers(self) -> bool:
        return self.has_reached(self.deaf_until)

    def has_reached(self, time: float) -> bool:
        return self.clock.now + _ROUNDING >= time


def read_padded(memory: bytearray, start: int, count: int) -> bytes:
    """`count` bytes, with zeros for those past the end."""
    return bytes(memory[start : start + count]).ljust(count, b"\0")


def saturate(value: float) -> int:
    """The nearest number that a signed 16-bit register can hold."""
    return max(-32768, min(32767, round(value)))
