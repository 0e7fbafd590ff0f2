"""A link to a virtual microcontroller whose clock moves only while the program waits for it."""

from contextlib import ExitStack

from bugbot.links.sim import VirtualClockLink

from .microcontroller import Microcontroller


class LockStepLink(VirtualClockLink):
    def __init__(self, chip: Microcontroller, to_close: ExitStack) -> None:
        super().__init__(chip.simulator, chip.run_until)
        self.chip, self.board, self._to_close = chip, chip.board, to_close
        self.address = "the virtual board"
        self._waiting = bytearray()  # for room in the chip's input buffer

    def send(self, data: bytes) -> None:
        self._waiting += data
        self._pass_on()

    def receive(self, timeout: float) -> bytes:
        give_up_at = self.simulator.now + timeout
        while self.simulator.now < give_up_at and not self.chip.sent:
            self._pass_on()
            self.run_until(min(give_up_at, self.chip.next_event_at))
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
