"""A virtual robot that keeps pace with the wall clock, for other programs to connect to."""

import json
import logging
import os
import select
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from bugbot.connection import Connection
from bugbot.connection.transfers import fetch
from bugbot.errors import BugBotError
from bugbot.robot.arguments import COLOURS
from bugbot_firmware import messages

from ..firmware_files import MAIN
from . import wifi
from .faults import Fault, Noise, inject, parse_fault
from .flash import flash_folder
from .in_process import CPythonChip
from .lock_step import LockStepLink
from .microcontroller import Microcontroller, build_board

if TYPE_CHECKING:  # Windows cannot import it
    from .serial_port import SerialPort

log = logging.getLogger("bugbot")

_LONGEST_START = 20.0  # simulated seconds
_BACKED_UP_SECONDS = 0.002
_LONGEST_LINE = 1000
_LIGHTS = {light: name for name, light in COLOURS.items()}


class VirtualRobot:
    """Made by `virtual_robot`. Nothing happens until `run`."""

    def __init__(
        self, chip: Microcontroller, faults: Sequence[Fault], seed: int | None, wifi_address: str | None
    ) -> None:
        self.chip = chip
        self.wifi_address = wifi_address
        self.noise = Noise(seed=seed)
        self._faults_due: list[tuple[float, str]] = []
        self._typing = b""
        for fault in faults:
            self.schedule(fault)

    def schedule(self, fault: Fault) -> None:
        self._faults_due.append((self.chip.simulator.now + (fault.seconds or 0), fault.text))
        self._faults_due.sort(key=lambda due: due[0])

    def run(self, port: "SerialPort", keyboard: int | None = None) -> NoReturn:
        """Run until interrupted. Each line that arrives at the descriptor `keyboard` is a fault."""
        chip, simulator = self.chip, self.chip.simulator
        chip.lock_step = False
        zero, light = time.monotonic() - simulator.now, simulator.led
        while True:
            if light != (light := simulator.led):
                log.warning("Light: %s", _LIGHTS.get(light, light))
            watched = chip.asks() + port.asks()
            if keyboard is not None and _in_foreground(keyboard):
                watched.append(keyboard)
            wait = min(chip.next_event_at, simulator.next_frame_at) - (time.monotonic() - zero)
            if port.backed_up:
                wait = min(wait, _BACKED_UP_SECONDS)
            ready = select.select(watched, [], [], max(wait, 0))[0]
            chip.serve(ready)
            port.exchange(ready)
            chip.run_until(time.monotonic() - zero)
            if keyboard in ready and keyboard is not None and not self._take_typing(keyboard):
                keyboard = None
            while self._faults_due and self._faults_due[0][0] <= simulator.now:
                fault = self._faults_due.pop(0)[1]
                inject(fault, chip, self.noise)
                log.warning("Fault: %s", fault)
            port.exchange([])

    def _take_typing(self, keyboard: int) -> bool:
        """Returns whether more may come."""
        try:
            data = os.read(keyboard, _LONGEST_LINE)
        except OSError:  # nohup leaves a descriptor that cannot be read
            data = b""
        *lines, self._typing = (self._typing[-_LONGEST_LINE:] + (data or b"\n")).split(b"\n")
        for line in filter(bytes.strip, lines):
            try:
                self.schedule(parse_fault(line.decode(errors="replace"), self.chip.board.name))
            except BugBotError as error:
                log.warning("%s", error)
        return bool(data)


@contextmanager
def virtual_robot(
    world: str = "lesson",
    board: str = "s3",
    *,
    micropython: bool = False,
    faults: Sequence[str] = (),
    seed: int | None = None,
    trace: Path | None = None,
    flash: Path | None = None,
    blank: bool = False,
    on_wifi: bool = False,
) -> Iterator[VirtualRobot]:
    """A robot whose chips have started, or have failed to."""
    micropython = micropython or blank
    parsed = [parse_fault(fault, board) for fault in faults]
    circuit = build_board(world, board, [fault.text for fault in parsed if fault.is_built_in], seed)
    with ExitStack() as stack:
        chip: Microcontroller
        if micropython:
            from .interpreter import MicroPythonChip, find_micropython

            find_micropython()
        if trace:
            stack.enter_context(circuit.simulator.tracing(trace))
        folder = stack.enter_context(flash_folder(flash, board, program=micropython, blank=blank))
        wifi_address = wifi.set_up(folder) if on_wifi else None
        chip = MicroPythonChip(circuit, folder) if micropython else CPythonChip(circuit, folder)
        stack.callback(chip.close)
        main = folder / "main.py"
        if not micropython or (main.is_file() and main.read_bytes() == MAIN):
            _hurry_through_start_up(chip)
        yield VirtualRobot(chip, [fault for fault in parsed if not fault.is_built_in], seed, wifi_address)


def refuse_without_pty() -> None:
    if sys.platform == "win32":
        raise BugBotError(
            "Windows has no virtual serial ports, so `bugbot sim` cannot run there. "
            "Use `bugbot serve --robot sim`, or run this in WSL."
        )


def wait_for_chips(connection: Connection) -> None:
    """Return once every chip has started or failed."""
    give_up_at = connection.link.now() + _LONGEST_START
    while connection.link.now() < give_up_at:
        chips = json.loads(fetch(connection, messages.HEALTH))["chips"]
        connection.wait_until(lambda: False, 0.2)  # also time for a first frame from a chip just started
        if all(chip["state"] != "starting" for chip in chips.values()):
            return


def _hurry_through_start_up(chip: Microcontroller) -> None:
    """Run in lock-step, which is faster than life, until the sensors are up."""
    chip.settle()
    if chip.in_repl:
        return  # a half-finished deploy, perhaps
    with closing(LockStepLink(chip, ExitStack())) as link, link.ignoring_pauses(), suppress(BugBotError):
        connection = Connection(link, "bugbot sim")
        wait_for_chips(connection)
        connection.send(messages.BYE)
    chip.sent.clear()


def _in_foreground(descriptor: int) -> bool:
    """A job in the background that read its terminal would be suspended."""
    try:
        return os.tcgetpgrp(descriptor) == os.getpgrp()
    except OSError:
        return True  # not our terminal
