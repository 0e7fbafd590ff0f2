"""What each column of a table holds: readings, or something that a net must not be given."""

import operator
import re
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce

import numpy as np
from numpy.typing import NDArray

from bugbot.data import clocks
from bugbot.data.cells import is_text, quote, to_numbers
from bugbot.data.clocks import Floats
from bugbot.data.sheet import READING_NAMES, Sheet
from bugbot.errors import DataError

# Why a column is no input.
OURS, EMPTY, TEXT, CLOCK = "bugbot's own bookkeeping", "empty", "text", "a clock or a counter"

_SAMPLE = 50  # cells that are enough to tell what kind of text a column holds


def name_key(name: str) -> str:
    return name.strip().lower()


def list_names(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]])


class Columns:
    """The columns of one or more sheets with the same header, end to end.

    They are judged together, so that no column is an input in one file and a clock in the next.
    """

    def __init__(self, sheets: Sequence[Sheet]) -> None:
        self.sheets, self.first = sheets, sheets[0]
        self.path, self.width, self.title = self.first.path, self.first.width, self.first.title
        self.keys = [name_key(name) for name in self.first.names or [""] * self.width]
        self.starts = np.cumsum([0, *map(len, sheets)])  # each sheet's first row, and then the end
        self._numbers: dict[int, Floats] = {}
        self._reasons: dict[int, str | None] = {}

    def cells(self, column: int) -> list[str]:
        return reduce(operator.iadd, (sheet.cells(column) for sheet in self.sheets))

    def numbers(self, column: int) -> Floats:
        """NaN is an empty cell. Text is refused."""
        if self.has_text(column):
            for sheet in self.sheets:
                sheet.numbers([column])  # says which line
        return self._numbers[column]

    def filled(self, column: int) -> Floats:
        values = self.numbers(column)
        return values[~np.isnan(values)]

    def has_text(self, column: int) -> bool:
        if column not in self._numbers:
            self._numbers[column] = to_numbers(self.cells(column))
        return bool(np.isinf(self._numbers[column]).any())

    def sample(self, column: int) -> list[str]:
        """Some of the column's text, spread evenly."""
        cells = list(dict.fromkeys(filter(str.strip, self.cells(column))))
        return [cell.strip() for cell in cells[:: len(cells) // _SAMPLE + 1] if is_text(cell)]

    def name(self, column: int) -> str:
        """The column's name, or else its place: that is how a model finds it in the next file."""
        return self.first.name(column) or f"column {column + 1} of {self.width}"

    def named(self, name: str) -> int | None:
        found = [column for column, key in enumerate(self.keys) if key and key == name_key(name)]
        if len(found) > 1:
            raise DataError(f"{self.path} has {len(found)} columns named {quote(name)}. Rename all but one.")
        return found[0] if found else None

    def chosen(self, choice: str | int, option: str) -> int:
        """The column that the user chose, by name or by number from 1."""
        named = self.named(str(choice))
        if named is not None:
            return named
        if re.fullmatch(r"-?\d{1,6}", str(choice)) and 1 <= abs(int(choice)) <= self.width:
            return int(choice) - 1 if int(choice) > 0 else self.width + int(choice)
        names = f"one of {list_names([*filter(None, self.first.names)])}, or " if self.first.names else ""
        raise DataError(
            f"{self.path} has no column {quote(str(choice))}. "
            f"Give {option} {names}a number from 1 to {self.width}."
        )

    def why_no_input(self, column: int) -> str | None:
        """What the column holds, if that is certainly not readings."""
        if column not in self._reasons:
            self._reasons[column] = self._why_no_input(column)
        return self._reasons[column]

    def _why_no_input(self, column: int) -> str | None:
        key = self.keys[column]
        if self._bookkeeping is not None and (key in READING_NAMES or column in self._bookkeeping):
            return None if key in READING_NAMES else OURS
        if not self.first.first_cell(column).strip() and self._is_blank(column):
            # A blank between unnamed readings is a dead zone, and keeps the others in their places.
            return None if not key and self._filled_span[0] < column < self._filled_span[1] else EMPTY
        if self.has_text(column):
            if not self._is_words(column):
                return None  # readings with a mistake among them, which `numbers` will report
            return CLOCK if clocks.are_times(self.sample(column)) else TEXT
        values = self.filled(column)
        is_clock = values.size and (
            clocks.is_unix_time(values)
            or column in self._parts_of_a_time
            or (key and clocks.keeps_time_as_named(key, self.steps(column)))
            or (key and clocks.is_shuffled_clock(key, values))
            or ((key or column == 0) and clocks.numbers_the_rows(key if any(self.keys) else None, values))
        )
        return CLOCK if is_clock else None

    def steps(self, column: int, restarts: NDArray[np.bool_] | None = None) -> Floats:
        """How it changes from row to row, but not from file to file, nor where it may start again."""
        values = self.numbers(column)
        steps = values[1:] - values[:-1]
        steps[self.starts[1:-1] - 1] = np.nan
        if restarts is not None:
            steps[restarts & (steps < 0)] = np.nan
        return steps[~np.isnan(steps)]

    def rises_steadily(self, column: int, restarts: NDArray[np.bool_] | None = None) -> bool:
        if self.has_text(column) or (self._bookkeeping is not None and self.keys[column] in READING_NAMES):
            return False
        return clocks.rises_steadily(self.numbers(column), self.steps(column, restarts))

    def flags(self, column: int) -> NDArray[np.bool_] | None:
        """Which rows are on, if the column holds only 1 and 0, or true and false."""
        if self._first_number(column) not in (-1, 0, 1) or self.has_text(column):
            return None
        values = self.numbers(column)
        return values == 1 if any(np.isin(values, (off, 1)).all() for off in (0, -1)) else None

    def _first_number(self, column: int) -> float:
        return float(to_numbers([self.first.first_cell(column)])[0])

    @cached_property
    def _parts_of_a_time(self) -> set[int]:
        """Hours, minutes and seconds, or a date, in columns of their own."""
        named = [c for c, key in enumerate(self.keys) if clocks.names_part_of_date(key)]
        parts = {c for c in named if not self.has_text(c) and clocks.stands_or_runs_on(self.steps(c))}
        parts = parts if len(parts) > 1 else set()
        for minutes in range(self.width - 1):
            hours, seconds = minutes - 1, minutes + 1
            if (
                self._is_under(minutes, 60)
                and self._is_under(seconds, 60)
                and clocks.carries_into(self.steps(minutes), self.steps(seconds))
            ):
                parts |= {minutes, seconds}
                if hours >= 0 and self._is_under(hours, 24) and self._is_an_hour(hours):
                    parts.add(hours)
        return parts

    def _is_under(self, column: int, limit: int) -> bool:
        if not 0 <= self._first_number(column) < limit or self.has_text(column):
            return False
        return bool(np.all((self.numbers(column) >= 0) & (self.numbers(column) < limit)))

    def _is_an_hour(self, column: int) -> bool:
        """It changes only when the minutes beside it start again."""
        return not np.any(self.steps(column)[self.steps(column + 1) >= 0])

    @cached_property
    def one_hot(self) -> list[range]:
        """Each set of neighbouring columns of which exactly one is on in every row."""
        return [run for run in self._one_hot() if 1 < len(run) < self.width]

    def _one_hot(self) -> Iterator[range]:
        run: dict[int, NDArray[np.bool_]] = {}  # the latest columns, no two of them on in the same row
        covered = np.zeros(self.starts[-1], bool)
        for column in range(self.width + 1):
            is_free = column < self.width and self.keys[column] != "label"
            flags = self.flags(column) if is_free else None
            if flags is None or np.any(flags & covered):
                if run and covered.all():
                    yield range(min(run), column)
                while run and (flags is None or np.any(flags & covered)):
                    covered &= ~run.pop(next(iter(run)))
            if flags is not None:
                run[column] = flags
                covered |= flags

    @cached_property
    def _bookkeeping(self) -> set[int] | None:
        """In samples and exports: take, time, source, and all that follows the readings' answer."""
        if not set(READING_NAMES) <= set(self.keys) or f"r{len(READING_NAMES)}" in self.keys:
            return None
        last_reading = max(map(self.keys.index, READING_NAMES))
        answers = [column for column, key in enumerate(self.keys) if key in ("label", "steering")]
        end = min((column for column in answers if column > last_reading), default=self.width)
        named = (column for column, key in enumerate(self.keys) if key in ("take", "time", "source"))
        return {*named, *range(end, self.width)}

    @cached_property
    def _filled_span(self) -> tuple[int, int]:
        filled = [column for column in range(self.width) if not self._is_blank(column)]
        return filled[0], filled[-1]

    def _is_blank(self, column: int) -> bool:
        return all(sheet.is_blank(column) for sheet in self.sheets)

    def _is_words(self, column: int) -> bool:
        """A note or an id may be a number now and then. A reading may not be a word."""
        values = self._numbers[column]
        return bool(np.isinf(values).sum() > 9 * np.isfinite(values).sum())
