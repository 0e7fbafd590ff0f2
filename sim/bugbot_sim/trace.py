"""A trace: where the simulated robot really was, a CSV row for each frame."""

import errno
from pathlib import Path

_HEADER = "t,x,y,heading,power,touching\n"
_DESK_HEADER = "t,x,y,heading,power,touching,fallen\n"


class Trace:
    """Each row is flushed, so another program can follow it and a kill loses nothing."""

    def __init__(self, path: str | Path, on_desk: bool = False) -> None:
        path = Path(path)
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as old:
                if old.readline(len(_DESK_HEADER)) not in ("", _HEADER, _DESK_HEADER):
                    raise FileExistsError(errno.EEXIST, "it is not a trace, so it is kept", str(path))
        self._file = path.open("w", encoding="utf-8", buffering=1)
        self._on_desk = on_desk
        self._file.write(_DESK_HEADER if on_desk else _HEADER)

    def add(
        self, time: float, pose: tuple[float, float, float], power: float, touching: bool, fallen: bool
    ) -> None:
        x, y, heading = pose
        row = f"{time:.3f},{x:.3f},{y:.3f},{round(heading, 2) % 360:.2f},{power:.3f},{touching:d}"
        self._file.write(f"{row},{fallen:d}\n" if self._on_desk else f"{row}\n")

    def close(self) -> None:
        self._file.close()
