"""Works out from a file's first lines how its table is laid out: separator, title and header."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice

from bugbot.data.cells import is_number, is_text

Row = list[str]

_SEPARATORS = ("\t", ";", ",", "|", " ")  # the earlier one wins a tie
_OUR_NAMES = {"label", "steering", "take", "time", "source"}


def split_rows(lines: Iterable[str], separator: str) -> Iterator[tuple[int, Row]]:
    """Each row that holds something, with the number of its last line."""
    if separator == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        if any(map(str.strip, row)):
            yield reader.line_num, row


def find_separator(lines: list[str]) -> str:
    """The separator that cuts these lines into the most numbers."""

    def merit(separator: str) -> tuple[int, bool]:
        rows: list[Row] = []
        with suppress(csv.Error):  # quotes make no sense with the wrong separator
            for _, row in islice(split_rows(lines, separator), 30):
                rows.append(row)
        return sum(is_number(cell) for row in rows for cell in row), any(len(row) > 1 for row in rows)

    text = "".join(lines)
    present = [each for each in _SEPARATORS if each in text or (each == " " and "\t" in text)]
    if present == [","]:
        return ","
    merits = {separator: merit(separator) for separator in present}
    return max((each for each in present if merits[each][1]), key=merits.__getitem__, default=",")


def filled_width(row: Row) -> int:
    """The row's length without empty cells at its end."""
    return max((index + 1 for index, cell in enumerate(row) if cell.strip()), default=0)


def usual_width(rows: list[Row]) -> int:
    return Counter(map(len, rows)).most_common(1)[0][0]


def are_row_numbers(cells: list[str]) -> bool:
    """Whether these start at 0 or 1, and are whole numbers that never repeat."""
    distinct = {cell.strip() for cell in cells}
    return (
        cells[0].strip() in ("0", "1") and len(distinct) == len(cells) and all(map(str.isdecimal, distinct))
    )


def may_have_decimal_commas(rows: list[Row], names: int) -> bool:
    """Whether rows may be longer than their header only because 0,05 was cut in two."""
    cells, spare = [cell.strip() for row in rows for cell in row], filled_width(rows[0]) - names
    if spare > names or any("." in cell and is_number(cell) for cell in cells):
        return False
    return spare > 1 or any(re.fullmatch(r"-0|0\d+", cell) for cell in cells)


def find_start(rows: list[Row], separator: str) -> tuple[int, bool]:
    """Which of these first rows starts the table, below any title, and whether it is a header."""
    with_numbers = [row for row in rows if any(map(is_number, row))]
    if not with_numbers:
        return max(range(len(rows)), key=lambda index: filled_width(rows[index])), True
    width = usual_width(with_numbers[::-1])
    body = [row for row in with_numbers if len(row) == width][-20:]
    numeric = [
        column
        for column, cells in enumerate(zip(*body, strict=True))
        if sum(map(is_number, cells)) > sum(map(is_text, cells))
    ]

    def is_data(row: Row) -> bool:
        cells = [row[column] for column in numeric if column < len(row)]
        return 2 * sum(map(is_number, cells)) >= len(numeric) and not row[0].startswith("#")

    first_data = next((index for index, row in enumerate(rows) if is_data(row)), 0)
    if _has_numbers_for_names(rows[first_data]):
        return first_data, True
    above = range(first_data, -1, -1)
    for index in above:
        if _OUR_NAMES & {cell.strip().lower() for cell in rows[index]} and index < first_data:
            names = [cell for cell in rows[index] if is_text(cell)]
            # However short, it is no title if it is cut into bare names and stands right above the rows.
            is_short = index + 1 == first_data and len(names) == len(rows[index]) > 1 and separator != " "
            if is_short or 2 * len(names) > len(numeric) + 1:
                return index, True
    headers = [index for index in above[1:] if _could_name(rows[index], numeric)]
    if headers:
        # A row of units under the header repeats itself, and a title is shorter.
        return max(headers, key=lambda index: min(len(set(rows[index])), width)), True
    # No header. Only a title is skipped: a damaged first row stays, to be reported.
    return next(index for index, row in enumerate(rows) if index == first_data or not _is_title(row)), False


def _could_name(row: Row, numeric: list[int]) -> bool:
    names = sum(is_text(row[column]) for column in numeric if column < len(row))
    long_enough = 4 * len(row) > 3 * len(numeric) and len(row) > 1  # else it is a title of a few words
    return 2 * names > len(numeric) and long_enough and not any(map(is_number, row))


def _is_title(row: Row) -> bool:
    filled = [cell for cell in row if cell.strip()]
    return is_text(row[0]) and (len(filled) == 1 or sum(map(is_text, filled)) > 1 or row[0].endswith(":"))


def _has_numbers_for_names(row: Row) -> bool:
    """True for a header such as pandas writes for a bare array: 0,1,2,label."""
    cells = [cell.strip().lower() for cell in row if cell.strip()]
    numbers = [cell for cell in cells if cell not in _OUR_NAMES]
    if not all(re.fullmatch(r"\d{1,6}", cell) for cell in numbers):
        return False
    counted = [int(cell) for cell in numbers]
    if len(numbers) < len(cells):
        return counted in (list(range(len(counted))), list(range(1, len(counted) + 1)))
    return len(counted) >= 4 and counted == list(range(len(counted)))
