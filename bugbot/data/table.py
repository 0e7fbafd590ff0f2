"""The one reader of samples and other people's tables, for training, predicting and scoring."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.data import columns
from bugbot.data.cells import LONGEST_LABEL, quote, tidy_label, unify_labels, unprotect
from bugbot.data.columns import list_names, name_key
from bugbot.data.sheet import MAX_CELLS, READING_NAMES, Sheet
from bugbot.errors import DataError
from bugbot.files import Paths, each_once

_notice = logging.getLogger("bugbot").warning


@dataclass(frozen=True)
class Table:
    """Rows of inputs, each with its target."""

    inputs: NDArray[np.float64]  # (rows, inputs); NaN is an empty cell, which is a dropped zone
    input_names: list[str] | None
    targets: Any  # a list of labels, or an array of steering
    takes: NDArray[np.int64]  # the rows of one take share a number
    files: list[Path]  # each row's file
    lines: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.inputs)

    def place(self, row: int) -> str:
        """Where a row came from, such as "samples.csv line 12"."""
        return f"{self.files[row]} line {self.lines[row]}"


def read_table(
    paths: Paths, target: str = "label", column: str | int | None = None, labels_from_names: bool = False
) -> Table:
    """Read files to train on. `target` is "label" or "steering"; `column` says which column holds it."""
    tables: list[Table] = []
    for path in each_once(paths):
        sheet = _open(path)
        found = _target_column(sheet, target, column, labels_from_names)
        inputs = columns.data_columns(sheet, found)
        if found is None and not labels_from_names:
            found = _last_column(sheet, inputs, target)
        inputs = _in_sensor_order(sheet, columns.without_words(sheet, inputs))
        if tables:
            names = tables[0].input_names or next((t.input_names for t in tables if t.input_names), None)
            inputs = _line_up(sheet, inputs, tables[0].inputs.shape[1], names, str(tables[0].files[0]))
        tables.append(_table(sheet, inputs, _targets(sheet, found, target, labels_from_names)))
        _check_size(tables)
    table = _join(tables, target)
    _refuse_constant(table, target)
    return table


def read_for_model(
    paths: Paths,
    inputs: int,
    input_names: Sequence[str] | None = None,
    target: str = "label",
    column: str | int | None = None,
    labels_from_names: bool = False,
    labelled: bool = False,
) -> Table:
    """Read files as inputs for a trained model, matching columns by name where both have names.

    With `labelled`, every row needs its target. Without, targets may be absent, and come back empty.
    """
    tables = []
    for path in each_once(paths):
        sheet = _open(path)
        found = _target_column(sheet, target, column, labels_from_names)
        chosen = _by_name(sheet, input_names)
        rest = columns.data_columns(sheet, found)
        if chosen is None and found is None and sheet.names is None and sheet.width == inputs:
            rest = list(range(inputs))  # an empty or rising first column is an input after all
        if found is None and not labels_from_names:
            if labelled:
                found = _last_column(sheet, rest, target)
            elif chosen is None and len(rest) == inputs + 1 and not any(map(sheet.is_words, rest)):
                _last_column(sheet, rest, target)
        if chosen is None:
            numeric = [each for each in rest if not sheet.is_words(each)]
            chosen = _line_up(sheet, numeric, inputs, input_names, "the model")
        if labelled:
            targets = _targets(sheet, found, target, labels_from_names)
        else:
            targets = np.full(len(sheet), np.nan) if target == "steering" else [""] * len(sheet)
        tables.append(_table(sheet, chosen, targets))
        _check_size(tables)
    return _join(tables, target)


def label_from_name(path: Path) -> str:
    """rock2.csv is take 2 of "rock"."""
    return tidy_label(re.sub(r"[ _.-]*\(?\d+\)?$", "", path.stem) or path.stem)


def _open(path: Path) -> Sheet:
    sheet = Sheet(path)
    if sheet.unfinished:
        if not sheet.names or [name_key(name) for name in sheet.names[-2:]] != ["time", "source"]:
            raise sheet.wrong_length(sheet.last_line, sheet.unfinished.count(sheet.separator) + 1)
        _notice("%s line %d was cut short while being written, and is left out.", path, sheet.last_line)
    if not sheet.lines:
        raise DataError(f"{path} has no rows of numbers. Make some samples with: bugbot collect")
    return sheet


def _target_column(sheet: Sheet, target: str, choice: str | int | None, from_names: bool) -> int | None:
    if from_names and target == "steering":
        raise DataError("A file's name cannot give steering. Name the column with --label-column.")
    if from_names and choice is not None:
        raise DataError("Give either --label-column or --labels-from-names, not both.")
    return columns.find_named(sheet, target) if choice is None else columns.find_chosen(sheet, choice)


def _last_column(sheet: Sheet, candidates: list[int], target: str) -> int:
    """Take the last of the candidates out of that list, to be the target."""
    if not candidates:
        raise DataError(f"{sheet.path} has only bookkeeping columns. It needs readings and a {target}.")
    last = candidates.pop()
    columns.check_last_is_target(sheet, last, candidates, target)
    if target == "steering" and sheet.names:
        _notice("%s has no column named 'steering', so %s is taken for it.", sheet.path, sheet.title(last))
    return last


def _by_name(sheet: Sheet, names: Sequence[str] | None) -> list[int] | None:
    """The columns with exactly these names, if the sheet has them all."""
    positions = {name_key(name): column for column, name in enumerate(sheet.names or [])}
    wanted = [name_key(name) for name in names or []]
    if not wanted or len(set(wanted)) < len(wanted) or not set(wanted) <= set(positions):
        return None
    if len(positions) < sheet.width:
        for name in wanted:
            columns.find_named(sheet, name)  # refuses a name that is there twice
    return [positions[name] for name in wanted]


def _in_sensor_order(sheet: Sheet, inputs: list[int]) -> list[int]:
    """A robot always gives r0 to r15 in that order, so a net must learn them so, however they were saved."""
    readings = _by_name(sheet, READING_NAMES)
    return readings if readings and set(readings) == set(inputs) else inputs


def _line_up(
    sheet: Sheet, inputs: list[int], count: int, names: Sequence[str] | None, owner: str
) -> list[int]:
    """Put a sheet's inputs in the order that `owner`, a model or the first file, has them."""
    own = _names(sheet, inputs)
    missing = []
    if own and names:
        keys = set(map(name_key, own))
        missing = [name for name in names if name_key(name) not in keys]
    if len(inputs) != count:
        lacks = f" It lacks {list_names(missing)}." if 0 < len(missing) < count else ""
        raise DataError(
            f"{sheet.place(0)} has {len(inputs)} inputs, but {owner} has {count}.{lacks} "
            "Use data with the same columns."
        )
    if own and 0 < len(missing) < count:
        raise DataError(
            f"{sheet.path} has no column named {list_names(missing)}, which {owner} has. "
            "Give the columns the same names, or delete the header to match them by position."
        )
    if missing:
        _notice("%s names its columns differently from %s, so they are matched in order.", sheet.path, owner)
    return _by_name(sheet, names) or inputs


