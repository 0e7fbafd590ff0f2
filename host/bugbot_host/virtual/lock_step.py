"""A link to a virtual microcontroller whose clock moves only while the program waits for it."""

from contextlib import ExitStack
from time import perf_counter

from bugbot.links.sim import SimLink

from .microcontroller import Microcontroller


class LockStepLink(SimLink):
    """It keeps SimLink's clock, in which the program's own pauses count, with a chip as the robot."""

    def __init__(self, chip: Microcontroller, to_close: ExitStack) -> None:
        self.chip, self._to_close = chip, to_close
        self.robot = self.chip  # type: ignore[assignment]  # the clock needs only its run_until
        self.board, self.simulator = self.chip.board, self.chip.simulator
        self.address = "the virtual board"
        self._waiting = bytearray()  # for room in the chip's input buffer
        self._pauses_count = True
        self._last_used = perf_counter()

    def send(self, data: bytes) -> None:
        self._waiting += data
        self._pass_on()

    def receive(self, timeout: float) -> bytes:
        give_up_at = self.simulator.now + timeout
        while self.simulator.now < give_up_at and not self.chip.sent:
            self._pass_on()
            self.chip.run_until(min(give_up_at, self.chip.next_event_at))
            self._last_used = perf_counter()
        data = bytes(self.chip.sent)
        self.chip.sent.clear()
        return data

    def close(self) -> None:
        self.chip.run_until(self.simulator.now + 0.1)  # so that it hears the goodbye
        self._to_close.close()

    def _pass_on(self) -> None:
        if self._waiting:
            room = self.chip.room()
            self.chip.receive(bytes(self._waiting[:room]))
            del self._waiting[:room]
