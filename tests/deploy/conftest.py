"""A virtual board running real MicroPython, and a cable to it that can misbehave."""

import os
import re
import select
import subprocess
import sys
import threading
import time
from contextlib import ExitStack

import pytest


@pytest.fixture
def flash(tmp_path):
    (tmp_path / "flash").mkdir()
    return tmp_path / "flash"


@pytest.fixture
def switch_on(micropython, flash):
    """Start a virtual board on `flash`, or another folder, and return its port."""
    with ExitStack() as stack:

        def start(*options, flash=flash):
            command = [sys.executable, "-m", "bugbot_host", "sim", "--serial", "--micropython", "--flash"]
            pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
            board = stack.enter_context(subprocess.Popen([*command, flash, *options], **pipes))
            stack.callback(board.terminate)
            return re.search(r"/dev/\S*\d", board.stdout.readline().decode())[0]

        yield start


class Cable(threading.Thread):
    """Passes bytes between a board and `port`. `meddle(cable, data)` may alter what the laptop sends."""

    def __init__(self, board_port, port, meddle):
        super().__init__(daemon=True)
        self.port, self.meddle, self.sent, self.running = str(port), meddle, b"", True
        self._board = os.open(board_port, os.O_RDWR | os.O_NOCTTY | os.O_NONBLOCK)
        self._unplug_at = self._plug_in_at = None
        self._plug_in()
        self.start()

    def unplug(self, seconds, after=0.0):
        """The port vanishes for a while, as it does on USB when a board resets."""
        self._unplug_at = time.monotonic() + after
        self._plug_in_at = self._unplug_at + seconds

    def run(self):
        while self.running:
            if self._unplug_at and time.monotonic() >= self._unplug_at:
                self._pull_out()
                time.sleep(max(0, self._plug_in_at - time.monotonic()))
                self._plug_in()
                os.write(self._near, b"\xff\x00rst:0x1\r\n")
            ready = select.select([self._board, self._near], [], [], 0.01)[0]
            if self._board in ready:
                os.write(self._near, os.read(self._board, 4096))
            if self._near in ready:
                data = os.read(self._near, 4096)
                self.sent += data
                os.write(self._board, self.meddle(self, data))
        self._pull_out()
        os.close(self._board)

    def _plug_in(self):
        import tty

        self._near, self._far = os.openpty()
        tty.setraw(self._far)
        os.symlink(os.ttyname(self._far), self.port)

    def _pull_out(self):
        self._unplug_at = None
        os.remove(self.port)
        os.close(self._near)
        os.close(self._far)


@pytest.fixture
def cable(tmp_path):
    cables = []

    def connect(board_port, meddle):
        cables.append(Cable(board_port, tmp_path / "ttyACM0", meddle))
        return cables[-1]

    yield connect
    for each in cables:
        each.running = False
        each.join(5)
