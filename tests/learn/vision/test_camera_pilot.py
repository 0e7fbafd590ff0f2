"""From a recording with pictures to a robot that follows a road by sight."""

import csv
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner

import bugbot
from bugbot import pilot
from bugbot.data.recording import read_recording
from bugbot.errors import DataError, ModelError, NoCameraError
from bugbot.league import run_league
from bugbot.learn.retina import retina
from bugbot.learn.steering_trainer import train_steering
from bugbot.learn.vision.camera_views import Detour, ViewMaker
from bugbot_host.cli import main
from bugbot_sim.camera import Camera
from bugbot_sim.world import Box, World
from bugbot_sim.world_file import load_world, world_to_toml


def run(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return result.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sight")
    run("record", folder / "road.mcap", "--driver", "teacher", "--camera", "--robot", "sim:road", "--seed", 1)
    run("record", folder / "ranges.mcap", "--driver", "teacher", "--robot", "sim:track", "--seconds", 3)
    summary = json.loads(
        run("train", "steering", folder / "road.mcap", "-o", folder / "sight.json", "--json")
    )
    assert summary["views"] > summary["rows"] and summary["error"] < summary["straight_error"]
    assert len(summary["errors"]) == len(summary["losses"])
    assert summary["errors"][-1] == pytest.approx(summary["error"], abs=1e-3)
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return bugbot.load(folder / "sight.json")


def connect_to(world, tmp_path):
    (tmp_path / "world.toml").write_text(world_to_toml(world), encoding="utf-8")
    return bugbot.connect(f"sim:{tmp_path / 'world.toml'}", seed=2)


@pytest.mark.parametrize(("name", "speed"), [("road-1", 50), ("road-2", 80)])
def test_it_follows_an_unseen_road(folder, tmp_path, name, speed):
    trace = tmp_path / "trace.csv"
    options = "--robot", f"sim:{name}", "--seed", 5, "--speed", speed, "--trace", trace
    assert "the time was up" in run("drive", folder / "sight.json", *options)
    with trace.open(encoding="utf-8") as file:
        x, y = np.transpose([(float(row["x"]), float(row["y"])) for row in csv.DictReader(file)])
    track = load_world(name).track
    assert abs(track.locate(x, y)[1]).max() < track.width / 2 - 4
    assert track.progress(x, y) > 0.7 * 30 * speed / 5


def test_it_slows_in_doubt_and_stops_when_the_road_is_gone(model, tmp_path):
    world = replace(load_world("road"), size=(2000, 2000))
    seen = []
    with connect_to(world, tmp_path) as robot:

        def carry_off(frame, confidence):
            seen.append((confidence, frame.command[0]))
            if len(seen) == 30:
                robot.simulator.place(1000, 1000, 0)

        result = pilot.drive(robot, model, 30, 80, on_frame=carry_off)
        assert not any(robot.simulator.motors)
    assert result.why == "it lost sight of the road" and 2 < result.seconds < 6
    assert np.median([speed for _, speed in seen[5:30]]) > 75 > np.median([speed for _, speed in seen[33:]])


def test_it_does_not_set_off_without_a_road(model, tmp_path):
    with connect_to(World("field", (2000, 2000), (1000, 1000, 0)), tmp_path) as robot:
        assert pilot.drive(robot, model).reason == "lost road"
        assert robot.simulator.pose == pytest.approx((1000, 1000, 0), abs=1)


def test_it_stops_short_of_a_box_that_blocks_the_road(model, tmp_path):
    world = load_world("road")
    x, y = world.track.point_at(90)
    with connect_to(replace(world, boxes=(Box((x - 20, x + 20), (y - 20, y + 20)),)), tmp_path) as robot:
        touched = []
        result = pilot.drive(
            robot, model, 20, 80, on_frame=lambda *_: touched.append(robot.simulator.touching)
        )
    assert result.reason in ("wall", "lost road") and result.seconds > 2 and not any(touched)


def test_the_net_cannot_read_the_shift_from_views_of_bare_ground(model):
    """With no road in them, only the way that the views were made could give it away."""
    rng, field = np.random.default_rng(0), World("field", (3000, 3000), (1500, 1500, 0))
    images = np.array([Camera(field, seed).image(*rng.uniform(1000, 2000, 3)) for seed in range(150)])
    maker, every = ViewMaker(images), np.arange(len(images)).reshape(-1, 3)
    left, right = (
        np.mean([model.predict(maker.views(some, Detour(shift), rng)) for some in every]) for shift in (-6, 6)
    )
    due = Detour(-6).steering(np.array([15j]))[0] - Detour(6).steering(np.array([15j]))[0]
    assert abs(left - right) < due / 5


def test_it_races_a_range_net_on_the_same_track_painted(model, steering_model):
    result = run_league(
        {"sight": model, "ranges": steering_model}, [load_world("track-3"), load_world("hard-3")], 8
    )
    sight, ranges = sorted(result.standings, key=lambda each: each.name, reverse=True)
    assert (sight.clean, ranges.clean) == (2, 2) and sight.distance == pytest.approx(
        ranges.distance, rel=0.15
    )
    assert [(world.name, world.track.walls) for world in sight.worlds] == [
        ("road-3", False),
        ("hard-3, painted", False),
    ]


def test_it_refuses_before_moving(model, folder, cli):
    with bugbot.connect(f"replay:{folder / 'ranges.mcap'}") as robot, pytest.raises(NoCameraError):
        pilot.drive(robot, model)
    with bugbot.connect("sim", hil="road") as robot, pytest.raises(NoCameraError, match="--hil"):
        pilot.drive(robot, model)
    assert "--onboard" in cli("drive", folder / "sight.json", "--onboard", fails=True).stderr


@pytest.mark.parametrize(("source", "limits"), [("tub", [-1, 1]), ("mat", [1, 30]), ("camera", [1000, 2000])])
def test_an_image_model_in_other_units_cannot_drive(folder, tmp_path, source, limits):
    stored = json.loads((folder / "sight.json").read_text(encoding="utf-8"))
    stored["images"]["source"], stored["range"] = source, limits
    (tmp_path / "other.json").write_text(json.dumps(stored), encoding="utf-8")
    with bugbot.connect("sim:road") as robot:
        with pytest.raises(ModelError, match=r"units|steers from -1 to 1"):
            pilot.drive(robot, bugbot.load(tmp_path / "other.json"))
        assert robot.simulator.pose == pytest.approx(robot.simulator.world.start)


def test_recordings_with_and_without_pictures_do_not_mix(folder):
    with pytest.raises(DataError, match=r"ranges\.mcap is a recording with no pictures"):
        train_steering([folder / "ranges.mcap", folder / "road.mcap"])


def test_predict_and_evaluate_read_a_recordings_pictures(folder, model):
    recording = read_recording(folder / "road.mcap")
    rows = list(csv.DictReader(run("predict", folder / "sight.json", folder / "road.mcap").splitlines()))
    assert len(rows) == len(recording)
    assert float(rows[100]["prediction"]) == pytest.approx(
        model.predict(retina(recording.image(100))), abs=0.01
    )
    assert json.loads(run("evaluate", folder / "sight.json", folder / "road.mcap", "--json"))["error"] < 0.12
