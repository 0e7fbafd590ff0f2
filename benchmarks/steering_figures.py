"""The figures in docs/steering.md: a model from each of a few two-minute recordings, on many unseen tracks.

python benchmarks/steering_figures.py [--driver teacher] [--world track] [--tracks 50] [--recordings 5]
    [CENTRE.csv ...]

Each CSV is a circuit's centre line, with x and y in its first two columns.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from bugbot import connect, pilot
from bugbot.learn.load import load
from bugbot.learn.steering import Steering
from bugbot.pilot.teachers import Clumsy, Teacher
from bugbot.race import race
from bugbot.race.circuit import circuit_world
from bugbot_firmware.dimensions import FIRST_READING, READINGS
from bugbot_firmware.integer_net import ONE
from bugbot_sim.geometry import as_points
from bugbot_sim.tracks import generate_track, world_round
from bugbot_sim.world import Wall, World

FIRST_TRACK, FIRST_SEED = 1000, 100  # the defaults were chosen on lower numbers
SPEED = 80
ROOT = Path(__file__).resolve().parent.parent
MICROPYTHON = ROOT / ".tools/micropython/bin/micropython"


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


def blocked(world: World, along: float, slant: float = 0.0) -> World:
    """The same world with a wall across its track, `slant` degrees from square."""
    assert world.track
    here, ahead = (complex(*world.track.point_at(distance)) for distance in (along, along + 1))
    across = 1j * (ahead - here) / abs(ahead - here) * (world.track.width / 2 + 1)
    across *= np.exp(1j * np.radians(slant)) / np.cos(np.radians(slant)) * (1.3 if slant else 1)
    return replace(
        world, thin_walls=(Wall(tuple((end.real, end.imag) for end in (here - across, here + across))),)
    )


def after_a_bend(world: World, rng: np.random.Generator) -> float:
    """A place up to 30 cm past the tightest bend of the first 350 cm."""
    assert world.track
    along = np.arange(60, 350, 4.0)
    x, y = world.track.point_at(along)
    steps = np.diff(x + 1j * y)
    return float(along[np.abs(np.angle(steps[2:] / steps[:-2])).argmax()] + rng.uniform(10, 30))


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
        worlds = sets[name]
        sets[f"{name}, tall walls"] = [replace(world, wall_height=30) for world in worlds]
        sets[f"{name}, blocked"] = [blocked(world, rng.uniform(60, 350)) for world in worlds]
        sets[f"{name}, blocked aslant"] = [
            blocked(world, rng.uniform(60, 350), rng.uniform(-45, 45)) for world in worlds
        ]
        sets[f"{name}, blocked at a bend"] = [blocked(world, after_a_bend(world, rng)) for world in worlds]
    return sets


def score(models: list[Steering], name: str, worlds: list[World]) -> str:
    """One line: the totals over all the models, and in brackets the worst model's own figure."""
    seconds = 40 if "blocked" in name else 60
    races = [race(model, worlds, seconds, SPEED, seed) for seed, model in enumerate(models)]
    touched = sum(run.first_contact is not None for runs in races for run in runs)
    start = f"{name:28} {len(models) * len(worlds):4} runs: {touched:2} touched"
    if "blocked" in name:
        return f"{start}, {sum(run.stopped_at is not None for runs in races for run in runs)} stopped"
    clean = [np.mean([run.clean for run in runs]) for runs in races]
    offsets = [np.mean([run.offset for run in runs]) for runs in races]
    return (
        f"{start}, {np.mean(clean):.1%} clean ({min(clean):.0%}), "
        f"offset {np.mean(offsets):.2f} cm ({max(offsets):.2f})"
    )


