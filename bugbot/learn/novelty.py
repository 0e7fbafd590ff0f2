"""How like its training data a row is. A softmax cannot say: it is often surest where it has seen least."""

from typing import Any

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn import scaling
from bugbot.learn.model_file import numbers
from bugbot.learn.net import Array
from bugbot.learn.samples import evenly
from bugbot_firmware.dimensions import NO_RETURN

MOST_EXAMPLES = 512
MOST_NUMBERS = 32_768  # wide rows get fewer examples, to keep the model file small
CHUNK = 512
RANGE_REACH = 0.4  # ranges within about 12% of an example's are always familiar


class Familiar:
    """Some of the training rows, and how far from the nearest of them a row may be."""

    def __init__(self, scale: scaling.Scaling, examples: Array, reach: float, ranges: bool) -> None:
        self.scale, self.examples, self.reach, self.ranges = scale, examples, reach, ranges

    @classmethod
    def fit(cls, x: Array, right: Array, ranges: bool) -> "Familiar":
        inputs, counts = x.shape[1], np.bincount(right)
        each = max(min(MOST_EXAMPLES, MOST_NUMBERS // inputs) // len(counts), 2)
        by_label = np.split(np.argsort(right.astype(np.uint8), kind="stable"), np.cumsum(counts)[:-1])
        kept = x[np.concatenate([evenly(rows, each) for rows in by_label])]
        probes = evenly(x, max(min(256, MOST_NUMBERS // inputs), 16))
        scale = (
            scaling.logarithmic(inputs, 4, NO_RETURN)
            if ranges
            else scaling.standard(np.concatenate([kept, probes]))
        )
        familiar = cls(scale, scale(kept), 1.0, ranges)
        usual = np.sort(familiar._distances(probes, skip_copies=True))[int(0.95 * len(probes))]
        familiar.reach = max(1.5 * float(usual), RANGE_REACH if ranges else 0.1)
        return familiar

    def __call__(self, x: Array) -> Array:
        """For each row: 1 near an example, 0.5 at the reach, and soon 0 beyond."""
        distances = np.concatenate([self._distances(x[i : i + CHUNK]) for i in range(0, len(x), CHUNK)])
        likeness: Array = 1 / (1 + np.minimum(distances / self.reach, 100) ** 8)
        # A row that is mostly gaps tells us little, wherever their stand-ins happen to land.
        return likeness if self.ranges else likeness * np.minimum(1.25 - np.isnan(x).mean(axis=1) * 1.25, 1)

    def _distances(self, x: Array, skip_copies: bool = False) -> Array:
        """The root mean square difference between each row and its nearest example."""
        scaled, examples = self.scale(x), self.examples
        # A dropped zone has little say in which example is nearest.
        say = np.where(x < NO_RETURN, 1, 0.02) if self.ranges else np.ones(x.shape)
        say = say.astype(np.float32)
        sizes = say @ (examples**2).T + (say * scaled**2).sum(axis=1, keepdims=True)
        apart = sizes - 2 * (say * scaled) @ examples.T
        if skip_copies:
            apart[apart <= 1e-5 * sizes] = np.inf
        errors = (scaled - examples[apart.argmin(axis=1)]) ** 2
        if self.ranges:  # forgive the worst eighth: dropped zones, or an edge that has moved
            errors = np.sort(errors, axis=1)[:, : x.shape[1] * 7 // 8]
        distances: Array = np.sqrt(errors.mean(axis=1, dtype=float))
        return distances

    def to_dict(self) -> dict[str, Any]:
        return {"scaling": self.scale.to_dict(), "examples": self.examples.tolist(), "reach": self.reach}

    @classmethod
    def from_dict(cls, stored: dict[str, Any], inputs: int, ranges: bool) -> "Familiar":
        reach = float(numbers(stored, "reach", ()))
        if reach <= 0:
            raise ModelError("'reach' is not above 0")
        examples = numbers(stored, "examples", (None, inputs)).astype(np.float32)
        return cls(scaling.from_dict(stored["scaling"], inputs), examples, reach, ranges)
