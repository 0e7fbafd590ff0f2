"""The net's eye: any camera picture, shrunk to ALVINN's 30 rows of 32 grey pixels."""

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.mat import COLUMNS, ROWS
from bugbot.errors import DataError
from bugbot.learn.net import Array


def retina(rgb: ArrayLike) -> Array:
    """A picture (height, width, 3) from 0 to 255 as (30, 32) from -1 to 1. Row 0 is the top.

    A stack of pictures gives a stack of images.
    """
    picture = np.asarray(rgb, np.float32)
    if picture.ndim < 3 or picture.shape[-1] != 3 or 0 in picture.shape[-3:]:
        raise DataError(f"A picture must have the shape (height, width, 3), not {picture.shape}.")
    grey = picture @ np.array([0.299, 0.587, 0.114], np.float32)
    small = _averages(grey.shape[-2], ROWS) @ grey @ _averages(grey.shape[-1], COLUMNS).T
    return np.asarray(np.clip(small / 127.5 - 1, -1, 1))


def _averages(old: int, new: int) -> Array:
    """A (new, old) table: how much of each new pixel is covered by each old one."""
    edges = np.linspace(0, old, new + 1)[:, None]
    covered = np.clip(edges - np.arange(old), 0, 1)
    return np.asarray(np.diff(covered, axis=0) * new / old, np.float32)
