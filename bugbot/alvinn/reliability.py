"""Steps 5 and 7: how well a net steers on a set of roads, and whether it can tell when it is wrong."""

from dataclasses import dataclass

import numpy as np

from bugbot.alvinn.direction import extract_direction
from bugbot.alvinn.recipe import forward
from bugbot.data.mat import RoadSet
from bugbot.learn.bump import rebuilding_error
from bugbot.learn.net import Array, Net


@dataclass(frozen=True)
class Answers:
    """A net's answers to a set of roads. Each array has a row for each image."""

    roads: RoadSet
    outputs: Array
    directions: Array
    oare: Array  # how unlike one clean bump the outputs are
    irre: Array  # how badly the hidden units rebuild the image

    @property
    def misses(self) -> Array:
        """How far each direction is from the right one, in outputs."""
        return np.asarray(np.abs(self.directions - self.roads.positions))

    @property
    def mean_error(self) -> float:
        return float(self.misses.mean())

    @property
    def median_error(self) -> float:
        """The typical miss. Unlike the mean, it takes no notice of a few wild ones."""
        return float(np.median(self.misses))

    @property
    def oare_correlation(self) -> float | None:
        return correlation(self.oare, self.misses**2)

    @property
    def irre_correlation(self) -> float | None:
        return correlation(self.irre, self.misses**2)


def answer(net: Net, roads: RoadSet, familiar: RoadSet) -> Answers:
    """Steer on `roads`. `familiar` is what the net was trained on, which IRRE needs."""
    _, outputs = forward(net, roads.patterns)
    directions, oare = extract_direction(outputs)
    irre = rebuilding_error(roads.patterns, rebuild(net, roads.patterns, familiar))
    return Answers(roads, outputs, directions, oare, irre)


def rebuild(net: Net, patterns: Array, familiar: RoadSet) -> Array:
    """Guess each image from the hidden units alone, by the straight-line fit that suits `familiar` best.

    Pomerleau trained this along with the steering. Fitting it afterwards leaves the homework's net as it is.
    """

    def with_bias(rows: Array) -> Array:
        hidden, _ = forward(net, rows)
        return np.column_stack([hidden, np.ones(len(rows))])

    fit = np.linalg.lstsq(with_bias(familiar.patterns), familiar.patterns)[0]
    return np.asarray(with_bias(patterns) @ fit)


def normalised(errors: Array) -> Array:
    """Scaled so that the largest is 1."""
    return np.asarray(errors / (errors.max() or 1))


def correlation(first: Array, second: Array) -> float | None:
    """1 if they rise together, 0 if they are unrelated, and None if one of them never changes."""
    if np.ptp(first) < 1e-6 or np.ptp(second) < 1e-6:
        return None
    return float(np.corrcoef(first, second)[0, 1])


def peaks(errors: Array, count: int = 3, apart: int = 6) -> list[int]:
    """Where the highest peaks are, counting from 0. Images that follow one another share a peak."""
    found: list[int] = []
    for place in np.argsort(-errors, kind="stable"):
        if len(found) < count and all(abs(place - other) >= apart for other in found):
            found.append(int(place))
    return sorted(found)
