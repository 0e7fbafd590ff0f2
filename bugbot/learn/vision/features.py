"""What a net is told about an image: its coarse shape, its local contrast and where its edges slope.

None of this is learnt. A few hundred images are too few to teach a net that lighting does not matter,
or that neighbouring pixels belong together, so we build both in. Images here are stacks, (n, 30, 32).
"""

from functools import cache

import numpy as np

from bugbot.data.mat import COLUMNS, ROWS
from bugbot.learn.net import Array

_SHAPE_WAVES, _CONTRAST_WAVES, _EDGE_WAVES = 10, 14, 8  # each way
FEATURES = _SHAPE_WAVES**2 + _CONTRAST_WAVES**2 + 4 * _EDGE_WAVES**2
_AT_ONCE = 256  # images; small enough to stay in the processor's cache


def features(images: Array) -> Array:
    """A row of FEATURES numbers for each image."""
    return np.concatenate([_features(images[at : at + _AT_ONCE]) for at in range(0, len(images), _AT_ONCE)])


def coarse_shapes(rows: Array) -> Array:
    """For each row of FEATURES numbers, the image that its first part describes."""
    amounts = rows[:, : _SHAPE_WAVES**2].reshape(-1, _SHAPE_WAVES, _SHAPE_WAVES)
    return np.asarray(_cosines(ROWS, _SHAPE_WAVES).T @ amounts @ _cosines(COLUMNS, _SHAPE_WAVES))


def evenly_lit(images: Array) -> Array:
    """Each image with a mean of 0 and a spread of about 1, however bright the day was."""
    centred = np.ascontiguousarray(images, np.float32) - images.mean((1, 2), np.float32, keepdims=True)
    return np.asarray(centred / (centred.std((1, 2), keepdims=True) + 0.02))


def _features(images: Array) -> Array:
    lit = evenly_lit(images)
    contrast = lit - _blur(lit, 3)
    contrast /= np.sqrt(_blur(contrast * contrast, 6)) + 0.15  # so a faint line counts like a bright one
    soft = np.pad(_blur(contrast, 0.8), ((0, 0), (1, 1), (1, 1)), "edge")
    steps = (
        soft[:, 2:, 1:-1] - soft[:, :-2, 1:-1],  # downwards
        soft[:, 1:-1, 2:] - soft[:, 1:-1, :-2],  # across
        soft[:, 2:, 2:] - soft[:, :-2, :-2],  # and along each diagonal
        soft[:, 2:, :-2] - soft[:, :-2, 2:],
    )
    edges = [_waves(np.abs(step), _EDGE_WAVES) for step in steps]
    return np.hstack([0.4 * _waves(lit, _SHAPE_WAVES), 0.4 * _waves(contrast, _CONTRAST_WAVES), *edges])


def _waves(images: Array, count: int) -> Array:
    """How much of each slow cosine wave is in each image, as JPEG measures it. Fine detail is lost."""
    amounts = (_cosines(ROWS, count) @ images @ _cosines(COLUMNS, count).T).reshape(len(images), -1)
    amounts[:, 0] = 0  # the first wave is flat, and says nothing about where things are
    return np.asarray(amounts)


def _blur(images: Array, pixels: float) -> Array:
    return np.asarray(_bell(ROWS, pixels) @ images @ _bell(COLUMNS, pixels).T)


@cache
def _cosines(size: int, count: int) -> Array:
    angles = np.pi * np.outer(np.arange(count), np.arange(size) + 0.5) / size
    return np.asarray(np.cos(angles) * np.sqrt(2 / size), np.float32)


@cache
def _bell(size: int, pixels: float) -> Array:
    apart = np.subtract.outer(np.arange(size), np.arange(size)) / pixels
    weights = np.exp(-(apart**2) / 2) * (np.abs(apart) < 5)  # tinier weights would only slow the sums
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)
