"""Reads a text file, however it was saved, as a grid of cells. It does not know what they are for."""

import csv
import logging
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterable, Iterator
from itertools import chain, islice, takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from bugbot.data import layout
from bugbot.data.capture import plain_lines, tell_cut
from bugbot.data.cells import is_number, is_text, quote, to_numbers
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
_SPREADSHEETS = (".xlsx", ".xls", ".xlsm", ".ods", ".numbers")
_BANNERS = ("=~=~", "---")  # PuTTY and miniterm start a log so
_MOST_CUT = 3  # lines at either end of a file
_JOINER = "\0"  # no text file holds one


class Sheet:
    """The table in one file.

    `names` is the header, or None, and `named` is its length if the rows are longer, or else 0.
    `lines` is each row's line in the file. Lines that were cut at either end are not among the rows.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: list[str] | None = None
        self.lines: list[int] = []
        self.above: list[int] = []  # the lines of a title or a banner
        self.width = self.named = 0
        self.is_ours = False  # a file of samples, as `bugbot collect` writes them
        # A column is kept as a few long strings: a string for each cell would take ten times the memory.
        self._columns: list[list[str]] = []
        text, self.separator, names, self.stamped = plain_lines(path, _read_lines(path))
        self._last_line = len(text)  # it holds something only if it has no line end
        self._read(text, names)

    def __len__(self) -> int:
        return len(self.lines)

    def place(self, row: int) -> str:
        return f"{self.path} line {self.lines[row]}"

    def name(self, column: int) -> str:
        return self.names[column] if self.names else ""

    def title(self, column: int) -> str:
        """How a message names a column."""
        return f"column {quote(self.name(column))}" if self.name(column) else f"column {column + 1}"

    def first_cell(self, column: int) -> str:
        return self._columns[column][0].partition(_JOINER)[0]

    def cells(self, column: int) -> list[str]:
        return self._joined(column).split(_JOINER) if self.lines else []

    def is_blank(self, column: int) -> bool:
        return not self._joined(column).replace(_JOINER, "").strip()

    def numbers(self, columns: list[int]) -> NDArray[np.float64]:
        """Those columns as an array, with NaN for an empty cell."""
        self.refuse_thousands(columns)
        values = np.column_stack([to_numbers(self.cells(column)) for column in columns])
        for row, index in np.argwhere(np.isinf(values))[:1]:
            column = columns[index]
            raise DataError(
                f"{self.place(row)}: {self.title(column)} holds {quote(self.cells(column)[row])}, "
                "where an ordinary number belongs. Correct it, or leave the cell empty."
            )
        return values

    def _joined(self, column: int) -> str:
        return _JOINER.join(self._columns[column])

    def refuse_thousands(self, columns: list[int]) -> None:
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

    def _read(self, text: list[str], names: list[str] | None) -> None:
        banner = len(list(takewhile(lambda line: line.startswith(_BANNERS) or not line.strip(), text)))
        self.above = [index + 1 for index in range(banner) if text[index].strip()]
        rows = self._split(chain([""] * banner, islice(text, banner, None)))
        first = list(islice(rows, 100))
        if not first:
            return
        start, has_header = (
            (0, False) if names else layout.find_start([row for _, row in first], self.separator)
        )
        self.above += [line for line, _ in first[:start]]
        header_line, header = first[start] if has_header else (0, [])
        body = first[start + has_header :]
        if has_header:
            self._take_header(header, header_line, [row for _, row in body])
        else:
            self.width = layout.usual_width([row for _, row in body])
            self.names = names and (names + [""] * self.width)[: self.width]
        self._columns = [[] for _ in range(self.width)]

        block: list[Row] = []
        odd: list[tuple[int, Row]] = []  # lines of the wrong length since the last row
        cut: list[int] = []
        for line, row in chain(body, rows):
            if has_header and row[-1] == header[-1] and row[1:] == header[1:] and not is_number(row[0]):
                continue  # two files were pasted together
            if len(row) != self.width:
                if row[0].startswith("#") or self._is_cut_sample(row, line):
                    continue
                if len(row := self._fit(row)) != self.width:
                    odd.append((line, row))
                    if len(odd) > _MOST_CUT:
                        raise self._wrong_length(*odd[0])
                    continue
            if odd:
                if self.lines or (has_header and not self.stamped):
                    raise self._wrong_length(*odd[0])
                cut, odd = [line for line, _ in odd], []
            if len(block) * self.width > 20_000 and len(block) >= 30:
                self._store(block)
            self.lines.append(line)
            block.append(row)
        # Under a header, a whole line of the wrong length was typed, and its writer would want to know.
        if odd and (len(odd[0][1]) > self.width or (has_header and odd[0][0] != self._last_line)):
            raise self._wrong_length(*odd[0])
        cut_at_end = [line for line, _ in odd]
        is_capture = cut or odd or names or self.stamped or text[0].startswith(_BANNERS)
        if is_capture and self.lines[-1:] == [self._last_line] and self._ends_in_part_of_a_cell(block):
            cut_at_end.append(self.lines.pop())
            block.pop()
        self._store(block)
        tell_cut(self.path, cut)
        tell_cut(self.path, cut_at_end)

    def _ends_in_part_of_a_cell(self, block: list[Row]) -> bool:
        """Whether the very last cell is shorter than any above it, as 76 is when it is cut to 7."""
        lengths = [len(row[-1]) for row in block]
        return len(lengths) >= 10 and lengths[-1] < min(lengths[:-1])

    def _is_cut_sample(self, row: Row, line: int) -> bool:
        is_cut = self.is_ours and len(row) <= READINGS and not any(map(is_text, row))
        if is_cut:
            _notice("%s line %d was cut short, and is left out.", self.path, line)
        return is_cut

    def _split(self, text: Iterable[str]) -> Iterator[tuple[int, Row]]:
        line = 0
        try:
            for line, row in layout.split_rows(text, self.separator):
                if len(row) > MAX_COLUMNS:
                    raise DataError(
                        f"{self.path} line {line} has over {MAX_COLUMNS:,} columns. Save it with fewer."
                    )
                yield line, row
        except csv.Error as error:
            if line + 1 == self._last_line and line:
                tell_cut(self.path, [self._last_line])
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
        named, width = layout.filled_width(names), layout.usual_width(body) if body else 0
        whole = [row for row in body if len(row) == width]
        if 2 * len(whole) > len(body) and all(layout.filled_width(row) > len(names) for row in whole):
            if width == len(names) + 1 and layout.are_row_numbers([row[0] for row in whole]):
                names.insert(0, "")  # R and pandas may number the rows without naming that column
                named += 1
            elif self.separator == "," and layout.may_have_decimal_commas(whole, named):
                raise DataError(
                    f"{self.path} line {line}: the header has {named} names, but the rows have "
                    f"{layout.filled_width(whole[0])} values. Give every column a name. If the numbers have "
                    "decimal commas, save the file with semicolons between the columns."
                )
            else:
                self.named = named
                names += [""] * (max(map(layout.filled_width, whole)) - len(names))
        self.width = max(named, min(len(names), width))
        self.names = names[: self.width]
        self.is_ours = [name.lower() for name in names[: READINGS + 1]] == [*READING_NAMES, "label"]

    def _fit(self, row: Row) -> Row:
        """Forgive empty cells at the end of a row, and a sample that was typed without its bookkeeping."""
        if layout.filled_width(row) <= self.width <= len(row):
            return row[: self.width]
        needed = layout.filled_width(self.names) if self.names and not self.named else self.width
        if (READINGS + 1 if self.is_ours else needed) <= len(row) < self.width:
            return row + [""] * (self.width - len(row))
        return row

    def _wrong_length(self, line: int, row: Row) -> DataError:
        hint = " Put quotation marks round a label with a space in it." if self.separator == " " else ""
        return DataError(
            f"{self.path} line {line} has {len(row)} value{'s' * (len(row) != 1)}, but the table has "
            f"{self.width} columns. Correct or delete that line.{hint * (len(row) > self.width)}"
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
            # read() takes memory for all that it is asked for, which is slow on Windows.
            size = path.stat().st_size
            text = "" if size > MAX_BYTES else file.read(size + 1)
            if len(text) > size:  # another program is adding to it
                text += file.read(MAX_BYTES)
        if max(len(text), size) > MAX_BYTES:
            raise DataError(f"{path} is over {MAX_BYTES // 10**6} MB. Use part of it.")
    except FileNotFoundError as error:
        raise DataError(f"{path} does not exist. Check the name and the folder.") from error
    except UnicodeDecodeError as error:
        # Guessing another encoding could change a label's accents without anyone noticing.
        line = error.object.count(b"\n", 0, error.start) + 1
        raise _not_text(path, f"{path} line {line}") from error
    if _JOINER in text:
        raise _not_text(path, str(path))
    return text


def _not_text(path: Path, place: str) -> DataError:
    """A spreadsheet can open text in another encoding, and its own files, but nothing else."""
    with path.open("rb") as file:
        start = file.read(4096)
    controls = len(re.findall(rb"[\0-\x08]", start))
    is_binary = controls > len(start) / 100 and not start.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if is_binary and path.suffix.lower() not in _SPREADSHEETS:
        return DataError(
            f"{path} is not a table: it holds binary data, not UTF-8 text. "
            "Give a CSV file, with a row of numbers on each line."
        )
    return DataError(f"{place} is not UTF-8 text. {_HOW_TO_SAVE}")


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
