"""Decides what each column of a sheet is for: an input, the target, or bookkeeping."""

import logging
import re
from collections.abc import Sequence

import numpy as np

from bugbot.data.cells import is_text, quote
from bugbot.data.sheet import READING_NAMES, Sheet
from bugbot.errors import DataError

_BOOKKEEPING = re.compile(
    r"take|source|date|datetime|millis|notes?|comments?|index|idx|id|#|unnamed: \d+|sequence|seq"
    r"|(frame|row|sample)([ _]?(id|no|nr|number|index|count))?"
    r"|(time|timestamp|t(?=[ _(]))([ _]*\(?(s|ms|us|ns|sec|seconds)\)?)?"
)
_MAYBE_COUNTERS = {"t", "n", "i", "no", "nr"}  # or a temperature, a current...
_LABEL_NAMES = {"class", "category", "target", "labels"}
_OPTIONS = (
    "Name the right column with --label-column, "
    "or use --labels-from-names if each file holds one label (rock2.csv is take 2 of 'rock')."
)


def name_key(name: str) -> str:
    return name.strip().lower()


def find_named(sheet: Sheet, name: str) -> int | None:
    found = [column for column, each in enumerate(sheet.names or []) if name_key(each) == name_key(name)]
    if len(found) > 1:
        raise DataError(f"{sheet.path} has {len(found)} columns named {quote(name)}. Rename all but one.")
    return found[0] if found else None


def find_chosen(sheet: Sheet, choice: str | int) -> int:
    """The column that the user chose, by name or by number from 1."""
    named = find_named(sheet, str(choice))
    if named is not None:
        return named
    if re.fullmatch(r"-?\d{1,6}", str(choice)) and 1 <= abs(int(choice)) <= sheet.width:
        return int(choice) - 1 if int(choice) > 0 else sheet.width + int(choice)
    names = f"one of {list_names(sheet.names)}, or " if sheet.names else ""
    raise DataError(
        f"{sheet.path} has no column {quote(str(choice))}. "
        f"Give --label-column {names}a number from 1 to {sheet.width}."
    )


def list_names(names: Sequence[str]) -> str:
    return ", ".join(names if len(names) <= 8 else [*names[:4], "...", *names[-3:]])


def data_columns(sheet: Sheet, target: int | None) -> list[int]:
    """The columns that are neither the target nor bookkeeping."""
    keys = [name_key(name) for name in sheet.names or [""] * sheet.width]
    ours = target is not None and set(READING_NAMES) <= set(keys[:target])
    columns = [
        column
        for column in range(target if ours and target else sheet.width)
        if column != target and keys[column] != "label" and not _BOOKKEEPING.fullmatch(keys[column])
    ]
    for end in (0, -1):  # a spreadsheet saves the empty columns round a table too
        while columns and not keys[columns[end]] and sheet.is_blank(columns[end]):
            del columns[end]
    if len(columns) > 1 + (target is None) and _is_counter(sheet, columns[0]):
        del columns[0]
    return columns


def _is_counter(sheet: Sheet, column: int) -> bool:
    if sheet.names and not sheet.names[column]:
        return True  # pandas leaves its index unnamed
    if any(map(is_text, set(sheet.cells(column)))):
        return False
    steps = np.diff(sheet.numbers([column])[:, 0])
    if sheet.names and name_key(sheet.names[column]) in _MAYBE_COUNTERS:
        return bool(np.all(steps >= 0))
    counts = len(steps) >= 9 and bool(np.all(steps == 1))
    if counts:
        _notice("%s: %s only counts the rows, so it is no input.", sheet.path, sheet.title(column))
    return counts


def without_words(sheet: Sheet, columns: list[int]) -> list[int]:
    """Leave out columns that hold nothing but text, such as a name."""
    kept = [column for column in columns if not sheet.is_words(column)]
    if not kept:
        raise DataError(
            f"{sheet.place(0)}: this is not a table of readings with labels. Each row needs its readings "
            "as plain numbers and then a label, such as 23,41,open."
        )
    for column in sorted(set(columns) - set(kept)):
        _notice("%s: %s holds text, so it is no input.", sheet.path, sheet.title(column))
    return kept


def check_last_is_target(sheet: Sheet, last: int, others: list[int], target: str) -> None:
    """Refuse to take the last column for the target if it looks like one more reading."""
    if any(map(is_text, set(sheet.cells(last)))):
        return
    if sheet.names and name_key(sheet.names[last]) in _LABEL_NAMES:
        return
    readings = [column for column in others if not sheet.is_words(column)]
    if not readings or _looks_like_reading(sheet, last, readings, target):
        what = "steering column" if target == "steering" else "labels"
        fix = f"If it is the steering, add --label-column {last + 1}." if target == "steering" else _OPTIONS
        raise DataError(
            f"{sheet.place(0)}: found no {what}. No column is named '{target}', and the last, "
            f"{sheet.title(last)}, looks like one more reading. {fix}"
        )


def _looks_like_reading(sheet: Sheet, last: int, others: list[int], target: str) -> bool:
    values, neighbours = sheet.numbers([last]), sheet.numbers(others)[:, -8:]
    values, neighbours = values[~np.isnan(values)], neighbours[~np.isnan(neighbours)]
    if not values.size or not neighbours.size:
        return False
    in_their_range = bool(neighbours.min() <= np.median(values) <= neighbours.max())
    if sheet.names:
        stem, neighbour = (re.sub(r"\d+", "0", name_key(sheet.names[each])) for each in (last, others[-1]))
        if stem == neighbour and stem != "0" and in_their_range:
            return True
    if target == "steering":
        return in_their_range and bool(values.min() >= 0 and values.max() > 1)
    kinds = len(np.unique(values))
    if np.any(values % 1) or kinds > max(10, len(values) / 3):
        return True
    # Labels collected one after another change only once each; a reading that takes few values flickers.
    if 1 < kinds <= len(values) / 5 and np.count_nonzero(np.diff(values)) == kinds - 1:
        changes = np.diff(sheet.numbers(others[-1:])[:, 0]) != 0
        if np.count_nonzero(changes) >= 3 * kinds:
            return False
    numbered_from_the_start = values.min() >= -1 and values.max() <= max(9, min(kinds + 1, 100))
    return not numbered_from_the_start and (in_their_range or kinds > 100)


_notice = logging.getLogger("bugbot").warning
