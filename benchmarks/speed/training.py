"""The whole of `fit`, beside scikit-learn and PyTorch with the same net, epochs and batch."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from bugbot import Classifier, Steering
from bugbot.learn import bump
from bugbot.learn.bump import rebuilding_gain
from bugbot.learn.net import Array

from .nets import Size, made_up, pytorch, scikit_learn
from .timing import Job, best_times, faster

MUST, GOAL = 1.3, 2
SIZES = (
    Size(34, 16, 8, 4, 300, 34),
    Size(250, 960, 4, 30, 200, 250),
    Size(50_000, 16, 32, 30, 10, 256),
    Size(20_000, 960, 16, 30, 5, 256),
)


def rivals(
    kind: Any, size: Size, x: Array, truth: Array, targets: Array, read: Callable[[Array], Array]
) -> str:
    """Ours learns `truth`. The peers get `targets` ready made, and `read` turns their outputs to answers."""
    some = x[:2000]

    def learnt(answers: Array) -> bool:
        return bool(np.corrcoef(answers, truth[: len(some)])[0, 1] > 0.7)

    jobs = {
        "bugbot": Job(
            lambda: kind(size.hidden, size.epochs, size.batch).fit(x, truth),
            lambda model: len(model.losses) == size.epochs and learnt(model.predict(some)),
        ),
        "scikit-learn": Job(
            lambda: scikit_learn(size, x, targets),
            lambda model: model.n_iter_ == size.epochs and learnt(read(model.predict(some))),
        ),
        "PyTorch": Job(
            lambda: pytorch(size, x, targets), lambda net: learnt(read(net(torch.from_numpy(some)).numpy()))
        ),
    }
    shape = f"{size.inputs}-{size.hidden}-{size.outputs if targets.ndim == 1 else targets.shape[1]}"
    work = f"`{kind.__name__}.fit`, {size.rows:,}x{size.epochs}, {shape}"
    return faster(work, best_times(jobs, rounds=7 if size.rows < 1000 else 3), MUST, GOAL)


def measure() -> Iterator[str]:
    for size in SIZES:
        x, labels, steering = made_up(size)
        yield rivals(Classifier, size, x, labels, labels, lambda out: out.argmax(1) if out.ndim == 2 else out)
        # A steering net also rebuilds its inputs, so the peers' nets do too.
        bumps = bump.bumps((steering + 1) / 2 * (bump.OUTPUTS - 1))
        wanted = np.hstack([bumps, x * rebuilding_gain(size.inputs)], dtype=np.float32)
        yield rivals(Steering, size, x, steering, wanted, lambda out: out[:, : bump.OUTPUTS].argmax(1))
