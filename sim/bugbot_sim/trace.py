"""A trace: where the simulated robot really was, a CSV row for each frame."""

import errno
from pathlib import Path

_HEADER = "t,x,y,heading,power,touching\n"


class Trace:
    """Each row is flushed, so another program can follow it and a kill loses nothing."""

    def __init__(self, path: str | Path) -> None:
        path = Path(path)
        if path.is_file():
            with path.open(encoding="utf-8", errors="replace") as old:
                if old.readline(len(_HEADER)) not in ("", _HEADER):
                    raise FileExistsError(errno.EEXIST, "it is not a trace, so it is kept", str(path))
        self._file = path.open("w", encoding="utf-8", buffering=1)
        self._file.write(_HEADER)

    def add(self, time: float, pose: tuple[float, float, float], power: float, touching: bool) -> None:
        x, y, heading = pose
        self._file.write(
            f"{time:.3f},{x:.3f},{y:.3f},{round(heading, 2) % 360:.2f},{power:.3f},{touching:d}\n"
        )

    def close(self) -> None:
        self._file.close()
