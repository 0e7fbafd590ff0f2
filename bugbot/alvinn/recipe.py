"""Steps 2 and 3: the homework's way to train, and the forward pass that scores it."""

import copy
from dataclasses import dataclass, field

import numpy as np

from bugbot.alvinn.direction import desired_outputs
from bugbot.data.mat import RoadSet
from bugbot.errors import ModelError
from bugbot.learn.net import Array, Net
from bugbot.learn.vision import homework
from bugbot.progress import OnProgress, Progress, unwatched

SNAPSHOT_EVERY = 5  # epochs


@dataclass(frozen=True)
class Recipe:
    """Every choice in training. The defaults are the homework's."""

    hidden: int = homework.HIDDEN
    deriv_incr: float = homework.DERIV_INCR
    momentum: float = homework.MOMENTUM
    schedule: tuple[tuple[int, float], ...] = homework.SCHEDULE  # (epochs, rate)
    decay: float = 0.0  # the share of each weight that is lost in each epoch

    def __post_init__(self) -> None:
        if not (0 <= self.decay < 1 and 0 <= self.momentum < 1):
            raise ModelError("The decay and the momentum must each be at least 0, and under 1.")
        if self.hidden < 1 or not self.rates:
            raise ModelError("A recipe needs at least one hidden unit, and one epoch in its schedule.")

    @property
    def rates(self) -> list[float]:
        """The learning rate for each epoch."""
        return homework.each_rate(self.schedule)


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
    on_progress: OnProgress = unwatched,
) -> Training:
    """Learn from all of `roads` at once in each epoch. `cv` is only ever scored, never learnt from."""
    net, rates = homework.new_net(recipe.hidden, seed), recipe.rates
    training = Training(net, best_net=net, best_cv_net=net)
    exam = (cv.patterns.astype(np.float32), desired_outputs(cv)) if cv else None
    rule = rates, recipe.momentum, recipe.decay, recipe.deriv_incr
    for epoch, error in enumerate(homework.learn(net, roads.patterns, desired_outputs(roads), *rule), 1):
        training.tss.append(error)
        if training.best_epoch == epoch:
            training.best_net = copy.copy(net)
        if exam:
            training.cv_tss.append(tss(net, *exam))
            if training.best_cv_epoch == epoch:
                training.best_cv_net = copy.copy(net)
        if epoch % SNAPSHOT_EVERY == 0:
            training.snapshots[epoch] = copy.copy(net)
        on_progress(Progress("Training", epoch, len(rates), error, *training.cv_tss[-1:]))
    return training
