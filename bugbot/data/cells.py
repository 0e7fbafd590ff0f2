"""What one cell of a table means: a number, a label, or text that a spreadsheet must not run."""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

LONGEST_LABEL = 100  # characters
_NUMBER = re.compile(r"[-+\u2212]?(?:\d+(?:[.,]\d+|\.)?|[.,]\d+)(?:[eE][-+]?\d+)?")
_EMPTY = {"", "nan", "na", "n/a", "#n/a", "null", "none"}  # as numpy, R, Excel and others write it
_EMPTY |= {sign + word for sign in ("", "+", "-") for word in ("inf", "infinity", "∞", "nan")}  # no return
_SWITCH = {"true": 1.0, "false": 0.0} | dict.fromkeys(_EMPTY, math.nan)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell.strip()) is not None


def is_text(cell: str) -> bool:
    """True for a cell that is neither a number nor empty."""
    return to_number(cell) is None


def to_number(cell: str) -> float | None:
    """The cell's value, with a decimal point or comma. NaN if it is empty, None if it is text."""
    if is_number(cell):
        return float(cell.strip().replace(",", ".").replace("\u2212", "-"))
    return math.nan if cell.strip().lower() in _EMPTY else None


def to_numbers(cells: list[str]) -> NDArray[np.float64]:
    """A column's values. NaN is an empty cell; infinity stands for text, or a number too large to use.

    A column of true and false is 1 and 0.
    """
    try:
        values = np.array(cells, dtype=float)
        if not (np.abs(values) > 1e30).any():
            return values
    except ValueError:
        pass
    distinct = set(cells)
    if all(cell.strip().lower() in _SWITCH for cell in distinct):
        return np.array([_SWITCH[cell.strip().lower()] for cell in cells])
    meanings = {cell: to_number(cell) for cell in distinct}
    values = np.array([np.inf if meanings[cell] is None else meanings[cell] for cell in cells])
    return np.where(np.abs(values) > 1e30, np.inf, values)


def protect(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return "'" + text if _looks_like_formula(text) else text


def unprotect(cell: str) -> str:
    """Undo `protect`."""
    return cell[1:] if cell.startswith("'") and _looks_like_formula(cell) else cell


def _looks_like_formula(text: str) -> bool:
    # Looking past apostrophes lets a label that really starts with one read back the same too.
    bare = text.lstrip("'")
    return bare.startswith(_FORMULA_STARTS) and not is_number(bare)


def tidy_label(text: str) -> str:
    """Without outer spaces, and with each accent stored one way (macOS has another)."""
    return unicodedata.normalize("NFC", text.strip())


def label_key(label: str) -> str:
    """The same for every spelling of one label. Single letters are key presses, so they keep their case."""
    label = tidy_label(label)
    if re.fullmatch(r"-?\d+[.,]0+", label):
        return re.split("[.,]", label)[0]
    return label if len(label) == 1 else label.lower()


def unify_labels(labels: Sequence[str]) -> list[str]:
    """Give each label its most common spelling."""
    spellings = [spelling for spelling, _ in Counter(labels).most_common()]
    usual = {label_key(spelling): spelling for spelling in reversed(spellings)}
    unified = {spelling: usual[label_key(spelling)] for spelling in spellings}
    return [unified[label] for label in labels]


def match_labels(spellings: Iterable[str], known: Sequence[str]) -> dict[str, str]:
    """The known label that each spelling means, for those that mean one."""
    by_key = {label_key(label): label for label in known}
    by_value = {to_number(label): label for label in known if is_number(label)}  # Excel saves 01 as 1
    matches = {
        each: each if each in known else by_key.get(label_key(each), by_value.get(to_number(each)))
        for each in spellings
    }
    return {spelling: label for spelling, label in matches.items() if label is not None}


def quote(cell: str) -> str:
    """A cell as a message shows it."""
    cell = cell.strip()
    return repr(cell if len(cell) <= 40 else cell[:40] + "...")
