"""How like its training data a row is. A softmax cannot say: it is often surest where it has seen least."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn import scaling
from bugbot.learn.model_file import numbers
from bugbot.learn.net import Array
from bugbot.learn.rows import evenly
from bugbot_firmware.dimensions import NO_RETURN, READINGS

MOST_EXAMPLES = 512
MOST_NUMBERS = 32_768  # wide rows get fewer examples, to keep the model file small
CHUNK = 512
RANGE_REACH = 0.4  # in scaled units: ranges within a factor of 1.6 of an example are near it
LEAST_JAGGED = 0.09  # a little over what the sensor's own noise gives close to a wall


@dataclass
class Familiar:
    """Two checks that a row must pass: it is near a training row, and it is no more jagged than they are."""

    scale: scaling.Scaling
    ranges: bool
    examples: Array  # some training rows, scaled
    partners: Array  # (inputs, 2): the two inputs that each one usually agrees with best
    reach: float = 1.0  # the distance from the nearest example at which trust is halved
    jagged: float = 1.0  # and the same for the disagreement between partners

    @classmethod
    def fit(cls, x: Array, classes: Array, ranges: bool) -> "Familiar":
        inputs, counts = x.shape[1], np.bincount(classes)
        each = max(min(MOST_EXAMPLES, MOST_NUMBERS // inputs) // len(counts), 2)
        by_label = np.split(np.argsort(classes.astype(np.uint8), kind="stable"), np.cumsum(counts)[:-1])
        kept = x[np.concatenate([evenly(rows, each) for rows in by_label])]
        probes = evenly(x, max(min(256, MOST_NUMBERS // inputs), 16))
        scale = (
            scaling.logarithmic(inputs, 4, NO_RETURN)
            if ranges
            else scaling.standard(np.concatenate([kept, probes]))
        )
        examples = scale(kept)
        familiar = cls(scale, ranges, examples, _partners(examples))
        unusual = int(0.95 * len(probes))
        distance, jaggedness = np.sort(familiar._measure(probes, skip_copies=True))[:, unusual].tolist()
        familiar.reach = max(1.5 * distance, RANGE_REACH if ranges else 0.1)
        familiar.jagged = max((1.5 if inputs >= READINGS else 3) * jaggedness, LEAST_JAGGED)
        return familiar

    def __call__(self, x: Array) -> Array:
        """For each row: 1 well within both limits, 0.5 at either, and soon 0 beyond."""
        distance, jaggedness = np.hstack([self._measure(x[i : i + CHUNK]) for i in range(0, len(x), CHUNK)])
        strangeness = np.maximum(distance / self.reach, jaggedness / self.jagged)
        likeness: Array = 1 / (1 + np.minimum(strangeness, 100) ** 8)
        # A row that is mostly gaps tells us little, wherever their stand-ins happen to land.
        return likeness if self.ranges else likeness * np.minimum(1.25 - np.isnan(x).mean(axis=1) * 1.25, 1)

    def _measure(self, x: Array, skip_copies: bool = False) -> Array:
        """(2, rows): each row's root mean square distance from its nearest example, and its jaggedness."""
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
        disagreement = np.minimum(*(np.abs(scaled - scaled[:, partner]) for partner in self.partners.T))
        calmest = np.sort(disagreement, axis=1)[:, : x.shape[1] * 3 // 4 + 1]  # real scenes have a few edges
        return np.array([np.sqrt(errors.mean(axis=1)), calmest.mean(axis=1)], float)

    def to_dict(self) -> dict[str, Any]:
        return {
            "scaling": self.scale.to_dict(),
            "examples": self.examples.tolist(),
            "partners": self.partners.tolist(),
            "limits": [self.reach, self.jagged],
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any], inputs: int, ranges: bool) -> "Familiar":
        limits, partners = numbers(stored, "limits", (2,)), numbers(stored, "partners", (inputs, 2))
        examples = numbers(stored, "examples", (None, inputs), scaling.LARGEST).astype(np.float32)
        if limits.min() < 1e-6 or partners.min() < 0 or partners.max() >= inputs:
            raise ModelError("its limits of confidence are out of range")
        if len(examples) > MOST_EXAMPLES:
            raise ModelError(f"it has over {MOST_EXAMPLES} examples")
        scale = scaling.from_dict(stored["scaling"], inputs)
        return cls(scale, ranges, examples, partners.astype(int), *limits.tolist())


def _partners(examples: Array) -> Array:
    """With very few inputs or very many, each is its own partner, so that no row is jagged."""
    inputs = examples.shape[1]
    if not 6 <= inputs <= 256:
        return np.arange(inputs)[:, None].repeat(2, axis=1)
    products = examples.T @ examples
    apart = products.diagonal() - 2 * products
    np.fill_diagonal(apart, np.inf)
    return np.argsort(apart, axis=1)[:, :2]
