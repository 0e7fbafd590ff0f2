"""The one reader of samples and other people's tables, for training, predicting and scoring."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.data import file_names, roles
from bugbot.data.cells import LONGEST_LABEL, quote, tidy_label, unify_labels, unprotect
from bugbot.data.columns import TEXT, Columns, list_names, name_key
from bugbot.data.sheet import MAX_CELLS, READING_NAMES, Sheet
from bugbot.data.sources import Source, fingerprint
from bugbot.errors import DataError
from bugbot.files import Paths, each_once

_PLACE = re.compile(r"column (\d{1,6}) of \d+")  # as Columns.name gives it
_SUMMARY = re.compile(
    r"(grand |sub)?totals?|sum|averages?|avg|mean|median|std?[ .]?dev\w*|std", re.IGNORECASE
)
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
    sources: Sequence[Source] = ()  # the files, as they were when `read_table` began

    def __len__(self) -> int:
        return len(self.inputs)

    def place(self, row: int) -> str:
        """Where a row came from, such as "samples.csv line 12"."""
        return f"{self.files[row]} line {self.lines[row]}"


def read_table(
    paths: Paths,
    target: str = "label",
    column: str | int | None = None,
    labels_from_names: bool = False,
    inputs: str | None = None,
) -> Table:
    """Read files to train on, and say in a notice what became of each column.

    `target` is "label" or "steering"; `column` says which column holds it. `inputs` lists the columns to
    learn from, such as "left,right" or "2-5", in place of the rules in docs/files.md.
    """
    paths, tables = each_once(paths), dict[Path, Table]()
    sources = list(map(fingerprint, paths))
    file_labels = _file_labels(paths, target, column) if labels_from_names else {}
    for table in _open(paths):
        if target == "steering" and inputs is None:
            roles.refuse_pictures(table)
        answer = roles.told_answer(table, target, column)
        if not answer and not file_labels:
            answer = roles.last_as_answer(table, target)
        targets = _targets(table, answer, target, file_labels)
        if inputs is None:
            reasons = roles.choose_inputs(table, answer, targets if target == "label" else None)
        else:
            reasons = roles.listed_inputs(table, answer, inputs)
        chosen = _in_sensor_order(table, [each for each, reason in reasons.items() if not reason])
        if tables:
            first = tables[paths[0]]
            chosen = _line_up(table, chosen, first.inputs.shape[1], _header(tables.values()), str(paths[0]))
        _tell(table, chosen, answer, file_labels, reasons)
        tables |= _by_file(table, chosen, answer, targets)
    joined = _join([tables[path] for path in paths], target)
    _refuse_constant(joined, target)
    return replace(joined, sources=sources)


def read_for_model(
    paths: Paths,
    inputs: int,
    input_names: Sequence[str] | None = None,
    target: str = "label",
    column: str | int | None = None,
    labels_from_names: bool = False,
    labelled: bool = False,
) -> Table:
    """Read files as inputs for a trained model, which finds its columns by name or place as it learnt them.

    With `labelled`, every row needs its target. Without, targets may be absent, and come back empty.
    """
    paths, tables = each_once(paths), dict[Path, Table]()
    file_labels = _file_labels(paths, target, column) if labels_from_names else {}
    for table in _open(paths):
        answer = roles.told_answer(table, target, column)
        if not answer and labelled and not file_labels:
            answer = roles.last_as_answer(table, target)
        chosen = _by_name(table, input_names) or _by_place(table, inputs, input_names)
        if not chosen or set(chosen) & set(answer):
            chosen = roles.inputs_in_order(table, answer or ([] if labelled else None), inputs, target)
            chosen = _line_up(table, chosen, inputs, input_names, "the model")
        rest = sorted(set(range(table.width)) - {*chosen, *answer})
        _tell(table, chosen, answer, file_labels, dict.fromkeys(rest, "not among the model's inputs"))
        if labelled:
            targets = _targets(table, answer, target, file_labels)
        else:
            targets = [np.nan if target == "steering" else ""] * table.starts[-1]
        tables |= _by_file(table, chosen, answer, targets)
    return _join([tables[path] for path in paths], target)


def _open(paths: list[Path]) -> list[Columns]:
    """The files, with those that are laid out alike together."""
    alike: defaultdict[tuple[str, ...], list[Sheet]] = defaultdict(list)
    cells = 0
    for sheet in map(Sheet, paths):
        if not sheet.lines:
            raise DataError(f"{sheet.path} has no rows of numbers. Make some samples with: bugbot collect")
        if (cells := cells + len(sheet) * sheet.width) > MAX_CELLS:
            raise DataError(f"Together these files hold over {MAX_CELLS:,} cells. Use fewer of them.")
        alike[tuple(map(name_key, sheet.names or [""] * sheet.width))].append(sheet)
    return [Columns(sheets) for sheets in alike.values()]


def _file_labels(paths: list[Path], target: str, column: str | int | None) -> dict[Path, str]:
    if target == "steering":
        raise DataError("A file's name cannot give steering. Name the column with --label-column.")
    if column is not None:
        raise DataError("Give either --label-column or --labels-from-names, not both.")
    return dict(zip(paths, file_names.labels_from_names(paths), strict=True))


def _tell(
    table: Columns,
    inputs: list[int],
    answer: list[int],
    file_labels: dict[Path, str],
    left_out: dict[int, str | None],
) -> None:
    said = roles.titles(table, answer) + " (one-hot)" * (len(answer) > 1) if answer else None
    if file_labels:
        left_out = left_out | dict.fromkeys(answer, "labels come from the names")
        labels = sorted({file_labels[sheet.path] for sheet in table.sheets})
        said = f"each file's name ({list_names(labels)})"
    roles.tell(table, inputs, said, left_out)


def _by_name(table: Columns, names: Sequence[str] | None) -> list[int] | None:
    """The columns with exactly these names, if the table has them all."""
    positions = {name_key(table.name(column)): column for column in range(table.width)}
    wanted = [name_key(name) for name in names or []]
    if not wanted or len(set(wanted)) < len(wanted) or not set(wanted) <= set(positions):
        return None
    if len(positions) < table.width:
        for name in wanted:
            table.named(name)  # refuses a name that is there twice
    found = [positions[name] for name in wanted]
    moved = any(not table.keys[column] and table.why_no_input(column) == TEXT for column in found)
    return None if moved else found


def _by_place(table: Columns, count: int, names: Sequence[str] | None) -> list[int] | None:
    """Where training found the inputs, in a file with no header that has gained or lost its answers."""
    if any(table.keys):
        return None
    places = [int(found[1]) - 1 for found in map(_PLACE.fullmatch, names or []) if found]
    if len(places) < count:
        fits = table.width == count and not any(map(table.has_text, range(count)))
        return list(range(count)) if fits else None
    if max(places) >= table.width or any(map(table.has_text, places)):
        return None
    skipped = set(range(max(places))) - set(places)
    still_clocks = all(table.has_text(column) or np.all(table.steps(column) >= 0) for column in skipped)
    return places if still_clocks else None


def _in_sensor_order(table: Columns, inputs: list[int]) -> list[int]:
    """A robot always gives r0 to r15 in that order, so a net must learn them so, however they were saved."""
    readings = _by_name(table, READING_NAMES) if len(inputs) == len(READING_NAMES) else None
    return readings if readings and set(readings) == set(inputs) else inputs


def _line_up(
    table: Columns, inputs: list[int], count: int, names: Sequence[str] | None, owner: str
) -> list[int]:
    """Put a table's inputs in the order that `owner`, a model or the first file, has them."""
    keys = set(filter(_is_name, (table.keys[column] for column in inputs)))
    named = [name for name in names or [] if not _PLACE.fullmatch(name)]
    missing = [name for name in named if name_key(name) not in keys] if keys else []
    if len(inputs) != count:
        lacks = f" It lacks {list_names(missing)}." if 0 < len(missing) < count else ""
        fix = ", or name its answers with --label-column" * (len(inputs) == count + 1)
        raise DataError(
            f"{table.first.place(0)} has {len(inputs)} inputs, but {owner} has {count}.{lacks} "
            f"Use data with the same columns{fix}."
        )
    if 0 < len(missing) < len(named):
        raise DataError(
            f"{table.path} has no column named {list_names(missing)}, which {owner} has. "
            "Give the columns the same names, or delete the header to match them by position."
        )
    if missing:
        _notice("%s names its columns differently from %s, so they are matched in order.", table.path, owner)
    by_name = _by_name(table, names)
    return by_name if by_name and set(by_name) == set(inputs) else inputs


