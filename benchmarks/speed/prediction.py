"""One row to one answer, beside PyTorch with the very same weights and scaling."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from bugbot import Classifier, Steering
from bugbot.learn import bump
from bugbot.learn.net import Array, Net

from .nets import Size, made_up
from .timing import Job, best_times, faster

SIZE = Size(2000, 16, 32, 30, 10, 256)


def in_pytorch(net: Net, scale: Any, outputs: int) -> Callable[[Array], Any]:
    """Bare tensor calls with the scaling folded into the weights, which is quicker than a Module."""
    w1, b1 = net.w1 / scale.spread[:, None], net.b1 - (scale.centre / scale.spread) @ net.w1
    first, first_bias, second, second_bias = (
        torch.tensor(part.T.copy(), dtype=torch.float32)
        for part in (w1, b1, net.w2[:, :outputs], net.b2[:outputs])
    )
    return lambda row: torch.addmv(
        second_bias, second, torch.addmv(first_bias, first, torch.from_numpy(row)).tanh_()
    )


def compare(model: Any, theirs: Callable[[Array], Any], x: Array) -> str:
    rows, expected = list(x), model.predict(x)

    def job(predict: Callable[[Array], Any]) -> Job:
        return Job(
            lambda: [predict(row) for row in rows],
            lambda answers: np.isclose(answers, expected).mean() > 0.99,  # rounding may settle a near tie
            len(rows),
        )

    with torch.inference_mode():
        times = best_times({"bugbot": job(model.predict), "PyTorch": job(theirs)}, rounds=15)
    return faster(f"`{type(model).__name__}.predict`", times, 1.2, 2)


def measure() -> Iterator[str]:
    x, labels, steering = made_up(SIZE)
    classifier = Classifier(SIZE.hidden, SIZE.epochs, SIZE.batch).fit(x, labels)
    votes = in_pytorch(classifier.net, classifier.scaling, SIZE.outputs)
    yield compare(classifier, lambda row: votes(row).argmax().item(), x)

    model = Steering(SIZE.hidden, SIZE.epochs, SIZE.batch).fit(x, steering)
    activity = in_pytorch(model.net, model.scaling, bump.OUTPUTS)
    templates = torch.tensor(bump.bumps(bump.CENTRES), dtype=torch.float32)
    handicaps = -(templates**2).sum(1) / 2
    answers = np.linspace(model.low, model.high, len(templates)).tolist()
    yield compare(model, lambda row: answers[torch.addmv(handicaps, templates, activity(row)).argmax()], x)
