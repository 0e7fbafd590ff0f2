"""The virtual robot's USB cable: a pty that any serial program can open. Not for Windows."""

import os
from contextlib import suppress

from .faults import Noise
from .microcontroller import Microcontroller
from .terminal import open_raw_pty, read_waiting

_STALL_SECONDS = 0.5  # how long the chip waits for the laptop to read, before it drops its output


class SerialPort:
    def __init__(self, chip: Microcontroller, noise: Noise) -> None:
        self._chip, self._noise = chip, noise
        # Holding their end too keeps the port alive between one program and the next.
        self._ours, self._theirs = open_raw_pty()
        self.address = os.ttyname(self._theirs)
        self._flowed_at = 0.0

    def asks(self) -> list[int]:
        """The descriptors that should end a wait."""
        return [self._ours] if self._chip.room() else []

    @property
    def backed_up(self) -> bool:
        """Whether either direction waits for room, which no descriptor will tell us of."""
        return bool(self._chip.sent) or not self._chip.room()

    def exchange(self, ready: list[int]) -> None:
        """Move what bytes can be moved now, both ways."""
        chip, written = self._chip, 0
        if self._ours in ready and (room := chip.room()):
            chip.receive(self._noise.damage(read_waiting(self._ours, room)))
        if chip.sent:
            with suppress(BlockingIOError):
                written = os.write(self._ours, self._noise.damage(bytes(chip.sent)))
            del chip.sent[:written]
        if written or not chip.sent:
            self._flowed_at = chip.simulator.now
        elif chip.simulator.now - self._flowed_at > _STALL_SECONDS:
            chip.sent.clear()
            self._flowed_at = chip.simulator.now

    def close(self) -> None:
        os.close(self._ours)
        os.close(self._theirs)
