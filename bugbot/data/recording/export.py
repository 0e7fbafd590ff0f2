"""A recording as a table, for a spreadsheet or for training."""

import csv
import io
from pathlib import Path

import numpy as np

from bugbot.data.cells import protect
from bugbot.data.recording import read_recording
from bugbot.data.sheet import READING_NAMES
from bugbot.errors import DataError
from bugbot.files import PathLike, check_output, write_whole

_BOOKKEEPING = ("forward", "right", "clockwise", "heading", "x", "y", "kept", "sequence", "time", "source")


def export(recording_path: PathLike, table_path: PathLike, every_frame: bool = False) -> tuple[int, int]:
    """Write a new CSV file. Returns how many frames it holds, and how many were left out.

    Those are the dropped frames and the ones with no steering. With `every_frame` they stay, but their
    steering is empty, so that no net learns from them.
    """
    path = Path(table_path)
    check_output(path, "an export")
    drive = read_recording(recording_path)
    steering = np.where(drive.usable, drive.steering, np.nan)
    (rows,) = np.nonzero(every_frame | ~np.isnan(steering))
    if not len(rows):
        raise DataError(
            f"{recording_path} holds no driving forward, and so no steering. Add --all to export its frames."
        )
    readings, source = drive.readings, protect(drive.source)
    rest = np.column_stack(
        [drive.command, drive.heading, drive.position, drive.kept, drive.sequence, drive.time]
    )
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    table.writerow([*READING_NAMES, "steering", *_BOOKKEEPING])
    for row in rows:
        turn = "" if np.isnan(steering[row]) else f"{steering[row]:.6f}"
        table.writerow([*_cells(readings[row].tolist()), turn, *_cells(rest[row].tolist()), source])
    write_whole(path, text.getvalue().encode())
    return len(rows), len(drive) - len(rows)


def _cells(numbers: list[float]) -> list[str]:
    return [f"{number + 0.0:.12g}" for number in numbers]  # adding 0.0 turns -0.0 into 0.0
