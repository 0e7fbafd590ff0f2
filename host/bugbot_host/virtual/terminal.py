"""The interpreter's process, and the pty that is its USB port as seen from inside. Not for Windows."""

import fcntl
import os
import select
import signal
import struct
import subprocess
import termios
import tty
from collections.abc import Sequence
from contextlib import suppress

_CTRL_C = b"\x03"
_LOCAL_MODES, _SPECIAL_KEYS = 3, 6


def open_raw_pty() -> tuple[int, int]:
    """Our end, which never blocks, and the other. Every byte passes unchanged."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    return ours, theirs


def read_waiting(descriptor: int, most: int = 65536) -> bytes:
    """What has arrived at a descriptor that does not block."""
    try:
        return os.read(descriptor, most)
    except BlockingIOError:
        return b""


class Terminal:
    """A program whose controlling terminal we hold. So however we die, the system hangs up on it."""

    def __init__(self, command: Sequence[str], environment: dict[str, str], pass_fds: Sequence[int]) -> None:
        self.descriptor, self._theirs = open_raw_pty()
        modes = termios.tcgetattr(self._theirs)
        modes[_LOCAL_MODES] |= termios.ISIG | termios.NOFLSH
        for key in (termios.VQUIT, termios.VSUSP):
            modes[_SPECIAL_KEYS][key] = bytes([os.fpathconf(self._theirs, "PC_VDISABLE")])
        termios.tcsetattr(self._theirs, termios.TCSANOW, modes)
        self.process = subprocess.Popen(
            command,
            stdin=self._theirs,
            stdout=self._theirs,
            stderr=self._theirs,
            env=environment,
            pass_fds=pass_fds,
            start_new_session=True,
            preexec_fn=_take_the_terminal,
        )

    def unread(self) -> int:
        """How many bytes the program has yet to read."""
        select.select([self._theirs], [], [], 0)  # makes the system finish delivering them
        count: int = struct.unpack("i", fcntl.ioctl(self._theirs, termios.FIONREAD, bytes(4)))[0]
        return count

    def write(self, data: bytes) -> None:
        if _CTRL_C in data and termios.tcgetattr(self._theirs)[_LOCAL_MODES] & termios.ISIG:
            termios.tcflush(self._theirs, termios.TCIFLUSH)  # as on the chip, it empties the input buffer
            data = data[data.rindex(_CTRL_C) :]
        with suppress(BlockingIOError):
            os.write(self.descriptor, data)

    def hear_ctrl_c(self, on: bool) -> None:
        """Whether Ctrl-C interrupts the program, or is a byte like any other."""
        modes = termios.tcgetattr(self._theirs)
        modes[_LOCAL_MODES] = modes[_LOCAL_MODES] & ~termios.ISIG | termios.ISIG * on
        termios.tcsetattr(self._theirs, termios.TCSANOW, modes)

    def close(self) -> None:
        self.process.kill()
        os.close(self.descriptor)
        os.close(self._theirs)
        self.process.wait()


def _take_the_terminal() -> None:
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # even under nohup
