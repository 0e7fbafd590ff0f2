"""Fifteen programs, five runs of 30 s each: the whole `bugbot mark` command, with its picture."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MUST, GOAL = 30, 10  # seconds
WORLD = """
size = [200, 200]
start = [100, 100, 0]
[goal]
x = [20, 180]
y = [20, 180]
seconds = 30
"""
# Each circles for 29 s, looking as it goes. The simulator lets a loop that never waits go round every 2 ms.
PROGRAM = """
from bugbot import *
connect()
while clock() < 29 and distance() > 10:
    drive(50, 0, {spin})
    {pause}
stop()
"""
PAUSES = {"A look each frame": "wait(1 / 15)", "A loop that never waits": ""}


def mark_once(folder: str, names: list[str]) -> tuple[float, float]:
    """Seconds on the wall clock, and of CPU in all of its processes. Windows does not tell the second."""
    command = [sys.executable, "-m", "bugbot_host", "mark", "world.toml", *names]
    began, cpu = time.perf_counter(), sum(os.times()[2:4])
    table = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    taken = time.perf_counter() - began, sum(os.times()[2:4]) - cpu
    rows = [row.split() for row in table.splitlines()[1 : 1 + len(names)]]
    if not all(row[0] == "5/5" and float(row[1]) > 29 for row in rows):
        raise RuntimeError(f"Some did not drive for the whole time:\n{table}")
    return taken


def main() -> None:
    for kind, pause in PAUSES.items():
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "world.toml").write_text(WORLD, encoding="utf-8")
            names = [f"member{number}.py" for number in range(15)]
            for number, name in enumerate(names):
                Path(folder, name).write_text(PROGRAM.format(spin=15 + number, pause=pause), encoding="utf-8")
            wall, cpu = map(min, zip(*(mark_once(folder, names) for _ in range(3)), strict=True))
        print(f"{kind}, best of 3: {wall:.1f} s, with {cpu:.1f} s of CPU.")
    print(f"The limit is {MUST} s, and the goal {GOAL}.")


if __name__ == "__main__":
    main()
