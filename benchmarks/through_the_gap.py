"""How often examples/through_the_gap.py gets past the barrier, from random starts, with noise on.

python benchmarks/through_the_gap.py [STARTS] [FIRST_SEED]
"""

import contextlib
import csv
import io
import runpy
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

import bugbot

EXAMPLE = Path(__file__).parent.parent / "examples/through_the_gap.py"
ARENA = "size = [100, 100]\nwall_height = 8.03\nstart = {}\n[[box]]\nx = [14, 86]\ny = [70, 78]\n"
LOW, HIGH = (7, 7, -20), (93, 60, 20)  # x, y and heading
SECONDS, PAST_Y = 60, 82


def attempt(seed: int, folder: Path) -> float | None:
    """The seconds taken to get past, or None for a miss or any contact."""
    start = np.random.default_rng(seed).uniform(LOW, HIGH).round(1).tolist()
    world, trace = folder / "arena.toml", folder / f"{seed}.csv"
    world.write_text(ARENA.format(start), encoding="utf-8")
    robot = bugbot.connect(f"sim:{world}", seed=seed)
    assert robot.simulator
    frames = robot.frames

    def frames_in_time(seconds: float):  # type: ignore[no-untyped-def]
        if robot.clock() > SECONDS:
            raise TimeoutError
        return frames(seconds)

    with (
        robot.ignoring_pauses(),  # so that a busy computer changes nothing
        robot.simulator.tracing(trace),
        patch("bugbot.connect", lambda: contextlib.nullcontext(robot)),
        patch.object(robot, "frames", frames_in_time),
        contextlib.redirect_stdout(io.StringIO()),
        contextlib.suppress(TimeoutError),
    ):
        runpy.run_path(str(EXAMPLE))
        robot.stop()
        robot.wait(1)
    robot.close()
    with trace.open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    t, x, y = (np.array([float(row[name]) for row in rows]) for name in "txy")
    room = robot.simulator.world.clearance(x, y).min() - 4
    if room > 0.01 and np.any((y > PAST_Y) & (t <= SECONDS)):
        return float(t[y > PAST_Y][0])
    print(f"seed {seed}, from {start}: ended at {x[-1]:.0f}, {y[-1]:.0f}; least room {room:.1f} cm")
    return None


def main(starts: int = 50, first_seed: int = 3000) -> None:
    with tempfile.TemporaryDirectory() as folder:
        results = [attempt(seed, Path(folder)) for seed in range(first_seed, first_seed + starts)]
    times = [seconds for seconds in results if seconds is not None]
    print(f"{len(times)} of {starts} got through untouched, the slowest in {max(times, default=0):.0f} s")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
