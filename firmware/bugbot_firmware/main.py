"""The entry point on the robot, and the only file that needs MicroPython."""

# CPython's mypy knows neither `machine` nor MicroPython's additions to `time` and `sys`.
# mypy: disable-error-code="import-not-found, attr-defined, union-attr"

import gc
import os
import select
import sys
import time

import machine
import micropython
from micropython import const

from . import power

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .boards.board import Board

_TICK_MS = const(5)
_LAST_STOP_ATTEMPTS = const(50)
_TIDY_LOADING_BYTES = const(4096)
_TIDY_IDLE_BYTES = const(16384)

_now: "Any" = time.ticks_ms  # which wraps as ticks.py expects


def run() -> None:
    """Be a robot until Ctrl-C or an error. Either way the motors stop, and the REPL takes over."""
    power.at_boot(machine, ".")
    gc.threshold(_TIDY_LOADING_BYTES)  # or what is loaded ends up scattered, with no large gaps left
    from .boards import open_saved_board

    board = open_saved_board(machine, ".")
    try:
        from .runner import Runner
        from .usb_port import PacedWriter, UsbPort

        wifi = None
        if "wifi.json" in os.listdir():  # else its code would only take up memory
            from .wifi import open_wifi

            wifi = open_wifi(".", board.name)
        boot_id = int.from_bytes(os.urandom(3), "little")
        poll = select.poll()
        poll.register(sys.stdin.buffer, select.POLLIN)
        paced = PacedWriter(sys.stdout.buffer.write, _now) if board.board == "p4" else None
        usb = UsbPort(poll, sys.stdin.buffer, paced or sys.stdout.buffer)
        runner = Runner(board, usb, boot_id, _now(), wifi)
        micropython.kbd_intr(-1)  # or a byte that noise turned into Ctrl-C would end the firmware
        while True:
            began = _now()
            # While nobody is waiting, collect often. That keeps the heap in one piece, with room for a net.
            gc.threshold(-1 if runner.firmware.moving or runner.firmware.callers else _TIDY_IDLE_BYTES)
            runner.step(began)
            if paced:
                paced.flush()
            time.sleep_ms(max(1, _TICK_MS - time.ticks_diff(_now(), began)))
    finally:
        _insist_on_stopping(board)
        micropython.kbd_intr(3)


def _insist_on_stopping(board: "Board") -> None:
    """If even this fails, the watchdog resets the board, and the next boot goes on trying."""
    for _ in range(_LAST_STOP_ATTEMPTS):
        try:
            if board.stop_motors():
                return
            time.sleep_ms(_TICK_MS)
        except KeyboardInterrupt:
            pass  # mpremote sends Ctrl-C more than once
