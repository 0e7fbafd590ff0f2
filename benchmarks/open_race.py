"""Twelve hand-written drivers on 20 tracks of 60 s: the whole `bugbot race` command, with its picture."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

RULE = (Path(__file__).parent.parent / "examples/rule_driver.py").read_text(encoding="utf-8")
MUST, GOAL = 20, 8  # seconds


def race_once(folder: str, names: list[str]) -> tuple[float, float]:
    """Seconds on the wall clock, and of CPU in all of its processes. Windows does not tell the second."""
    command = [sys.executable, "-m", "bugbot_host", "race", *names]
    began, cpu = time.perf_counter(), sum(os.times()[2:4])
    table = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stdout
    taken = time.perf_counter() - began, sum(os.times()[2:4]) - cpu
    distances = [int(row.split()[5]) for row in table.splitlines()[1 : 1 + len(names)]]
    if min(distances) < 650:
        raise RuntimeError(f"Some did not drive the whole race:\n{table}")
    return taken


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        names = [f"member{number}.py" for number in range(12)]
        for number, name in enumerate(names):
            rule = RULE.replace("3 * (right - left)", f"{2 + number / 4} * (right - left)")
            Path(folder, name).write_text(rule, encoding="utf-8")
        wall, cpu = map(min, zip(*(race_once(folder, names) for _ in range(3)), strict=True))
    print(f"Best of 3: {wall:.1f} s, with {cpu:.1f} s of CPU. The limit is {MUST} s, and the goal {GOAL}.")


if __name__ == "__main__":
    main()
