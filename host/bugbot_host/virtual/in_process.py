"""The real Runner and drivers in CPython, on the chip models."""

import math
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from bugbot_firmware import power
from bugbot_firmware.boards import open_saved_board
from bugbot_firmware.runner import Runner
from bugbot_firmware.wifi import WifiPort, open_wifi
from bugbot_sim.chips.board import VirtualBoard

from .flash import flash_folder
from .lock_step import LockStepLink
from .microcontroller import INPUT_BUFFER, DeepSleep, Microcontroller, build_board
from .on_chip.machine_alike import Machine
from .on_chip.network_alike import Network

_STEP_SECONDS = 0.005


class CPythonChip(Microcontroller):
    """Does what the firmware's main.py does. It has no REPL, so Ctrl-C is only noise to it."""

    runner: Runner

    def __init__(self, board: VirtualBoard, flash: Path, first_tick: int = 0) -> None:
        super().__init__(board, flash, first_tick)
        self._received = bytearray()
        self._wifi: WifiPort | None = None
        self._start()

    def room(self) -> int:
        return INPUT_BUFFER - len(self._received)

    def receive(self, data: bytes) -> None:
        if not (self.booting or self.asleep):
            self._received += data

    def close(self) -> None:
        self._received.clear()
        if self._wifi:
            self._wifi.close()

    def read(self) -> bytes:
        """With `write`, the USB port as the Runner sees it."""
        data = bytes(self._received)
        self._received.clear()
        return data

    def write(self, data: bytes) -> None:
        self.sent += data

    def _start(self) -> None:
        machine = Machine(self.wires)
        try:
            power.at_boot(machine, str(self.flash))
        except DeepSleep:
            return
        devices = open_saved_board(machine, str(self.flash))
        self._wifi = open_wifi(str(self.flash), devices.name, Network(self.wires))
        self.runner = Runner(devices, self, secrets.randbits(30), self.wires.ticks_ms(), self._wifi)
        self.wake_at = self.simulator.now

    def _wake(self) -> None:
        self.wake_at = self.simulator.now + _STEP_SECONDS
        try:
            self.runner.step(self.wires.ticks_ms())
        except DeepSleep:
            self.close()
            self.wake_at = math.inf


class BoardLink(LockStepLink):
    """A link to a whole board in this process. `Robot(Connection(link, "name"))` drives it.

    It starts at power-up, so the chips are still starting. `folder` is its flash memory.
    """

    chip: CPythonChip

    def __init__(
        self,
        world: str = "lesson",
        board: str = "s3",
        faults: Sequence[str] = (),
        seed: int | None = None,
        folder: str | Path | None = None,
        first_tick: int = 0,
    ) -> None:
        circuit = build_board(world, board, faults, seed)
        with ExitStack() as stack:
            flash = stack.enter_context(flash_folder(folder, board, program=False))
            super().__init__(CPythonChip(circuit, flash, first_tick), stack.pop_all())
