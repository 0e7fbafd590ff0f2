"""One of the P4 robot's four motor drivers."""

from .chip import Chip

_CONTROL, _FAULT = 0, 1
_CLEAR = 0x80
_HELD_AT_CURRENT_LIMIT = 0x11
_LOWEST_VSET, _HIGHEST_VSET = 6, 63
_DIRECTIONS = (0, 1, -1, 0)  # coast, IN1, IN2, brake


class DRV8830(Chip):
    """Drives its motor until told otherwise. The highest voltage, VSET 63, counts as full power.

    The reserved VSET values, 0 to 5, drive nothing. There is no auto-increment.

    Not modelled: current (call `trip` for an overload), heat, undervoltage, a supply too low for
    the voltage asked, and any difference between braking and coasting.
    """

    name = "DRV8830"

    def reset(self) -> None:
        self._control = self._pointer = self.fault = 0

    @property
    def output(self) -> float:
        """From -1 to 1, positive for IN1."""
        vset = self._control >> 2
        if self.fault or vset < _LOWEST_VSET:
            return 0.0
        return _DIRECTIONS[self._control & 3] * vset / _HIGHEST_VSET

    def trip(self) -> None:
        """Latch the fault of a jammed motor. Only the CLEAR bit releases it here."""
        self.fault = _HELD_AT_CURRENT_LIMIT

    def write(self, data: bytes) -> None:
        self._pointer = data[0]
        if len(data) > 1 and self._pointer == _CONTROL:
            self._control = data[1]
        elif len(data) > 1 and self._pointer == _FAULT and data[1] & _CLEAR:
            self.fault = 0

    def read(self, count: int) -> bytes:
        return bytes([{_CONTROL: self._control, _FAULT: self.fault}.get(self._pointer, 0)]) * count