def _names(sheet: Sheet, inputs: list[int]) -> list[str] | None:
    names = [sheet.names[column] for column in inputs] if sheet.names else []
    if [name_key(name) for name in names] == list(READING_NAMES):
        return list(READING_NAMES)
    return None if all(name.isdigit() for name in names) else names


def _targets(sheet: Sheet, column: int | None, target: str, from_names: bool) -> Any:
    if from_names or column is None:
        return [label_from_name(sheet.path)] * len(sheet)
    targets: Any
    if target == "steering":
        targets = sheet.numbers([column])[:, 0]
        empty = np.flatnonzero(np.isnan(targets)).tolist()
    else:
        cells = sheet.cells(column)
        labels = {cell: unprotect(tidy_label(cell)) for cell in set(cells)}
        targets = [labels[cell] for cell in cells]
        if len(longest := max(labels.values(), key=len)) > LONGEST_LABEL:
            raise DataError(
                f"{sheet.place(targets.index(longest))}: the label {quote(longest)} is over {LONGEST_LABEL} "
                "characters long. Shorten it, or name the right column with --label-column."
            )
        empty = [row for row, label in enumerate(targets) if not label]
    if empty:
        more = f", nor have {len(empty) - 1} more rows" if len(empty) > 1 else ""
        raise DataError(
            f"{sheet.place(empty[0])} has no {target} in {sheet.title(column)}{more}. "
            "Fill that in, or delete the row."
        )
    return targets


def _table(sheet: Sheet, inputs: list[int], targets: Any) -> Table:
    column = columns.find_named(sheet, "take")
    takes = [""] * len(sheet) if column is None else sheet.cells(column)
    numbers: dict[str, int] = {}
    numbered = np.array([numbers.setdefault(take.strip(), len(numbers)) for take in takes])
    files = [sheet.path] * len(sheet)
    return Table(
        sheet.numbers(inputs), _names(sheet, inputs), targets, numbered, files, np.array(sheet.lines)
    )


def _check_size(tables: list[Table]) -> None:
    if sum(table.inputs.size for table in tables) > MAX_CELLS:
        raise DataError(f"Together these files hold over {MAX_CELLS:,} readings. Use fewer of them.")


def _join(tables: list[Table], target: str) -> Table:
    first_takes = np.cumsum([0] + [table.takes.max() + 1 for table in tables])
    joined = Table(
        inputs=np.concatenate([table.inputs for table in tables]),
        input_names=next((table.input_names for table in tables if table.input_names), None),
        targets=[each for table in tables for each in table.targets],
        takes=np.concatenate([table.takes + first_takes[index] for index, table in enumerate(tables)]),
        files=[file for table in tables for file in table.files],
        lines=np.concatenate([table.lines for table in tables]),
    )
    return replace(joined, targets=(np.array if target == "steering" else unify_labels)(joined.targets))


def _refuse_constant(table: Table, target: str) -> None:
    first = table.targets[0]
    if any(each != first for each in table.targets):
        return
    if target == "steering":
        raise DataError(
            f"{table.place(0)}: the steering is {first:g} here and in every other row, so there is nothing "
            "to learn. Record some bends, or name the right column with --label-column."
        )
    raise DataError(
        f"{table.place(0)}: there is only one label, {quote(first)}, and a classifier needs at least two. "
        "Add samples of another, or name the right column with --label-column."
    )
