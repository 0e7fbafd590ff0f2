"""A file of samples, held open for looking through and mending: add, delete, relabel and undo."""

import csv
import threading
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bugbot.data.cells import label_key, protect
from bugbot.data.columns import READING_NAMES
from bugbot.data.replacing import replace_whole
from bugbot.data.samples import SampleWriter, Takes, check_label
from bugbot.data.table import read_for_model
from bugbot.errors import DataError
from bugbot_firmware.dimensions import NO_RETURN, READINGS

_UNDO_STEPS = 50


@dataclass
class LabelSummary:
    rows: list[int] = field(default_factory=list)
    duplicates: int = 0  # rows that only repeat an earlier one
    conflicts: list[int] = field(default_factory=list)  # rows whose readings also have another label


class SampleBook:
    """Every change is on disk when its call returns. An edit touches one line, and leaves the rest as it was.

    A deleted line moves to the same name plus `.deleted`. Any thread may call any method.
    """

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.source = path, source
        self.revision = 0  # changes whenever the rows' numbers do
        self.lock = threading.RLock()  # hold it to read several things as they were at one moment
        self._undo: list[tuple[int, bytes]] = []  # how many bytes to keep, and what followed them
        self._seen = (0, 0)  # the file's size and time when we last read or wrote it
        self._open()

    def begin_burst(self) -> None:
        """What is added from here on is undone together."""
        self._burst_begun = False

    def add(self, readings: list[int], label: str) -> None:
        with self.lock:
            self._notice_other_programs()
            label = self._spelling(label)
            if not self._burst_begun:
                self._remember(self._seen[0], b"")
                self._burst_begun = True
            self._takes.before(label, readings)
            self._writer.source = self.source
            self._writer.add(readings, label)
            self.readings.append(tuple(readings))
            self.labels.append(label)
            self._seen = self._fingerprint()

    def relabel(self, row: int, label: str, revision: int) -> None:
        with self.lock:
            lines, place = self._find(row, revision)
            text = lines[place].decode("utf-8-sig")
            cells = next(csv.reader([text], delimiter=self._writer.separator, skipinitialspace=True))
            cells[self._writer.names.index("label")] = protect(self._spelling(label))
            self._edit(lines, place, self._writer.line(cells))

    def delete(self, row: int, revision: int) -> None:
        with self.lock:
            lines, place = self._find(row, revision)
            with self.path.with_name(self.path.name + ".deleted").open("ab") as deleted:
                deleted.write(lines[place].rstrip(b"\r\n") + b"\n")
            self._edit(lines, place, b"")

    def undo(self) -> bool:
        """Take back the last burst or edit, if no other program has changed the file since."""
        with self.lock:
            self._notice_other_programs()
            if not self._undo:
                return False
            keep, tail = self._undo.pop()
            self._rewrite(self.path.read_bytes()[:keep] + tail)
            return True

    def summary(self) -> dict[str, LabelSummary]:
        with self.lock:
            self._notice_other_programs()
            rows = list(zip(self.readings, self.labels, strict=True))
        labels_of: defaultdict[tuple[int, ...], set[str]] = defaultdict(set)
        summary: defaultdict[str, LabelSummary] = defaultdict(LabelSummary)
        for row, (readings, label) in enumerate(rows):
            summary[label].rows.append(row)
            summary[label].duplicates += label in labels_of[readings]
            labels_of[readings].add(label)
        for row, (readings, label) in enumerate(rows):
            if len(labels_of[readings]) > 1:
                summary[label].conflicts.append(row)
        return dict(summary)

    def close(self) -> None:
        self._writer.close()

    def _open(self) -> None:
        self._writer = SampleWriter(self.path, self.source)
        self._takes, self._burst_begun = Takes(self._writer), False
        self.readings: list[tuple[int, ...]] = []
        self.labels: list[str] = []
        if self._writer.found:
            table = read_for_model(self.path, READINGS, READING_NAMES, labelled=True)
            whole = np.rint(np.nan_to_num(table.inputs, nan=NO_RETURN)).astype(int)
            self.readings, self.labels = list(map(tuple, whole.tolist())), table.targets
        self._spellings = {label_key(label): label for label in set(self.labels)}
        self._seen = self._fingerprint()
        self.revision += 1

    def _spelling(self, label: str) -> str:
        label = check_label(label)
        return self._spellings.setdefault(label_key(label), label)

    def _fingerprint(self) -> tuple[int, int]:
        return (self.path.stat().st_size, self.path.stat().st_mtime_ns) if self.path.exists() else (0, 0)

    def _notice_other_programs(self) -> None:
        if self._fingerprint() != self._seen:
            self._undo.clear()
            self.close()
            self._open()

    def _find(self, row: int, revision: int) -> tuple[list[bytes], int]:
        self._notice_other_programs()
        if revision != self.revision or not 0 <= row < len(self.labels):
            raise DataError(f"{self.path.name} has just changed. Pick the sample again.")
        place = read_for_model(self.path, READINGS, READING_NAMES).lines[row] - 1
        lines = self.path.read_bytes().splitlines(keepends=True)
        if lines[place].count(b'"') % 2:
            raise DataError(
                f"{self.path.name} line {place + 1} ends a row of several lines. Edit it by hand."
            )
        return lines, place

    def _edit(self, lines: list[bytes], place: int, new_line: bytes) -> None:
        before = b"".join(lines[:place])
        self._rewrite(before + new_line + b"".join(lines[place + 1 :]))
        self._remember(len(before), b"".join(lines[place:]))

    def _remember(self, keep: int, tail: bytes) -> None:
        self._undo = [*self._undo[-_UNDO_STEPS:], (keep, tail)]

    def _rewrite(self, content: bytes) -> None:
        self.close()  # Windows will not replace a file that is open
        try:
            replace_whole(self.path, content)
        finally:
            self._open()
