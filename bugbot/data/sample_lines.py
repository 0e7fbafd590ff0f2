"""The lines of a file of samples, read and written in that file's own layout."""

import csv
import io
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bugbot.data import layout
from bugbot.data.cells import LONGEST_LABEL, is_text, protect, tidy_label, to_number, unprotect
from bugbot.data.columns import name_key
from bugbot.data.sheet import READING_NAMES
from bugbot.errors import DataError
from bugbot.files import as_text
from bugbot_firmware.dimensions import NO_RETURN

HEADER = (*READING_NAMES, "label", "take", "time", "source")
_NEEDED = HEADER[: len(READING_NAMES) + 1]

Measurement = tuple[tuple[int, ...], int]  # readings and take


class Line(NamedTuple):
    """One line of the file, kept as it was typed. One that is no sample has no readings."""

    text: str
    readings: tuple[int, ...] = ()
    label: str = ""
    take: int = 0
    layout: "SampleLayout | None" = None

    @property
    def meaning(self) -> tuple[tuple[int, ...], str, int]:
        """What stays the same when a spreadsheet saves the line in its own way."""
        return self.readings, self.label, self.take

    @property
    def measurement(self) -> Measurement:
        """What stays the same even when its label is mended."""
        return self.readings, self.take

    def ended(self) -> "Line":
        """A last line that was typed may lack its line end."""
        return self if self.text.endswith(("\n", "\r")) else self._replace(text=self.text + "\n")


def check_label(label: str) -> str:
    """The label as it will be stored."""
    label = tidy_label(as_text(label))
    if not label or not label.isprintable() or len(label) > LONGEST_LABEL:
        raise DataError(
            f"{label[:40]!r} cannot be a label. Give one line of 1 to {LONGEST_LABEL} characters."
        )
    return label


class SampleLayout:
    """The separator and the columns, so that a file which a spreadsheet has saved again keeps working."""

    def __init__(self, names: Sequence[str] = HEADER, separator: str = ",") -> None:
        self.names, self._separator = list(names), separator
        self._needed = [self.names.index(name) for name in _NEEDED]

    @classmethod
    def find(cls, path: Path, lines: list[str]) -> "SampleLayout":
        first = [line[:5000].lstrip("\ufeff") for line in islice(filter(str.strip, lines), 100)]
        headless = cls(_NEEDED, layout.find_separator(first))
        for line in first:
            names = [name_key(name.lstrip("#")) for name in headless.cells(line)]
            if headless.is_header(line):
                return cls(names, headless._separator)
            if len(names) == len(_NEEDED) and is_text(names[-1]) and headless.read(line).readings:
                return headless
        raise DataError(
            f"{path} exists but is not a file of samples, with columns r0 to r15 and label, "
            "so it was left alone. Choose another name."
        )

    def cells(self, text: str) -> list[str]:
        try:
            return next(csv.reader([text.lstrip("\ufeff")], delimiter=self._separator, skipinitialspace=True))
        except csv.Error:
            return []

    def is_header(self, text: str) -> bool:
        return set(_NEEDED) <= {name_key(name.lstrip("#")) for name in self.cells(text)}

    def read(self, text: str) -> Line:
        cells = self.cells(text)
        if len(cells) <= max(self._needed):
            return Line(text)
        *readings, label = (cells[column] for column in self._needed)
        whole, label = tuple(map(_whole_cm, readings)), unprotect(tidy_label(label))
        if -1 in whole or not label:
            return Line(text)
        take = dict(zip(self.names, cells, strict=False)).get("take", "").strip()
        return Line(text, whole, label, int(take) if take.isdecimal() and len(take) < 15 else 0, self)

    def line(self, cells: Iterable[object]) -> Line:
        text = io.StringIO()
        csv.writer(text, delimiter=self._separator, lineterminator="\n").writerow(cells)
        return self.read(text.getvalue())

    def sample(self, readings: Sequence[int], label: str, take: int, source: str) -> Line:
        cells = {
            **dict(zip(READING_NAMES, readings, strict=True)),
            "label": protect(label),
            "take": take,
            "time": datetime.now().isoformat(timespec="seconds"),
            "source": protect(as_text(source)),
        }
        return self.line(cells.get(name, "") for name in self.names)

    def relabelled(self, line: Line, label: str) -> Line:
        cells = self.cells(self.converted(line).text)
        cells[self.names.index("label")] = protect(label)
        return self.line(cells)

    def converted(self, line: Line) -> Line:
        """A sample that may be from before the file's columns or separator changed."""
        old = line.layout
        if not old or (old.names, old._separator) == (self.names, self._separator):
            return line
        cells = dict(zip(old.names, old.cells(line.text), strict=False))
        return self.line(cells.get(name, "") for name in self.names)


def overwritten(
    before: list[Line], after: list[Line], ours: Container[Measurement], deleted: list[Line], in_order: bool
) -> list[Line]:
    """Our samples that went when another program saved the file, and that nobody meant to remove.

    An older copy lacks only our newest ones. So if they were written `in_order`, a sample that has gone
    while a later one has stayed was removed on purpose, as were those in `deleted`.
    """
    changed = Counter(line.meaning for line in before) - Counter(line.meaning for line in after)
    gone = Counter(line.readings for line in before) - Counter(line.readings for line in after)
    meant, lost = Counter(line.measurement for line in deleted), []
    for line in reversed(before):
        if line.measurement not in ours:
            continue
        if changed[line.meaning] and gone[line.readings]:
            changed[line.meaning] -= 1
            gone[line.readings] -= 1
            if meant[line.measurement]:
                meant[line.measurement] -= 1
            else:
                lost.append(line)
        elif in_order:
            break
    return lost[::-1]


@lru_cache(maxsize=1000)
def _whole_cm(cell: str) -> int:
    """An empty cell is a dropped zone, and -1 stands for text."""
    value = to_number(cell)
    return -1 if value is None else round(max(value, 0)) if value < NO_RETURN else NO_RETURN
