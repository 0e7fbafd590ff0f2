"""What users stored with a release still opens, and the names that its manual showed are still there."""

import csv
import json
import pkgutil
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import read_recording
from bugbot.data.table import read_table
from bugbot_firmware import settings
from bugbot_sim.world_file import load_world

RELEASE = Path(__file__).parent / "cce84d0"
IN_THE_MANUAL = {
    "bugbot": "Classifier Steering Frame Robot RobotBusyError RobotConnectError connect go load",
    "bugbot.alvinn": "Recipe answer extract_direction forward gaussians read_sets run_lab sensitivity "
    "simulated_sets train trapezoid_road tss",
    "bugbot.collecting_by_hand": "CollectingSession",
    "bugbot.connection": "Connection",
    "bugbot.data.mat": "read_set",
    "bugbot.data.table": "read_table",
    "bugbot.errors": "NoCameraError RecordingEndedError RobotBusyError RobotConnectError",
    "bugbot.hand_driving": "Controls SharedDrive",
    "bugbot.league": "choose_worlds load_racers run_league",
    "bugbot.learn.classifier_training": "train_classifier",
    "bugbot.learn.image_steering": "fit_images",
    "bugbot.learn.online": "OnlineLearner",
    "bugbot.learn.retina": "retina",
    "bugbot.learn.steering_trainer": "train_steering",
    "bugbot.pilot": "drive",
    "bugbot.race": "race",
    "bugbot_host.doctor.calibration": "calibrate",
    "bugbot_host.doctor.checkup": "check_up",
    "bugbot_host.report.alvinn": "save",
    "bugbot_host.virtual.in_process": "BoardLink",
    "bugbot_host.virtual.real_time": "wait_for_chips",
    "bugbot_sim.camera": "Camera",
} | ({} if sys.platform == "win32" else {"bugbot_host.virtual.interpreter": "MicroPythonLink"})


def cells(text):
    return list(csv.reader(text.splitlines()))


@pytest.mark.parametrize("module", IN_THE_MANUAL)
def test_each_name_in_the_manual_has_its_code_where_the_manual_said(module):
    for name in IN_THE_MANUAL[module].split():
        assert pkgutil.resolve_name(f"{module}:{name}").__module__.startswith(module)


def test_a_plain_import_reaches_every_one_of_them():
    ours = [module for module in IN_THE_MANUAL if module.startswith("bugbot.")]
    paths = [f"{module}.{name}" for module in ours for name in IN_THE_MANUAL[module].split()]
    for order in (paths, paths[::-1]):  # as using one may import another
        subprocess.run([sys.executable, "-c", "import bugbot\n" + "\n".join(order)], check=True)


@pytest.mark.parametrize(
    ("model", "data"),
    [
        ("classifier", "samples.csv"),
        ("lesson_classifier", "samples.csv"),
        ("table_classifier", "table.csv"),
        ("steering", "drive.mcap"),
        ("sight", "road.mcap"),
    ],
)
def test_each_model_gives_its_recorded_answers(cli, model, data):
    given = cells(cli("predict", RELEASE / f"{model}.json", RELEASE / data).stdout)
    recorded = cells((RELEASE / "answers" / f"{model}.csv").read_text("utf-8"))
    assert [row[0] for row in given] == [row[0] for row in recorded]
    assert [float(row[1]) for row in given[1:]] == pytest.approx(
        [float(row[1]) for row in recorded[1:]], abs=0.0011
    )


@pytest.mark.parametrize("name", ["classifier", "table_classifier", "steering", "sight"])
def test_a_model_that_is_saved_again_loses_nothing(name, tmp_path):
    bugbot.load(RELEASE / f"{name}.json").save(tmp_path / "again.json")
    assert json.loads((tmp_path / "again.json").read_bytes()) == json.loads(
        (RELEASE / f"{name}.json").read_bytes()
    )


@pytest.mark.parametrize(
    ("name", "world"), [("steering", "track"), ("sight", "road"), ("classifier", "lesson")]
)
def test_a_model_still_drives(cli, name, world):
    options = f"--robot sim:{world} --seconds 5 --seed 1"
    assert "the time was up" in cli("drive", RELEASE / f"{name}.json", *options.split()).stdout


def test_a_recording_and_its_cuts_export_as_they_did(cli, tmp_path):
    cli("export", RELEASE / "drive.mcap", "drive.csv")
    assert (tmp_path / "drive.csv").read_bytes() == (RELEASE / "answers/drive.csv").read_bytes()
    drive = read_recording(RELEASE / "drive.mcap")
    assert np.array_equal(~drive.kept, (drive.time >= 10) & (drive.time <= 14))


def test_samples_open_whole_and_can_be_added_to(cli, tmp_path):
    _, *rows = cells((RELEASE / "samples.csv").read_text("utf-8"))
    shutil.copy(RELEASE / "samples.csv", tmp_path)
    cli("collect", "samples.csv", "--label", "new", "--count", 2)
    table = read_table(tmp_path / "samples.csv")
    assert table.targets == [row[16] for row in rows] + ["new"] * 2
    assert table.inputs[:-2].tolist() == [list(map(float, row[:16])) for row in rows]


def test_a_world_and_a_robots_settings_open_whole():
    world = load_world(RELEASE / "world.toml")
    points = (RELEASE / "world.toml").read_text("utf-8").count("    [")
    assert (world.size, world.track.width, len(world.track.centre)) == ((193, 141), 30, points)
    stored = json.loads((RELEASE / "settings.json").read_bytes())
    assert settings.load(str(RELEASE / "settings.json")).items() >= stored.items()
