"""A CSV file of labelled samples, which other programs may be changing too."""

import io
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from bugbot.data.sample_lines import Line, SampleLayout, check_label
from bugbot.data.sheet import read_text
from bugbot.errors import DataError
from bugbot.files import PathLike, check_output, lock_for, write_whole


class Edit(NamedTuple):
    """A line that was added, removed or changed."""

    old: Line | None
    new: Line | None
    place: int  # among the file's lines, when the edit was made

    def reversed(self) -> "Edit":
        return Edit(self.new, self.old, self.place)


class SampleWriter:
    """Each change is on disk when its call returns, and leaves every other line as it was.

    A take is a run of samples from one place. Training never scores a net on a take that it learnt from.
    Any thread may call any method.
    """

    def __init__(self, path: PathLike, source: str) -> None:
        self.path, self.source = Path(path), source
        self.take: int | None = None  # it gets its number with its first sample
        self.revision = 0  # changes whenever the samples' numbers do
        self.layout = SampleLayout()
        self._lines: list[Line] = []
        self._last_take = 0
        self._version: tuple[int, ...] = ()
        check_output(self.path, "a file of samples", lambda path: True)
        self._threads = threading.RLock()
        self._programs = lock_for(self.path)
        self.samples()  # so as to refuse any other kind of file now

    def samples(self) -> list[Line]:
        """The samples that the file holds now."""
        with self.held():
            return [line for line in self._lines if line.readings]

    def add(self, readings: Sequence[int], label: str) -> Edit:
        with self.held():
            self.take = self.take or self._last_take + 1
            line = self.layout.sample(readings, check_label(label), self.take, self.source)
            self._append([line])
            return Edit(None, line, len(self._lines) - 1)

    def new_take(self) -> None:
        self.take = None

    def relabel(self, sample: int, label: str, revision: int) -> Edit:
        with self.held():
            place, line = self._find(sample, revision)
            return self.apply([Edit(line, self.layout.relabelled(line, check_label(label)), place)])[0]

    def delete(self, sample: int, revision: int) -> Edit:
        """Move a line to the same name plus `.deleted`."""
        with self.held():
            place, line = self._find(sample, revision)
            with self.path.with_name(self.path.name + ".deleted").open("ab") as deleted:
                deleted.write(_ended(line).text.encode())
            return self.apply([Edit(line, None, place)])[0]

    def apply(self, edits: Iterable[Edit]) -> list[Edit]:
        """Make those edits whose old line is still in the file, and give them back."""
        with self.held():
            lines, made = list(map(_ended, self._lines)), []
            for edit in edits:
                old, place = edit.old and _ended(edit.old), min(edit.place, len(lines))
                if old and lines[place : place + 1] != [old]:  # other lines have come or gone since
                    if old not in lines:
                        continue
                    place = lines.index(old)
                lines[place : place + bool(old)] = [_ended(edit.new)] if edit.new else []
                made.append(edit)
            if made:
                write_whole(self.path, _joined(lines).encode())
                self._lines, self._version = lines, self._version_on_disk()
                self.revision += 1
            return made

    @contextmanager
    def held(self) -> Iterator[None]:
        """A block in which we know all that the file holds, and no other bugbot changes it."""
        with self._threads, self._programs:
            if (version := self._version_on_disk()) != self._version:
                self._read(read_text(self.path) if version else "")
                self._version = version
            yield

    def close(self) -> None:
        """The file is open only during each call, so nothing is left to do."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _version_on_disk(self) -> tuple[int, ...]:
        try:
            about = self.path.stat()
        except FileNotFoundError:
            return ()
        return about.st_ino, about.st_size, about.st_mtime_ns

    def _read(self, text: str) -> None:
        known = _joined(self._lines)
        if not (known.endswith("\n") and text.startswith(known)):  # else another writer has only added
            known = ""
        lines = io.StringIO(text[len(known) :], newline="").readlines()
        if not known:
            self.layout = SampleLayout.find(self.path, lines) if text.strip("\ufeff \r\n") else SampleLayout()
            self._lines = []
            self.revision += 1
        self._remember(list(map(self.layout.read, lines)))

    def _append(self, lines: list[Line]) -> None:
        if not any(line.text.strip("\ufeff \r\n") for line in self._lines):
            lines = [self.layout.line(self.layout.names), *lines]
        last = self._lines[-1:]
        line_end = "\n" if last and _ended(last[0]) != last[0] else ""
        with self.path.open("ab") as file:
            file.write((line_end + _joined(lines)).encode())
        self._lines[-1:] = map(_ended, last)
        self._remember(lines)
        self._version = self._version_on_disk()

    def _remember(self, lines: list[Line]) -> None:
        self._lines += lines
        self._last_take = max([self._last_take, *(line.take for line in lines)])

    def _find(self, sample: int, revision: int) -> tuple[int, Line]:
        places = [place for place, line in enumerate(self._lines) if line.readings]
        if revision != self.revision or not 0 <= sample < len(places):
            raise DataError(f"{self.path.name} has just changed. Pick the sample again.")
        place = places[sample]
        if self._lines[place].text.count('"') % 2:
            raise DataError(
                f"{self.path.name} line {place + 1} starts a row of several lines. Edit it by hand."
            )
        return place, self._lines[place]


def _ended(line: Line) -> Line:
    """A last line that was typed may lack its line end."""
    return line if line.text.endswith(("\n", "\r")) else line._replace(text=line.text + "\n")


def _joined(lines: list[Line]) -> str:
    return "".join([line.text for line in lines])
