"""Steps 2 and 3: the homework's way to train, and the forward pass that scores it."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from bugbot.alvinn.direction import desired_outputs
from bugbot.data.mat import DIRECTIONS, RoadSet
from bugbot.errors import ModelError
from bugbot.learn.net import Array, Net, tanh_loss
from bugbot.learn.retina import PIXELS
from bugbot.learn.training import Descent, learn_batch

SNAPSHOT_EVERY = 5  # epochs


@dataclass(frozen=True)
class Recipe:
    """Every choice in training. The defaults are the homework's."""

    hidden: int = 4
    deriv_incr: float = 0.1  # added to tanh's slope, so that a saturated unit still learns
    momentum: float = 0.9
    schedule: tuple[tuple[int, float], ...] = ((50, 0.001), (100, 0.007), (50, 0.004))  # (epochs, rate)
    decay: float = 0.0  # the share of each weight that is lost in each epoch

    def __post_init__(self) -> None:
        if not (0 <= self.decay < 1 and 0 <= self.momentum < 1):
            raise ModelError("The decay and the momentum must each be at least 0, and under 1.")
        if self.hidden < 1 or not self.rates:
            raise ModelError("A recipe needs at least one hidden unit, and one epoch in its schedule.")

    @property
    def rates(self) -> list[float]:
        """The learning rate for each epoch."""
        return [rate for epochs, rate in self.schedule for _ in range(epochs)]


HOMEWORK = Recipe()


@dataclass
class Training:
    """What happened in training. Epochs count from 1, and each error is measured after its epoch."""

    net: Net  # as it ended
    best_net: Net  # at the lowest training TSS
    best_cv_net: Net  # at the lowest CV TSS; with no CV set, as it ended
    tss: list[float] = field(default_factory=list)
    cv_tss: list[float] = field(default_factory=list)
    snapshots: dict[int, Net] = field(default_factory=dict)  # by epoch

    @property
    def best_epoch(self) -> int:
        return int(np.argmin(self.tss)) + 1

    @property
    def best_cv_epoch(self) -> int:
        return int(np.argmin(self.cv_tss or self.tss)) + 1


def new_net(hidden: int = 4, seed: int = 0) -> Net:
    """Random weights, smaller for a unit with more inputs, so that no tanh starts out flat."""
    net, rng = Net(PIXELS, hidden, DIRECTIONS), np.random.default_rng(seed)
    fan_ins = (PIXELS + 1, PIXELS + 1, hidden + 1, hidden + 1)  # the bias is an input too
    for weights, fan_in in zip(net.layers(net.weights), fan_ins, strict=True):
        weights[:] = rng.uniform(-0.5, 0.5, weights.shape) / np.sqrt(fan_in)
    return net


def forward(net: Net, patterns: Array) -> tuple[Array, Array]:
    """The hidden activations and the outputs, all from -1 to 1, for one pattern or for rows of them."""
    hidden, sums = net.forward(np.asarray(patterns, net.weights.dtype))
    return hidden, np.tanh(sums)


def tss(net: Net, patterns: Array, desired: Array) -> float:
    """The total sum of squared errors, per pattern, so that sets of any size can be compared."""
    _, outputs = forward(net, patterns)
    return float(np.mean(np.sum((outputs - desired) ** 2, axis=-1)))


def train(
    roads: RoadSet,
    cv: RoadSet | None = None,
    recipe: Recipe = HOMEWORK,
    *,
    seed: int = 0,
    on_epoch: Callable[[int, Training], None] | None = None,
) -> Training:
    """Learn from all of `roads` at once in each epoch. `cv` is only ever scored, never learnt from."""
    net = new_net(recipe.hidden, seed)
    descent = Descent(net, 0.0, recipe.momentum, recipe.decay, by_fan_in=True)
    loss = partial(tanh_loss, flat_spot=recipe.deriv_incr)
    lessons, exam = _with_answers(roads), _with_answers(cv) if cv else None
    training = Training(net, best_net=net, best_cv_net=net)
    for epoch, rate in enumerate(recipe.rates, start=1):
        descent.rate = rate
        learn_batch(descent, loss, *lessons, recipe.deriv_incr)
        training.tss.append(tss(net, *lessons))
        if training.best_epoch == epoch:
            training.best_net = copy.copy(net)
        if exam:
            training.cv_tss.append(tss(net, *exam))
            if training.best_cv_epoch == epoch:
                training.best_cv_net = copy.copy(net)
        if epoch % SNAPSHOT_EVERY == 0:
            training.snapshots[epoch] = copy.copy(net)
        if on_epoch:
            on_epoch(epoch, training)
    return training


def _with_answers(roads: RoadSet) -> tuple[Array, Array]:
    return roads.patterns.astype(np.float32), desired_outputs(roads).astype(np.float32)
