"""Road images in a MATLAB file, under the names that the ALVINN homework gives them."""

import io
import warnings
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import DataError

Floats = NDArray[np.float64]

ROWS, COLUMNS = 30, 32
PIXELS = ROWS * COLUMNS
DIRECTIONS = 30
PREFIXES = {"train": "", "cv": "CV", "two-lane": "TwoLane"}
MOST_IMAGES = 20_000
MOST_BYTES = 256_000_000  # on disk, and again once unpacked

_HEADER = 128
_COMPRESSED = 15
_VERSION_7_3 = 0x0200
_BYTE_ORDERS: dict[bytes, Literal["little", "big"]] = {b"IM": "little", b"MI": "big"}
_NUMBERS = ("double", "single", "int", "uint", "logical")
_SAVE_AGAIN = "In MATLAB or Octave, load it and then save('roads.mat', '-v7')."


@dataclass(frozen=True)
class RoadSet:
    """Images, one to a row, and where to steer for each."""

    patterns: Floats  # (images, 960), from -1 to 1, a column of pixels at a time
    positions: Floats  # (images,), from 1 (hard left) to 30 (hard right)
    desired: Floats | None = None  # (images, 30): the bump that the net should answer with

    @property
    def images(self) -> Floats:
        """The patterns as pictures: (images, 30, 32), with row 0 at the top."""
        return self.patterns.reshape(-1, ROWS, COLUMNS, order="F")

    @classmethod
    def from_images(cls, images: NDArray[Any], positions: NDArray[Any]) -> "RoadSet":
        return cls(np.asarray(images, float).reshape(-1, PIXELS, order="F"), np.asarray(positions, float))


def is_mat(path: str | Path) -> bool:
    """Whether the file's name, or else its first bytes, say that it is a MAT file."""
    path = Path(path)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return path.suffix.lower() == ".mat" or file.read(10) in (b"MATLAB 5.0", b"MATLAB 7.3")


def read_set(path: str | Path, name: str = "train") -> RoadSet:
    """Read the set called "train", "cv" or "two-lane". Only its Patterns and Positions must be there."""
    if name not in PREFIXES:
        raise DataError(f"There is no set called {name!r}. Choose from {', '.join(PREFIXES)}.")
    file, prefix = _MatFile(Path(path)), PREFIXES[name]
    patterns = file.matrix(f"{prefix}Patterns", PIXELS, None, -1, 1)
    positions = file.matrix(f"{prefix}Positions", 1, len(patterns), 1, DIRECTIONS)
    desired = None
    if f"{prefix}Desired" in file.variables:
        desired = file.matrix(f"{prefix}Desired", DIRECTIONS, len(patterns), -1, 1)
    return RoadSet(patterns, positions.ravel(), desired)


class _MatFile:
    """Checks each variable's size and kind before scipy makes room for it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        if path.stat().st_size > MOST_BYTES:
            raise self._too_large()
        self._content = path.read_bytes()
        self._check_parts(self._byte_order())
        self.variables = {name: (shape, kind) for name, shape, kind in self._scipy("whosmat")}

    def matrix(self, name: str, rows: int, images: int | None, low: float, high: float) -> Floats:
        """A variable with a column for each image, turned to have a row for each."""
        self._check_shape(name, rows, images)
        values = self._scipy("loadmat", variable_names=[name])[name]
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "fiub":
            raise DataError(f"{self.path}: {name} is not a full matrix of real numbers. Save it as one.")
        values = np.ascontiguousarray(values.reshape(rows, -1).T, float)
        slack = 0.02 * (high - low)  # a label may lie just past the last output
        wrong = ~((values >= low - slack) & (values <= high + slack))
        if wrong.any():
            raise DataError(
                f"{self.path}: {name} holds {values[wrong][0]:g} for image {wrong.any(axis=1).argmax() + 1}. "
                f"Every value must be a number from {low} to {high}: scale them, or remove that image."
            )
        return values

    def _check_shape(self, name: str, rows: int, images: int | None) -> None:
        if name not in self.variables:
            found = ", ".join(ascii(other[:40]) for other in list(self.variables)[:12]) or "nothing"
            raise DataError(f"{self.path} has no variable {name}. It holds {found}. Save it with {name} too.")
        shape, kind = self.variables[name]
        if not kind.startswith(_NUMBERS):
            raise DataError(f"{self.path}: {name} is a {kind} array. Save it as a full matrix of numbers.")
        columns = images or shape[-1]
        if shape != (rows, columns) and not (rows == 1 and shape == (columns, 1)):
            raise DataError(
                f"{self.path}: {name} is {' x '.join(map(str, shape))}, but should be "
                f"{rows} x {images or 'N'}. Save it with one column for each image."
            )
        if not 1 <= columns <= MOST_IMAGES:
            raise DataError(f"{self.path}: {name} holds {columns:,} images. Give from 1 to {MOST_IMAGES:,}.")

    def _byte_order(self) -> Literal["little", "big"]:
        order = _BYTE_ORDERS.get(self._content[_HEADER - 2 : _HEADER])
        if order is None:
            if self._content.startswith(b"MATLAB") and len(self._content) < _HEADER:
                raise self._damaged()
            raise DataError(f"{self.path} is not a MAT file of version 5 to 7. {_SAVE_AGAIN}")
        if int.from_bytes(self._content[_HEADER - 4 : _HEADER - 2], order) == _VERSION_7_3:
            raise DataError(f"{self.path} is a v7.3 MAT file, which we cannot read. {_SAVE_AGAIN}")
        return order

    def _check_parts(self, order: Literal["little", "big"]) -> None:
        """After the header, each variable is a 4-byte kind, a 4-byte length and that many bytes."""
        rest, unpacked = memoryview(self._content)[_HEADER:], 0
        while rest:
            kind, length = int.from_bytes(rest[:4], order), int.from_bytes(rest[4:8], order)
            if not 0 < length <= len(rest) - 8:
                raise self._damaged()
            part, rest = rest[8 : 8 + length], rest[8 + length :]
            if kind != _COMPRESSED:
                continue
            unpacker = zlib.decompressobj()
            for start in range(0, length, 8192):  # a little at a time, since it can grow a thousandfold
                try:
                    unpacked += len(unpacker.decompress(part[start : start + 8192]))
                except zlib.error as error:
                    raise self._damaged() from error
                if unpacked > MOST_BYTES:
                    raise self._too_large()
                if unpacker.eof:
                    break

    def _scipy(self, function: str, **options: Any) -> Any:
        try:
            import scipy.io  # type: ignore[import-untyped]
        except ImportError as error:
            raise DataError(
                f'Reading {self.path} needs scipy. In the bugbot folder, run: pip install ".[mat]"'
            ) from error
        try:
            with warnings.catch_warnings(action="error", category=UserWarning):
                return getattr(scipy.io, function)(io.BytesIO(self._content), **options)
        except Exception as error:  # scipy has no one kind of error for a broken file
            raise self._damaged() from error

    def _damaged(self) -> DataError:
        return DataError(f"{self.path} is cut short or damaged. Copy or download it again.")

    def _too_large(self) -> DataError:
        return DataError(
            f"{self.path} is too large: it holds over {MOST_BYTES // 10**6} MB once unpacked. "
            "Save fewer images, and no other variables."
        )
