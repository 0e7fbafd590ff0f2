"""Chooses a table's answer and its inputs, by the rules in docs/files.md. In doubt, it refuses."""

import logging
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import takewhile

import numpy as np
from numpy.typing import NDArray

from bugbot.data import clocks
from bugbot.data.cells import is_number, quote
from bugbot.data.columns import CLOCK, TEXT, Columns, list_names, name_key
from bugbot.errors import DataError

_OTHER_NAMES = {
    "label": re.compile(r"class|category|target|labels"),
    "steering": re.compile(r"steer(ing)?([ _]?(angle|value|cmd|command))?( ?\(\w+\))?"),
}
_NUMBERED_LABELS = re.compile(r".*(label|class|category|target).*|(.*[ _-])?(id|code|no|num|number)")
_LIKE_STEERING = re.compile(r"steer|angle|servo|turn")
_LIKE_SPEED = re.compile(r"throttle|speed|motor|power|brake")
_NOTES = re.compile(r"notes?|comments?|source")
_PICTURE = re.compile(r"\.(jpe?g|png|bmp|gif|tiff?|webp|p[gp]m|npy)$", re.IGNORECASE)
# A number with a unit or a bracket, such as 80cm or (80; and one after other words, such as RX 80.
_NUMBER_AND_UNIT = re.compile(r"[(\[{<$£€]?\s*[-+]?\d+([.,]\d+)?\s*(°?[^\W\d_]{0,4}|%)[)\]}>;]*")
_WORDS_AND_NUMBER = re.compile(r"(?:[\s>\])=|]|[^\W\d]:)(?!(19|20)\d\d$)-?\d+(\.\d+)?$")
# One with a mark or a letter that a sketch printed round it, such as #80, 80*, A80 or b'80.
_MARKED_NUMBER = re.compile(r"[^\W\d]?[^\w\s.:/-]{0,2}-?\d+(\.\d+)?[^\d]{0,6}")
_FEW_NAMES = 8  # P1 to P8 are people, not readings
_BY_FILE = "or use --labels-from-names if each file holds one label (rock2.csv is take 2 of 'rock')"

_notice = logging.getLogger("bugbot").warning


def told_answer(table: Columns, target: str, choice: str | int | None) -> list[int]:
    """The answer's column as the user or the header names it, or else []. One-hot, it is several."""
    if choice is not None:
        column = table.chosen(choice, "--label-column")
        return [column] if target == "steering" else _with_its_one_hot(table, column)
    named = table.named(target)
    if named is None and target == "steering":
        others = [column for column, key in enumerate(table.keys) if _OTHER_NAMES[target].fullmatch(key)]
        named = others[0] if len(others) == 1 else None
    if named is not None and named + 1 == table.first.named:
        raise DataError(
            f"{table.path}: the header has {named + 1} names, but the rows have {table.width} values, so the "
            f"{target} could be column {named + 1} or the last. Name every column, or give --label-column."
        )
    return [] if named is None else [named]


def last_as_answer(table: Columns, target: str) -> list[int]:
    """The last column that is not bookkeeping, if it holds answers and no other column may."""
    columns = [column for column in range(table.width) if _may_be_answer(table, column)]
    while target == "label" and len(columns) > 2 and table.rises_steadily(columns[-1]):
        columns.pop()
    if not columns:
        raise DataError(f"{table.path} has only bookkeeping columns. It needs readings and a {target}.")
    *others, last = columns
    if target == "label" and len(group := _with_its_one_hot(table, last)) > 1:
        return group
    doubt = (_doubt_as_steering if target == "steering" else _doubt_as_labels)(table, last, others)
    if 0 < table.first.named <= last and not table.has_text(last):
        doubt = (
            f"has no name: the header has {table.first.named} names, but the rows have {table.width} values"
        )
    if not doubt:
        return [last]
    what, fix = "labels", f"Name the right column with --label-column, {_BY_FILE}."
    if target == "steering":
        what = "steering column"
        fix = f"Name the right one with --label-column. If it is the last, add --label-column {last + 1}."
    raise DataError(
        f"{table.first.place(0)}: found no {what}. No column is named '{target}', and the last, "
        f"{table.title(last)}, {doubt}. {fix}"
    )


def _may_be_answer(table: Columns, column: int) -> bool:
    reason = table.why_no_input(column)
    return reason is None or (reason == TEXT and not _NOTES.fullmatch(table.keys[column]))


