"""Finds the readings at which the label changes, such as "turn when the wall is under 90 cm".

A smooth net draws such an edge badly. A small decision tree finds it exactly, and a step in that input's
scaling then hands it to the net.
"""

from dataclasses import dataclass

import numpy as np

from bugbot.learn.net import Array
from bugbot.learn.scaling import Curve, quantile

DEPTH = 8
FEWEST_ROWS = 8
LEAST_GAIN = 0.002  # of all the rows: a smaller split is probably noise
SLOPE = 0.15


@dataclass(frozen=True)
class Threshold:
    column: int
    below: float  # the readings seen on either side of the edge
    above: float
    gain: float  # how much purer it made the labels


def find_thresholds(x: Array, classes: Array, least_gain: float, depth: int = DEPTH) -> list[Threshold]:
    """Grow a tree on these rows, and give every cut that it makes."""
    if depth == 0 or len(x) < FEWEST_ROWS or (classes == classes[0]).all():
        return []
    best = _best_split(x, classes)
    if best.gain < least_gain:
        return []
    low = x[:, best.column] <= best.below
    return [
        best,
        *find_thresholds(x[low], classes[low], least_gain, depth - 1),
        *find_thresholds(x[~low], classes[~low], least_gain, depth - 1),
    ]


def _best_split(x: Array, classes: Array) -> Threshold:
    """The one cut that lowers the Gini impurity most."""
    order = np.argsort(x.T, axis=1)  # (inputs, rows)
    readings, labels = np.take_along_axis(x.T, order, axis=1), classes[order[:, :-1]]
    on_left = np.arange(1, len(x), dtype=np.float32)
    counts = np.bincount(classes)
    purity = np.zeros(labels.shape, np.float32)
    for label in np.flatnonzero(counts):
        left = np.cumsum(labels == label, axis=1, dtype=np.float32)
        purity += left**2 / on_left + (int(counts[label]) - left) ** 2 / on_left[::-1]
    purity[readings[:, 1:] == readings[:, :-1]] = 0  # equal readings cannot be parted
    column, cut = np.unravel_index(purity.argmax(), purity.shape)
    gain = purity[column, cut] - (counts**2).sum() / len(x)
    return Threshold(int(column), float(readings[column, cut]), float(readings[column, cut + 1]), float(gain))


def stepped(x: Array, classes: Array) -> Curve:
    """A gentle slope for each input, with a step at each of its thresholds: taller where it matters more."""
    slopes = quantile(x)
    x = np.fmin(x, slopes.readings[:, -1])  # a curve takes a dropped reading as the furthest
    thresholds = find_thresholds(x, classes, LEAST_GAIN * len(x))
    if not thresholds:
        return slopes
    strongest = max(threshold.gain for threshold in thresholds)
    curves = []
    for column, (readings, values) in enumerate(zip(slopes.readings, slopes.values, strict=True)):
        steps = [threshold for threshold in thresholds if threshold.column == column]
        points = np.unique([*readings, *(step.below for step in steps), *(step.above for step in steps)])
        heights = SLOPE * np.interp(points, readings, values)
        for step in steps:
            heights += np.interp(points, (step.below, step.above), (0, 3 * (step.gain / strongest) ** 0.25))
        curves.append((points, heights - np.interp(x[:, column], points, heights).mean()))
    longest = max(len(points) for points, _ in curves)
    padded = np.array([np.pad(curve, ((0, 0), (0, longest - len(curve[0]))), "edge") for curve in curves])
    return Curve(padded[:, 0], padded[:, 1])
