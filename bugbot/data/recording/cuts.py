"""Stretches cut from a recording afterwards. They are kept beside it, so that it never changes."""

import json
import math
from pathlib import Path

from bugbot.errors import DataError
from bugbot.files import cuts_file, lock_for, write_whole

VERSION = 1
_MAX_BYTES = 1_000_000

Cut = tuple[float, float]  # start and end, on the recording's clock


def read_cuts(recording: Path) -> list[Cut]:
    path = cuts_file(recording)
    if not path.is_file():
        return []
    try:
        with path.open("rb") as file:
            stored = json.loads(file.read(_MAX_BYTES))
        cuts = [(float(start), float(end)) for start, end in stored["cuts"]]
        if stored["version"] == VERSION and all(-math.inf < start <= end < math.inf for start, end in cuts):
            return cuts
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError):
        pass
    raise DataError(
        f"{path} is damaged, or from a newer bugbot. Delete it to undo all of {recording}'s cuts."
    )


def write_cuts(recording: Path, cuts: list[Cut]) -> None:
    write_whole(cuts_file(recording), json.dumps({"version": VERSION, "cuts": cuts}).encode())


def add_cut(recording: Path, cut: Cut) -> None:
    with lock_for(cuts_file(recording)):
        write_cuts(recording, [*read_cuts(recording), cut])


def remove_cut(recording: Path, cut: Cut) -> None:
    with lock_for(cuts_file(recording)):
        write_cuts(recording, [each for each in read_cuts(recording) if each != cut])
