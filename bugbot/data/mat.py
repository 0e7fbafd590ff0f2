"""Road images in a MATLAB file, under the names that the ALVINN homework gives them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.data.mat_file import NUMBERS, MatFile
from bugbot.errors import DataError

Floats = NDArray[np.float64]

ROWS, COLUMNS = 30, 32  # of an image
PIXELS = ROWS * COLUMNS
POSITIONS = 30  # where to steer runs from 1 to this
PREFIXES = {"train": "", "cv": "CV", "two-lane": "TwoLane"}
MOST_IMAGES = 20_000


def as_rows(images: NDArray[Any]) -> NDArray[Any]:
    """Images (..., 30, 32) as rows of 960 inputs, a column after a column as in the homework's file."""
    return images.swapaxes(-1, -2).reshape(*images.shape[:-2], PIXELS)


def as_images(rows: NDArray[Any]) -> NDArray[Any]:
    """The reverse of `as_rows`."""
    return rows.reshape(*rows.shape[:-1], COLUMNS, ROWS).swapaxes(-1, -2)


@dataclass(frozen=True)
class RoadSet:
    """Images, one to a row, and where to steer for each."""

    patterns: Floats  # (images, 960), from -1 to 1, a column of pixels at a time
    positions: Floats  # (images,), from 1 (hard left) to 30 (hard right)
    desired: Floats | None = None  # (images, 30): the bump that the net should answer with

    @property
    def images(self) -> Floats:
        """The patterns as pictures: (images, 30, 32), with row 0 at the top."""
        return as_images(self.patterns)

    @classmethod
    def from_images(cls, images: NDArray[Any], positions: NDArray[Any]) -> "RoadSet":
        return cls(as_rows(np.asarray(images, float)), np.asarray(positions, float))


def is_mat(path: str | Path) -> bool:
    """Whether the file's name, or else its first bytes, say that it is a MAT file."""
    path = Path(path)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".mat" or file.read(10) in (b"MATLAB 5.0", b"MATLAB 7.3")


def read_set(path: str | Path, name: str = "train") -> RoadSet:
    """Read the set called "train", "cv" or "two-lane". Only its Patterns and Positions must be there."""
    file, prefix = _open(path, name)
    patterns = _patterns(file, prefix)
    positions = _matrix(file, f"{prefix}Positions", 1, len(patterns), 1, POSITIONS)
    desired = None
    if f"{prefix}Desired" in file.variables:
        desired = _matrix(file, f"{prefix}Desired", POSITIONS, len(patterns), -1, 1)
    return RoadSet(patterns, positions.ravel(), desired)


def read_patterns(path: str | Path, name: str = "train") -> Floats:
    """A set's images alone, (images, 960). It need not say where to steer."""
    return _patterns(*_open(path, name))


def _open(path: str | Path, name: str) -> tuple[MatFile, str]:
    if name not in PREFIXES:
        raise DataError(f"There is no set called {name!r}. Choose from {', '.join(PREFIXES)}.")
    return MatFile(Path(path)), PREFIXES[name]


def _patterns(file: MatFile, prefix: str) -> Floats:
    return _matrix(file, f"{prefix}Patterns", PIXELS, None, -1, 1)


def _matrix(file: MatFile, name: str, rows: int, images: int | None, low: float, high: float) -> Floats:
    """A variable with a column for each image, turned to have a row for each."""
    _check_shape(file, name, rows, images)
    values = np.ascontiguousarray(file.numbers(name).reshape(rows, -1).T)
    slack = 0.02 * (high - low)  # a label may lie just past the last output
    wrong = ~((values >= low - slack) & (values <= high + slack))
    if wrong.any():
        raise DataError(
            f"{file.path}: {name} holds {values[wrong][0]:g} in column {wrong.any(axis=1).argmax() + 1}. "
            f"Every value must be a number from {low} to {high}: scale them, or remove that image."
        )
    return values


def _check_shape(file: MatFile, name: str, rows: int, images: int | None) -> None:
    if name not in file.variables:
        found = ", ".join(ascii(other[:40]) for other in list(file.variables)[:12]) or "nothing"
        raise DataError(f"{file.path} has no variable {name}. It holds {found}. Save it with {name} too.")
    shape, kind = file.variables[name].shape, file.variables[name].kind
    if kind != NUMBERS:
        raise DataError(f"{file.path}: {name} is a {kind} array. Save it as a full matrix of real numbers.")
    columns = images or shape[-1]
    if shape != (rows, columns) and not (rows == 1 and shape == (columns, 1)):
        raise DataError(
            f"{file.path}: {name} is {' x '.join(map(str, shape))}, but should be "
            f"{rows} x {images or 'N'}. Save it with one column for each image."
        )
    if not 1 <= columns <= MOST_IMAGES:
        raise DataError(f"{file.path}: {name} holds {columns:,} images. Give from 1 to {MOST_IMAGES:,}.")
