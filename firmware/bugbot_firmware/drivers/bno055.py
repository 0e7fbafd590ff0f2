"""Bosch's BNO055: a motion sensor that works out its own heading, and learns its own gyro's bias."""

import struct

from ..motion import shortest_turn
from . import const
from .chip import Bus
from .imu import Imu

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Steps

_IDENTITY = const(0x00)
_PAGE = const(0x07)
_ACCELERATION = const(0x08)
_HEADING = const(0x1A)
_MODE = const(0x3D)
_POWER_MODE = const(0x3E)
_TRIGGER = const(0x3F)

_CONFIGURING = const(0x00)
_WITHOUT_COMPASS = const(0x08)  # the motors' magnets are too near for a compass
_RESET = const(0x20)
_BOOT_MS = const(700)
_MODE_CHANGE_MS = const(20)
_PER_G = const(981)
_PER_DEGREE = const(16)


class BNO055(Imu):
    name = "BNO055"
    sample_ms = 10

    def __init__(self, bus: Bus) -> None:
        super().__init__(bus, 0x28)
        self._acceleration = bytearray(6)
        self._angle = bytearray(2)
        self._chip_heading: float | None = None

    def set_up(self) -> "Steps":
        try:
            self.read_byte(_IDENTITY)
        except OSError:
            yield _BOOT_MS  # it is silent for this long after power-up too
        self.identify(self.read_byte(_IDENTITY) == 0xA0)
        self.write_byte(_MODE, _CONFIGURING)
        yield _MODE_CHANGE_MS
        try:
            self.write_byte(_TRIGGER, _RESET)
        except OSError:
            pass  # it may reset before it has acknowledged
        yield _BOOT_MS
        for register in (_POWER_MODE, _PAGE, _TRIGGER):
            self.write_byte(register, 0)
        self.write_byte(_MODE, _WITHOUT_COMPASS)
        self._chip_heading = None
        yield _MODE_CHANGE_MS

    def sample(self, seconds: float) -> bool:
        self.read_into(_ACCELERATION, self._acceleration)
        x, y, z = struct.unpack("<3h", self._acceleration)
        if not (x or y or z):  # not even gravity: it has been reset
            return False
        self.feel(x / _PER_G, y / _PER_G, z / _PER_G, seconds)
        self.read_into(_HEADING, self._angle)
        heading = struct.unpack("<h", self._angle)[0] / _PER_DEGREE
        if self._chip_heading is not None:
            self.heading = (self.heading + self.sign * shortest_turn(heading - self._chip_heading)) % 360
        self._chip_heading = heading
        return True