def _with_its_one_hot(table: Columns, column: int) -> list[int]:
    is_flag = table.flags(column) is not None
    return next((list(run) for run in (table.one_hot if is_flag else []) if column in run), [column])


def _doubt_as_labels(table: Columns, last: int, others: list[int]) -> str | None:
    if _OTHER_NAMES["label"].fullmatch(table.keys[last]):
        return None
    flags_at_end = len(list(takewhile(lambda column: table.flags(column) is not None, [last, *others[::-1]])))
    if 1 < flags_at_end <= len(others):
        return f"is one of {flags_at_end} like one-hot labels, but some rows have no 1 in them, or several"
    if table.has_text(last):
        # Words before the readings describe the rows, but words after them may be the answer.
        beside = set(takewhile(table.has_text, others[::-1]))
        for column in others:
            if _could_be_labels(table, column, column in beside) and not _say_the_same(
                table.cells(column), table.cells(last)
            ):
                return f"may be a remark, as {table.title(column)} could be the labels"
        return None
    if table.one_hot:
        run = table.one_hot[0]
        return f"may be a reading, as columns {run[0] + 1} to {run[-1] + 1} could be one-hot labels"
    for column in others:
        if _could_be_labels(table, column, by_its_words=True):
            return f"may be a reading, as {table.title(column)} could be the labels"
    values = table.filled(last)
    if not others or _continues_names(table, last, others[-1]) or np.any(values % 1) or not values.size:
        return "looks like one more reading"
    kinds = len(np.unique(values))
    numbered = values.min() >= -1 and values.max() <= max(9, min(kinds + 1, 100))
    in_blocks = np.count_nonzero(np.diff(values)) < kinds <= len(values) / 5 and kinds > 1
    return None if numbered or in_blocks else "looks like one more reading"


def _could_be_labels(table: Columns, column: int, by_its_words: bool) -> bool:
    is_true_or_false = name_key(table.first.first_cell(column)) in ("true", "false")
    is_words = by_its_words and (is_true_or_false or table.why_no_input(column) == TEXT)
    kinds = len(set(table.cells(column))) if is_words else 0
    return bool(1 < kinds <= table.starts[-1] / 2 or _OTHER_NAMES["label"].fullmatch(table.keys[column]))


def _say_the_same(one: Sequence[object], other: Sequence[object]) -> bool:
    return len(set(zip(one, other, strict=True))) == len(set(one)) == len(set(other))


def _doubt_as_steering(table: Columns, last: int, others: list[int]) -> str | None:
    if table.why_no_input(last) == TEXT:
        return "holds text"
    numbers = [column for column in others if table.why_no_input(column) is None]
    values, readings = table.filled(last), [table.filled(column) for column in numbers]
    if not numbers or not values.size or _continues_names(table, last, numbers[-1]):
        return "looks like one more reading"
    if not _LIKE_STEERING.search(table.keys[last]):
        for column in numbers:
            if _LIKE_STEERING.search(table.keys[column]):
                return f"may be something else, as {table.title(column)} could be the steering"
        if _LIKE_SPEED.search(table.keys[last]):
            return "may be a speed"
    if values.min() < 0 < values.max():
        # A lone negative value, such as -1, is a sensor's way to say that it saw nothing.
        pairs = zip(numbers, readings, strict=True)
        rivals = [column for column, each in pairs if len(np.unique(each[each < 0])) > 1 and each.max() > 0]
        if 0 < len(rivals) <= min(len(numbers) / 2, 3):
            return f"changes sign, but so does {table.title(rivals[-1])}"
        return None
    for column, each in zip(numbers, readings, strict=True):
        if each.size and each.min() < 0 < each.max():
            return f"never changes sign, where {table.title(column)} does"
    # Steering in a servo's units, such as 1000 to 2000, is all that stands apart from the readings.
    pairs = zip(numbers, readings, strict=True)
    steady = [each for column, each in pairs if each.size and not table.rises_steadily(column)]
    alike = any(each.min() <= values.max() and values.min() <= each.max() for each in steady)
    if alike or not steady or table.rises_steadily(last) or table.flags(last) is not None:
        return "looks like one more reading"
    lows, middles, highs = np.transpose([np.percentile(each, (0, 50, 100)) for each in steady])
    if middles.min() < lows.max() or middles.max() > highs.min():
        return "stands apart from the other columns, but they differ among themselves too"
    return None


