"""The figures in docs/methods.md: a net from each of a few two-minute recordings, on many unseen tracks.

python benchmarks/steering_figures.py [--tracks 100] [--recordings 3] [CENTRE.csv ...]

Each CSV is a circuit's centre line, with x and y in its first two columns.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from bugbot import connect, pilot
from bugbot.connection.frame import Frame
from bugbot.learn.load import load
from bugbot.learn.steering import Steering
from bugbot.pilot.fleet import drive_fleet
from bugbot.race import Run, race
from bugbot.race.circuit import circuit_world
from bugbot.race.runs import tracks_of
from bugbot_firmware.integer_net import ONE
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import as_points
from bugbot_sim.tracks import generate_track, world_round
from bugbot_sim.world import Box, World

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests"))
from members import blocked, mean_side, record, rough  # type: ignore[import-not-found]  # noqa: E402

FIRST_TRACK, FIRST_SEED = 1000, 100  # the defaults were chosen on lower numbers
MICROPYTHON = ROOT / ".tools/micropython/bin/micropython"
MEMBERS: dict[str, dict[str, Any]] = {
    "careful": {},
    "careful, on cardboard": {"world": "cardboard"},
    "keys, 5 cm left": {"look_ahead": 14, "side": -5, "keys": True},
    "keys, 5 cm right": {"look_ahead": 14, "side": 5, "keys": True},
    "cuts bends": {"look_ahead": 40},
}


def rounded_polygon(rng: np.random.Generator, radius: float, width: float) -> World:
    """Long straights joined by plain arcs. With two corners, it is a stadium."""
    corners, size = rng.integers(2, 6), rng.uniform(40, 130)
    facing = 2 * np.pi * np.arange(corners)[:, None] / corners
    arcs = facing + np.linspace(-np.pi, np.pi, 48 // corners) / corners
    loop = (size * np.exp(1j * facing) + radius * np.exp(1j * arcs)).ravel()
    return world_round(np.insert(loop, 0, (loop[0] + loop[-1]) / 2), width, "polygon")


def circuit(path: Path, starts: int = 10) -> list[World]:
    """The world that `bugbot world` makes. It is long, so runs start all round it."""
    track = circuit_world(path).track
    assert track
    centre = as_points(track.centre).ravel()
    rolled = (np.roll(centre, len(centre) * start // starts) for start in range(starts))
    return [world_round(line, track.width, path.stem) for line in rolled]


def after_a_bend(world: World, rng: np.random.Generator) -> float:
    """A place up to 30 cm past the tightest bend of the first 350 cm."""
    assert world.track
    along = np.arange(60, 350, 4.0)
    x, y = world.track.point_at(along)
    steps = np.diff(x + 1j * y)
    return float(along[np.abs(np.angle(steps[2:] / steps[:-2])).argmax()] + rng.uniform(10, 30))


def with_box(world: World, rng: np.random.Generator) -> World:
    """A box 10 cm square, standing free near the middle of the lane."""
    assert world.track
    x, y = world.track.point_at(rng.uniform(60, 350)) + rng.uniform(-6, 6, 2)
    return replace(world, boxes=(Box((x - 5, x + 5), (y - 5, y + 5)),))


def track_sets(count: int, circuits: list[Path]) -> dict[str, list[World]]:
    rng, numbers = np.random.default_rng(FIRST_TRACK), range(FIRST_TRACK, FIRST_TRACK + count)
    sets = {
        "ordinary": [generate_track(number) for number in numbers],
        "hard": [generate_track(number, hard=True) for number in numbers],
        "cardboard": [cardboard_track(number) for number in numbers],
        "straights and arcs": [
            rounded_polygon(rng, rng.uniform(14, 35), rng.uniform(22, 28)) for _ in numbers
        ],
        **{path.stem: circuit(path) for path in circuits},
    }
    sets = {name: worlds + [world.reversed() for world in worlds] for name, worlds in sets.items()}
    some = [world for name in ("ordinary", "hard", "cardboard") for world in sets[name][:count]]
    return sets | {
        "hard, rough": rough(sets["hard"]),
        "cardboard, rough": rough(sets["cardboard"]),
        "blocked": [blocked(world, rng.uniform(60, 350)) for world in some],
        "blocked aslant": [blocked(world, rng.uniform(60, 350), rng.uniform(-45, 45)) for world in some],
        "blocked after a bend": [blocked(world, after_a_bend(world, rng)) for world in some],
        "blocked by a small box": [with_box(world, rng) for world in some],
    }


def races(models: list[Steering], worlds: list[World], speed: float = 80) -> list[Run]:
    return [run for seed, model in enumerate(models) for run in race(model, worlds, 60, speed, seed)]


def score(runs: list[Run], speed: float = 80) -> str:
    clean = np.mean([run.crash is None and run.distance >= 500 * speed / 80 for run in runs])
    touched, stopped = (
        sum(run.crash is not None for run in runs),
        sum(run.stopped_at is not None for run in runs),
    )
    distance = np.mean([run.distance for run in runs])
    return f"{len(runs)} runs, {clean:.1%} clean, {touched} touched, {stopped} gave up, {distance:.0f} cm"


def troubled(model: Steering, worlds: list[World], carried: bool) -> str:
    """It misses three frames in ten; or else, after 10 s, it is carried to anywhere on its track."""
    fleet, rng, touched = Fleet(worlds, 0), np.random.default_rng(0), np.zeros(len(worlds), bool)
    frames_each = (lambda: 1) if carried else (lambda: int(rng.geometric(0.7)))
    for look, robots in enumerate(drive_fleet(fleet, model.make_driver(80, {}, False), 600, frames_each)):
        touched |= fleet.touching
        gave_up = robots.stopped.sum()
        if carried and look == 150:
            places = zip(tracks_of(worlds), rng.uniform(0, 900, len(worlds)), strict=True)
            x, y = np.transpose([track.point_at(np.array([cm, cm + 1])) for track, cm in places], (1, 2, 0))
            fleet.put(x[0], y[0], np.degrees(np.arctan2(x[1] - x[0], y[1] - y[0])))
    return f"{len(worlds)} runs, {touched.sum()} touched, {gave_up} gave up"


def whole_stack(model: Steering, onboard: bool, folder: Path) -> tuple[str, list[Frame]]:
    """Runs through the wire and the firmware, which a race skips. Also gives the last one's frames."""
    clean, trace = 0, folder / "trace.csv"
    frames: list[Frame] = []
    for seed in range(10):
        frames.clear()
        with connect(f"sim:cardboard-{FIRST_TRACK + seed}", seed) as robot:
            result = pilot.drive(
                robot,
                model,
                60,
                80,
                onboard=onboard,
                trace=trace,
                on_frame=lambda seen, _: frames.append(seen),
            )
        clean += (
            result.reason == "time" and not np.genfromtxt(trace, delimiter=",", names=True)["touching"].any()
        )
    return f"{clean} of 10 clean", frames


