import csv
import json
from pathlib import Path

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import read_recording
from bugbot.errors import DataError
from bugbot.learn.evaluation import evaluate


def scored(folder, labels, text):
    """A model whose two labels mean 0 and 10, scored on this text."""
    model = bugbot.Classifier(epochs=100).fit([[0, 0], [10, 10]], labels)
    (folder / "new.csv").write_text("a,b,label\n" + text, "utf-8")
    return evaluate(model, [folder / "new.csv"])


@pytest.mark.parametrize(
    ("labels", "low", "high"),
    [
        (["Wall", "open"], " wall", "OPEN"),
        (["a", "A"], "a", "A"),
        ([1, 2], "1.0", "02"),
        ([1.0, 2.5], "1", "2.50"),
        (["01", "02"], "1", "2"),
        (["01", "1"], "01", "1"),
        ([False, True], "FALSE", "TRUE"),
        (["=1+1", "<b>"], "'=1+1", "<b>"),
    ],
)
def test_labels_match_the_models_however_they_are_spelt(tmp_path, labels, low, high):
    result = scored(tmp_path, labels, f"0,0,{low}\n10,10,{high}\n10,10,{high}\n0,0,{high}\n")
    assert (result.score.accuracy, result.score.always_guess, result.unknown_labels) == (0.75, 0.75, {})


def test_unknown_labels_are_named_and_count_as_wrong(tmp_path):
    result = scored(tmp_path, ["a", "b"], "0,0,a\n10,10,B\n0,0,cat\n0,0,Cat\n")
    assert (result.score.accuracy, result.unknown_labels) == (0.25, {"cat": 2, "B": 1})
    with pytest.raises(DataError, match=r"new.csv.*'cat'.*none that the model knows"):
        scored(tmp_path, ["a", "b"], "0,0,cat\n")


def test_the_command_takes_labels_from_names_and_counts_a_file_once(cli, tmp_path):
    bugbot.Classifier().fit([[0, 0], [10, 10]], ["near", "far"]).save(tmp_path / "m.json")
    (tmp_path / "Near2.csv").write_text("1,0\n0,1\n9,9\n", "utf-8")
    arguments = "evaluate", "m.json", "Near2.csv", "Near2.csv", "--labels-from-names"
    result = json.loads(cli(*arguments, "--json").stdout)
    assert (result["rows"], result["accuracy"], result["always_guess"]) == (3, 2 / 3, 1)
    assert "66.7%" in cli(*arguments).stdout


def test_steering_is_scored_on_a_recording_as_on_its_table(cli, tmp_path):
    steering_model = bugbot.load(
        Path(__file__).parents[1] / "released/cce84d0/steering.json"
    )  # with no memory
    steering_model.save(tmp_path / "m.json")
    cli("record", "d.mcap", "--driver", "teacher", "--robot", "sim:track", "--seconds", 10, "--seed", 2)
    recording = read_recording(tmp_path / "d.mcap")
    rows = np.column_stack([recording.readings, recording.steering])[~np.isnan(recording.steering)]
    with (tmp_path / "d.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([[*steering_model.input_names, "steering"], *rows.tolist()])
    error = np.abs(steering_model.predict(rows[:, :-1]) - rows[:, -1]).mean()
    for name in ("d.mcap", "d.csv"):
        result = json.loads(cli("evaluate", "m.json", name, "--json").stdout)
        assert result["rows"] == len(rows) and result["error"] == pytest.approx(error, abs=1e-4)
        assert result["straight_error"] == pytest.approx(np.abs(rows[:, -1]).mean())
    classifier = bugbot.Classifier(epochs=5).fit(rows[:2, :-1], ["d", "e"])
    with pytest.raises(DataError, match="recording, which has no labels"):
        evaluate(classifier, [tmp_path / "d.mcap"])
    assert evaluate(classifier, [tmp_path / "d.mcap"], labels_from_names=True).score.always_guess == 1
