"""Many examples from a few: each image mirrored, slid sideways, and crossed by a bright or dark bar."""

import numpy as np

from bugbot.data.mat import COLUMNS, ROWS
from bugbot.learn.net import Array
from bugbot.learn.vision.features import evenly_lit

_STEERING_PER_PIXEL = 0.06  # a road that lies further right needs more steering to the right
_WIDEST_BAR = 5.0  # pixels, each side of its middle


def vary(images: Array, steering: Array, slide: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """A changed copy of each image, and its steering from -1 to 1."""
    mirrored = rng.random(len(images)) < 0.5
    slid = rng.integers(-slide, slide + 1, len(images))
    varied = evenly_lit(images)
    varied[mirrored] = varied[mirrored, :, ::-1]
    for pixels in range(-slide, slide + 1):
        varied[slid == pixels] = varied[slid == pixels][
            :, :, np.clip(np.arange(COLUMNS) - pixels, 0, COLUMNS - 1)
        ]
    steering = np.where(mirrored, -steering, steering) + _STEERING_PER_PIXEL * slid
    return _with_bars(varied, rng), np.clip(steering, -1, 1)


def _with_bars(images: Array, rng: np.random.Generator) -> Array:
    """Bars stand in for the shadows, kerbs and side roads that the net has yet to meet."""

    def each(low: float, high: float) -> Array:
        return rng.uniform(low, high, (len(images), 1, 1)).astype(np.float32)

    down = np.arange(ROWS, dtype=np.float32)[:, None] - each(0, ROWS)
    across = np.arange(COLUMNS, dtype=np.float32) - each(0, COLUMNS)
    angle, half_width = each(0, np.pi), each(-2, _WIDEST_BAR)  # a width under 0 leaves the image clear
    covered = np.abs(down * np.cos(angle) + across * np.sin(angle)) < half_width
    return np.where(covered, each(-1.5, 1.5), images)