def _continues_names(table: Columns, column: int, before: int) -> bool:
    """As d3 does after d2."""
    stem, neighbour = (re.sub(r"\d+", "0", table.keys[each]) for each in (column, before))
    return stem == neighbour and stem not in ("", "0")


def refuse_pictures(table: Columns) -> None:
    """What lies beside a picture in a driving log is the throttle and the speed, which nobody steers by."""
    for column in range(table.width):
        if _PICTURE.search(cell := table.first.first_cell(column).strip()):
            raise DataError(
                f"{table.first.place(0)}: {table.title(column)} names pictures, such as {quote(cell[-40:])}, "
                "and bugbot learns from pictures only in a Donkey Car tub, a MAT file or its own recordings. "
                "To learn from its numbers alone, name them with --inputs and --label-column."
            )


def choose_inputs(table: Columns, answer: list[int], labels: list[str] | None) -> dict[int, str | None]:
    """For each column but the answer: why it is left out, or None for an input."""
    reasons = {column: table.why_no_input(column) for column in range(table.width) if column not in answer}
    restarts = None
    if labels:
        restarts = _changes(labels)
        reasons |= dict.fromkeys(reasons.keys() & _repeat_labels(table, labels), "the answer again")
    numbers = [column for column, reason in reasons.items() if reason is None]
    rising = [column for column in numbers if table.rises_steadily(column, restarts)]
    if len(rising) < len(numbers):  # or else the table is sorted by its readings
        reasons |= dict.fromkeys(rising, CLOCK)
    for column, reason in reasons.items():
        if reason in (TEXT, CLOCK) and not is_number(table.first.first_cell(column)):
            _refuse_hidden_numbers(table, column, reason)
        elif not (reason or rising or table.keys[column]) and len(numbers) > 1:
            _refuse_uneven_clock(table, column, numbers)
    if not numbers:
        raise DataError(
            f"{table.first.place(0)}: this is not a table of readings with labels. Each row needs its "
            "readings as plain numbers and then a label, such as 23,41,open."
        )
    return reasons


def _changes(labels: list[str]) -> NDArray[np.bool_] | None:
    """Where one label's rows end and the next one's begin, if they come in blocks."""
    names = np.array(labels, object)
    changes: NDArray[np.bool_] = names[1:] != names[:-1]
    return changes if 5 * np.count_nonzero(changes) <= len(changes) else None


def _repeat_labels(table: Columns, labels: list[str]) -> list[int]:
    """Columns that say exactly what the labels do: one-hot, or by number under a name such as `class`."""
    repeats: list[int] = []
    keys = enumerate(table.keys)
    named = [[column] for column, key in keys if _NUMBERED_LABELS.fullmatch(key[:60])]
    for run in (*map(list, table.one_hot), *named):
        said = one_hot_places(table, run) if len(run) > 1 else table.cells(run[0])
        if len(run) < table.width - 1 and _say_the_same(said, labels):
            repeats += run
    return repeats


def one_hot_places(table: Columns, run: Sequence[int]) -> list[int]:
    """For each row, which of these columns is on."""
    return list(np.array([table.flags(column) for column in run]).argmax(axis=0))


def _refuse_hidden_numbers(table: Columns, column: int, reason: str) -> None:
    """Leaving out a column such as "80cm" or "18:02:10 CET 80" would lose a reading."""
    cells = [cell[-60:] for cell in table.sample(column)]
    with_unit = reason == TEXT and all(map(_NUMBER_AND_UNIT.fullmatch, cells))
    is_marked = reason == TEXT and len(cells) > _FEW_NAMES and all(map(_MARKED_NUMBER.fullmatch, cells))
    if len(cells) > 1 and (
        with_unit or (not table.keys[column] and (is_marked or all(map(_WORDS_AND_NUMBER.search, cells))))
    ):
        raise DataError(
            f"{table.first.place(0)}: {table.title(column)} holds numbers joined to text, such as "
            f"{quote(cells[0])}. If they are readings, save them as plain numbers. If not, name the "
            "columns that are with --inputs."
        )