def whole_stack(model: Steering, names: list[str], folder: Path) -> tuple[str, list[list[int]]]:
    """Runs through the wire and the firmware, which a race skips. Also gives every frame's grid."""
    grids: list[list[int]] = []
    clean, offsets = 0, []
    for seed, name in enumerate(names):
        with connect(f"sim:{name}", seed) as robot:
            assert robot.simulator
            track = robot.simulator.world.track
            assert track
            pilot.drive(
                robot,
                model,
                60,
                SPEED,
                trace=folder / "t.csv",
                on_frame=lambda f, _: grids.append(list(f.grid)),
            )
        trace = np.genfromtxt(folder / "t.csv", delimiter=",", names=True)
        clean += not trace["touching"].any() and track.progress(trace["x"], trace["y"]) >= 650
        offsets.append(np.abs(track.locate(trace["x"], trace["y"])[1]).mean())
    return f"{clean} of {len(names)} clean, offset {np.mean(offsets):.2f} cm", grids


def on_board(model: Steering, grids: list[list[int]], folder: Path) -> str:
    """The firmware's pilot in desktop MicroPython, against the laptop's on the same frames."""
    if not MICROPYTHON.exists():
        return "not measured; `python scripts/dev.py test` fetches MicroPython on Linux"
    frames = np.array(grids, "<u2")
    (folder / "net").write_bytes(model.pack())
    (folder / "frames").write_bytes(frames.tobytes())
    command = [MICROPYTHON, ROOT / "tests/onboard_program.py", "net", "frames", str(len(frames))]
    environment = {"MICROPYPATH": str(ROOT / "firmware")}
    printed = json.loads(subprocess.check_output(list(map(str, command)), cwd=folder, env=environment))
    laptop = model.predict(frames[:, FIRST_READING : FIRST_READING + READINGS])
    gap = np.abs(np.array(printed["answers"])[:, 0] / ONE - laptop).max()
    return (
        f"{printed['microseconds'] / 1000:.3f} ms a frame, {printed['allocated']} bytes allocated, "
        f"steering within {gap:.3f} of the laptop's over {len(frames)} frames"
    )


def own_offset(driver: str, world: str) -> float:
    """How far the simulated driver itself keeps from the centre line."""
    with connect(f"sim:{world}", FIRST_SEED) as robot:
        assert robot.simulator
        track = robot.simulator.world.track
        assert track
        steer, offsets, simulator = (
            Clumsy(SPEED, FIRST_SEED) if driver == "clumsy" else Teacher(SPEED),
            [],
            robot.simulator,
        )
        pilot.drive(
            robot, steer, 120, on_frame=lambda *_: offsets.append(abs(track.locate(*simulator.pose[:2])[1]))
        )
    return float(np.mean(offsets))


def record_and_train(folder: Path, driver: str, world: str, seed: int) -> tuple[Steering, float]:
    """A model made by the two commands, and the seconds that the second took."""

    def bugbot(arguments: str) -> None:
        command = [sys.executable, "-m", "bugbot_host", *arguments.split(), "--seed", str(seed)]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)

    bugbot(f"record {seed}.mcap --driver {driver} --robot sim:{world} --seconds 120 --speed {SPEED}")
    start = time.perf_counter()
    bugbot(f"train steering {seed}.mcap -o {seed}.json")
    seconds = time.perf_counter() - start
    model = load(folder / f"{seed}.json")
    assert isinstance(model, Steering)
    return model, seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("circuits", nargs="*", type=Path)
    parser.add_argument("--driver", default="teacher")
    parser.add_argument("--world", default="track", help="the track to record on")
    parser.add_argument("--tracks", type=int, default=50)
    parser.add_argument("--recordings", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder, seeds = Path(temporary), range(FIRST_SEED, FIRST_SEED + options.recordings)
        made = [record_and_train(folder, options.driver, options.world, seed) for seed in seeds]
        models = [model for model, _ in made]
        print(f"Training, whole command: {np.median([seconds for _, seconds in made]):.1f} s", flush=True)
        print(f"The driver's own offset: {own_offset(options.driver, options.world):.2f} cm")
        for kind in ("track", "hard"):
            line, grids = whole_stack(models[0], [f"{kind}-{FIRST_TRACK + n}" for n in range(5)], folder)
            print(f"Whole stack, sim:{kind}-N: {line}")
        print(f"On board: {on_board(models[0], grids[::2], folder)}", flush=True)
    for name, worlds in track_sets(FIRST_TRACK, options.tracks, options.circuits).items():
        print(score(models, name, worlds), flush=True)


if __name__ == "__main__":
    main()
