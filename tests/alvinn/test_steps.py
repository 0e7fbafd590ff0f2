import numpy as np
import pytest
import scipy.io

from bugbot import alvinn
from bugbot.data.mat import RoadSet
from bugbot.errors import ModelError
from bugbot.learn.vision import homework


@pytest.fixture
def sets(variables, write):
    return alvinn.read_sets(write(variables))


def test_training_follows_the_courses_rule_written_out_in_full(sets):
    recipe, start = alvinn.Recipe(schedule=((4, 0.001), (8, 0.007)), decay=0.02), homework.new_net(seed=3)
    w1, w2 = np.vstack([start.b1, start.w1]).astype(float), np.vstack([start.b2, start.w2]).astype(float)
    assert 0.49 < abs(w1).max() * 961**0.5 <= 0.5 and 0.45 < abs(w2).max() * 5**0.5 <= 0.5
    x, step1, step2, errors = np.insert(sets.train.patterns, 0, 1, axis=1), 0, 0, []
    for rate in [0.001] * 4 + [0.007] * 8 + [0]:
        hidden = np.insert(np.tanh(x @ w1), 0, 1, axis=1)
        outputs = np.tanh(hidden @ w2)
        errors.append(np.sum((outputs - sets.train.desired) ** 2) / len(x))
        delta2 = (outputs - sets.train.desired) * (1.1 - outputs**2)
        delta1 = (delta2 @ w2.T * (1.1 - hidden**2))[:, 1:]
        step1 = 0.9 * step1 - rate / 961 * x.T @ delta1
        step2 = 0.9 * step2 - rate / 5 * hidden.T @ delta2
        w1, w2 = (w1 + step1) * 0.98, (w2 + step2) * 0.98
    assert alvinn.train(sets.train, None, recipe, seed=3).tss == pytest.approx(errors[1:], rel=1e-3)


def test_kept_weights_give_the_errors_recorded_for_them(sets):
    training = alvinn.train(sets.train, sets.two_lane)
    assert training.best_cv_epoch < training.best_epoch
    for net, roads, error in [
        (training.best_net, sets.train, min(training.tss)),
        (training.best_cv_net, sets.two_lane, min(training.cv_tss)),
        (training.snapshots[35], sets.train, training.tss[34]),
    ]:
        assert alvinn.tss(net, roads.patterns, roads.desired) == pytest.approx(error, rel=1e-4)
    assert list(training.snapshots) == list(range(5, 201, 5))
    assert np.array_equal(training.net.weights, alvinn.train(sets.train).net.weights), "CV was learnt from"


def test_directions_and_bumps(sets):
    directions, errors = alvinn.extract_direction(alvinn.gaussians())
    assert directions == pytest.approx(1 + np.arange(291) / 10) and errors.max() < 1e-12
    assert alvinn.extract_direction(np.maximum(alvinn.gaussians(6), alvinn.gaussians(24)))[1] > 5
    assert alvinn.desired_outputs(RoadSet(sets.cv.patterns, sets.cv.positions)) == pytest.approx(
        sets.cv.desired
    )


def test_the_drawn_road():
    road = alvinn.trapezoid_road()
    assert set(road.ravel()) == {-0.6, 0.6} and np.array_equal(road, road[:, ::-1])
    assert ((road[0] > 0).sum(), (road[-1] > 0).sum()) == (10, 24)
    assert np.array_equal(alvinn.trapezoid_road(3), np.roll(road, 3, axis=1))


def test_the_net_follows_the_road_and_doubts_strange_images(sets):
    lab = alvinn.run_lab(sets)
    assert lab.cv.mean_error < 0.5 < 3 < lab.two_lane.mean_error
    assert lab.two_lane.irre.min() > lab.cv.irre.max()
    probe = lab.sensitivity
    assert all(alvinn.trapezoid_road(shift).max() < 0 for shift in probe.shifts[[0, -1]])
    near = abs(probe.shifts) <= 7
    assert probe.directions[near] == pytest.approx(15.5 + probe.shifts[near], abs=1)
    assert np.median(probe.agreement) > 0.5


def test_neighbouring_images_share_a_peak():
    errors = np.zeros(50)
    errors[[40, 41, 5, 20]] = 9, 8, 3, 2
    assert alvinn.peaks(errors) == [5, 20, 40]


@pytest.mark.parametrize("choice", [{"decay": 1}, {"decay": np.nan}, {"hidden": 0}, {"schedule": ()}])
def test_a_senseless_recipe_is_refused(choice):
    with pytest.raises(ModelError):
        alvinn.Recipe(**choice)


def test_the_homeworks_own_figures(shared):
    path = shared / "data/alvinn_data.mat"
    assert alvinn.gaussians() == pytest.approx(scipy.io.loadmat(path)["Gaussians"].T)
    runs = [alvinn.run_lab(alvinn.read_sets(path), seed=seed).figures() for seed in range(5)]
    assert (runs[0]["first_direction"], round(runs[0]["first_error"], 4)) == (12.6, 0.0037)
    for name, figure in {"tss": 0.17, "cv_error": 1.28, "oare_correlation": 0.74}.items():
        assert np.median([run[name] for run in runs]) == pytest.approx(figure, rel=0.15)
    assert np.median([run["decays"][-1]["tss"] for run in runs]) == pytest.approx(2.24, rel=0.15)
