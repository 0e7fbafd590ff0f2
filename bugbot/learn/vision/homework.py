"""The ALVINN homework's net, and its rule for learning."""

from collections.abc import Iterable, Iterator
from functools import partial

import numpy as np

from bugbot.data.mat import PIXELS, POSITIONS
from bugbot.learn.net import Array, Net, tanh_loss
from bugbot.learn.optimise import Descent, learn_batch

HIDDEN, MOMENTUM = 4, 0.9
DERIV_INCR = 0.1  # added to tanh's slope, so that a saturated unit still learns
SCHEDULE = ((50, 0.001), (100, 0.007), (50, 0.004))  # (epochs, rate)
IMAGES = 250  # the rates suit this many, as the rule adds up every image's gradient
TEMPLATE_SPREAD = np.pi**2  # of the bumps that its outputs are matched with


def each_rate(schedule: Iterable[tuple[int, float]]) -> list[float]:
    return [rate for epochs, rate in schedule for _ in range(epochs)]


def new_net(hidden: int = HIDDEN, seed: int = 0) -> Net:
    """Random weights, smaller for a unit with more inputs, so that no tanh starts out flat."""
    net, rng = Net(PIXELS, hidden, POSITIONS), np.random.default_rng(seed)
    fan_ins = (PIXELS + 1, PIXELS + 1, hidden + 1, hidden + 1)  # the bias is an input too
    for weights, fan_in in zip(net.layers(net.weights), fan_ins, strict=True):
        weights[:] = rng.uniform(-0.5, 0.5, weights.shape) / np.sqrt(fan_in)
    return net


def learn(
    net: Net,
    patterns: Array,
    desired: Array,
    rates: Iterable[float],
    momentum: float = MOMENTUM,
    decay: float = 0.0,
    deriv_incr: float = DERIV_INCR,
) -> Iterator[float]:
    """One step on all the patterns for each rate. After each, it gives the squared error per pattern."""
    descent = Descent(net, 0.0, momentum, decay, by_fan_in=True)
    patterns, desired = patterns.astype(np.float32), desired.astype(np.float32)
    for rate in rates:
        descent.rate = rate
        learn_batch(descent, partial(tanh_loss, flat_spot=deriv_incr), patterns, desired, deriv_incr)
        yield 2 * tanh_loss(net.forward(patterns)[1], desired)[0] / len(patterns)
