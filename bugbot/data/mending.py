"""Finding and mending the rows of a samples file that cannot be read, even those that are not UTF-8."""

from pathlib import Path
from typing import NamedTuple

from bugbot.data.sample_lines import SampleLayout
from bugbot.data.sheet import MAX_BYTES
from bugbot.errors import DataError
from bugbot.files import appending, lock_for, write_whole

_UNKNOWN_LETTER = "\ufffd"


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
    rows, has_begun = [], False
    for line, text in enumerate(texts, 1):
        why = _fault(layout, text)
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
        layout, mended = SampleLayout.find(path, texts), {line - 1: ""}
        if text is not None:
            if why := _fault(layout, text):
                raise DataError(f"That row still cannot be read. {why}")
            old, new = layout.read(was).label, layout.read(text).label
            alike = (place for place, each in enumerate(texts) if _UNKNOWN_LETTER in old and old in each)
            rows = {place: layout.read(texts[place]) for place in alike}
            mended = {
                place: layout.relabelled(row, new).text for place, row in rows.items() if row.label == old
            }
            mended[line - 1] = text + "\n"
        kept = b"".join(stored[place].rstrip(b"\r\n") + b"\n" for place in sorted(mended))
        with appending(path.with_name(path.name + ".deleted"), kept):
            write_whole(
                path,
                b"".join(mended[at].encode() if at in mended else each for at, each in enumerate(stored)),
            )


def _text(stored: bytes) -> str:
    return stored.decode(errors="replace").replace("\0", _UNKNOWN_LETTER).rstrip("\r\n")


def _fault(layout: SampleLayout, text: str) -> str:
    if _UNKNOWN_LETTER in text:
        return f"Type again the letters that show as {_UNKNOWN_LETTER}."
    is_sample = layout.read(text).readings and len(text.splitlines()) == 1
    return "" if is_sample else "A sample is 16 numbers and then a label."


def _says_something(layout: SampleLayout, text: str) -> bool:
    return any(map(str.strip, layout.cells(text))) and not (text.startswith("#") or layout.is_header(text))
