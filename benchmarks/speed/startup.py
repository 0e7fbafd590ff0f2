"""How long a fresh Python takes to be ready, on the wall clock, beside one that only imports numpy."""

import subprocess
import sys
import time
from collections.abc import Iterator

from .timing import Job, best_times, within


def python(*arguments: str, prints: str) -> Job:
    command = [sys.executable, *arguments]
    return Job(lambda: subprocess.check_output(command, text=True), lambda output: prints in output)


def measure() -> Iterator[str]:
    ours = {
        "`import bugbot`": python("-c", "import bugbot; print(bugbot.forward)", prints="forward"),
        "`from bugbot import *`": python("-c", "from bugbot import *; print(Steering)", prints="Steering"),
        "`bugbot --help`": python("-m", "bugbot_host", "--help", prints="studio"),
    }
    numpy = python("-c", "import numpy; print(numpy.ndarray)", prints="ndarray")
    times = best_times(ours | {"numpy": numpy}, rounds=10, clock=time.perf_counter)
    for name in ours:
        yield within(name, times[name], "numpy", times["numpy"], 2)
