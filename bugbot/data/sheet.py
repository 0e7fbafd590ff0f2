"""Reads a text file, however it was saved, as a grid of cells. It does not know what they are for."""

import csv
import logging
import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot.data import layout
from bugbot.data.cells import is_number, is_text, quote, to_number
from bugbot.data.layout import Row
from bugbot.errors import DataError
from bugbot_firmware.dimensions import READINGS

MAX_BYTES = 200_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 10_000
MAX_CELLS = 30_000_000
MAX_LINE = 500_000  # characters

READING_NAMES = tuple(f"r{index}" for index in range(READINGS))

_notice = logging.getLogger("bugbot").warning
_HOW_TO_SAVE = 'Open it in a spreadsheet and save it as "CSV UTF-8".'
_JOINER = "\0"  # no text file holds one


class Sheet:
    """The table in one file.

    `names` is the header, or None; `lines` is each row's line in the file. `unfinished` is a last line
    that stops short with no line end, as a killed writer leaves it, or "". It is not among the rows.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] | None = None
        self.lines: list[int] = []
        self.unfinished = ""
        self.width = 0
        self.is_ours = False  # a file of samples, as `bugbot collect` writes them
        # A column is kept as a few long strings: a string for each cell would take ten times the memory.
        self._columns: list[list[str]] = []
        text = _read_lines(path)
        self.last_line = len(text)
        self.separator = layout.find_separator([line[:5000] for line in islice(filter(str.strip, text), 100)])
        self._read(text)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.path} line {self.lines[row]}"

    def title(self, column: int) -> str:
        """How a message names a column."""
        name = self.names[column] if self.names else ""
        return f"column {quote(name)}" if name else f"column {column + 1}"

    def cells(self, column: int) -> list[str]:
        return self._joined(column).split(_JOINER) if self.lines else []

    def is_blank(self, column: int) -> bool:
        return not self._joined(column).replace(_JOINER, "").strip()

    def is_words(self, column: int) -> bool:
        """True for a column that holds text and no numbers."""
        if is_number(self._columns[column][0].partition(_JOINER)[0]):
            return False
        cells = set(self.cells(column))
        return any(map(is_text, cells)) and not any(map(is_number, cells))

    def numbers(self, columns: list[int]) -> NDArray[np.float64]:
        """Those columns as an array, with NaN for an empty cell."""
        self._refuse_thousands(columns)
        values = np.empty((len(self), len(columns)))
        for index, column in enumerate(columns):
            values[:, index] = self._column_numbers(column)
        return values

    def _joined(self, column: int) -> str:
        return _JOINER.join(self._columns[column])

    def _column_numbers(self, column: int) -> NDArray[np.float64]:
        cells = self.cells(column)
        try:
            values = np.array(cells, dtype=float)
        except ValueError:
            meanings = {cell: to_number(cell) for cell in set(cells)}
            values = np.array([np.inf if meanings[cell] is None else meanings[cell] for cell in cells])
        wrong = np.flatnonzero(np.abs(values) > 1e30)
        if wrong.size:
            raise DataError(
                f"{self.place(wrong[0])}: {self.title(column)} holds {quote(cells[wrong[0]])}, "
                "where an ordinary number belongs. Correct it, or leave the cell empty."
            )
        return values

    def _refuse_thousands(self, columns: list[int]) -> None:
        """1,234 may be a thousand times 1.234. Refuse it unless some other cell shows which is meant."""
        mark = "." if self.separator == ";" else ","
        grouped = re.compile(rf"\s*-?[1-9]\d{{0,2}}[{mark}]\d{{3}}\s*")
        doubtful = None
        for column in columns:
            if mark in self._joined(column):
                for row, cell in enumerate(self.cells(column)):
                    if grouped.fullmatch(cell):
                        doubtful = doubtful or (row, cell)
                    elif mark in cell:
                        return
        if doubtful:
            row, cell = doubtful
            raise DataError(
                f"{self.place(row)}: {quote(cell)} could be {cell.replace(mark, '').strip()} or a decimal. "
                "Save the numbers without thousands separators, or with another number of decimals."
            )

    def _read(self, text: list[str]) -> None:
        rows = self._split(text)
        first = list(islice(rows, 100))
        if not first:
            return
        start, has_header = layout.find_start([row for _, row in first])
        header_line, header = first[start] if has_header else (0, [])
        body = first[start + has_header :]
        if has_header:
            self._take_header(header, header_line, [row for _, row in body])
        else:
            self.width = layout.usual_width([row for _, row in body])
        self._columns = [[] for _ in range(self.width)]

        block: list[Row] = []
        for line, row in chain(body, rows):
            if has_header and row[-1] == header[-1] and row[1:] == header[1:] and not is_number(row[0]):
                continue  # two files were pasted together
            if len(row) != self.width:
                if row[0].startswith("#"):
                    continue
                if self.is_ours and len(row) < self.width:
                    if len(row) <= READINGS and not any(map(is_text, row)):
                        _notice("%s line %d was cut short, and is left out.", self.path, line)
                        continue
                    if len(row) > READINGS:  # typed without the bookkeeping
                        row += [""] * (self.width - len(row))
                elif len(row) < self.width and line == self.last_line:
                    self.unfinished = text[-1]
                    continue
                row = self._fit(row, line)
            self.lines.append(line)
            block.append(row)
            if len(block) * self.width > 20_000 and len(block) >= 30:
                self._store(block)
        self._store(block)

    def _split(self, text: list[str]) -> Iterator[tuple[int, Row]]:
        line = 0
        try:
            for line, row in layout.split_rows(text, self.separator):
                if len(row) > MAX_COLUMNS:
                    raise DataError(
                        f"{self.path} line {line} has over {MAX_COLUMNS:,} columns. Save it with fewer."
                    )
                yield line, row
        except csv.Error as error:
            if line + 1 == self.last_line and line:
                self.unfinished = text[-1]
                return
            raise DataError(
                f"{self.path} line {line + 1}: a quotation mark is out of place, or a cell is far too long "
                f"({error}). Correct that line."
            ) from error

    def _take_header(self, header: Row, line: int, body: list[Row]) -> None:
        names = [name.strip() for name in header]
        names[0] = names[0].removeprefix("#").strip()  # numpy writes its header as a comment
        if self.separator == " " and header[0] == "#":
            del names[0]
        named = layout.filled_width(names)
        if body and all(layout.filled_width(row) > len(names) for row in body):
            if len({row[0] for row in body}) < len(body) or body[0][0].strip() not in ("0", "1"):
                raise DataError(
                    f"{self.path} line {line}: the header has {named} names, but the rows have "
                    f"{layout.filled_width(body[0])} values. Give every column a name. If the numbers have "
                    "decimal commas, save the file with semicolons between the columns."
                )
            names.insert(0, "")  # R and pandas may number the rows without naming that column
            named += 1
        self.width = max(named, min(len(names), layout.usual_width(body))) if body else named
        self.names = names[: self.width]
        self.is_ours = [name.lower() for name in names[: READINGS + 1]] == [*READING_NAMES, "label"]

    def _fit(self, row: Row, line: int) -> Row:
        """Forgive empty cells at the end of a row, and nothing else."""
        if layout.filled_width(row) <= self.width <= len(row):
            return row[: self.width]
        if self.names and layout.filled_width(self.names) <= len(row) < self.width:
            return row + [""] * (self.width - len(row))
        raise self.wrong_length(line, len(row))

    def wrong_length(self, line: int, length: int) -> DataError:
        hint = " Put quotation marks round a label with a space in it." if self.separator == " " else ""
        return DataError(
            f"{self.path} line {line} has {length} value{'s' * (length != 1)}, but the table has "
            f"{self.width} columns. Correct or delete that line.{hint * (length > self.width)}"
        )

    def _store(self, block: list[Row]) -> None:
        if len(self) > MAX_ROWS or len(self) * self.width > MAX_CELLS:
            raise DataError(f"{self.path} has over {MAX_ROWS:,} rows or {MAX_CELLS:,} cells. Use part of it.")
        for column, cells in zip(self._columns, zip(*block, strict=True), strict=False):
            column.append(_JOINER.join(cells))
        block.clear()


def read_text(path: Path) -> str:
    """The text of a table just as it is stored, with its own line ends and any byte order mark."""
    if path.is_dir():
        raise DataError(f"{path} is a folder. Name the files in it, such as {path / '*.csv'}.")
    if path.exists() and not path.is_file():
        raise DataError(f"{path} is a pipe or a device, which may never end. Save the table as a file.")
    try:
        with path.open(encoding="utf-8", newline="") as file:
            text = "" if path.stat().st_size > MAX_BYTES else file.read(MAX_BYTES + 1)
        if max(len(text), path.stat().st_size) > MAX_BYTES:
            raise DataError(f"{path} is over {MAX_BYTES // 10**6} MB. Use part of it.")
    except FileNotFoundError as error:
        raise DataError(f"{path} does not exist. Check the name and the folder.") from error
    except UnicodeDecodeError as error:
        # Guessing another encoding could change a label's accents without anyone noticing.
        line = error.object.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path} line {line} is not UTF-8 text. {_HOW_TO_SAVE}") from error
    if _JOINER in text:
        raise DataError(f"{path} is not UTF-8 text. {_HOW_TO_SAVE}")
    return text


def _read_lines(path: Path) -> list[str]:
    """The file's lines. The last is empty if the file ends with a line end."""
    text = read_text(path).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    if text.count("\n") > 3 * MAX_ROWS:
        raise DataError(f"{path} has over {MAX_ROWS:,} rows. Use part of it.")
    lines = text.split("\n")
    if len(longest := max(lines, key=len)) > MAX_LINE:
        raise DataError(
            f"{path} line {lines.index(longest) + 1} is over {MAX_LINE:,} characters long. "
            f"Put each row on a line of its own, with at most {MAX_COLUMNS:,} columns."
        )
    return lines
