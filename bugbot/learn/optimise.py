"""How a net learns: forward, measure, backward, step; and again."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn.net import Array, Loss, Net
from bugbot.progress import OnProgress, Progress

# Told (epoch, epochs, loss) after each epoch, counting from 1. It may raise, to cancel the training.
OnEpoch = Callable[[int, int, float], object]


@dataclass
class HeldOut:
    """Rows that a net never learns from. Give it to `fit`, and `errors` gains one for each epoch."""

    rows: Array
    answers: Array
    errors: list[float] = field(default_factory=list)


def measuring(
    held_out: HeldOut | None, error: Callable[[Array, Array], float], then: OnEpoch | None
) -> OnEpoch:
    """An OnEpoch that first measures the error on the held-out rows, if there are any."""

    def on_epoch(epoch: int, epochs: int, loss: float) -> None:
        if held_out and len(held_out.rows):
            held_out.errors.append(error(held_out.rows, held_out.answers))
        if then:
            then(epoch, epochs, loss)

    return on_epoch


def telling(on_progress: OnProgress, doing: str, held_out: HeldOut | None = None) -> OnEpoch:
    """An OnEpoch that passes each epoch on as Progress."""
    errors = held_out.errors if held_out else []
    return lambda epoch, epochs, loss: on_progress(Progress(doing, epoch, epochs, loss, *errors[-1:]))


class Optimiser(Protocol):
    """A rule for moving a net's weights down the gradient."""

    net: Net
    rate: float

    def step(self) -> None: ...


class Descent:
    """Plain gradient descent, as in the lesson. The options make it the ALVINN homework's rule."""

    def __init__(
        self, net: Net, rate: float, momentum: float = 0.0, decay: float = 0.0, by_fan_in: bool = False
    ) -> None:
        self.net, self.rate, self.momentum, self.decay = net, rate, momentum, decay
        self._last_step = np.zeros_like(net.weights)
        self._share = np.ones_like(net.weights)
        if by_fan_in:
            fan_ins = (net.inputs + 1, net.inputs + 1, net.hidden + 1, net.hidden + 1)
            for share, fan_in in zip(net.layers(self._share), fan_ins, strict=True):
                share /= fan_in

    def step(self) -> None:
        self._last_step *= self.momentum
        self._last_step -= self.rate * self._share * self.net.gradient
        self.net.weights += self._last_step
        self.net.weights *= 1 - self.decay


class Adam:
    """Moves each weight by its recent gradient over that gradient's usual size (Kingma and Ba, 2015).

    `decay` pulls all weights towards 0. `sparsity` pulls on each input's weights as a group, so that
    the net comes to ignore the inputs that it does not need. `smoothing` pulls on the first layer alone,
    so that the units bend gently, and the borders between labels with them.
    """

    def __init__(
        self, net: Net, rate: float = 0.01, decay: float = 0.0, sparsity: float = 0.0, smoothing: float = 0.0
    ) -> None:
        self.smoothing = smoothing
        self.net, self.rate, self.decay, self.sparsity = net, rate, decay, sparsity
        self._steps = 0
        self._recent = np.zeros_like(net.weights)  # fading sums of the gradient, and of its square
        self._squares = np.zeros_like(net.weights)
        self._w1_slope = net.layers(net.gradient)[0]

    def step(self) -> None:
        net, gradient = self.net, self.net.gradient
        if self.sparsity:
            sizes = np.sqrt(np.vecdot(net.w1, net.w1)) + 1e-3
            self._w1_slope += net.w1 * (self.sparsity / sizes)[:, None]
        if self.smoothing:
            self._w1_slope += self.smoothing * net.w1
        if self.decay:
            gradient += self.decay * net.weights
        self._steps += 1
        self._recent *= 0.9
        self._recent += gradient
        self._squares *= 0.99
        self._squares += gradient * gradient
        # Dividing a fading sum by the sum of its fading factors makes it a mean.
        recent_count, squares_count = (1 - 0.9**self._steps) / 0.1, (1 - 0.99**self._steps) / 0.01
        move = np.sqrt(self._squares)
        move += 1e-7
        np.divide(self._recent, move, move)
        move *= self.rate * math.sqrt(squares_count) / recent_count
        net.weights -= move


def learn_batch(optimiser: Optimiser, loss: Loss, x: Array, targets: Array, flat_spot: float = 0.0) -> float:
    """Take one step on one batch, and give the loss before it. `x` has the dtype of the weights."""
    net = optimiser.net
    hidden, outputs = net.forward(x)
    value, slope = loss(outputs, targets)
    net.backward(x, hidden, slope, flat_spot)
    optimiser.step()
    return value


def train(
    optimiser: Optimiser,
    loss: Loss,
    inputs: Array | Callable[[int], Array],
    targets: Array,
    *,
    epochs: int,
    batch: int,
    rng: np.random.Generator,
    settle: bool = True,
    noise: Array | None = None,
    on_epoch: OnEpoch | None = None,
) -> list[float]:
    """Train the optimiser's net, and give each epoch's mean loss.

    `inputs` is (rows, inputs), or a function from the epoch's number to such an array: fresh noise, say.
    For a large set, `noise` is thriftier: its rows are added a batch at a time, moved on by one each epoch.
    With `settle`, the rate falls towards 0 over the last half, so that the weights come to rest.
    """
    rows, full_rate, dtype = len(targets), optimiser.rate, optimiser.net.weights.dtype
    if not callable(inputs):
        inputs = np.ascontiguousarray(inputs, dtype)
    losses: list[float] = []
    with np.errstate(all="ignore"):  # an overflow is explained below
        for epoch in range(1, epochs + 1):
            x = np.ascontiguousarray(inputs(epoch), dtype) if callable(inputs) else inputs
            if settle:
                optimiser.rate = full_rate * min(1, 2 * (epochs + 1 - epoch) / epochs)
            if batch >= rows and noise is None:
                mean = learn_batch(optimiser, loss, x, targets)
            else:
                order, mean = rng.permutation(rows), 0.0
                for start in range(0, rows, batch):
                    chosen = order[start : start + batch]
                    some = x.take(chosen, 0)
                    if noise is not None:
                        some += noise.take(chosen - epoch, 0, mode="wrap")
                    value = learn_batch(optimiser, loss, some, targets.take(chosen, 0))
                    mean += value * len(chosen) / rows
            if not math.isfinite(mean) or (epoch == epochs and not np.isfinite(optimiser.net.weights).all()):
                raise diverged(full_rate)
            losses.append(mean)
            if on_epoch:
                on_epoch(epoch, epochs, mean)
    optimiser.rate = full_rate
    return losses


def diverged(rate: float) -> ModelError:
    return ModelError(
        f"Training diverged: at a rate of {rate:g} each step overshoots, so the loss grew instead of "
        "falling. Try a rate ten times smaller, or leave it out."
    )
