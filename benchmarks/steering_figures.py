"""The figures in docs/steering.md: one two-minute recording, one model, many unseen tracks.

python benchmarks/steering_figures.py [--driver teacher] [--tracks 50] [--seed 0] [CENTRE.csv ...]

Each CSV is a circuit's centre line, with x and y in its first two columns.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bugbot.learn.model_file import load
from bugbot.learn.steering import Steering
from bugbot.race import race
from bugbot_sim.geometry import Points, as_pairs
from bugbot_sim.track import Track
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import Wall, World

FIRST_TRACK = 1000  # the defaults were chosen on tracks below 100


def world_round(centre: Points, width: float) -> World:
    pairs = as_pairs(centre)
    pairs += width - pairs.min(axis=0)
    across, deep = (pairs.max(axis=0) + width).tolist()
    track = Track(pairs, width)
    return World("other", (across, deep), track.start, track=track)


def rounded_polygon(rng: np.random.Generator, radius: float, width: float) -> World:
    """Long straights joined by plain arcs. With two corners, it is a stadium."""
    corners, size = rng.integers(2, 6), rng.uniform(40, 130)
    facing = 2 * np.pi * np.arange(corners)[:, None] / corners
    arcs = facing + np.linspace(-np.pi, np.pi, 48 // corners) / corners
    loop = (size * np.exp(1j * facing) + radius * np.exp(1j * arcs)).ravel()
    return world_round(np.insert(loop, 0, (loop[0] + loop[-1]) / 2), width)


def circuit(path: Path, starts: int = 10) -> list[World]:
    """A circuit 30 wide, with a tightest bend of radius 22. It is long, so runs start all round it."""
    pairs = np.loadtxt(path, delimiter=",", usecols=(0, 1), encoding="utf-8")
    centre = (pairs[:, 0] + 1j * pairs[:, 1]) * 22 / Track(pairs, 0).tightest_bend
    return [world_round(np.roll(centre, len(centre) * start // starts), 30) for start in range(starts)]


def blocked(world: World, along: float) -> World:
    """The same world with a wall across its track."""
    assert world.track
    here, ahead = (complex(*world.track.point_at(distance)) for distance in (along, along + 1))
    across = 1j * (ahead - here) / abs(ahead - here) * (world.track.width / 2 + 1)
    return replace(
        world, thin_walls=(Wall(tuple((end.real, end.imag) for end in (here - across, here + across))),)
    )


def track_sets(first: int, count: int, circuits: list[Path]) -> dict[str, list[World]]:
    rng, numbers = np.random.default_rng(first), range(first, first + count)
    sets = {
        "ordinary": [generate_track(number) for number in numbers],
        "hard": [generate_track(number, hard=True) for number in numbers],
        "straights and arcs": [
            rounded_polygon(rng, rng.uniform(22, 35), rng.uniform(26, 36)) for _ in numbers
        ],
        "the same, hard": [rounded_polygon(rng, rng.uniform(14, 18), rng.uniform(20, 26)) for _ in numbers],
        **{path.stem: circuit(path) for path in circuits},
    }
    sets = {name: worlds + [world.reversed() for world in worlds] for name, worlds in sets.items()}
    for name in ("ordinary", "hard"):
        sets[f"{name}, blocked"] = [blocked(world, rng.uniform(60, 350)) for world in sets[name]]
    return sets


def score(model: Steering, name: str, worlds: list[World]) -> str:
    runs = race(model, worlds, seconds=35 if "blocked" in name else 60, speed=80)
    touched = sum(run.first_contact is not None for run in runs)
    stopped = sum(run.stopped_at is not None for run in runs)
    return (
        f"{name:24} {len(runs):4} runs: {sum(run.clean for run in runs):4} clean, {touched:3} touched, "
        f"{stopped:3} stopped; offset {np.mean([run.offset for run in runs]):.2f} cm, "
        f"distance {np.mean([run.distance for run in runs]):.0f} cm"
    )


def bugbot(folder: str, arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "bugbot_host", *arguments.split()], cwd=folder, check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", nargs="*", type=Path)
    parser.add_argument("--driver", default="teacher")
    parser.add_argument("--tracks", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        driving = (
            f"--driver {options.driver} --robot sim:track --seconds 120 --speed 80 --seed {options.seed}"
        )
        bugbot(folder, f"record drive.mcap {driving}")
        start = time.perf_counter()
        bugbot(folder, f"train steering drive.mcap -o net.json --seed {options.seed}")
        print(f"Training, whole command: {time.perf_counter() - start:.1f} s")
        model = load(Path(folder, "net.json"))
    assert isinstance(model, Steering)
    for name, worlds in track_sets(FIRST_TRACK, options.tracks, options.circuits).items():
        print(score(model, name, worlds), flush=True)


if __name__ == "__main__":
    main()
