"""A MATLAB file of version 5 to 7, checked before scipy reads from it.

scipy believes what a file says about itself, so one damaged byte can crash Python, and a small file can
fill the memory. We read each variable's description first, and hand over only plain, sound matrices.
"""

import io
import math
import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import DataError

MOST_BYTES = 256_000_000  # on disk, and again once unpacked
MOST_VARIABLES = 10_000
NUMBERS = "numbers"

_HEADER = 128
_BYTE_ORDERS = {b"IM": "<", b"MI": ">"}
_VERSION_7_3 = 0x0200
_COMPRESSED, _OPAQUE, _COMPLEX = 15, 17, 0x800
_KINDS = {1: "cell", 2: "struct", 4: "char", 5: "sparse"} | dict.fromkeys(range(6, 16), NUMBERS)
_NUMBER_BYTES = {1: 1, 2: 1, 3: 2, 4: 2, 5: 4, 6: 4, 7: 4, 9: 8, 12: 8, 13: 8}  # by the code for their type
_AT_ONCE = 8192  # bytes; they can unpack to a thousand times as many
_SAVE_AGAIN = "In MATLAB or Octave, load it and then save('roads.mat', '-v7')."


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    kind: str
    stored: memoryview


class MatFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.variables: dict[str, Variable] = {}
        if path.stat().st_size > MOST_BYTES:
            raise self._too_large()
        if not path.is_file():
            raise DataError(f"{path} is a folder, a pipe or a device. Name a .mat file.")
        content = path.read_bytes()
        self._header, self._unpacked = content[:_HEADER], 0
        self._order = self._byte_order()
        try:
            self._list_variables(memoryview(content)[_HEADER:])
        except (struct.error, zlib.error) as error:
            raise self._damaged() from error

    def numbers(self, name: str) -> NDArray[np.float64]:
        """The values of a variable whose kind is NUMBERS."""
        try:
            import scipy.io  # type: ignore[import-untyped]
        except ImportError as error:
            raise DataError(
                f'Reading {self.path} needs scipy. In the bugbot folder, run: pip install ".[mat]"'
            ) from error
        try:
            alone = io.BytesIO(self._header + self.variables[name].stored)
            return np.asarray(scipy.io.loadmat(alone)[name], float)
        except Exception as error:  # scipy has no one kind of error for a broken file
            raise self._damaged() from error

    def _byte_order(self) -> str:
        order = _BYTE_ORDERS.get(self._header[_HEADER - 2 :])
        if order is None:
            if self._header.startswith(b"MATLAB") and len(self._header) < _HEADER:
                raise self._damaged()
            raise DataError(f"{self.path} is not a MAT file of version 5 to 7. {_SAVE_AGAIN}")
        if struct.unpack_from(f"{order}H", self._header, _HEADER - 4) == (_VERSION_7_3,):
            raise DataError(f"{self.path} is a v7.3 MAT file, which we cannot read. {_SAVE_AGAIN}")
        return order

    def _list_variables(self, rest: memoryview) -> None:
        """Each variable is a 4-byte code, a 4-byte length and that many bytes."""
        for _ in range(MOST_VARIABLES):
            if not rest:
                return
            code, length = struct.unpack_from(f"{self._order}II", rest)
            if length > len(rest) - 8:
                raise self._damaged()
            stored, rest = rest[: 8 + length], rest[8 + length :]
            self._describe(
                self._unpack(stored[8:]) if code == _COMPRESSED else bytes(stored[:_AT_ONCE]), stored
            )
        if rest:
            raise self._too_large()

    def _unpack(self, packed: memoryview) -> bytes:
        """Count all the bytes, and keep only the first few."""
        unpacker, start = zlib.decompressobj(), b""
        for at in range(0, len(packed), _AT_ONCE):
            piece = unpacker.decompress(packed[at : at + _AT_ONCE])
            start += piece[: _AT_ONCE - len(start)]
            self._unpacked += len(piece)
            if self._unpacked > MOST_BYTES:
                raise self._too_large()
            if unpacker.eof:
                break
        return start

    def _describe(self, start: bytes, stored: memoryview) -> None:
        """A variable starts with its flags. Then come three fields: its shape, its name and its values."""
        (flags,) = struct.unpack_from(f"{self._order}I", start, 16)
        if flags & 0xFF == _OPAQUE:  # a table or a string, say, which is laid out another way
            return
        _, length, sizes, rest = self._field(start[24:])
        shape = struct.unpack(f"{self._order}{length // 4}I", sizes)
        _, _, name, rest = self._field(rest)
        kind = "complex" if flags & _COMPLEX else _KINDS.get(flags & 0xFF, "special")
        if kind == NUMBERS:
            code, length, _, _ = self._field(rest)
            if not shape or code not in _NUMBER_BYTES or length != math.prod(shape) * _NUMBER_BYTES[code]:
                raise self._damaged()
        self.variables[name.decode("latin-1")] = Variable(shape, kind, stored)

    def _field(self, data: bytes) -> tuple[int, int, bytes, bytes]:
        """The first field's type code, length and content, and what follows it."""
        code, length = struct.unpack_from(f"{self._order}II", data)
        if short := code >> 16:  # a field of up to 4 bytes keeps its length beside its code
            return code & 0xFFFF, short, data[4 : 4 + short], data[8:]
        return code, length, data[8 : 8 + length], data[8 + 8 * math.ceil(length / 8) :]

    def _damaged(self) -> DataError:
        return DataError(f"{self.path} is cut short or damaged. Copy or download it again.")

    def _too_large(self) -> DataError:
        return DataError(
            f"{self.path} is too large: the limits are {MOST_BYTES // 10**6} MB once unpacked, and "
            f"{MOST_VARIABLES:,} variables. Save fewer images, and no other variables."
        )
