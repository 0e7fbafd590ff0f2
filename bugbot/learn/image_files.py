"""Real images as rows for a net, from MAT files and Donkey Car tubs alike."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bugbot.data.mat import is_mat, read_patterns, read_set
from bugbot.data.tub import is_tub, read_tub
from bugbot.learn.net import Array
from bugbot.learn.retina import PIXELS, as_rows, retina


@dataclass(frozen=True)
class Images:
    rows: Array  # (images, 960)
    steering: Array  # in the file's own units; empty if it was not asked for
    desired: Array | None = None  # a MAT file's own bumps


def image_source(path: Path) -> str | None:
    """The kind of images at this path, "mat" or "tub", or None for anything else."""
    return "mat" if is_mat(path) else "tub" if is_tub(path) else None


def read_images(path: Path, mat_set: str | None = None, labelled: bool = True) -> Images:
    """A tub's live records, or one set of a MAT file: "train" unless told."""
    if is_mat(path):
        if not labelled:
            return Images(read_patterns(path, mat_set or "train"), np.empty(0))
        roads = read_set(path, mat_set or "train")
        return Images(roads.patterns, roads.positions, roads.desired)
    tub = read_tub(path)
    steering = tub.angles() if labelled else np.empty(0)
    rows = (as_rows(retina(picture)) for picture in tub.pictures())
    return Images(np.fromiter(rows, (np.float32, PIXELS), len(tub.records)), steering)
