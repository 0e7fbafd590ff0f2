"""Adds labelled samples to a CSV file. Each row is on disk before the call returns."""

import csv
import io
import logging
import os
from collections import Counter, deque
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import BinaryIO, Self

import numpy as np

from bugbot.data.cells import LONGEST_LABEL, is_text, protect, tidy_label, unify_labels, unprotect
from bugbot.data.columns import READING_NAMES, name_key
from bugbot.data.sheet import Sheet
from bugbot.errors import DataError

HEADER = (*READING_NAMES, "label", "take", "time", "source")
_NEW_VIEW = 0.2  # when a quarter of the readings change by this share, someone has moved something
_UNDO_ROWS = 10_000


def check_label(label: str) -> str:
    """The label as it will be stored."""
    label = tidy_label(label)
    if not label or not label.isprintable() or len(label) > LONGEST_LABEL:
        raise DataError(
            f"{label[:40]!r} cannot be a label. Give one line of 1 to {LONGEST_LABEL} characters."
        )
    return label


class SampleWriter:
    """Appends in the file's own layout, so one that a spreadsheet has saved again keeps working.

    A take is a run of samples from one place. Training never scores a net on a take that it learnt from.
    """

    def __init__(self, path: str | os.PathLike[str], source: str) -> None:
        self.path = Path(path)
        self.take = 1
        self.found: Counter[str] = Counter()  # how many of each label the file held already
        self.source = source
        self.names: Sequence[str] = HEADER
        self.separator = ","
        self._before_first_row = self.line(HEADER)
        self._added: deque[tuple[int, int]] = deque(maxlen=_UNDO_ROWS)  # where our rows start and end
        if not os.path.lexists(self.path):
            # Find out now if it cannot be made, but leave no file until there is a sample for it.
            self.path.touch(exist_ok=False)
            self.path.unlink()
            return
        cut_bytes = self._study_existing() if self.path.stat().st_size else 0
        self._file.flush()  # likewise, if a spreadsheet has it locked
        if cut_bytes:
            self._file.truncate(self._size() - cut_bytes)

    def add(self, readings: Sequence[int], label: str) -> None:
        cells = {
            **dict(zip(READING_NAMES, readings, strict=True)),
            "label": protect(check_label(label)),
            "take": self.take,
            "time": datetime.now().isoformat(timespec="seconds"),
            "source": protect(self.source),
        }
        row = self.line([cells.get(name, "") for name in self.names])
        self._file.write(self._before_first_row + row)  # in one call, so that a kill cannot cut it
        self._before_first_row = b""
        self._added.append((self._size() - len(row), self._size()))

    def new_take(self) -> None:
        self.take += 1

    def undo(self) -> bool:
        """Remove the last row that this writer added, unless another program has changed the file since."""
        if not self._added or self._added[-1][1] != self._size():
            return False
        self._file.truncate(self._added.pop()[0])
        return True

    def close(self) -> None:
        if "_file" in vars(self):
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    @cached_property
    def _file(self) -> BinaryIO:
        return self.path.open("ab", buffering=0)

    def _size(self) -> int:
        return os.fstat(self._file.fileno()).st_size

    def line(self, cells: Sequence[object]) -> bytes:
        text = io.StringIO()
        csv.writer(text, delimiter=self.separator, lineterminator="\n").writerow(cells)
        return text.getvalue().encode()

    def _study_existing(self) -> int:
        """Take on the file's layout. Returns the size of a last row that a power cut left unfinished."""
        sheet = Sheet(self.path)
        needed = HEADER[: len(READING_NAMES) + 1]
        if sheet.names:
            self.names = [name_key(name) for name in sheet.names]
        elif sheet.lines and sheet.width == len(needed) and sheet.is_words(sheet.width - 1):
            self.names = needed
        else:
            self.names = ()
        if not set(needed) <= set(self.names):
            raise DataError(
                f"{self.path} exists but is not a file of samples, with columns r0 to r15 and label, "
                "so it was left alone. Choose another name."
            )
        self.separator = sheet.separator
        if "take" in self.names:
            takes = [cell.strip() for cell in sheet.cells(self.names.index("take"))]
            self.take = 1 + max(
                (int(take) for take in takes if take.isdecimal() and len(take) < 15), default=0
            )
        labels = [tidy_label(unprotect(cell)) for cell in sheet.cells(self.names.index("label"))]
        typed = self._typed_sample(sheet.unfinished, set(labels))
        self.found.update(unify_labels([label for label in labels + typed[-1:] if label]))
        if typed:
            self._before_first_row = (self.separator * (sheet.width - len(typed)) + "\n").encode()
            return 0
        if sheet.unfinished:
            if tuple(self.names) != HEADER:
                raise sheet.wrong_length(sheet.last_line, sheet.unfinished.count(sheet.separator) + 1)
            logging.getLogger("bugbot").warning("%s: dropped a last row that was cut short.", self.path)
        with self.path.open("rb") as file:
            file.seek(-1, os.SEEK_END)
            self._before_first_row = b"" if sheet.unfinished or file.read() in b"\r\n" else b"\n"
        return len(sheet.unfinished.encode())

    def _typed_sample(self, line: str, known: set[str]) -> list[str]:
        """The cells of a short last line, if it is a whole sample that only lacks the bookkeeping."""
        try:
            cells = next(csv.reader([line], delimiter=self.separator, strict=True))
        except csv.Error:
            return []
        if tuple(self.names[: len(cells)]) != HEADER[: len(READING_NAMES) + 1]:
            return []
        *readings, label = cells
        label = tidy_label(unprotect(label))
        half_a_label = label not in known and any(other.startswith(label) for other in known)
        return [] if not label or half_a_label or any(map(is_text, readings)) else [*readings, label]


class Takes:
    """Starts a new take when the label or the view changes, for a person who collects as they please."""

    def __init__(self, samples: SampleWriter) -> None:
        self._samples = samples
        self._take: tuple[str, list[int]] | None = None  # its label, and its first readings

    def before(self, label: str, readings: list[int]) -> None:
        """Call before adding this sample."""
        if self._take:
            old_label, old = self._take
            change = np.abs(np.subtract(readings, old)) / np.maximum(old, 15)
            if label != old_label or np.quantile(change, 0.75) > _NEW_VIEW:
                self.end()
        self._take = self._take or (label, readings)

    def end(self) -> None:
        if self._take:
            self._samples.new_take()
        self._take = None