def on_board(model: Steering, frames: list[Frame], folder: Path) -> str:
    """The firmware's pilot in desktop MicroPython, against the laptop's on the same frames."""
    if not MICROPYTHON.exists():
        return "not measured; `python scripts/dev.py test` fetches MicroPython on Linux"
    poses = np.array([(*frame.position, frame.heading, frame.time) for frame in frames], "<f4")
    (folder / "net").write_bytes(model.pack())
    np.hstack([np.array([frame.grid for frame in frames], "<u2"), poses.view("<u2")]).tofile(
        folder / "frames"
    )
    command = [
        MICROPYTHON,
        "-X",
        "heapsize=32M",
        ROOT / "tests/onboard_program.py",
        "net",
        "frames",
        len(frames),
    ]
    environment = {"MICROPYPATH": str(ROOT / "firmware")}
    printed = json.loads(subprocess.check_output(list(map(str, command)), cwd=folder, env=environment))
    decide = model.make_driver(80, {}, False).decide
    gaps = abs(np.array(printed["answers"])[:, 0] / ONE - [decide(frame).steering for frame in frames])
    return (
        f"{len(model.pack())} bytes, {printed['microseconds']:.0f} us and {printed['allocated']:.0f} bytes a "
        f"frame; its steering differs by {gaps.mean():.3f} on average, and {gaps.max():.2f} at most"
    )


def record_and_train(folder: Path, style: dict[str, Any], seed: int) -> Steering:
    recording, net = folder / "drive.mcap", folder / "net.json"
    side, distance = record(recording, seed=seed, **style)
    command = [sys.executable, "-m", "bugbot_host", "train", "steering", recording, "-o", net, "--seed", seed]
    usage = os.wait4(subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL).pid, 0)[2]
    print(
        f"  The member: {side:+.1f} cm to the right, {distance:.0f} cm a minute. "
        f"Training: {usage.ru_utime + usage.ru_stime:.1f} s of CPU, {usage.ru_maxrss / 1024:.0f} MB"
    )
    model = load(net)
    assert isinstance(model, Steering)
    recording.unlink()
    net.unlink()
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", nargs="*", type=Path)
    parser.add_argument("--tracks", type=int, default=100)
    parser.add_argument("--recordings", type=int, default=3)
    options = parser.parse_args()
    sets, seeds = (
        track_sets(options.tracks, options.circuits),
        range(FIRST_SEED, FIRST_SEED + options.recordings),
    )
    with tempfile.TemporaryDirectory() as temporary:
        for member, style in MEMBERS.items():
            print(member)
            models = [record_and_train(Path(temporary), style, seed) for seed in seeds]
            side = mean_side(races(models, sets["ordinary"]), sets["ordinary"] * len(models))
            print(f"  Its nets: {side:+.1f} cm to the right")
            for name, worlds in sets.items():
                if not style or name.startswith(("ordinary", "hard", "cardboard")):
                    print(f"  {name}: {score(races(models, worlds))}", flush=True)
            if style:
                continue
            for speed in (40, 100):
                print(
                    f"  cardboard at speed {speed}: {score(races(models, sets['cardboard'], speed), speed)}"
                )
            print(f"  cardboard, missing frames: {troubled(models[0], sets['cardboard'], False)}")
            print(f"  cardboard, carried: {troubled(models[0], sets['cardboard'], True)}")
            for onboard in (True, False):
                line, frames = whole_stack(models[0], onboard, Path(temporary))
                print(f"  cardboard, whole stack{', on board' * onboard}: {line}")
            print(f"  On board: {on_board(models[0], frames, Path(temporary))}")


if __name__ == "__main__":
    main()
