"""How every steering net is scored, whether it learns from ranges or from images."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bugbot.learn.net import Array
from bugbot.learn.samples import evenly
from bugbot.learn.steering import Steering

OnError = Callable[[float], None]

HELD_OUT = 0.2  # from the end of each file; neighbouring frames are near copies, so a shuffle would flatter
LEAST_ROWS = 10
_WATCHED_ROWS = 1000  # of the held-out, scored after every epoch


@dataclass(frozen=True)
class SteeringResult:
    """Errors are mean distances from the driver's own steering, on the held-out rows."""

    model: Steering
    losses: list[float]  # one an epoch
    errors: list[float]  # one for each epoch of the training that was scored
    rows: int  # usable ones, the held-out among them
    left_out: int  # frames of stops, spins, reversing and dropped stretches
    views: int  # recovery views, before mirroring
    held_out: int
    error: float
    straight_error: float  # of always going straight
    warnings: list[str]

    def summary(self) -> dict[str, Any]:
        """Everything but the model, ready for JSON."""
        return {"kind": self.model.kind, **{name: v for name, v in vars(self).items() if name != "model"}}


class ErrorCurve:
    """Give it to `fit` as `on_draft`, and it gathers the mean error on these rows after each epoch."""

    def __init__(self, rows: Array, steering: Array, on_error: OnError | None) -> None:
        self._rows, self._steering = evenly(rows, _WATCHED_ROWS), evenly(steering, _WATCHED_ROWS)
        self._on_error = on_error
        self.errors: list[float] = []

    def __call__(self, answer: Callable[[Array], Array]) -> None:
        self.errors.append(float(np.abs(answer(self._rows) - self._steering).mean()))
        if self._on_error:
            self._on_error(self.errors[-1])


def last_part(rows: int) -> Array:
    """True for the rows that are held out."""
    return np.arange(rows) >= round(rows * (1 - HELD_OUT))
