"""TI's DRV8830: one motor, at a regulated voltage."""

from .. import ticks
from . import const
from .chip import POWER_UP_MS, Bus
from .motor_chip import MotorChip

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Steps

_CONTROL = const(0x00)
_FAULT = const(0x01)
_COAST = const(0)
_FORWARD = const(1)
_BACKWARD = const(2)
_HAS_FAULT = const(0x01)
_CLEAR_FAULT = const(0x80)
_LOWEST_LEVEL = const(6)  # about 0.08 V each
_HIGHEST_LEVEL = const(63)  # about 0.08 V each
_COAST_MS = const(20)  # reversing at once pushes the motor rail past the chip's limit when no cell is fitted


class DRV8830(MotorChip):
    def __init__(self, bus: Bus, address: int, output: int) -> None:
        self.name = "DRV8830 " + "ABCD"[output]
        self._control = _COAST
        self._last_direction = _COAST
        self._driven_at = 0
        super().__init__(bus, address, (output,))

    def set_up(self) -> "Steps":
        yield POWER_UP_MS
        self.write_stop()
        self.identify(True)  # it has no identity register, so an answer has to do
        self.write_byte(_FAULT, _CLEAR_FAULT)

    def write_powers(self) -> bool:
        power = self.powers[0]
        direction = _FORWARD if power > 0 else _BACKWARD
        level = round(abs(power) * _HIGHEST_LEVEL)
        too_soon = direction != self._last_direction and 0 <= self._coasted_ms() < _COAST_MS
        if too_soon or level < _LOWEST_LEVEL / 2:
            control = _COAST
        else:
            control = max(level, _LOWEST_LEVEL) << 2 | direction
            self._last_direction = direction
        if control != self._control:
            self._write_control(control)
        return not too_soon

    def write_stop(self) -> None:
        self._write_control(_COAST)

    def is_healthy(self) -> bool:
        return not self.read_byte(_FAULT) & _HAS_FAULT

    def _coasted_ms(self) -> int:
        return 0 if self._control != _COAST else ticks.since(self.now, self._driven_at)

    def _write_control(self, control: int) -> None:
        self.write_byte(_CONTROL, control)
        if self._control != _COAST:
            self._driven_at = self.now
        self._control = control
