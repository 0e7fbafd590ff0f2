"""What the motor chips share. They have no timeout of their own, so a stop must never get lost."""

from .. import ticks
from . import const
from .chip import NEXT_TICK, Bus, Chip, ChipError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Steps

_CHECK_MS = const(250)
_DEAD_BAND = const(0.02)


class MotorChip(Chip):
    """Drives those of the board's four outputs that are wired to it."""

    def __init__(self, bus: Bus, address: int, outputs: "tuple[int, ...]") -> None:
        super().__init__(bus, address)
        self.may_be_running = True  # from before a reboot
        self.powers = [0.0] * len(outputs)
        self._outputs = outputs
        self._written: list[float] = []  # the powers that the chip is known to have
        self.stop()

    def set_up(self) -> "Steps":
        raise NotImplementedError

    def write_powers(self) -> bool:
        """Send whatever has changed in `powers`. False if some of it must wait."""
        raise NotImplementedError

    def write_stop(self) -> None:
        raise NotImplementedError

    def is_healthy(self) -> bool:
        raise NotImplementedError

    def drive(self, board_outputs: "list[float]") -> None:
        for motor, output in enumerate(self._outputs):
            power = board_outputs[output]
            self.powers[motor] = power if abs(power) >= _DEAD_BAND and not self.broken else 0.0
        self._apply()

    def stop(self) -> None:
        for motor in range(len(self.powers)):
            self.powers[motor] = 0.0
        self._apply()

    def advance(self, now: int) -> None:
        super().advance(now)
        self._apply()  # so a stop that failed is tried on every tick, whatever state the chip is in

    def fail(self, state: str) -> None:
        super().fail(state)
        self.stop()

    def run(self) -> "Steps":
        yield from self.set_up()
        self.state = "ok"
        checked_at = self.now
        while True:
            yield NEXT_TICK
            if ticks.since(self.now, checked_at) >= _CHECK_MS:
                checked_at = self.now
                if not self.is_healthy():
                    raise ChipError("failed")

    def _apply(self) -> None:
        try:
            if not any(self.powers):
                if self.may_be_running:
                    self._written = []
                    self.write_stop()
                    self.may_be_running = False
            elif self.state == "ok" and self.powers != self._written:
                self.may_be_running = True
                self._written = self.powers[:] if self.write_powers() else []
        except OSError:
            if self.state == "ok":
                self.fail("failed")
