"""What goes on inside a net as it answers, as plain lists for drawing."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.learn import bump
from bugbot.learn.classifier import Classifier
from bugbot.learn.steering import Steering


def explain(model: Classifier | Steering, readings: ArrayLike) -> dict[str, Any]:
    """The answer to one row, with its confidence, the hidden units' activity, and the outputs behind it."""
    row = np.asarray(readings, float)
    answer = {"answer": model.predict(row), "confidence": model.confidence(row)}
    if isinstance(model, Classifier):
        hidden, _ = model.net.forward(model.trained.scale(row))
        outputs = {"labels": model.labels, "shares": model.probabilities(row).round(3).tolist()}
    else:
        hidden, raw = model.net.forward(model.scaling(row))
        centre = (answer["answer"] - model.low) / (model.high - model.low) * (bump.OUTPUTS - 1)
        outputs = {"bump": raw[: bump.OUTPUTS].tolist(), "best": bump.bumps(centre).round(3).tolist()}
    return {**answer, **outputs, "hidden": hidden.tolist()}
