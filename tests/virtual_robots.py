"""`bugbot sim --serial` as a user runs it, watched through its trace."""

import subprocess
import sys
import time
from contextlib import contextmanager
from typing import NamedTuple

import pytest


class Row(NamedTuple):
    t: float
    x: float
    y: float
    heading: float
    power: float
    touching: float


class Sim:
    def __init__(self, process, trace):
        self.process, self.trace = process, trace
        self.address = process.stdout.readline().strip()
        assert self.address, "bugbot sim ended before it was ready"

    def rows(self):
        whole_lines = self.trace.read_text().split("\n")[1:-1]
        return [Row(*map(float, line.split(","))) for line in whole_lines]

    def next_row(self):
        """The truth, from a moment after this call began."""
        size = self.trace.stat().st_size
        eventually(lambda: self.trace.stat().st_size > size)
        return self.rows()[-1]

    def type(self, line):
        print(line, file=self.process.stdin, flush=True)


@contextmanager
def running_sim(folder, *arguments, **options):
    if sys.platform == "win32":
        pytest.skip("Windows has no pty")
    trace = folder / "trace.csv"
    command = [sys.executable, "-m", "bugbot_host", "sim", "--seed", 1, "--trace", trace, *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(list(map(str, command)), encoding="utf-8", **pipes, **options) as process:
        try:
            yield Sim(process, trace)
        finally:
            process.terminate()


def eventually(condition, seconds=10):
    give_up_at = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.003)
