import json
from types import SimpleNamespace

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import RecordingWriter, read_recording
from bugbot.errors import DataError
from bugbot.learn.evaluation import evaluate
from bugbot.learn.steering_trainer import train_steering
from bugbot_firmware.dimensions import FIRST_READING, GRID_SIDE

NAMES = [f"r{number}" for number in range(16)]


def write_table(path, names, *columns):
    np.savetxt(path, np.column_stack(columns), delimiter=",", header=",".join(names), comments="")
    return path


def rewrite(recording, path, commands, drop_last=0):
    """The start of a recording, with other commands."""
    old = read_recording(recording)
    with RecordingWriter(path, "test") as writer:
        for row, command in enumerate(commands):
            fields = ("time", "sequence", "grid", "heading", "position")
            writer.add(SimpleNamespace(command=command, **{name: getattr(old, name)[row] for name in fields}))
        if drop_last:
            writer.drop_last(drop_last)
    return path


def test_it_beats_always_straight_on_the_held_out_stretch(trained, recording):
    steering = read_recording(recording).steering[-trained.held_out :]
    assert trained.straight_error == pytest.approx(np.abs(steering).mean(), rel=0.2)  # that, but smoothed
    assert trained.error < trained.straight_error / 2
    assert evaluate(trained.model, [recording]).error < trained.straight_error / 2
    assert len(trained.trials) == 3 and sum(trial.clean for trial in trained.trials) >= 24  # of 30
    assert len(trained.errors) == len(trained.losses)
    assert trained.errors[-1] == pytest.approx(trained.error)
    assert trained.errors[0] != trained.errors[-1]


def test_each_epochs_held_out_error_is_told_as_it_comes(tmp_path):
    x = np.random.default_rng(0).normal(size=(200, 2))
    path, heard = write_table(tmp_path / "t.csv", ["a", "b", "steering"], x, x[:, 0]), []
    result = train_steering([path], epochs=3, on_progress=heard.append)
    assert heard == [1 / 3, 2 / 3, 1] * 2
    assert [done.held_out for done in heard] == [*result.errors, None, None, None]


def test_only_driving_forward_counts_and_one_sided_driving_is_warned_of(recording, tmp_path):
    others = [(0, 0, 0), (0, 0, 50), (-50, 0, 0), (0, 50, 0)] * 10
    path = rewrite(recording, tmp_path / "a.mcap", others + [(50, 0, 10), (50, 0, 20)] * 40, drop_last=0.97)
    result = train_steering([path], recipe="copy", epochs=1)
    assert (result.rows, result.left_out, result.views) == (65, 55, 0)
    assert "100% of its turning is to the right" in result.warnings[0]


@pytest.mark.parametrize(
    ("command", "words"), [((0, 0, 50), "less than a second"), ((50, 0, 0), "every row")]
)
def test_a_recording_with_nothing_to_learn_is_refused(recording, tmp_path, command, words):
    with pytest.raises(DataError, match=rf"a\.mcap.*{words}"):
        train_steering([rewrite(recording, tmp_path / "a.mcap", [command] * 60)])


def test_recordings_and_the_robots_own_tables_mix_but_other_tables_do_not(recording, tmp_path):
    drive = read_recording(recording)
    short = rewrite(recording, tmp_path / "a.mcap", drive.command[5:305])
    own = write_table(
        tmp_path / "own.csv", [*NAMES, "steering"], drive.readings[5:105], drive.steering[5:105]
    )
    assert train_steering([short, own], epochs=1).rows == 400
    other = write_table(tmp_path / "other.csv", ["a", "steering"], np.arange(20) % 7, np.arange(20) % 3)
    with pytest.raises(DataError, match=r"other\.csv cannot be mixed"):
        train_steering([short, other])


@pytest.mark.parametrize("names", [NAMES, list("abcdefghijklmnop")])
def test_inputs_that_are_not_the_robots_readings_are_neither_mirrored_nor_clipped(tmp_path, names):
    x = np.random.default_rng(0).uniform(80, 300, (800, 16))
    path = write_table(tmp_path / "t.csv", [*names, "steering"], x, x[:, 2] / 300)
    assert train_steering([path], epochs=60).error < 0.03


def test_the_command_trains_on_any_table(cli, tmp_path):
    x = np.random.default_rng(0).normal(size=(300, 2))
    write_table(tmp_path / "t.csv", ["angle", "a", "b"], 20 * np.tanh(x[:, 0]), x)
    options = "train steering t.csv -o m.json --label-column angle --hidden 9 --epochs 80 --json"
    report = json.loads(cli(*options.split()).stdout)
    assert report["error"] < report["straight_error"] / 5
    assert (len(report["losses"]), report["held_out"]) == (80, 60)
    saved = bugbot.load(tmp_path / "m.json")
    assert (saved.net.hidden, saved.input_names) == (9, ["a", "b"])


def test_the_command_never_replaces_a_recording(cli, recording):
    before = recording.read_bytes()
    assert "left alone" in cli("train", "steering", recording, "-o", recording, fails=True).stderr
    assert recording.read_bytes() == before


def test_a_recording_named_twice_is_learnt_once(recording, caplog):
    once, twice = (train_steering(paths, epochs=1) for paths in ([recording], [recording, str(recording)]))
    assert twice.rows == once.rows and twice.model.to_dict() == once.model.to_dict()
    assert "named twice" in caplog.text


def test_each_table_has_its_own_last_fifth_held_out(tmp_path):
    x = np.random.default_rng(0).normal(size=(100, 2))
    steering = np.where(np.arange(100) < 80, x[:, 0], 0)
    paths = [
        write_table(tmp_path / f"{n}.csv", ["a", "b", "steering"], x, steering + n * (steering == 0))
        for n in (1, 3)
    ]
    result = train_steering(paths, epochs=1)
    assert (result.held_out, result.straight_error) == (40, 2)


def test_a_recording_gets_recovery_views_even_if_its_two_rows_disagree(recording, tmp_path):
    drive = read_recording(recording)
    grids = drive.grid.clip(0, 100)
    grids[:, FIRST_READING : FIRST_READING + GRID_SIDE] = 150  # it looks over the walls, at the room's
    with RecordingWriter(tmp_path / "low.mcap", "sim") as writer:
        for row in range(600):
            fields = ("time", "sequence", "heading", "position", "command")
            writer.add(SimpleNamespace(grid=grids[row], **{n: getattr(drive, n)[row] for n in fields}))
    assert train_steering([tmp_path / "low.mcap"], epochs=1).views
