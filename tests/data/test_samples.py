import csv
from collections import Counter

import numpy as np
import pytest

import bugbot
from bugbot.data.sample_lines import HEADER
from bugbot.data.samples import SampleWriter
from bugbot.data.table import read_table
from bugbot.robot.collecting import true_labels
from bugbot_sim.world_file import load_world

ROW = list(range(10, 26))
OLD_ROW = ",".join(["50"] * 16)


@pytest.mark.parametrize("label", ["=1+1", "<b>", "@x", "-1", "'=1", 'a,"b"', "été", "+"])
def test_a_label_stays_text_and_reads_back_the_same(tmp_path, label):
    with SampleWriter(tmp_path / "s.csv", "=robot") as samples:
        samples.add(ROW, label)
        samples.add(ROW, "other")
    assert read_table(tmp_path / "s.csv").targets == [label, "other"]
    cells = list(csv.reader((tmp_path / "s.csv").read_text("utf-8").splitlines()))[1]
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@")) and cell != "-1"]


@pytest.mark.parametrize(
    "old",
    [
        f"{','.join(HEADER)}\n{OLD_ROW},old,4,,sim\n",
        f"{','.join(HEADER)}\n{OLD_ROW},old,4,,sim\n12,13,1",
        f"\ufeff{','.join(HEADER).upper()}\r\n{OLD_ROW},old,4,,sim".replace(",", ";"),
        f"{','.join(HEADER[:17])}\n{OLD_ROW},old",
        f"{OLD_ROW},old\n",
    ],
)
def test_it_adds_to_a_file_however_that_was_saved(tmp_path, old):
    path = tmp_path / "s.csv"
    path.write_bytes(old.encode())
    with SampleWriter(path, "sim") as samples:
        mistake = samples.add(ROW, "mistake").reversed()
        assert samples.apply([mistake])
        assert not samples.apply([mistake])  # older rows are not ours to remove
        samples.add(ROW, "new")
        table = read_table(path)  # while it is still open
    assert (table.inputs.tolist(), table.targets) == ([[50] * 16, ROW], ["old", "new"])


def test_it_leaves_any_other_file_alone(cli, tmp_path):
    (tmp_path / "marks.csv").write_text("name,mark\nA,1\n")
    assert "left alone" in cli("collect", "marks.csv", "--auto", 8, fails=True).stderr
    assert (tmp_path / "marks.csv").read_text() == "name,mark\nA,1\n"


def test_geometry_gives_the_lessons_own_labels(shared):
    poses = np.loadtxt(shared / "data/lesson_poses.csv", delimiter=",", skiprows=1)
    assert true_labels(load_world("lesson"), poses) == read_table(shared / "data/lesson.csv").targets


def test_auto_is_balanced_and_a_burst_is_one_take_of_new_frames(cli, tmp_path):
    cli("collect", "s.csv", "--auto", 42, "--seed", 1)
    cli("collect", "s.csv", "--label", "here", "--count", 5, "--robot", "sim:track")
    table = read_table(tmp_path / "s.csv")
    assert Counter(table.targets) == {
        "open": 11,
        "wall-ahead": 11,
        "gap-left": 10,
        "gap-right": 10,
        "here": 5,
    }
    assert table.takes.tolist() == [*range(42), *[42] * 5]
    assert len(np.unique(table.inputs[42:], axis=0)) == 5
    gaps = np.array([np.median(row[8:11]) - np.median(row[13:]) for row in table.inputs])
    assert np.median(gaps[np.array(table.targets) == "gap-left"]) > 10


def test_predict_answers_each_row_and_keeps_labels_as_text(cli, tmp_path):
    bugbot.Classifier().fit([[1, 2], [50, 60]] * 5, ["=1+1", "far"] * 5).save(tmp_path / "m.json")
    (tmp_path / "new.csv").write_text("50;60\n1;2\n")
    rows = list(csv.reader(cli("predict", "m.json", "new.csv").stdout.splitlines()))
    assert [row[0] for row in rows] == ["prediction", "far", "'=1+1"]
    assert float(rows[1][1]) > 0.5
    (tmp_path / "new.csv").write_text("50;60;70;80\n")
    assert "4 inputs, but the model has 2" in cli("predict", "m.json", "new.csv", fails=True).stderr


@pytest.mark.parametrize("width", [14, 20, 30, 50])
def test_a_wall_seen_at_a_glancing_angle_is_no_gap(tmp_path, width):
    (tmp_path / "room.toml").write_text(f"size = [{width}, 200]\nstart = [7, 10, 0]\n", encoding="utf-8")
    poses = np.random.default_rng(0).uniform((5, 5, -20), (width - 5, 195, 20), (500, 3))
    assert set(true_labels(load_world(str(tmp_path / "room.toml")), poses)) == {"open", "wall-ahead"}
