"""Bosch's BMI270: an accelerometer and a gyro. It gives a rate of turn, which we add up to a heading."""

import struct

from . import const
from .chip import CHUNK, POWER_UP_MS, Bus, ChipError, check_blob
from .imu import Imu

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Bytes, Steps

_IDENTITY = const(0x00)
_DATA = const(0x0C)
_INTERNAL_STATUS = const(0x21)
_INIT_CONTROL = const(0x59)
_INIT_ADDRESS = const(0x5B)
_INIT_DATA = const(0x5E)
_POWER_SAVING = const(0x7C)
_POWER_CONTROL = const(0x7D)
_COMMAND = const(0x7E)

_RESET = const(0xB6)
_SENSORS_ON = const(0x0E)
_BLOB_SIZE = const(8192)
_GYRO_START_MS = const(50)
# At the ranges that a reset leaves: 8 g and 2000 degrees a second.
_PER_G = const(4096)
_PER_DEGREE_A_SECOND = const(16.384)

_SPELL_SECONDS = const(0.4)
_STEADY_SPREAD = const(1.5)  # degrees a second; a hand is never this steady
_LARGEST_BIAS = const(3.0)
_SPELLS_REMEMBERED = const(8)


class BMI270(Imu):
    name = "BMI270"

    def __init__(self, bus: Bus, blob_folder: str) -> None:
        super().__init__(bus, 0x68)
        self._blob = blob_folder + "bmi270_configuration.bin"
        self._chunk = bytearray(CHUNK)
        self._data = bytearray(12)
        self._bias = _GyroBias()
        self._rate = 0.0

    @property
    def sign(self) -> int:
        return self.chosen_sign or self.z_up

    def set_up(self) -> "Steps":
        yield POWER_UP_MS
        self.identify(self.read_byte(_IDENTITY) == 0x24)
        check_blob(self._blob, _BLOB_SIZE)
        self.write_byte(_COMMAND, _RESET)
        yield 2
        self.write_byte(_POWER_SAVING, 0)
        yield 1
        self.write_byte(_INIT_CONTROL, 0)
        with open(self._blob, "rb") as file:
            for offset in range(0, _BLOB_SIZE, CHUNK):
                file.readinto(self._chunk)
                yield from self.in_turn(self._write_chunk, offset, self._chunk)
        self.write_byte(_INIT_CONTROL, 1)
        yield 20
        if self.read_byte(_INTERNAL_STATUS) & 0xF != 1:
            raise ChipError("failed")
        self.write_byte(_POWER_CONTROL, _SENSORS_ON)
        self._rate = 0.0
        yield _GYRO_START_MS

    def sample(self, seconds: float) -> bool:
        self.read_into(_DATA, self._data)
        x, y, z, _, _, anticlockwise = struct.unpack("<6h", self._data)
        if not (x or y or z):  # not even gravity: it has been reset
            return False
        self.feel(x / _PER_G, y / _PER_G, z / _PER_G, seconds)
        measured = -anticlockwise / _PER_DEGREE_A_SECOND
        self._bias.watch(measured, seconds, self.motors_on)
        rate = (measured - self._bias.value) * self.sign
        self.heading = (self.heading + (self._rate + rate) / 2 * seconds) % 360
        self._rate = rate
        return True

    def _write_chunk(self, offset: int, chunk: "Bytes") -> None:
        """The address goes with every attempt, since a failed one may have moved it on."""
        self.write(_INIT_ADDRESS, bytes((offset // 2 & 0xF, offset // 2 >> 4)))
        self.write(_INIT_DATA, chunk)


class _GyroBias:
    """What the gyro reads when nothing turns: its mean over short spells of steady rest."""

    _lowest: float
    _highest: float

    def __init__(self) -> None:
        self.value = 0.0
        self._spells = 0
        self._settling = False
        self._begin_spell()

    def watch(self, rate: float, seconds: float, motors_on: bool) -> None:
        self._lowest, self._highest = min(self._lowest, rate), max(self._highest, rate)
        if motors_on or abs(rate) > _LARGEST_BIAS or self._highest - self._lowest > _STEADY_SPREAD:
            self._settling = True
            self._begin_spell()
            return
        self._seconds += seconds
        self._degrees += rate * seconds
        if self._seconds >= _SPELL_SECONDS:
            if not self._settling:  # the first spell after a move holds the last of its coasting
                self._spells = min(self._spells + 1, _SPELLS_REMEMBERED)
                self.value += (self._degrees / self._seconds - self.value) / self._spells
            self._settling = False
            self._begin_spell()

    def _begin_spell(self) -> None:
        self._seconds = self._degrees = 0.0
        self._lowest, self._highest = _LARGEST_BIAS, -_LARGEST_BIAS
