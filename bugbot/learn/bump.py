"""ALVINN's way to say a direction: a bump of activity on a row of outputs, and how far to trust it.

A single output would answer "straight on" when torn between left and right. A row of outputs shows
two bumps instead, and the poor match with any one bump gives the doubt away.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from bugbot_firmware.dimensions import READINGS

Floats = NDArray[np.floating[Any]]

OUTPUTS = 30
SPREAD = 10.0  # a bump is exp(-d^2 / SPREAD), d outputs from its centre
CENTRES = np.linspace(0, OUTPUTS - 1, 291)  # the directions that we try, a tenth of an output apart
_REBUILDING = 0.1  # scales the rebuilt inputs down, so that most of the net's effort goes to steering
_AT_ONCE = 256  # rows; keeps the table of errors within the processor's cache


def bumps(centres: ArrayLike, spread: float = SPREAD) -> Floats:
    """A row of 30 activities from 0 to 1 for each centre, which counts outputs from 0 to 29."""
    distance = np.arange(OUTPUTS) - np.asarray(centres, float)[..., None]
    return np.asarray(np.exp(-(distance**2) / spread))


def shrug() -> Floats:
    """The outputs for "I cannot tell": they match no bump well, and the middle one least badly."""
    return 0.5 + 0.1 * bumps((OUTPUTS - 1) / 2)


class Templates:
    """Some bumps, made ready for finding the one that is closest to a net's outputs."""

    def __init__(self, rows: Floats) -> None:
        self.rows, self._columns = rows, rows.T.copy()
        self._half_sizes = np.vecdot(rows, rows) / 2

    def closest(self, outputs: Floats) -> Any:
        """The template's index for one row of outputs, or an array of them for many."""
        if outputs.ndim == 2 and len(outputs) > _AT_ONCE:
            starts = range(0, len(outputs), _AT_ONCE)
            return np.concatenate([self.closest(outputs[start : start + _AT_ONCE]) for start in starts])
        # The squared error is |outputs|^2 - 2 x this, so the highest has the least.
        likeness = outputs.dot(self._columns)
        likeness -= self._half_sizes
        return likeness.argmax(-1)

    def match(self, outputs: Floats) -> tuple[NDArray[np.intp], Floats]:
        """For each row of outputs, the index of the closest template and the squared error against it.

        That error is Pomerleau's OARE, the output appearance reliability estimate.
        """
        best = self.closest(outputs)
        errors = outputs - self.rows.take(best, axis=0)
        return best, np.einsum("ij,ij->i", errors, errors)


@cache
def templates(spread: float = SPREAD) -> Templates:
    """A bump at each of the CENTRES."""
    return Templates(bumps(CENTRES, spread).astype(np.float32))


def rebuilding_gain(inputs: int) -> float:
    """However many inputs there are, rebuilding them takes the same share of the loss."""
    return float(_REBUILDING * np.sqrt(READINGS / inputs))


def rebuilding_error(inputs: Floats, rebuilt: Floats) -> Floats:
    """Pomerleau's IRRE: a net can only rebuild, from its hidden units, the kind of input that it knows."""
    errors = inputs - rebuilt
    return np.asarray(np.einsum("ij->i", np.abs(errors, errors)) / errors.shape[1])


@dataclass(frozen=True)
class Trust:
    """The two errors at which confidence falls to 0.5."""

    oare: float
    irre: float

    @classmethod
    def from_familiar(cls, oare: Floats, irre: Floats, margin: float = 1.25) -> "Trust":
        """Draw each line a little above nearly all the errors on inputs that the net should know."""
        return cls(*(max(margin * float(np.quantile(errors, 0.99)), 0.05) for errors in (oare, irre)))

    def confidence(self, oare: Floats, irre: Floats) -> Floats:
        """From 0 to 1, by the worse of the two errors."""
        return np.asarray(1 / (1 + np.minimum(np.maximum(oare / self.oare, irre / self.irre), 1e6) ** 4))
