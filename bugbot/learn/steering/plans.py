"""How a steering net is trained, and how to choose that for a table that we know nothing about."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from bugbot.learn import bump
from bugbot.learn.net import Array, Loss, Net, squared_errors, squared_loss
from bugbot.learn.optimise import Adam, OnEpoch, train
from bugbot.learn.rows import evenly
from bugbot.learn.steering.ridge import Ridge

RATE = 0.01
_STEPS, _SMOOTH_STEPS, _TRIAL_STEPS = 11_000, 2000, 600
_LEAST_EPOCHS, _MOST_EPOCHS = 10, 500
_MOST_COPIED = 4_000_000  # numbers; a larger table of inputs is not held twice
_AT_ONCE = 64  # rows of such a table, which stay in the processor's cache
_LEAST_ROWS, _MOST_HELD, _BLOCKS = 20, 400, 8
_MOST_TRIED = 5000  # rows
_NOISELESS = 0.01  # an error, as a share of the steering's range


@dataclass(frozen=True)
class Plan:
    """Everything that decides how one net is trained. Steering here is a share of its range, from 0 to 1."""

    hidden: int
    batch: int
    smoothing: float = 0.0
    by_ridge: bool = False  # learn a ridge regression's answers, which have less noise than the driver's

    def epochs(self, rows: int) -> int:
        steps = _SMOOTH_STEPS if self.smoothing else _STEPS
        return int(np.clip(steps * self.batch // rows, _LEAST_EPOCHS, _MOST_EPOCHS))

    def start(self, inputs: int, rng: np.random.Generator) -> Net:
        net = Net.random(inputs, self.hidden, bump.OUTPUTS + inputs, rng)
        net.w2 *= 0.1  # a bump is mostly zeros, so start quietly
        return net

    def bumps(self, x: Array, steering: Array) -> Array:
        """The outputs to learn for these rows."""
        wanted = Ridge.fit(x, steering)(x) if self.by_ridge else steering
        nearest: Array = np.rint(wanted * (len(bump.CENTRES) - 1)).astype(int)
        return bump.templates().rows.take(nearest, axis=0)

    def train(
        self,
        net: Net,
        x: Array,
        bumps: Array,
        epochs: int,
        rng: np.random.Generator,
        on_epoch: OnEpoch | None = None,
        rate: float = RATE,
    ) -> list[float]:
        loss, targets = _loss_and_targets(x, bumps)
        adam = Adam(net, rate, smoothing=self.smoothing)
        return train(adam, loss, x, targets, epochs=epochs, batch=self.batch, rng=rng, on_epoch=on_epoch)


def held_back(rows: int) -> Array:
    """The rows to test a net on: up to a fifth, in blocks, as rows side by side are often near copies."""
    if rows < _LEAST_ROWS:
        return np.zeros(0, int)
    blocks = min(_BLOCKS, rows // 5)
    length = min(rows // 5, _MOST_HELD) // blocks
    starts = (2 * np.arange(blocks) + 1) * rows // (2 * blocks) - length // 2
    return np.ravel(starts[:, None] + np.arange(length))


def best_plan(plan: Plan, x: Array, steering: Array, epochs: int | None, rng: np.random.Generator) -> Plan:
    """Try plans briefly, and keep the simplest that does about as well as any on rows it has not seen."""
    x, steering = evenly(x, _MOST_TRIED), evenly(steering, _MOST_TRIED)
    tested = held_back(len(x))
    if not len(tested):
        return plan
    learnt, learnt_steering = np.delete(x, tested, axis=0), np.delete(steering, tested)
    trial_epochs = min(math.ceil(_TRIAL_STEPS / math.ceil(len(learnt) / plan.batch)), epochs or _MOST_EPOCHS)

    def taught(plan: Plan) -> Callable[[Array], Array]:
        net = plan.start(x.shape[1], rng)
        plan.train(net, learnt, plan.bumps(learnt, learnt_steering), trial_epochs, rng)
        last = len(bump.CENTRES) - 1
        return lambda rows: bump.templates().closest(net.forward(rows)[1][:, : bump.OUTPUTS]) / last

    def misses(answer: Callable[[Array], Array]) -> Array:
        return np.asarray(np.abs(answer(x[tested]) - steering[tested]))

    plain, by_ridge = taught(plan), misses(Ridge.fit(learnt, learnt_steering))
    own_error = np.abs(plain(learnt) - learnt_steering).mean()
    if misses(plain).mean() <= min(max(1.2 * own_error, _NOISELESS), 0.9 * by_ridge.mean()):
        return plan  # it learns more than a line can, and nothing by heart
    tried = {replace(plan, smoothing=0.03, by_ridge=True): by_ridge}
    for smoothing in (0.1, 0.01):
        smooth = replace(plan, smoothing=smoothing)
        tried[smooth] = misses(taught(smooth))
    tried[plan] = misses(plain)
    least = min(tried.values(), key=np.mean)
    luck = {each: 2 * np.std(missed - least) / math.sqrt(len(tested)) for each, missed in tried.items()}
    return next(each for each, missed in tried.items() if np.mean(missed - least) <= luck[each])


def _loss_and_targets(x: Array, answers: Array) -> tuple[Loss, Array]:
    """The loss and the targets that teach a net to give these answers, and to rebuild its inputs."""
    gain = bump.rebuilding_gain(x.shape[1])
    if x.size <= _MOST_COPIED:
        return squared_loss, np.hstack([answers, x * gain])

    def loss(outputs: Array, rows: Array) -> tuple[float, Array]:
        outputs[:, : bump.OUTPUTS] -= answers.take(rows, axis=0)
        for first in range(0, len(rows), _AT_ONCE):
            rebuilt = x.take(rows[first : first + _AT_ONCE], axis=0)
            rebuilt *= gain
            outputs[first : first + _AT_ONCE, bump.OUTPUTS :] -= rebuilt
        return squared_errors(outputs)

    return loss, np.arange(len(x))
