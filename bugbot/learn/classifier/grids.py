"""More views of an 8x8 grid. A hand is the same shape one zone over, and often in a mirror too."""

import numpy as np

from bugbot.learn.net import Array
from bugbot_firmware.dimensions import GRID_SIDE, ZONES

_GRID = np.arange(ZONES).reshape(GRID_SIDE, GRID_SIDE)
_PADDED = np.pad(_GRID, 1, "edge")
_SHIFTED = [_PADDED[i : i + GRID_SIDE, j : j + GRID_SIDE] for i in range(3) for j in range(3)] + [_GRID] * 7
# Each view is a grid of the zones that its own are taken from. Half of them are not shifted.
VIEWS = {
    "mirrored": _SHIFTED + [np.fliplr(grid) for grid in _SHIFTED],
    "shifted": _SHIFTED,
}


def vary(x: Array, views: str, rng: np.random.Generator) -> Array:
    """Each row as one of those views, chosen at random."""
    return np.take_along_axis(x, rng.choice(np.reshape(VIEWS[views], (-1, ZONES)), len(x)), axis=1)
