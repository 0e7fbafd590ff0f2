"""The entry point on the robot, and the only file that needs MicroPython."""

# CPython's mypy knows neither `machine` nor MicroPython's additions to `time` and `sys`.
# mypy: disable-error-code="import-not-found, attr-defined, union-attr"

import gc
import os
import select
import sys
import time

import machine

from . import ticks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .boards.board import Board

_TICK_MS = 5
_LONGEST_READ = 512  # bytes in one tick, so that a flood cannot hold up the deadman
_LAST_STOP_ATTEMPTS = 50
_TIDY_LOADING_BYTES = 4096


class Usb:
    def __init__(self) -> None:
        self._poll = select.poll()
        self._poll.register(sys.stdin.buffer, select.POLLIN)
        self._byte = bytearray(1)
        self._received = memoryview(bytearray(_LONGEST_READ))

    def read(self) -> bytes:
        """A byte at a time, because asking for more waits until they have all come."""
        count = 0
        while count < _LONGEST_READ and self._poll.poll(0) and sys.stdin.buffer.readinto(self._byte):
            self._received[count] = self._byte[0]
            count += 1
        return bytes(self._received[:count]) if count else b""

    def write(self, data: bytes) -> None:
        sys.stdout.buffer.write(data)


def run() -> None:
    """Be a robot until Ctrl-C or an error. Either way the motors stop, and the REPL takes over."""
    gc.threshold(_TIDY_LOADING_BYTES)  # or what is loaded ends up scattered, with no large gaps left
    from .boards import open_saved_board

    board = open_saved_board(machine, ".")
    try:
        from .runner import Runner  # only now: loading takes time, and the motors may have been running

        wifi = None
        if "wifi.json" in os.listdir():  # else its code would only take up memory
            from .wifi import open_wifi

            wifi = open_wifi(".", board.name)
        boot_id = int.from_bytes(os.urandom(3), "little")
        runner = Runner(board, Usb(), boot_id, _now(), wifi)
        gc.threshold(-1)
        while True:
            began = _now()
            runner.step(began)
            time.sleep_ms(max(1, _TICK_MS - ticks.since(_now(), began)))
    finally:
        _insist_on_stopping(board)


def _now() -> int:
    """Wrapped as on the chip, whichever port of MicroPython this is."""
    return ticks.later(time.ticks_ms(), 0)  # type: ignore[arg-type, unused-ignore]


def _insist_on_stopping(board: "Board") -> None:
    """If even this fails, the watchdog resets the board, and the next boot goes on trying."""
    for _ in range(_LAST_STOP_ATTEMPTS):
        try:
            if board.stop_motors():
                return
            time.sleep_ms(_TICK_MS)
        except KeyboardInterrupt:
            pass  # mpremote sends Ctrl-C more than once
