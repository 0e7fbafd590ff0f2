"""A recording as a table, for a spreadsheet or for training."""

import csv
import os
from pathlib import Path

import numpy as np

from bugbot.data.cells import protect
from bugbot.data.columns import READING_NAMES
from bugbot.data.recording import read_recording
from bugbot.errors import DataError

_BOOKKEEPING = ("forward", "right", "clockwise", "heading", "x", "y", "kept", "sequence", "time", "source")


def export(
    recording_path: str | os.PathLike[str], table_path: str | os.PathLike[str], every_frame: bool = False
) -> tuple[int, int]:
    """Write a new CSV file. Returns how many frames it holds, and how many were left out.

    Those are the dropped frames and the ones with no steering. With `every_frame` they stay, but their
    steering is empty, so that no net learns from them.
    """
    path = Path(table_path)
    if os.path.lexists(path):
        raise DataError(f"{path} already exists, and an export never replaces a file. Choose another name.")
    drive = read_recording(recording_path)
    steering = np.where(drive.kept, drive.steering, np.nan)
    (rows,) = np.nonzero(every_frame | ~np.isnan(steering))
    if not len(rows):
        raise DataError(
            f"{recording_path} holds no driving forward, and so no steering. Add --all to export its frames."
        )
    readings, source = drive.readings, protect(drive.source)
    rest = np.column_stack(
        [drive.command, drive.heading, drive.position, drive.kept, drive.sequence, drive.time]
    )
    file = path.open("x", encoding="utf-8", newline="")
    try:
        with file:
            table = csv.writer(file, lineterminator="\n")
            table.writerow([*READING_NAMES, "steering", *_BOOKKEEPING])
            for row in rows:
                turn = "" if np.isnan(steering[row]) else f"{steering[row]:.6f}"
                table.writerow([*_cells(readings[row].tolist()), turn, *_cells(rest[row].tolist()), source])
    except BaseException:
        path.unlink()  # half a table would pass for a whole one
        raise
    return len(rows), len(drive) - len(rows)


def _cells(numbers: list[float]) -> list[str]:
    return [f"{number + 0.0:.12g}" for number in numbers]  # adding 0.0 turns -0.0 into 0.0