def _names(table: Columns, inputs: list[int], answer: list[int]) -> list[str] | None:
    """What a model keeps, to find these columns again. Bare readings and then an answer need no names."""
    keys = [table.keys[column] for column in inputs]
    if keys == list(READING_NAMES):
        return keys
    if any(table.keys):
        return [table.name(column) for column in inputs] if any(map(_is_name, keys)) else None
    others = set(range(table.width)) - {*inputs, *(column for column in answer if column > max(inputs))}
    has_other_numbers = any(not table.has_text(column) and table.filled(column).size for column in others)
    return [table.name(column) for column in inputs] if has_other_numbers else None


def _is_name(key: str) -> bool:
    return bool(key) and not key.isdigit()  # pandas numbers the columns of a bare array


def _header(tables: Iterable[Table]) -> list[str] | None:
    """The first names that came from a header, or else the first that are places."""
    names = [table.input_names for table in tables if table.input_names]
    return min(names, key=lambda each: bool(_PLACE.fullmatch(each[0])), default=None)


def _targets(table: Columns, answer: list[int], target: str, file_labels: dict[Path, str]) -> Any:
    if file_labels:
        return [label for sheet in table.sheets for label in [file_labels[sheet.path]] * len(sheet)]
    if len(answer) > 1:
        labels = [table.first.name(column)[:LONGEST_LABEL] or str(n) for n, column in enumerate(answer)]
        return [labels[place] for place in roles.one_hot_places(table, answer)]
    return [each for sheet in table.sheets for each in _column_targets(sheet, answer[0], target)]