def _refuse_uneven_clock(table: Columns, column: int, numbers: list[int]) -> None:
    falling = (each for each in numbers if clocks.rises_steadily(table.numbers(each), -table.steps(each)))
    counts_down = clocks.never_falls(-table.steps(column)) and list(falling) == [column]  # newest first
    if counts_down or clocks.never_falls(table.steps(column)):
        without = ",".join(
            f"{run[0] + 1}-{run[-1] + 1}" for run in _runs([c for c in numbers if c != column])
        )
        raise DataError(
            f"{table.path}: {table.title(column)} runs one way, so it could be a clock, or a reading that "
            f"the rows are sorted by. To leave it out, give --inputs {without}; to keep it, list it too."
        )


def listed_inputs(table: Columns, answer: list[int], listed: str) -> dict[int, str | None]:
    """As `choose_inputs`, from the user's list of names, numbers and ranges, such as "left,3-5"."""
    chosen: set[int] = set()
    for part in map(str.strip, listed.split(",")):
        ends = part.split("-") if re.fullmatch(r"\d+-\d+", part) and table.named(part) is None else [part]
        columns = [table.chosen(end, "--inputs") for end in ends]
        chosen.update(range(min(columns), max(columns) + 1))
    if chosen <= set(answer):
        raise DataError(f"{table.path}: --inputs names only the answer. Name the columns of readings.")
    others = (column for column in range(table.width) if column not in answer)
    return {column: None if column in chosen else "not in --inputs" for column in others}


def inputs_in_order(table: Columns, answer: list[int] | None, count: int, target: str) -> list[int]:
    """A model's inputs, in a table that does not name them. `answer` is None if the table may have none.

    The count says whether the table has an answer, and whether a rising column is a clock or a reading.
    Gives the nearest choice if none has that count.
    """
    numbers = [c for c in range(table.width) if c not in (answer or []) and table.why_no_input(c) is None]
    rising = set(filter(table.rises_steadily, numbers))
    answers = [set(), *map(set, table.one_hot)] if len(numbers) > count else [set()]
    if answer is None and len(numbers) > count:
        with suppress(DataError):
            answers.append(set(last_as_answer(table, target)))
    choices = [tuple(sorted(set(numbers) - out - clock)) for clock in (rising, set()) for out in answers]
    fitting = {choice for choice in choices if len(choice) == count}
    if len(fitting) > 1:
        raise DataError(
            f"{table.path} has {len(numbers)} columns of numbers for the model's {count} inputs, and the "
            "spare could be a clock or the answer. Name the answer with --label-column, or delete the clock."
        )
    return list(fitting.pop() if fitting else choices[0])


def tell(table: Columns, inputs: list[int], answer: str | None, left_out: dict[int, str | None]) -> None:
    """Say what became of every column."""
    by_reason: defaultdict[str, list[int]] = defaultdict(list)
    for column, reason in left_out.items():
        if reason:
            by_reason[reason].append(column)
    more = len(table.sheets) - 1
    lines = [
        f"{table.path}{f' and {more} more' * bool(more)}:",
        f"Inputs ({len(inputs)}): {titles(table, inputs)}",
    ]
    lines += [f"Answer: {answer}"] if answer else []
    lines += [f"Left out: {titles(table, columns)} ({reason})" for reason, columns in by_reason.items()]
    if any(sheet.stamped for sheet in table.sheets):
        lines.append("Left out: the timestamp that starts each line")
    if titled := [sheet for sheet in table.sheets if sheet.above]:
        first, last = titled[0].above[0], titled[0].above[-1]
        which = f"line {first}" if first == last else f"lines {first} to {last}"
        lines.append(f"Left out: what stands above the table, such as {titled[0].path} {which}")
    if table.first.named:
        lines.append(
            f"The header is short: {titles(table, range(table.first.named, table.width))} had no name."
        )
    _notice("%s", "\n  ".join(lines))


def titles(table: Columns, columns: Sequence[int]) -> str:
    """Columns by name or number, with each long run of neighbours as its two ends."""
    names = [
        [table.first.name(column)[:40] or f"column {column + 1}" for column in run] for run in _runs(columns)
    ]
    shown = [name for run in names for name in (run if len(run) <= 8 else [f"{run[0]} to {run[-1]}"])]
    return ", ".join(shown) if len(shown) <= 40 else list_names(shown)


def _runs(columns: Sequence[int]) -> list[NDArray[np.intp]]:
    return np.split(columns, np.flatnonzero(np.diff(columns) != 1) + 1)
