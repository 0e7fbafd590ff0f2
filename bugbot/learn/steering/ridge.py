"""A straight-line fit, for tables with too little signal for a net to find without learning their noise."""

from dataclasses import dataclass

import numpy as np

from bugbot.learn.net import Array
from bugbot.learn.rows import evenly, mean_error

_PENALTIES = np.logspace(-2, 5, 15)
_MOST_NUMBERS, _LEAST_ROWS = 4_000_000, 1000
_ROWS_A_BAND, _MOST_BANDS = 40, 16


@dataclass(frozen=True)
class Ridge:
    """Ridge regression, and then a curve from its result to the answer that usually goes with that."""

    weights: Array
    sums: Array  # the curve's points
    answers: Array

    def __call__(self, x: Array) -> Array:
        return np.asarray(np.interp(x @ self.weights, self.sums, self.answers))

    @classmethod
    def fit(cls, x: Array, answers: Array) -> "Ridge":
        most = max(_MOST_NUMBERS // x.shape[1], _LEAST_ROWS)
        x, answers = evenly(x, most).astype(float), evenly(answers, most)
        centre, mean = x.mean(axis=0), answers.mean()
        weights, guesses = _regress(x - centre, answers - mean)
        sums, ends = guesses + centre @ weights, np.array([answers.min(), answers.max()])
        straight = ends - mean + centre @ weights, ends

        # A driver with three keys gives only three answers, and a line passes between them.
        bands = np.array_split(np.argsort(sums), np.clip(len(x) // _ROWS_A_BAND, 1, _MOST_BANDS))
        curved = tuple(np.sort([np.median(each[band]) for band in bands]) for each in (sums, answers))
        straight_error, curved_error = (mean_error(np.interp(sums, *c), answers) for c in (straight, curved))
        return cls(
            weights.astype(np.float32), *(curved if curved_error < 0.97 * straight_error else straight)
        )


def _regress(x: Array, y: Array) -> tuple[Array, Array]:
    """The weights, and for each row the guess of a fit that left it out. Those guesses choose the penalty."""
    is_tall = len(x) > x.shape[1]
    sizes, axes = np.linalg.eigh(x.T @ x if is_tall else x @ x.T)
    sizes, axes = sizes[sizes > 1e-6], axes[:, sizes > 1e-6]
    patterns = x @ axes / np.sqrt(sizes) if is_tall else axes  # (rows, patterns), each of length 1
    amounts = patterns.T @ y
    kept = sizes[:, None] / (sizes[:, None] + _PENALTIES)  # the share of each pattern, for each penalty
    own_say = np.minimum(patterns**2 @ kept + 1 / len(x), 1 - 1e-9)
    misses = (y[:, None] - patterns @ (amounts[:, None] * kept)) / (1 - own_say)
    best = np.argmin((misses**2).sum(axis=0))
    return x.T @ (patterns @ (amounts / (sizes + _PENALTIES[best]))), y - misses[:, best]
