"""The P4 robot's orientation sensor, which works out its own heading."""

import struct

from .chip import Chip, Clock, read_padded, saturate
from .inertia import Inertia, RateGyro

_PAGE, _ACCELERATION, _GYRO_Z, _HEADING = 0x07, 0x08, 0x18, 0x1A
_LINEAR_ACCELERATION, _DATA_END, _CALIBRATION, _SYSTEM_STATUS = 0x28, 0x34, 0x35, 0x39
_UNITS, _MODE, _POWER, _TRIGGER = 0x3B, 0x3D, 0x3E, 0x3F
_CONFIGURING, _FIRST_FUSION_MODE, _RESET = 0x00, 0x08, 0x20
_WITH_ACCELEROMETER, _WITH_GYRO = (1, 4, 5, 7, 8, 9, 10, 11, 12), (3, 5, 6, 7, 8, 11, 12)
_RESET_TIME, _TIME_TO_START, _TIME_TO_STOP = 0.65, 0.007, 0.019
_COUNTS_PER_G = 981
_COUNTS_PER_DEGREE = 16


class BNO055(Chip):
    """Reads zero until it is put in a measuring mode, and gives a heading only in a fusion mode.

    It is off the bus for 650 ms after a reset. A change of mode takes 7 ms, or 19 ms back to
    configuring, and writes are lost meanwhile. Settings change only while configuring.
    The heading grows clockwise from where fusion began. x is ahead and z is up.

    Not modelled: clock stretching (see the flaky-bus fault), the wait after power-up, the magnetometer
    and north, calibration (always complete), tilt, quaternions, ordinary acceleration, other units,
    axis remapping, low power, interrupts, and any effect of the settings on page 1.
    """

    name = "BNO055"

    def __init__(self, clock: Clock, inertia: Inertia) -> None:
        self._inertia = inertia
        self._gyro = RateGyro(inertia)
        super().__init__(clock)

    def reset(self) -> None:
        self._pages = (bytearray(128), bytearray(128))
        self._pages[0][:_PAGE] = b"\xa0\xfb\x32\x0f\x11\x03\x15"
        self._pages[0][_CALIBRATION + 1] = 0x0F  # the self-test passed
        self._pages[0][_UNITS] = 0x80
        self._pages[1][_PAGE : _PAGE + 4] = b"\x01\x0d\x6d\x38"
        self._page = self._pointer = 0
        self._settled_at = self.clock.now
        self._heading = self._last_angle = 0.0

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        for register, value in enumerate(data[1:], self._pointer):
            if self.has_reached(self._settled_at):
                self._store(register, value)

    def read(self, count: int) -> bytes:
        start = self._pointer
        if self._page == 0:
            self._measure(range(start, start + count))
        self._pointer += count
        return read_padded(self._pages[self._page], start, count)

    def _store(self, register: int, value: int) -> None:
        configuring = self._pages[0][_MODE] == _CONFIGURING
        if register == _PAGE:
            self._page = value & 1
        elif (self._page, register) == (0, _TRIGGER):
            if value & _RESET:
                self.reset()
                self.deaf_until = self.clock.now + _RESET_TIME
        elif (self._page, register) == (0, _MODE):
            self._set_mode(value & 0x0F)
        elif configuring and (_PAGE + 1 if self._page else _UNITS) <= register < 128:
            self._pages[self._page][register] = value

    def _set_mode(self, mode: int) -> None:
        if mode != self._pages[0][_MODE]:
            self._pages[0][_MODE] = mode
            self._settled_at = self.clock.now + (_TIME_TO_START if mode else _TIME_TO_STOP)
            self._heading, self._last_angle = 0.0, self._inertia.angle

    def _measure(self, asked: range) -> None:
        registers, inertia = self._pages[0], self._inertia
        running = self.has_reached(self._settled_at) and registers[_POWER] & 3 != 2
        mode = registers[_MODE] if running else _CONFIGURING
        fusing = mode >= _FIRST_FUSION_MODE
        registers[_ACCELERATION:_DATA_END] = bytes(_DATA_END - _ACCELERATION)
        registers[_CALIBRATION] = 0xFF if fusing else 0
        registers[_SYSTEM_STATUS] = 5 if fusing else 6 if mode else 0

        if mode in _WITH_ACCELEROMETER:
            wants_shock = _ACCELERATION in asked or _LINEAR_ACCELERATION in asked
            ahead = saturate(inertia.sample_shock() * _COUNTS_PER_G) if wants_shock else 0
            struct.pack_into("<3h", registers, _ACCELERATION, ahead, 0, _COUNTS_PER_G)
            if fusing:  # the same again, split into movement and gravity
                struct.pack_into("<6h", registers, _LINEAR_ACCELERATION, ahead, 0, 0, 0, 0, _COUNTS_PER_G)
        if mode in _WITH_GYRO and _GYRO_Z in asked:
            struct.pack_into("<h", registers, _GYRO_Z, self._gyro.sample(_COUNTS_PER_DEGREE))
        if fusing:
            angle = inertia.angle
            self._heading += inertia.sign * (angle - self._last_angle)
            self._last_angle = angle
            counts = round(self._heading * _COUNTS_PER_DEGREE) % (360 * _COUNTS_PER_DEGREE)
            struct.pack_into("<h", registers, _HEADING, counts)
