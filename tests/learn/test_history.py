"""A net's file says what it learnt from and how it scored, and never claims another net's score."""

import json
import shutil

import pytest

from bugbot import load
from bugbot.data.recording.cuts import add_cut, remove_cut
from bugbot.data.sources import fingerprint
from bugbot.data.table import read_table
from bugbot.learn.classifier_training import train_classifier
from bugbot.learn.history import learning_curve
from bugbot.learn.online import OnlineLearner
from conftest import ROOT

SAMPLES = ROOT / "examples/lesson_samples.csv"


@pytest.fixture(scope="module")
def result():
    return train_classifier(read_table(SAMPLES), epochs=20)


def test_a_classifier_keeps_its_score_matrix_and_curves(result, tmp_path):
    result.model.save(tmp_path / "net.json")
    history, table = load(tmp_path / "net.json").history, read_table(SAMPLES)
    assert history == result.model.history
    assert [source.name for source in history.sources] == [SAMPLES.name]  # and no folder of its member's
    assert history.scores["accuracy"] == result.held_out.accuracy
    assert history.confusion == result.held_out.confusion and history.notes == result.advice
    assert [epoch.held_out for epoch in history.curve] == pytest.approx(result.held_out_losses, rel=1e-3)
    assert history.examples
    for each in history.examples:
        row = each.row
        assert (each.label, each.answer) == (table.targets[row], result.held_out_answers[row])
        assert each.readings == table.inputs[row].tolist()
    assert json.loads((tmp_path / "net.json").read_bytes())["version"] == 1  # so older bugbots read it


def test_a_long_curve_is_thinned_but_keeps_its_best_and_last():
    held_out = [1 + abs(epoch - 7777) / 1e4 for epoch in range(10_001)]
    curve = learning_curve([float("nan")] * 10_001, held_out)
    assert len(curve) < 310 and {1, 7778, 10_001} <= {epoch.number for epoch in curve}
    assert curve[0].loss is None


def test_a_net_that_has_learnt_more_has_none_of_its_parents_scores(
    trained, practised, recording, result, tmp_path
):
    parent = trained.model.history
    assert parent.sources == [fingerprint(recording)] and parent.trials == trained.summary()["trials"]
    for child in (practised, OnlineLearner(trained.model).model):
        assert child.history.sources == parent.sources and child.history.since
        assert not (child.history.scores or child.history.curve) and child.history.trials != parent.trials
    result.model.save(tmp_path / "net.json")
    assert load(tmp_path / "net.json").fit([[1, 2], [8, 9]], ["a", "b"]).history is None


@pytest.mark.parametrize(
    "part",
    [{"sources": 3}, {"sources": [{}]}, {"scores": {"accuracy": "high"}}, {"scores": {"accuracy": 10**400}},
     {"confusion": [[1]]}, {"curve": [None]}, {"notes": [["deep"]]}, {"trials": {"smooth": float("nan")}}],
)  # fmt: skip
def test_a_history_that_makes_no_sense_costs_only_itself(result, tmp_path, part):
    stored = {"version": 1, **result.model.to_dict(), "history": result.model.history.to_dict() | part}
    (tmp_path / "net.json").write_text(json.dumps(stored))
    model = load(tmp_path / "net.json")
    assert model.history is None and model.to_dict() == result.model.to_dict()


def test_a_table_is_known_after_edits_but_another_of_its_name_is_not(tmp_path):
    then, path, text = fingerprint(SAMPLES), tmp_path / SAMPLES.name, SAMPLES.read_text()
    header, first, *rest = text.splitlines(keepends=True)

    def judge(text):
        path.write_bytes(text.encode())
        now = fingerprint(path, every_mark=True)
        return then.is_same_file(now), then.is_unchanged(now)

    assert judge(SAMPLES.read_bytes().decode()) == (True, True)
    by_spreadsheet = "\ufeff" + text.replace(",", ";").replace("\n", "\r\n").replace("open", "free")
    for edited in (text + first, header + "".join(rest), by_spreadsheet):
        assert judge(edited) == (True, False)
    assert judge(header + first + "".join(f"{cm}," * 16 + "open\n" for cm in range(30, 60))) == (False, False)


def test_when_a_sample_was_taken_is_no_part_of_its_fingerprint(tmp_path):
    def taken(when):
        (tmp_path / "samples.csv").write_text(f"r0,label,take,time\n40,open,1,{when}\n")
        return fingerprint(tmp_path / "samples.csv")

    assert taken("2025-03-01T18:00:00") == taken("2025-03-08T19:30:15")


def test_a_recording_changes_only_by_its_cuts(recording, tmp_path):
    then, path = fingerprint(recording), shutil.copy(recording, tmp_path / "renamed.mcap")
    add_cut(path, (1.0, 2.0))
    assert then.is_same_file(fingerprint(path)) and not then.is_unchanged(fingerprint(path))
    remove_cut(path, (1.0, 2.0))
    assert then.is_unchanged(fingerprint(path))