def _column_targets(sheet: Sheet, column: int, target: str) -> list[Any]:
    targets: list[Any]
    if target == "steering":
        steering = sheet.numbers([column])[:, 0]
        targets, empty = steering.tolist(), np.flatnonzero(np.isnan(steering)).tolist()
    else:
        cells = sheet.cells(column)
        labels = {cell: unprotect(tidy_label(cell)) for cell in set(cells)}
        targets = [labels[cell] for cell in cells]
        if len(longest := max(labels.values(), key=len)) > LONGEST_LABEL:
            raise DataError(
                f"{sheet.place(targets.index(longest))}: the label {quote(longest)} is over {LONGEST_LABEL} "
                "characters long. Shorten it, or name the right column with --label-column."
            )
        _refuse_summary(sheet, targets)
        empty = [row for row, label in enumerate(targets) if not label] if "" in labels.values() else []
    if empty:
        more = f", nor have {len(empty) - 1} more rows" if len(empty) > 1 else ""
        raise DataError(
            f"{sheet.place(empty[0])} has no {target} in {sheet.title(column)}{more}. "
            "Fill that in, or delete the row."
        )
    return targets


def _refuse_summary(sheet: Sheet, labels: list[str]) -> None:
    """A spreadsheet's footer would become a label of its own."""
    for label, count in Counter(labels).items():
        if count == 1 and _SUMMARY.fullmatch(label.rstrip(".:")):
            raise DataError(
                f"{sheet.place(labels.index(label))}: {quote(label)} looks like a summary of the other rows. "
                "Delete that row, or if it is a label, add more samples of it."
            )


def _by_file(table: Columns, inputs: list[int], answer: list[int], targets: list[Any]) -> dict[Path, Table]:
    values = np.array([table.numbers(column) for column in inputs]).T
    names, take_column, tables = _names(table, inputs, answer), table.named("take"), {}
    for sheet, start, end in zip(table.sheets, table.starts, table.starts[1:], strict=False):
        sheet.refuse_thousands(inputs)
        takes = (
            [""] * len(sheet) if take_column is None or take_column in inputs else sheet.cells(take_column)
        )
        numbers: dict[str, int] = {}
        numbered = np.array([numbers.setdefault(take.strip(), len(numbers)) for take in takes])
        files = [sheet.path] * len(sheet)
        tables[sheet.path] = Table(
            values[start:end], names, targets[start:end], numbered, files, np.array(sheet.lines)
        )
    return tables


def _join(tables: list[Table], target: str) -> Table:
    first_takes = np.cumsum([0] + [table.takes.max() + 1 for table in tables])
    inputs = np.empty((sum(map(len, tables)), tables[0].inputs.shape[1]))
    joined = Table(
        inputs=np.concatenate([table.inputs for table in tables], out=inputs),
        input_names=_header(tables),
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
