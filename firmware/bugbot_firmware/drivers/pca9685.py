"""NXP's PCA9685: sixteen PWM channels, three for each motor's H-bridge."""

import struct

from . import const
from .chip import POWER_UP_MS, Bus
from .motor_chip import MotorChip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Steps

_MODE = const(0x00)
_FIRST_CHANNEL = const(0x06)
_ALL_OFF_HIGH = const(0xFD)
_PRESCALE = const(0xFE)

_SLEEP = const(0x10)
_AUTO_INCREMENT = const(0x20)
_RESTART = const(0x80)
_PRESCALE_FOR_1_KHZ = const(5)
_FULL = const(0x1000)  # as a duty, always on; in the ON or OFF register, the bit that means "always"


class PCA9685(MotorChip):
    name = "PCA9685"

    def __init__(self, bus: Bus, bridges: "tuple[tuple[int, int, int], ...]") -> None:
        """Each bridge is three channels: the speed, the one that is high for forward, and for backward."""
        self._bridges = bridges
        self._duties = [0] * 16
        self._times = bytearray(4)
        super().__init__(bus, 0x40, tuple(range(len(bridges))))

    def set_up(self) -> "Steps":
        yield POWER_UP_MS
        self.write_stop()
        self.identify(True)  # it has no identity register, so an answer has to do
        self.write_byte(_MODE, _SLEEP)  # the prescale can only be set asleep
        self.write_byte(_PRESCALE, _PRESCALE_FOR_1_KHZ)
        self.write_byte(_MODE, 0)
        yield 1
        self.write_byte(_MODE, _RESTART | _AUTO_INCREMENT)

    def write_powers(self) -> bool:
        for motor, (speed, forward, backward) in enumerate(self._bridges):
            power = self.powers[motor]
            high, low = (forward, backward) if power > 0 else (backward, forward)
            self._set_duty(low, 0)  # first, since both high would brake
            self._set_duty(speed, round(abs(power) * _FULL))
            self._set_duty(high, _FULL if power else 0)
        return True

    def write_stop(self) -> None:
        self.write_byte(_ALL_OFF_HIGH, _FULL >> 8)
        for channel in range(len(self._duties)):
            self._duties[channel] = 0

    def is_healthy(self) -> bool:
        """After a dip in its power it still answers, but it is asleep."""
        return self.read_byte(_MODE) & (_SLEEP | _AUTO_INCREMENT) == _AUTO_INCREMENT

    def _set_duty(self, channel: int, duty: int) -> None:
        if duty != self._duties[channel]:
            on, off = (_FULL, 0) if duty == _FULL else (0, duty or _FULL)
            struct.pack_into("<HH", self._times, 0, on, off)
            self.write(_FIRST_CHANNEL + 4 * channel, self._times)
            self._duties[channel] = duty
