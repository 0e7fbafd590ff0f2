"""Finding and mending the rows of a samples file that cannot be read, even those that are not UTF-8."""

from pathlib import Path
from typing import NamedTuple

from bugbot.data.sample_lines import SampleLayout
from bugbot.data.samples import deleted_file
from bugbot.data.sheet import MAX_BYTES
from bugbot.errors import DataError
from bugbot.files import appending, lock_for, write_whole

_UNKNOWN_LETTER = "\ufffd"
_RETYPE = f"Type again the letters that show as {_UNKNOWN_LETTER}."


class BadRow(NamedTuple):
    line: int  # counted from 1
    text: str
    why: str


def bad_rows(path: Path) -> list[BadRow]:
    """There are none in a file that is not one of samples at all."""
    if not path.is_file() or path.stat().st_size > MAX_BYTES:
        return []
    texts = list(map(_text, path.read_bytes().splitlines()))
    try:
        layout = SampleLayout.find(path, texts)
    except DataError:
        return []
    rows, has_begun, spanned = [], False, _rows_of_several_lines(layout, texts)
    for line, text in enumerate(texts, 1):
        why = "" if line in spanned and _UNKNOWN_LETTER not in text else _fault(layout, text)
        if _UNKNOWN_LETTER in text or (why and has_begun and _says_something(layout, text)):
            rows.append(BadRow(line, text, why))
        has_begun = has_begun or not why or layout.is_header(text)
    return rows


def mend_row(path: Path, line: int, was: str, text: str | None) -> None:
    """Replace a bad row, or with None remove it. The row as it was goes to the same name plus `.deleted`.

    A label that was spelt in unknown letters is mended wherever it stands.
    """
    with lock_for(path):
        stored = path.read_bytes().splitlines(keepends=True)
        texts = list(map(_text, stored))
        if not 1 <= line <= len(texts) or texts[line - 1] != was:
            raise DataError(f"{path} has just changed. Look at the row again.")
        layout = SampleLayout.find(path, texts)
        if layout.is_header(was):
            if text is None or _UNKNOWN_LETTER in text or not layout.is_header(text):
                raise DataError(f"That row names the columns, so it must stay. {_RETYPE}")
        elif text is not None and (why := _fault(layout, text)):
            raise DataError(f"That row still cannot be read. {why}")
        mended = {line - 1: "" if text is None else text + "\n"}
        if text is not None and _UNKNOWN_LETTER in layout.read(was).label:
            label = layout.read(text).label
            for place in _with_same_label(layout, stored, line - 1):
                mended.setdefault(place, layout.relabelled(layout.read(texts[place]), label).text)
        kept = b"".join(stored[place].rstrip(b"\r\n") + b"\n" for place in sorted(mended))
        with appending(deleted_file(path), kept):
            write_whole(
                path,
                b"".join(mended[at].encode() if at in mended else each for at, each in enumerate(stored)),
            )


def _with_same_label(layout: SampleLayout, stored: list[bytes], place: int) -> list[int]:
    """It compares bytes, as two labels of one length may both show as nothing but unknown letters."""
    column = layout.names.index("label")
    labels = [
        layout.cells(each.decode(errors="surrogateescape"))[column].strip()
        if layout.read(_text(each)).readings
        else None
        for each in stored
    ]
    return [at for at, label in enumerate(labels) if label == labels[place]]


def _rows_of_several_lines(layout: SampleLayout, texts: list[str]) -> set[int]:
    """A spreadsheet puts a note with a line break in quotes. No line of such a sample is a row by itself."""
    spanned: set[int] = set()
    first = None
    for line, text in enumerate(texts, 1):
        if first and not layout.read(text).readings:
            if text.count('"') % 2:
                if layout.read("\n".join(texts[first - 1 : line])).readings:
                    spanned.update(range(first, line + 1))
                first = None
        else:  # a quote that runs into the next sample was a slip
            first = line if text.count('"') % 2 else None
    return spanned


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace").replace("\0", _UNKNOWN_LETTER).rstrip("\r\n")


def _fault(layout: SampleLayout, text: str) -> str:
    if _UNKNOWN_LETTER in text:
        return _RETYPE
    is_sample = layout.read(text).readings and len(text.splitlines()) == 1
    return "" if is_sample else "A sample is 16 numbers and then a label."


def _says_something(layout: SampleLayout, text: str) -> bool:
    return any(map(str.strip, layout.cells(text))) and not (text.startswith("#") or layout.is_header(text))
