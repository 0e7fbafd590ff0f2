"""Undoes what a sketch and a serial monitor put round the readings: timestamps, names and brackets.

    18:02:10.843 -> left:80 middle:79 right:76

Every line keeps its place, so that messages give the file's own line numbers.
"""

import logging
import re
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from bugbot.data.cells import quote
from bugbot.data.layout import find_separator
from bugbot.errors import DataError

_DATE = r"(?:\d{1,4}[-/.]\d\d?[-/.]\d{1,4}|(?:[a-z]{3} ){1,2} ?\d\d?)"
_TIME = (
    rf"(?:{_DATE}[ T_])?\d\d?(?::\d\d){{1,2}}(?:[.:]\d+|,\d{{3}}(?= +[^\s,]))?(?: ?[ap]m\b|z|\+\d\d:?\d\d)?"
)
_ARROW = r"(?:-*>+|<[-<]|→|»|[-:](?=\s))"
_STAMP = re.compile(
    rf"""\s*(?>
        [\[(<] [^\])>,]{{0,25}}? \d:\d\d [^\])>]{{0,25}} [\])>]    # [18:02:10.843]
      | \[[ \d.]{{1,25}}(?:m?s)?\] (?=\s*[^\s\[])                  # [  12.345]
      | [EWID][ ]\(\d+\)                                           # I (12345), from ESP-IDF
      | \d+(?:\.\d+)? (?:[ ]?m?s)? (?=\s*(?:-*>|:\s))              # 12345 ->
      | (?-x:{_TIME})
    ) (?P<gap>\s*+ (?:{_ARROW}|\|)?+ \s*+) (?![,;])""",
    re.VERBOSE | re.IGNORECASE,
)
_NAMED_NUMBER = re.compile(r"""(?<![\w-])[^\W\d]\w{0,40}[)\]"']? ?[:=]\s*["'(\[]?[-+]?(?:\.?\d|inf|nan)""")
_BRACKETED_NUMBER = re.compile(r"\s*[(\[{<]\s*[-+]?(?:\.?\d|inf|nan).*[)\]}>]")
_VALUE = re.compile(
    rf"""(
        (?<![\w.]) (?: (?-x:{_TIME}) | [-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)? | [-+]?(?:inf|nan)\b )
      | (?:(?<=[:=])|(?<=[:=][ "'])|(?<=[:=][ ]["'])) [^\W\d][\w-]*+ (?!["']?\s*[:=])  # label:near
    ) ( [ ]?(?:[mck]?m|[mu]?s|m?[gv]|°?[cf]|deg|in|lux)\b(?!\s*[:=]) | [ ]?[%°] | )  # its unit""",
    re.VERBOSE | re.IGNORECASE,
)
_NAME = re.compile(r"""([^\W\d][\w ]{0,40}?) ?(?:[(\[]\w+[)\]])?["']?\s*[:=]\s*["'(\[]?$""")
_ENOUGH = 5000  # characters of a line, to see how it is laid out
_PUNCTUATION = " \t,;|\"')]}>"

_notice = logging.getLogger("bugbot").warning


class Plain(NamedTuple):
    """A file's lines with nothing but values and separators."""

    lines: list[str]
    separator: str
    names: list[str] | None = None  # if each value came with its name
    stamped: bool = False


def plain_lines(path: Path, lines: list[str]) -> Plain:
    first = _first(lines)
    stamped = _are_stamped(first)
    if stamped:
        lines = [line[found.end() :] if (found := _STAMP.match(line)) else line for line in lines]
        first = _first(lines)
    wrapped = list(filter(_is_wrapped, first))
    if 2 * len(wrapped) > len(first):
        return _unwrap(path, lines, wrapped)._replace(stamped=stamped)
    return Plain(lines, find_separator([line[:_ENOUGH] for line in first]), stamped=stamped)


def _first(lines: list[str]) -> list[str]:
    return list(islice(filter(str.strip, lines), 100))


def _are_stamped(lines: list[str]) -> bool:
    """Whether most lines start with a timestamp, other than as a column that a header names."""
    stamps = [found for found in map(_STAMP.match, lines) if found]
    if 2 * len(stamps) <= len(lines):
        return False
    first = stamps[0]
    above, gap = lines[: lines.index(first.string)], first["gap"].strip(" ") or first["gap"][:1]
    if not above or _is_wrapped(first.string[first.end() :]):
        return True
    separator = find_separator([found.string[found.end() : _ENOUGH] for found in stamps])
    widths = {len(line.split(separator.strip(" ") or None)) for line in (above[-1], first.string)}
    return gap != separator or len(widths) > 1


def _is_wrapped(line: str) -> bool:
    if _BRACKETED_NUMBER.match(line):
        return True
    line = line[:_ENOUGH]
    if ":" not in line and "=" not in line:
        return False
    # One name after several bare values is a cell of an ordinary table, such as tcp://robot:5555.
    marks = line.count(",") + line.count(";") + line.count("\t")
    found = _NAMED_NUMBER.search(line, 0, 60) if marks > 2 else _NAMED_NUMBER.search(line)
    if not found:
        return False
    return not re.search("[,;\t]", line[: found.start()]) or 2 * len(_NAMED_NUMBER.findall(line)) > marks + 1


def _split(line: str) -> tuple[tuple[str, ...], list[str]]:
    """The words and units round the values; and the values, with any words that end the line."""
    parts = _VALUE.split(line)
    words = tuple(part.strip() for pair in zip(parts[::3], parts[2::3], strict=False) for part in pair)
    return words, [*parts[1::3], parts[-1].strip(_PUNCTUATION).replace("\t", " ")]


def _unwrap(path: Path, lines: list[str], first: list[str]) -> Plain:
    """Rows are the lines that have the usual words round their values."""
    wordings = [_split(line)[0] for line in first]
    usual = Counter(wordings).most_common(1)[0][0]
    example = first[wordings.index(usual)]
    names = [found[1].strip() if (found := _NAME.search(words[-60:])) else "" for words in usual[::2]]
    if any(names) and "." not in example and re.search(r"[:=] ?-?\d+,\d+(?![\d,])", example):
        raise DataError(
            f"{path}: in {quote(example)}, a comma could part two readings or be a decimal comma. "
            "Print a name before every reading, and use decimal points."
        )
    rows, odd, started = [""] * len(lines), [], False
    for index, line in enumerate(lines):
        words, values = _split(line)
        if words != usual:
            odd += [index + 1] if words or (started and line.strip()) else []
        elif odd and started:
            raise DataError(
                f"{path} line {odd[0]} is not laid out as the others are, such as {quote(example)}. "
                "Print all the readings of a row on one line, and correct or delete lines that differ."
            )
        else:
            tell_cut(path, odd)
            rows[index], odd, started = "\t".join(values).rstrip(), [], True
    tell_cut(path, odd)
    return Plain(rows, "\t", names if any(names) else None)


def tell_cut(path: Path, lines: list[int]) -> None:
    """A capture starts and stops at any moment, so its ends are often part of a row."""
    if len(lines) == 1:
        _notice("%s line %d is cut short or is no row, and is left out.", path, *lines)
    elif lines:
        _notice(
            "%s lines %d to %d are cut short or are no rows, and are left out.", path, lines[0], lines[-1]
        )
