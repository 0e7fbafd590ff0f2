import copy
from functools import partial

import numpy as np
import pytest

from bugbot.learn import scaling
from bugbot.learn.classifier.thresholds import stepped
from bugbot.learn.net import Net, softmax_loss, squared_loss, tanh_loss
from bugbot.learn.optimise import Adam, Descent, learn_batch, train


def random_net(rng):
    net = Net(5, 4, 3, np.float64)
    net.weights[:] = rng.normal(0, 0.5, net.weights.shape)
    return net


@pytest.mark.parametrize("rows", [1, 7])
@pytest.mark.parametrize("loss", [softmax_loss, squared_loss, tanh_loss])
def test_gradients_match_finite_differences(loss, rows):
    rng = np.random.default_rng(0)
    net, x = random_net(rng), rng.normal(size=(rows, 5))
    targets = rng.integers(0, 3, rows) if loss is softmax_loss else rng.uniform(-1, 1, (rows, 3))
    hidden, outputs = net.forward(x)
    net.backward(x, hidden, loss(outputs, targets)[1])
    start = net.weights.copy()

    def loss_at(weights):
        net.weights[:] = weights
        return loss(net.forward(x)[1], targets)[0]

    slopes = [(loss_at(start + nudge) - loss_at(start - nudge)) / 2e-6 for nudge in np.eye(len(start)) * 1e-6]
    np.testing.assert_allclose(net.gradient, slopes, atol=1e-6)


def test_descent_can_follow_the_alvinn_rule():
    rng = np.random.default_rng(1)
    net, x, targets = random_net(rng), rng.normal(size=(6, 5)), rng.uniform(-1, 1, (6, 3))
    layers, steps = [np.vstack([net.b1, net.w1]), np.vstack([net.b2, net.w2])], [0, 0]
    rule = Descent(net, 0.1, momentum=0.9, decay=0.05, by_fan_in=True)
    for _ in range(3):
        learn_batch(rule, partial(tanh_loss, flat_spot=0.1), x, targets, flat_spot=0.1)
        inputs = np.c_[np.ones(6), x]
        hidden = np.c_[np.ones(6), np.tanh(inputs @ layers[0])]
        outputs = np.tanh(hidden @ layers[1])
        late = (outputs - targets) * (1.1 - outputs**2)
        early = ((late @ layers[1].T) * (1.1 - hidden**2))[:, 1:]
        for i, gradient in enumerate([inputs.T @ early, hidden.T @ late]):
            steps[i] = -0.1 / len(gradient) * gradient + 0.9 * steps[i]
            layers[i] = (layers[i] + steps[i]) * 0.95
    np.testing.assert_allclose(
        net.weights, np.r_[np.roll(layers[0], -1, 0).flat, np.roll(layers[1], -1, 0).flat]
    )


def test_adam_follows_the_paper():
    rng = np.random.default_rng(2)
    net = random_net(rng)
    adam, weights, first, second = Adam(net, 0.01), net.weights.copy(), 0, 0
    for step in range(1, 6):
        net.gradient[:] = gradient = rng.normal(size=len(weights))
        adam.step()
        first, second = 0.9 * first + 0.1 * gradient, 0.99 * second + 0.01 * gradient**2
        weights -= 0.01 * first / (1 - 0.9**step) / np.sqrt(second / (1 - 0.99**step))
    np.testing.assert_allclose(net.weights, weights, atol=1e-6)


def test_a_copy_of_a_net_learns_without_changing_the_original():
    rng = np.random.default_rng(3)
    original, x = Net.random(5, 8, 2, rng), rng.normal(size=(100, 5))
    before, net = original.weights.copy(), copy.deepcopy(original)
    losses = train(Adam(net), squared_loss, x, x[:, :2], epochs=60, batch=32, rng=rng)
    assert losses[-1] < losses[0] / 20
    assert (original.weights == before).all()


@pytest.mark.parametrize(
    "make",
    [
        scaling.standard,
        scaling.quantile,
        scaling.blend,
        scaling.shared,
        lambda x: stepped(x, (x[:, 0] > 90).astype(int)),
        lambda x: scaling.logarithmic(4, 4, 120),
    ],
)
def test_a_scaling_is_a_table_of_one_reading_and_copes_with_gaps(make):
    rng = np.random.default_rng(4)
    x = rng.integers(0, 401, (200, 4)).astype(float)
    x[:, 2], x[:, 3], x[::7, 1] = 5, np.nan, np.nan
    scale = scaling.from_dict(make(x).to_dict(), 4)
    readings = rng.integers(0, 401, (50, 4))
    np.testing.assert_allclose(scale(readings), np.take_along_axis(scaling.table(scale), readings, 0))
    assert np.isfinite(scale(x)).all()
    assert (np.diff(scaling.table(scale), axis=0) >= 0).all()
