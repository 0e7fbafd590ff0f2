"""A trace: where the simulated robot really was, a CSV row for each frame."""

import errno
import os
from pathlib import Path

_HEADER = "t,x,y,heading,power,touching\n"
_DESK_HEADER = "t,x,y,heading,power,touching,fallen\n"


def is_trace(path: Path) -> bool:
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.readline(len(_DESK_HEADER)) in (_HEADER, _DESK_HEADER)


class Trace:
    """Each row is written at once, so another program can follow it and a kill loses nothing.

    If the disk fills, the trace ends at a whole row; or, if it was replacing an older one, that comes back.
    """

    def __init__(self, path: str | Path, on_desk: bool = False) -> None:
        self._name, self._path = str(path), Path(path).resolve()
        self._older: Path | None = None
        self._on_desk, self._size = on_desk, 0
        if self._path.is_file():
            if is_trace(self._path):
                self._older = self._path.replace(self._path.with_name(f".{self._path.name}.old"))
            elif self._path.stat().st_size:
                raise FileExistsError(errno.EEXIST, "it is not a trace, so it is kept", str(path))
        try:
            self._file = Path(path).open("wb", buffering=0)  # noqa: SIM115 - until close()
        except OSError:
            self._undo()
            raise
        self._write(_DESK_HEADER if on_desk else _HEADER)

    def add(
        self, time: float, pose: tuple[float, float, float], power: float, touching: bool, fallen: bool
    ) -> None:
        x, y, heading = pose
        row = f"{time:.3f},{x:.3f},{y:.3f},{round(heading, 2) % 360:.2f},{power:.3f},{touching:d}"
        self._write(f"{row},{fallen:d}\n" if self._on_desk else f"{row}\n")

    def close(self) -> None:
        self._file.close()
        if self._older:
            self._older.unlink(missing_ok=True)

    def _write(self, row: str) -> None:
        if self._file.closed:  # by a failure, after which the robot must still be able to stop
            return
        try:
            rest = row.encode()
            while rest:
                rest = rest[self._file.write(rest) :]
        except OSError as error:
            self._file.close()
            self._undo()
            raise OSError(error.errno, error.strerror, self._name) from error
        self._size += len(row)

    def _undo(self) -> None:
        if self._older:
            self._older.replace(self._path)
        elif self._path.is_file() and self._size:
            os.truncate(self._path, self._size)
        elif self._path.is_file():
            self._path.unlink()
