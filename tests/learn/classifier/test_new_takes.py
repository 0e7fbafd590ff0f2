"""The default must carry over to a new person or a later drive, and not learn its own takes by heart."""

import numpy as np
import pytest

from bugbot import Classifier, load


def accuracy(model, x, labels):
    return np.mean(model.predict(x) == labels)


def drifting(rng, rows, inputs):
    """Readings that change slowly, so that each is much like its neighbours in time."""
    return rng.standard_normal((rows, inputs)).cumsum(axis=0) * 0.1 + rng.standard_normal((rows, inputs))


def test_labels_that_the_readings_cannot_tell_score_as_well_as_guessing(tmp_path):
    rng = np.random.default_rng(0)
    x, keys = drifting(rng, 900, 16), rng.choice(["F", "L", "R"], 90, p=[0.7, 0.15, 0.15]).repeat(10)
    Classifier().fit(x[:600], keys[:600]).save(tmp_path / "m.json")
    assert accuracy(load(tmp_path / "m.json"), x[600:], keys[600:]) >= np.mean(keys[600:] == "F") - 0.01


@pytest.mark.parametrize("units", [1, 10.0 ** np.arange(-10, 10)], ids=["one unit", "many units"])
def test_small_tables_that_tell_nothing_score_nearly_as_well_as_guessing(units):
    rng, gaps = np.random.default_rng(0), []
    for _ in range(5):
        x, keys = rng.standard_normal((1050, 20)) * units, rng.choice(["F", "L"], 1050, p=[0.75, 0.25])
        gaps.append(
            np.mean(keys[50:] == "F") - accuracy(Classifier().fit(x[:50], keys[:50]), x[50:], keys[50:])
        )
    assert np.mean(gaps) < 0.03


@pytest.mark.parametrize("counts", [(1, 1), (2, 2, 2), (1, 12), (12, 1), (20, 3, 2)])
def test_labels_with_too_few_rows_for_a_trial_are_still_learnt(counts):
    rng, labels = np.random.default_rng(0), np.arange(len(counts)).repeat(counts)
    x = rng.standard_normal((len(labels), 9)) + 6 * (np.arange(9) % 3 == labels[:, None])
    assert accuracy(Classifier().fit(x, labels), x, labels) == 1


def test_a_rare_label_that_can_be_told_is_still_given():
    rng, rare = np.random.default_rng(0), np.arange(600) % 30 == 0
    x = rng.standard_normal((600, 6)) + 5 * np.outer(rare, [1, 1, 0, 0, 0, 0])
    model = Classifier().fit(x[:300], rare[:300])
    assert accuracy(model, x[300:], rare[300:]) > 0.995 and model.probabilities(x[300])[1] > 0.8


def test_a_few_beams_are_found_among_many_when_keys_are_pressed_loosely():
    rng = np.random.default_rng(0)
    x = 500 * np.exp(0.5 * rng.standard_normal((1400, 60)))
    wanted = x[:, 10] > x[:, 50]
    pressed = wanted ^ (rng.random(1400) < 0.2)
    assert accuracy(Classifier().fit(x[:400], pressed[:400]), x[400:], wanted[400:]) > 0.8


def test_a_shape_on_a_grid_in_millimetres_is_known_in_the_other_hand_and_one_zone_over():
    rng, shapes = np.random.default_rng(0), np.arange(120) // 60
    hands = np.zeros((2, 8, 8), bool)
    hands[0, 2:6, 1:3] = hands[1, 3:5, 0:4] = True
    grids = np.where(hands[shapes], rng.normal(250, 20, (120, 8, 8)), rng.normal(2200, 200, (120, 8, 8)))
    model = Classifier(hidden=16, epochs=300).fit(grids.reshape(-1, 64), shapes)
    assert accuracy(model, np.roll(grids[:, :, ::-1], 1, axis=1).reshape(-1, 64), shapes) > 0.95


def test_one_wild_reading_does_not_hide_an_input_of_a_small_table():
    rng, labels = np.random.default_rng(0), np.arange(440) % 2
    x = rng.standard_normal((len(labels), 8)) * 10.0 ** np.arange(-3, 5)
    x[:, 0] += 0.005 * labels
    x[1, 0] = 65535
    assert accuracy(Classifier().fit(x[:40], labels[:40]), x[40:], labels[40:]) > 0.8


@pytest.mark.parametrize("scaling", ["blend", "shared"])
def test_a_net_of_16_inputs_still_fits_on_the_robot(scaling):
    x = np.random.default_rng(0).integers(5, 120, (50, 16))
    model = Classifier(scaling=scaling).fit(x, np.where(x[:, 3] < 50, "wall-ahead", "open"))
    assert len(model.pack()) < 20_000
