import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot import load
from bugbot.data.table import read_table
from bugbot.learn.classifier.holdout import splits
from bugbot.learn.classifier_training import train_classifier


def write(path, x, labels, takes=None):
    columns = {f"r{i}": column for i, column in enumerate(np.transpose(x))} | {"label": labels}
    if takes is not None:
        columns["take"] = takes
    lines = [columns, *zip(*columns.values(), strict=True)]
    path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines), "utf-8")
    return path


def clusters(open_rows, wall_rows):
    labels = np.array(["open"] * open_rows + ["wall"] * wall_rows)
    middles = np.where(labels == "open", 50, 15)[:, None]
    return np.random.default_rng(0).normal(middles, 3, (len(labels), 3)).round(2), labels


@given(st.integers(0, 1000), st.integers(20, 200), st.sampled_from([1, 2, 9]))
def test_no_tested_row_has_a_copy_or_neighbour_among_the_learnt(seed, rows, take_count):
    rng = np.random.default_rng(seed)
    x, right = rng.integers(0, 20, (rows, 2)).astype(float), np.arange(rows) % 2
    takes = np.arange(rows) * take_count // rows
    all_tested = []
    for learnt, tested in splits(x, right, takes, 3):
        assert not set(map(tuple, x[learnt])) & set(map(tuple, x[tested]))
        if take_count > 1:
            assert not set(takes[learnt]) & set(takes[tested])
        else:
            assert np.abs(learnt[:, None] - tested).min() > 1
        all_tested += tested.tolist()
    assert sorted(all_tested) == list(range(rows))


def test_bursts_of_near_copies_do_not_flatter_the_score(tmp_path):
    rng = np.random.default_rng(0)
    takes = np.arange(40).repeat(10)
    x = rng.normal(size=(40, 6))[takes] + rng.normal(0, 0.01, (400, 6))
    labels = np.array(["a", "b"])[takes % 2]  # nothing to do with the readings
    result = train_classifier(read_table([write(tmp_path / "s.csv", x, labels, takes)]), epochs=100)
    assert result.held_out_by == "takes"
    assert result.training_accuracy > 0.95
    assert max(result.held_out.accuracy, result.nearest_neighbour) < 0.75
    assert len(result.losses) == len(result.held_out_losses) == 100
    assert result.held_out_losses[-1] > 5 * result.losses[-1]


def test_imbalance_shows_with_always_guess_and_each_recall(cli, tmp_path):
    write(tmp_path / "s.csv", *clusters(95, 5))
    output = cli("train", "classifier", "s.csv", "-o", "m.json").stdout
    assert "commonest label: 95.0%" in output
    assert "wall needs more samples: it has 5" in output
    assert ["wall", "0", "5", "5", "100%"] in [line.split() for line in output.splitlines()]
    assert load(tmp_path / "m.json").predict([14, 15, 16]) == "wall"


def test_a_mislabelled_row_is_named_by_file_and_line(cli, tmp_path):
    x, labels = clusters(60, 60)
    labels[30] = "wall"
    write(tmp_path / "s.csv", x, labels)
    result = json.loads(cli("train", "classifier", "s.csv", "-o", "m.json", "--json").stdout)
    assert result["suspects"] == [
        {"row": 30, "place": "s.csv line 32", "label": "wall", "looks_like": "open"}
    ]
    assert 0.9 < result["accuracy"] < 1


@pytest.mark.parametrize("copies", [1, 30])
def test_too_few_different_rows_give_a_model_but_no_score(cli, tmp_path, copies):
    x, labels = clusters(1, 1)
    write(tmp_path / "s.csv", x.repeat(copies, axis=0), labels.repeat(copies))
    assert "No held-out score" in cli("train", "classifier", "s.csv", "-o", "m.json").stdout
    assert load(tmp_path / "m.json").predict(x).tolist() == ["open", "wall"]


def test_the_lesson_recipe_prints_as_the_lesson_does(cli, shared):
    output = cli(
        "train", "classifier", shared / "data/lesson.csv", "-o", "m.json", "--recipe", "lesson"
    ).stdout
    assert output.startswith("epoch 50: loss 0.124\nepoch 100: loss 0.066\n")
    assert "epoch 300: loss 0.013\naccuracy: 100%\nThat is on its own training rows" in output


def test_samples_named_as_the_output_are_refused_before_training(cli, tmp_path):
    before = write(tmp_path / "s.csv", *clusters(9, 9)).read_bytes()
    message = cli("train", "classifier", "s.csv", "-o", "s.csv", fails=True).stderr
    assert message.startswith("Error: s.csv already exists")
    assert (tmp_path / "s.csv").read_bytes() == before


def test_the_report_lands_beside_the_model_and_keeps_labels_as_text(cli, tmp_path):
    x, _ = clusters(15, 15)
    write(tmp_path / "s.csv", x, ["<b>"] * 15 + ["$\\x$"] * 8 + ["=1+1"] * 7)
    cli("train", "classifier", "s.csv", "-o", "net.json", "--report")
    page = (tmp_path / "net.html").read_text("utf-8")
    assert all(f"<td>{label}</td>" in page for label in ("&lt;b&gt;", "$\\x$", "=1+1"))
    assert page.count("<img") == 2 and page.count(">&lt;b&gt;</th>") == 2


@pytest.mark.parametrize("report", ["s.csv", "net.json", "missing/r.html"])
def test_a_report_that_would_replace_something_is_refused_before_training(cli, tmp_path, report):
    before = write(tmp_path / "s.csv", *clusters(15, 15)).read_bytes()
    cli("train", "classifier", "s.csv", "-o", "net.json", f"--report={report}", fails=True)
    assert (tmp_path / "s.csv").read_bytes() == before and not (tmp_path / "net.json").exists()


@pytest.mark.parametrize("data", [["a.csv"], ["a.csv", "b.txt"]])
def test_data_that_follows_report_is_still_data(cli, tmp_path, data):
    for name in data:
        write(tmp_path / name, *clusters(15, 15))
    cli("train", "classifier", *data, "-o", "plain.json", "--epochs", "2")
    cli("train", "classifier", "--report", *data, "-o", "net.json", "--epochs", "2")
    assert (tmp_path / "net.json").read_bytes() == (tmp_path / "plain.json").read_bytes()
    assert (tmp_path / "net.html").exists()


def test_a_tub_that_follows_report_is_data_and_any_other_folder_gets_the_page(cli, tmp_path):
    write(tmp_path / "s.csv", *clusters(15, 15))
    (tmp_path / "folder").mkdir()
    line = "train", "classifier", "--report", "folder", "s.csv", "-o", "net.json", "--epochs", "2"
    cli(*line)
    (tmp_path / "folder/net.html").unlink()
    (tmp_path / "folder/manifest.json").write_text("[]")
    cli(*line, fails=True)
    assert not (tmp_path / "folder/net.html").exists()


def test_pooled_files_keep_their_takes_apart(tmp_path):
    files = [write(tmp_path / name, *clusters(2, 2), takes=[1, 1, 2, 2]) for name in ("ann.csv", "bo.csv")]
    assert read_table(files).takes.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
