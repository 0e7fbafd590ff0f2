"""Fingerprints of the files that a net learnt from, to know them again under any name and on any laptop."""

import hashlib
import re
from binascii import crc32
from dataclasses import dataclass
from pathlib import Path

from bugbot.data import sheet
from bugbot.data.recording import is_recording, reader
from bugbot.data.recording.cuts import read_cuts
from bugbot.files import as_text

_MARKS = 8
_MARKED_BYTES = 200_000  # at the start of a table
_MARKED_DIGITS = 24  # at the start of a row: its readings, which no relabelling or spreadsheet changes
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\r\n"))
_SAMPLE_TIME = re.compile(rb",20\d\d-\d\d-\d\dT[\d:]{8}")


@dataclass(frozen=True)
class Source:
    """A file as it was at some moment."""

    name: str
    content: str  # a checksum; empty for a folder of images
    cuts: str  # a checksum of a recording's cuts
    marks: list[int]  # checksums of some of a table's rows

    def is_same_file(self, now: "Source") -> bool:
        """Whether `now` is this file, perhaps edited since. Every member has a samples.csv of their own."""
        if self.content == now.content:
            return bool(self.content)
        return bool(self.marks) and 2 * len(set(self.marks).intersection(now.marks)) >= len(self.marks)

    def is_unchanged(self, now: "Source") -> bool:
        return (self.content, self.cuts) == (now.content, now.cuts)


def fingerprint(path: Path, *, every_mark: bool = False) -> Source:
    """A few marks are enough to store. The file that they are looked for in needs `every_mark`."""
    name, is_drive = as_text(path.name), is_recording(path)
    if not path.is_file() or path.stat().st_size > (reader.MAX_BYTES if is_drive else sheet.MAX_BYTES):
        return Source(name, "", "", [])  # a folder of images, or something that its reader will refuse
    if is_drive:
        with path.open("rb") as file:
            content = hashlib.file_digest(file, "sha256").hexdigest()[:16]
        cuts = sorted(set(read_cuts(path)))
        return Source(name, content, f"{crc32(repr(cuts).encode()):08x}" if cuts else "", [])
    text = path.read_bytes()
    if text.startswith(b"r0,"):  # samples; without their times, the same seed gives the same model file
        text = _SAMPLE_TIME.sub(b"", text)
    content = hashlib.sha256(text).hexdigest()[:16]
    rows = text[:_MARKED_BYTES].translate(None, _NOT_DIGITS).split()[1:]  # all samples have the same header
    marks = list(dict.fromkeys(crc32(row[:_MARKED_DIGITS]) for row in rows))
    some = marks[:: max(len(marks) // (2 * _MARKS), 1)][:_MARKS]  # early ones, as edits push later ones out
    return Source(name, content, "", marks if every_mark else some)
