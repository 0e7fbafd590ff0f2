"""The S3 robot's accelerometer and gyro."""

import hashlib
import math
import struct

from .chip import Chip, Clock, read_padded, saturate
from .inertia import Inertia, RateGyro

_STATUS, _ACCELERATION, _GYRO_Z, _INTERNAL_STATUS = 0x03, 0x0C, 0x16, 0x21
_FIRST_WRITABLE, _ACCELERATION_RANGE, _GYRO_RANGE = 0x40, 0x41, 0x43
_INIT_CONTROL, _INIT_LOW, _INIT_HIGH, _INIT_DATA = 0x59, 0x5B, 0x5C, 0x5E
_POWER_CONFIGURATION, _POWER_CONTROL, _COMMAND = 0x7C, 0x7D, 0x7E
_GYRO_ON, _ACCELEROMETER_ON, _SOFT_RESET = 0x02, 0x04, 0xB6
_INIT_OK, _INIT_ERROR = 1, 2
_RESET_TIME, _WAKE_TIME, _INIT_TIME = 0.002, 0.00045, 0.02
_CONFIGURATION_SIZE = 8192
_CONFIGURATION_SHA256 = "2d75e68e343a13ff99be98261dfbd99d9e8c6f267da9e3c5aeb883276ad178db"


class BMI270(Chip):
    """Reads zero until Bosch's configuration is loaded, byte for byte, and the sensors are turned on.

    An upload is lost in power saving and for 450 us after it, and so is a chunk of odd length.
    Loading takes 20 ms and works once for each reset. x is ahead.
    The chip is upside down, as the maker's firmware suggests, so z points at the floor.

    Not modelled: data rates and filters (every read is fresh), the gyro's start-up time, noise beyond
    the simulator's drift and scale error, tilt, ordinary acceleration, temperature, sensor time, the
    FIFO, interrupts and the motion features.
    """

    name = "BMI270"

    def __init__(self, clock: Clock, inertia: Inertia) -> None:
        self._inertia = inertia
        self._gyro = RateGyro(inertia)
        super().__init__(clock)

    def reset(self) -> None:
        self._registers = bytearray(128)
        self._registers[0] = 0x24
        self._registers[_FIRST_WRITABLE : _GYRO_RANGE + 1] = b"\xa8\x02\xa9\x00"
        self._registers[_POWER_CONFIGURATION] = 0x03
        self._pointer = 0
        self._configuration = bytearray(_CONFIGURATION_SIZE)
        self._awake_at = self._loaded_at = math.inf
        self._verdict = 0

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        if self._pointer == _INIT_DATA:
            self._upload(data[1:])
            return
        for register, value in enumerate(data[1:], self._pointer):
            self._store(register, value)

    def read(self, count: int) -> bytes:
        registers, start = self._registers, self._pointer
        registers[_INTERNAL_STATUS] = self._verdict if self.has_reached(self._loaded_at) else 0
        powered = registers[_POWER_CONTROL] if registers[_INTERNAL_STATUS] == _INIT_OK else 0
        registers[_STATUS] = 0x10 | (powered & (_GYRO_ON | _ACCELEROMETER_ON)) << 5
        if start <= _ACCELERATION + 5 and start + count > _ACCELERATION:
            per_g = 16384 >> (registers[_ACCELERATION_RANGE] & 3) if powered & _ACCELEROMETER_ON else 0
            ahead = saturate(self._inertia.sample_shock() * per_g)
            struct.pack_into("<3h", registers, _ACCELERATION, ahead, 0, -per_g)
        if start <= _GYRO_Z < start + count:
            rate = -self._gyro.sample(16.384 * (1 << (registers[_GYRO_RANGE] & 7)))
            struct.pack_into("<h", registers, _GYRO_Z, saturate(rate) if powered & _GYRO_ON else 0)
        self._pointer += count
        return read_padded(registers, start, count)

    def _store(self, register: int, value: int) -> None:
        if register == _COMMAND and value == _SOFT_RESET:
            self.reset()
            self.deaf_until = self.clock.now + _RESET_TIME
        elif _FIRST_WRITABLE <= register < _COMMAND:
            self._registers[register] = value
        if register == _POWER_CONFIGURATION:
            self._awake_at = math.inf if value & 1 else min(self._awake_at, self.clock.now + _WAKE_TIME)
        elif register == _INIT_CONTROL and value == 1:
            is_whole = hashlib.sha256(self._configuration).hexdigest() == _CONFIGURATION_SHA256
            self._verdict = _INIT_OK if is_whole and not self._verdict else _INIT_ERROR
            self._loaded_at = self.clock.now + _INIT_TIME

    def _upload(self, chunk: bytes) -> None:
        registers = self._registers
        start = 2 * (registers[_INIT_LOW] & 0x0F | registers[_INIT_HIGH] << 4)
        fits = len(chunk) % 2 == 0 and start + len(chunk) <= _CONFIGURATION_SIZE
        if fits and self.has_reached(self._awake_at) and not registers[_INIT_CONTROL]:
            self._configuration[start : start + len(chunk)] = chunk
