"""The firmware's whole-number nets, held to the laptop's, under real MicroPython."""

import json
import random
import subprocess
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import bugbot
import bugbot_firmware
from bugbot import pilot
from bugbot.connection import Connection
from bugbot.robot.collecting import true_labels
from bugbot_firmware.integer_net import ONE
from bugbot_firmware.pilot import Pilot
from bugbot_sim.fleet import Fleet
from bugbot_sim.world_file import load_world

EXTREMES = [[0] * 64, [400] * 64, [1] * 64, [399, 0] * 32]


@pytest.fixture
def on_chip(micropython, tmp_path):
    def run(model, grids, poses=None):
        (tmp_path / "net").write_bytes(model.pack())
        poses = np.array(np.zeros((len(grids), 4)) if poses is None else poses, "<f4")
        (tmp_path / "frames").write_bytes(np.hstack([np.array(grids, "<u2"), poses.view("<u2")]).tobytes())
        program = Path(__file__).parent.parent / "onboard_program.py"
        result = subprocess.run(
            [
                micropython,
                "-X",
                "heapsize=32M",
                program,
                tmp_path / "net",
                tmp_path / "frames",
                str(len(grids)),
            ],
            env={"MICROPYPATH": str(Path(bugbot_firmware.__file__).parent.parent)},
            capture_output=True,
        )
        assert result.returncode == 0, result.stdout + result.stderr
        printed = json.loads(result.stdout)
        assert printed["allocated"] < 8000  # bytes a frame; a board has about ten times that free
        return np.array(printed["answers"]).T

    return run


@pytest.fixture(scope="module")
def arena():
    """Grids from all over the lesson's arena, with their labels."""
    world = load_world("lesson")
    poses = np.random.default_rng(0).uniform((5, 5, -15), (95, 64, 15), (400, 3))
    fleet = Fleet([world] * len(poses))
    fleet.place(*poses.T)
    return fleet.grid(), true_labels(world, poses)


@pytest.mark.parametrize("kind", ["steering_model", "practised", "released"])
def test_steering_agrees_with_the_laptop(steering_model, on_chip, kind, request):
    released = kind == "released"
    old = Path(__file__).parents[1] / "released/cce84d0/steering.json"
    model = bugbot.load(old) if released else request.getfixturevalue(kind)
    frames = []
    for name in ("cardboard-7", "hard-7"):
        with bugbot.connect(f"sim:{name}", 1) as robot:
            pilot.drive(robot, steering_model, 25, 80, on_frame=lambda frame, _: frames.append(frame))
    for grid in EXTREMES + [[*range(near, near + 8)] * 8 for near in range(5, 30)]:
        frames.append(
            SimpleNamespace(grid=grid, readings=grid[16:32], position=(0, 0), heading=0, time=-len(frames))
        )
    poses = [(*frame.position, frame.heading, frame.time) for frame in frames]
    steering, confidence, speed = on_chip(model, [frame.grid for frame in frames], poses)
    decide = model.make_driver(80, {}, False).decide
    laptop = np.array([(each.steering, each.confidence, each.speed) for each in map(decide, frames)]).T
    # A remembered point on the very edge of a band may be rounded into the next one.
    usually = 100 if released else 97
    assert np.percentile(abs(steering / ONE - laptop[0]), usually) <= 0.021
    assert np.percentile(abs(confidence / ONE - laptop[1]), usually) < 0.05
    assert np.percentile(abs(speed - laptop[2]), usually) < 3
    assert abs(steering / ONE - laptop[0]).mean() < 0.01


@pytest.mark.parametrize(
    "settings", [{}, {"recipe": "lesson"}, {"scaling": "quantile"}, {"scaling": "hundredth"}, {"hidden": 1}]
)
def test_a_classifier_agrees_with_the_laptop(arena, on_chip, settings):
    grids, labels = arena
    model = bugbot.Classifier(epochs=60, **settings).fit(grids[:, 16:32], labels)
    grids = np.vstack([grids, EXTREMES])
    shares = model.probabilities(grids[:, 16:32])
    chosen = shares[np.arange(len(grids)), on_chip(model, grids)[0].astype(int)]
    assert (shares.max(axis=1) - chosen).max() < 0.01  # the same label, or else a dead heat


def test_the_lessons_rows_get_the_same_labels(shared, on_chip):
    table = np.loadtxt(shared / "data/lesson.csv", str, delimiter=",", skiprows=1)
    rows = table[:, :16].astype(int)
    grids = np.vstack([np.tile(rows, 4), EXTREMES[:2]])
    for model in (bugbot.Classifier(), bugbot.Classifier(recipe="lesson")):
        model.fit(rows, table[:, 16])
        numbers = on_chip(model, grids)[0].astype(int)
        assert np.array(model.labels)[numbers].tolist() == model.predict(grids[:, 16:32]).tolist()


def test_it_laps_in_real_micropython_and_stops_when_the_laptop_vanishes(steering_model, micropython):
    from bugbot_host.virtual.interpreter import MicroPythonLink

    link = MicroPythonLink("cardboard", seed=1)
    link.chip.shortest_sleep = 0.015
    path, simulator = [], link.simulator

    def watch(frame, confidence):
        path.append(simulator.pose[:2])
        assert not simulator.touching
        if frame.time > 60:
            link.send = lambda data: None
            link.chip.run_until(simulator.now + 0.3)
            assert any(simulator.motors)
            link.chip.run_until(simulator.now + 0.3)
            assert not any(simulator.motors)

            raise InterruptedError

    with bugbot.Robot(Connection(link, "test")) as robot, pytest.raises(InterruptedError):
        pilot.drive(robot, steering_model, 100, 80, onboard=True, on_frame=watch)
    assert simulator.world.track.progress(*np.transpose(path)) > simulator.world.track.length


def test_the_command_runs_either_kind_and_stops_at_a_dead_end(steering_model, arena, cli, tmp_path):
    steering_model.save(tmp_path / "steering.json")
    bugbot.Classifier(epochs=60).fit(arena[0][:, 16:32], arena[1]).save(tmp_path / "labels.json")
    (tmp_path / "alley.toml").write_text("size = [28, 100]\nstart = [14, 10, 0]\n")
    said = cli(
        *[
            "drive",
            "steering.json",
            "--onboard",
            "--robot",
            "sim:alley.toml",
            "--seed",
            "1",
            "--trace",
            "a.csv",
        ]
    ).stdout
    assert "wall" in said
    cli(*["drive", "labels.json", "--onboard", "--robot", "sim", "--seconds", "3", "--trace", "b.csv"])
    for name in ("a.csv", "b.csv"):
        trace = np.genfromtxt(tmp_path / name, delimiter=",", names=True)
        assert trace["y"].max() > trace["y"][0] + 12
        assert trace["power"][-1] == trace["touching"].max() == 0


def test_a_default_net_packs_its_one_scaling_table_once(steering_model):
    assert len(steering_model.pack()) < 16_000


def test_a_net_that_is_too_large_is_refused_before_moving(arena):
    model = bugbot.Classifier(hidden=900, epochs=1).fit(arena[0][:, 16:32], arena[1])
    with bugbot.connect("sim") as robot, pytest.raises(bugbot.ModelError, match="fewer than 900"):
        pilot.drive(robot, model, onboard=True)


def test_a_net_of_the_wrong_size_never_reaches_unchecked_memory(steering_model):
    packed, chance = steering_model.pack(), random.Random(1)
    for _ in range(200):
        for damaged in (packed[: chance.randrange(len(packed))], chance.randbytes(8) + packed[8:]):
            with pytest.raises(ValueError, match="the net"):
                Pilot(damaged)
