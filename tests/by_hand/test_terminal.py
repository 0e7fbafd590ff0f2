"""The commands as a person meets them, on a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import read_recording
from bugbot_host.terminal.pictures import local_map
from bugbot_sim.world_file import load_world

termios = pytest.importorskip("termios")
UP, LEFT = "\x1b[A", "\x1bOD"  # terminals send either kind


class Terminal:
    def __init__(self, folder, *arguments):
        self.ours, self.theirs = os.openpty()
        self.settings = termios.tcgetattr(self.theirs)
        self.output = b""
        self.process = subprocess.Popen(
            [sys.executable, "-m", "bugbot_host", *arguments],
            cwd=folder,
            stdin=self.theirs,
            stdout=self.theirs,
            stderr=self.theirs,
            env=os.environ | {"TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24", "PYTHONUTF8": "1"},
        )

    def press(self, keys, until):
        """Gives what was drawn, up to a match for `until`."""
        os.write(self.ours, keys.encode())
        start, give_up = len(self.output), time.monotonic() + 30
        while True:
            text = re.sub(r"\x1b\[[0-9;?]*.", "", self.output[start:].decode(errors="replace"))
            if re.search(until, text):
                return text
            assert time.monotonic() < give_up and "Traceback" not in text, text[-2000:]
            if select.select([self.ours], [], [], 0.1)[0]:
                self.output += os.read(self.ours, 65536)

    def check_restored(self):
        assert self.process.wait(30) == 0
        assert termios.tcgetattr(self.theirs) == self.settings
        assert self.output.rfind(b"\x1b[?25h") > self.output.rfind(b"\x1b[?25l")  # the cursor


@pytest.fixture
def start(tmp_path):
    started = []

    def run(*arguments):
        started.append(Terminal(tmp_path, *arguments))
        return started[-1]

    yield run
    for terminal in started:
        terminal.process.kill()
        terminal.process.wait()
        os.close(terminal.ours)
        os.close(terminal.theirs)


def test_collecting_survives_a_kill(start, tmp_path):
    terminal = start("collect", "s.csv", "--count", "3")
    screen = terminal.press("", "turn it")
    assert "> 54  52  51  51  51  51  52  54 < net" in screen and "[4] gap-right: 0" in screen
    terminal.press("112u", "Removed 1")
    terminal.press(f"{UP}n[b]é\rb5", r"\[5\] \[b\]é: 3")
    terminal.process.kill()
    lines = (tmp_path / "s.csv").read_text(encoding="utf-8").splitlines()[1:]
    assert [line.split(",")[16:18] for line in lines] == [["open", "1"]] * 2 + [["[b]é", "3"]] * 3
    start("collect", "s.csv").press("", r"\[1\] open: 2")


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM])
def test_the_terminal_is_put_back(start, tmp_path, ending):
    terminal = start("collect", "s.csv")
    terminal.press("", "turn it")
    terminal.process.send_signal(ending)
    terminal.press("", "Added nothing")
    terminal.check_restored()
    assert not list(tmp_path.iterdir())


def test_recording_by_keys(start, tmp_path):
    terminal = start("record", "d.mcap", "--robot", "sim:track")
    terminal.press("", "Drive to start")
    terminal.press(LEFT, "Recording: 1 of")
    terminal.press("x", "Dropped")
    terminal.press(UP, "Recording: 2 of")
    terminal.press("q", "Saved")
    terminal.check_restored()
    recording = read_recording(tmp_path / "d.mcap")
    assert np.nanmin(recording.steering[~recording.kept]) == pytest.approx(-0.7, abs=0.01)
    assert np.nanmax(np.abs(recording.steering[recording.kept])) == 0


def test_taking_over_recording_and_learning(start, tmp_path, steering_model):
    steering_model.save(tmp_path / "net.json")
    before = (tmp_path / "net.json").read_bytes()
    terminal = start(
        "drive", "net.json", "--robot", "sim:track", "--speed", "20", "--record", "c.mcap", "--learn"
    )
    terminal.press("", "The NET is driving: 1")
    for _ in range(100):
        if re.search("learnt from [1-9]", terminal.press(UP, r"(?s)YOU are.*finish")):
            break
    terminal.press("\r", "The NET is driving")
    terminal.press("q", "Saved c.mcap")
    terminal.check_restored()
    kept = read_recording(tmp_path / "c.mcap").kept
    assert kept.any() and not kept[:5].any()
    assert (tmp_path / "net.json").read_bytes() == before
    assert bugbot.load(tmp_path / "net-learnt.json").to_dict() != steering_model.to_dict()


@pytest.mark.parametrize(
    ("arguments", "advice"), [(("collect", "s.csv"), "--label.*--auto"), (("record", "d.mcap"), "teacher")]
)
def test_with_no_terminal_there_is_one_message(cli, tmp_path, arguments, advice):
    (message,) = cli(*arguments, fails=True, stdin=subprocess.DEVNULL).stderr.splitlines()
    assert re.search(advice, message) and not list(tmp_path.iterdir())


def test_the_map_turns_with_the_robot():
    # Facing +x, 14 cm from the near wall, that wall runs up the page on the robot's right.
    lines = local_map(load_world("lesson"), 20, 14, 90).plain.splitlines()
    assert next(line for line in lines if "▲" in line)[18:].rstrip() == "▲   █"
