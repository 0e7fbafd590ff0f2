"""The figures in docs/methods.md: record two minutes on sim:road, train, and drive on unseen roads.

    python benchmarks/camera_figures.py [--seeds 5] [--roads 4] [--driver teacher]

Every drive goes through the firmware and the wire, with noise on and a light of its own. It passes if it
lasts 60 s, gets on along the road, and the robot's centre never leaves the paint.
"""

import argparse
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

import bugbot
from bugbot import pilot
from bugbot.learn.steering_trainer import train_steering
from bugbot_firmware.dimensions import FULL_SPEED, RADIUS
from bugbot_host.cli.record import command as record
from bugbot_sim.geometry import Floats, as_pairs
from bugbot_sim.track import Track
from bugbot_sim.tracks import generate_track, painted
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world, world_to_toml

SECONDS = 60


def of_width(number: int, width: float) -> World:
    track = generate_track(number).track
    assert track
    return in_a_field(track.centre, width, margin=15)


def in_a_field(centre: Floats, width: float, margin: float) -> World:
    border = width / 2 + margin
    track = Track(centre - centre.min(axis=0) + border, width, walls=False)
    return World("field", tuple(track.centre.max(axis=0) + border), track.start, track=track)


def straights_and_corners(number: int) -> World:
    """Another kind of road altogether: an L of straights and quarter circles, near the walls or far."""
    rng = np.random.default_rng(number)
    radius, (a, b, c, d) = rng.uniform(20, 35), rng.uniform(80, 150, 4)
    corners = np.array([0, a + b, a + b + 1j * c, a + 1j * c, a + 1j * (c + d), 1j * (c + d)])
    points = []
    for before, corner, after in zip(np.roll(corners, 1), corners, np.roll(corners, -1), strict=True):
        arriving, leaving = np.sign(corner - before), np.sign(after - corner)
        angles = np.linspace(0, np.pi / 2, 10)
        points += list(corner + radius * (arriving * (np.sin(angles) - 1) + leaving * (1 - np.cos(angles))))
    return in_a_field(as_pairs(np.array(points)), rng.uniform(24, 38), margin=rng.choice([12, 60, 600]))


ROADS: dict[str, Callable[[int], World]] = {
    "road-N": lambda number: load_world(f"road-{number}"),
    "20 cm wide": lambda number: of_width(number, 20),
    "40 cm wide": lambda number: of_width(number, 40),
    "straights and corners": straights_and_corners,
    "hard-N, painted": lambda number: painted(generate_track(number, hard=True), "hard"),
}


def drive(
    model: bugbot.Model, world: World, speed: float, seed: int, folder: Path
) -> tuple[pilot.DriveResult, Floats]:
    """The result, and the true path as rows of x, y."""
    (folder / "world.toml").write_text(world_to_toml(world), encoding="utf-8")
    path = []
    with bugbot.connect(f"sim:{folder / 'world.toml'}", seed=seed) as robot:
        truth = robot.simulator
        assert truth
        result = pilot.drive(robot, model, SECONDS, speed, on_frame=lambda *_: path.append(truth.pose[:2]))
        return result, np.array([*path, truth.pose[:2]])


def score(model: bugbot.Model, world: World, speed: float, seed: int, folder: Path) -> tuple[float, ...]:
    assert world.track
    result, path = drive(model, world, speed, seed, folder)
    off, half = abs(world.track.locate(*path.T)[1]), world.track.width / 2
    share = world.track.progress(*path.T) / (SECONDS * FULL_SPEED * speed / 100)
    passed = result.reason == "time" and off.max() <= half and share > 0.5
    if not passed:
        print(f"  failed, seed {seed}: {result.reason} after {result.seconds:.0f} s, {off.max():.1f} cm off")
    return passed, passed and off.max() <= half - RADIUS, off.mean(), share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="recordings, each with its own model")
    parser.add_argument("--first", type=int, default=1, help="the first seed")
    parser.add_argument("--roads", type=int, default=4, help="of each kind, for each model")
    parser.add_argument("--driver", default="teacher")
    options = parser.parse_args()
    scores, costs, roadless = defaultdict(list), [], []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed in range(options.first, options.first + options.seeds):
            recording, began = folder / f"{seed}.mcap", time.process_time()
            record(
                [str(recording), "--camera", f"--driver={options.driver}", f"--seed={seed}"],
                standalone_mode=False,
            )
            recorded = time.process_time()
            model = train_steering([recording], seed=seed).model
            costs.append((recorded - began, time.process_time() - recorded, recording.stat().st_size / 1e6))
            for run in range(options.roads):
                for index, (kind, make) in enumerate(ROADS.items()):
                    number = 10_000 * seed + 10 * run + index
                    world = make(number).reversed() if (run // 2 + seed) % 2 else make(number)
                    scores[kind].append(score(model, world, (50, 80)[run % 2], number, folder))
                result, path = drive(
                    model, replace(load_world(f"road-{number}"), track=None), 80, number, folder
                )
                roadless.append((result.reason == "lost road", np.hypot(*(path[-1] - path[0]))))
    print("Roads                   Drives  Passed  Whole body on  Off centre  Share of speed")
    for kind, rows in scores.items():
        passed, whole, off, share = np.mean(rows, axis=0)
        print(f"{kind:23} {len(rows):6} {passed:7.0%} {whole:14.0%} {off:8.1f} cm {share:15.0%}")
    stopped, distance = np.transpose(roadless)
    print(f"With no road: {stopped.mean():.0%} stopped and said so, within {distance.max():.0f} cm")
    print(
        "Median CPU seconds to record {:.1f}, and to train {:.1f}; {:.1f} MB".format(
            *np.median(costs, axis=0)
        )
    )


if __name__ == "__main__":
    main()
