import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bugbot
from bugbot.data.recording import read_recording
from bugbot.errors import DataError, ModelError
from bugbot.learn import bump


def wave(rows, seed):
    """Three inputs, and an answer in a servo's units."""
    x = np.random.default_rng(seed).uniform(0, 10, (rows, 3))
    return x, 1500 + 300 * np.sin(x[:, 0] / 2) + 10 * x[:, 1]


@pytest.fixture(scope="module")
def servo():
    return bugbot.Steering(epochs=150).fit(*wave(600, 0))


@given(st.floats(0, 29))
def test_a_bump_decodes_to_its_centre(centre):
    best, error = bump.templates().match(bump.bumps([centre]))
    assert abs(bump.CENTRES[best[0]] - centre) <= 0.051
    assert error[0] < 0.002


def test_two_bumps_decode_to_the_taller_and_not_to_between_them():
    torn = 0.6 * bump.bumps([5]) + 0.4 * bump.bumps([24])
    best, error = bump.templates().match(torn)
    assert bump.CENTRES[best[0]] == pytest.approx(5, abs=0.3)
    assert error[0] > 1


def test_it_answers_in_the_units_that_it_was_taught(servo):
    x, y = wave(200, 1)
    assert np.abs(servo.predict(x) - y).mean() < 15
    assert type(servo.predict(x[0].tolist())) is type(servo.confidence(x[0])) is float
    assert servo.predict(x[:1]).shape == servo.confidence(x[:1]).shape == (1,)


def test_it_doubts_inputs_unlike_its_own(servo):
    x, _ = wave(200, 1)
    assert np.mean(servo.confidence(x) > 0.5) > 0.95
    assert np.all(servo.confidence(x + 40) < 0.5)


def test_it_doubts_readings_that_no_track_gives(steering_model, recording):
    assert np.mean(steering_model.confidence(read_recording(recording).readings) > 0.5) > 0.98
    assert (
        np.mean(steering_model.confidence(np.random.default_rng(0).integers(5, 100, (300, 16))) < 0.5) > 0.7
    )
    assert all(steering_model.confidence([reading] * 16) < 0.5 for reading in (0, 5, 20, 400))


def test_any_one_dropped_reading_hardly_changes_the_steering(steering_model, recording):
    readings = read_recording(recording).readings[::10]
    for zone in range(16):
        dropped, missing = readings.copy(), readings.copy()
        dropped[:, zone], missing[:, zone] = 400, np.nan
        assert np.array_equal(steering_model.predict(dropped), steering_model.predict(missing))
        assert np.abs(steering_model.predict(dropped) - steering_model.predict(readings)).mean() < 0.1


def test_options_are_honoured_and_a_seed_repeats():
    calls, (x, y) = [], wave(50, 0)
    first = bugbot.Steering(hidden=5, epochs=3, batch=7, seed=2).fit(
        x, y, lambda *call: calls.append(call[:2])
    )
    assert (first.net.hidden, calls) == (5, [(1, 3), (2, 3), (3, 3)])
    assert first.to_dict() == bugbot.Steering(5, 3, 7, 2).fit(x, y).to_dict()
    assert first.to_dict() != bugbot.Steering(5, 3, 8, 2).fit(x, y).to_dict()
    assert first.to_dict() != bugbot.Steering(5, 3, 7, 3).fit(x, y).to_dict()


def test_a_saved_model_gives_the_same_answers(servo, tmp_path):
    x, _ = wave(50, 2)
    servo.save(tmp_path / "net.json")
    assert np.array_equal(bugbot.load(tmp_path / "net.json").answer(x), servo.answer(x))


@pytest.mark.parametrize("part", ["input_names", "scaling", "range", "trust", "net"])
@pytest.mark.parametrize("damage", ["text", [0, 0], {}, 3])
def test_a_damaged_model_is_refused(servo, tmp_path, part, damage):
    path = tmp_path / "net.json"
    path.write_text(json.dumps({"version": 1, **servo.to_dict(), part: damage}), encoding="utf-8")
    with pytest.raises(ModelError, match="damaged"):
        bugbot.load(path)


@pytest.mark.parametrize(
    ("steering", "words"),
    [
        ([0.2, 0.2, 0.2], "0.2 in every row"),
        ([0, None, 1], "missing or infinite in row 2"),
        ([0, 1, np.inf], "missing or infinite in row 3"),
        ([0, 1], "3 rows"),
        (["left", "right", "left"], "Classifier"),
    ],
)
def test_steering_that_cannot_be_learnt_is_refused(steering, words):
    with pytest.raises(DataError, match=words):
        bugbot.Steering().fit([[1], [2], [3]], steering)


def test_misuse_is_named(servo):
    with pytest.raises(ModelError, match="3 inputs"):
        servo.predict([1, 2])
    with pytest.raises(ModelError, match="not been trained"):
        bugbot.Steering().predict([1])
    with pytest.raises(ModelError, match="hidden"):
        bugbot.Steering(hidden=0)


def test_a_table_too_large_to_copy_is_learnt_and_rebuilt_too():
    rng = np.random.default_rng(0)
    causes = rng.uniform(-1, 1, (8100, 2))
    x = causes @ rng.normal(size=(2, 500))
    model = bugbot.Steering(8, 12, 64).fit(x, causes[:, 0])
    assert np.abs(model.predict(x[:200]) - causes[:200, 0]).mean() < 0.15
    assert model.confidence(rng.normal(size=(50, 500))).max() < 0.5 < np.median(model.confidence(x[:200]))


def test_the_names_of_the_inputs_do_not_change_what_is_learnt():
    x = np.repeat(np.random.default_rng(0).uniform(10, 60, (100, 1)), 16, axis=1)
    plain = bugbot.Steering(epochs=3).fit(x, x[:, 0] / 60)
    named = bugbot.Steering(epochs=3).fit(x, x[:, 0] / 60, input_names=[f"r{n}" for n in range(16)])
    assert named.to_dict() | {"input_names": None} == plain.to_dict()


def lidar(keys):
    """A cheap lidar that often gives 0, and an unsteady driver: at three keys, or with a stick."""
    rng = np.random.default_rng(0)
    offset = rng.uniform(-1, 1, (1000, 1))
    scan = 900 + 300 * offset * np.sin(np.arange(120) * np.pi / 60) + rng.normal(0, 20, (1000, 120))
    steering = offset[:, 0] + rng.normal(0, 0.5, 1000)
    return scan * (rng.random(scan.shape) > 0.3), np.clip(steering.round() if keys else steering, -1, 1)


@pytest.mark.parametrize("keys", [True, False])
def test_noise_is_not_learnt_by_heart(keys):
    x, y = lidar(keys)
    model = bugbot.Steering().fit(x[:500], y[:500])
    z = (x - x[:500].mean(axis=0)) / x[:500].std(axis=0)
    ridges = [np.linalg.solve(z[:500].T @ z[:500] + a * np.eye(120), z[:500].T @ y[:500]) for a in (30, 300)]
    best = min(np.abs(z[500:] @ weights - y[500:]).mean() for weights in ridges)
    assert np.abs(model.predict(x[500:]) - y[500:]).mean() < best * (1 if keys else 1.03)
    assert np.mean(model.confidence(x[500:]) < 0.5) < 0.1
    assert model.confidence(x[500:] + 2000).max() < 0.5


def test_trust_is_set_on_unseen_rows_even_if_the_whole_job_is_fixed():
    x, y = lidar(keys=True)
    model = bugbot.Steering(64, 100, 32).fit(x[:500], y[:500])
    assert len(model.losses) == 100 and np.mean(model.confidence(x[500:]) < 0.5) < 0.1
