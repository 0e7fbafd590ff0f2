"""Adding to and mending a CSV file of labelled samples, which other programs may be changing too."""

import itertools
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, Self

from bugbot.data.cells import label_key
from bugbot.data.sample_file import SampleFile, joined, split
from bugbot.data.sample_lines import Line, Measurement, SampleLayout, check_label, overwritten
from bugbot.errors import DataError
from bugbot.files import PathLike, appending, check_output, explain, free_name, lock_for, notices, write_whole

_OVERWRITTEN = (
    "Another program saved %s without the newest %d samples, so they are put back. "
    "Open it afresh there before you edit it again."
)
_GONE = (
    "%s was renamed, moved or deleted, so it is made again with the newest %d samples. "
    "A renamed file has those too. Finish collecting before you move it."
)
_REVISIONS = itertools.count()  # shared, so that a sample picked in one file is never taken for another's


def deleted_file(samples: Path) -> Path:
    """Where the lines that are taken out of that file are kept."""
    return samples.with_name(samples.name + ".deleted")


class Edit(NamedTuple):
    """A line that was added, removed or changed."""

    old: Line | None
    new: Line | None
    place: int  # among the file's lines, when the edit was made

    def reversed(self) -> "Edit":
        return Edit(self.new, self.old, self.place)


class SampleWriter:
    """Each change is on disk when its call returns, and leaves every other line as it was.

    The exception is a file that another program has locked: new samples then wait here, so `close` matters.
    Each call also puts back our samples if an older copy has been saved over them.

    A take is a run of samples from one place. Training never scores a net on a take that it learnt from.
    Any thread may call any method.
    """

    def __init__(self, path: PathLike, source: str) -> None:
        self.path, self.source = Path(path), source
        self.take: int | None = None  # it gets its number with its first sample
        self.revision = next(_REVISIONS)  # changes whenever the samples' numbers do
        self.waiting: list[Line] = []  # samples that the file could not take yet
        self._failure: OSError | DataError | None = None  # why it could not
        self._ours: set[Measurement] = set()
        check_output(self.path, "a file of samples", lambda path: True)
        self._file, self._deleted = SampleFile(self.path), deleted_file(self.path)
        self._deleted_size = 0
        self._threads, self._programs = threading.RLock(), lock_for(self.path)
        with self._programs:
            self._read()  # so as to refuse any other kind of file now
        self._at_first = Counter(line.measurement for line in self._file.lines)

    def samples(self) -> list[Line]:
        """The samples that the file holds now, then any that are waiting."""
        with self.held():
            return [line for line in self._file.lines if line.readings] + self.waiting

    def labels(self) -> Counter[str]:
        """How many of those have each spelling of a label. It is quick, however long the file."""
        with self.held():
            return self._file.labels + Counter(line.label for line in self.waiting)

    def added(self) -> Counter[str]:
        """How many of each label we added, counting only those that were on disk when we last looked."""
        with self._threads:
            return Counter(line.label for line in self._our_lines())

    def problem(self) -> str | None:
        """Why a sample could not be saved just now, if it could not."""
        with self.held():
            if self._failure:
                return _in_words(self._failure)
            try:
                self._file.check_writable()
            except OSError as error:
                return _in_words(error)
            return None

    def add(self, readings: Sequence[int], label: str) -> Edit:
        """Raises OSError, and adds nothing, if the disk is full."""
        with self.held():
            self.take = self.take or self._file.last_take + 1
            self._file.last_take = max(self._file.last_take, self.take)  # even if this one has to wait
            line = self._file.layout.sample(readings, check_label(label), self.take, self.source)
            self._ours.add(line.measurement)
            self.waiting.append(line)
            self._catch_up()
            if self._failure and not _can_wait(self._failure) and self.waiting[-1:] == [line]:
                self.waiting.pop()
                raise self._failure
            return Edit(None, line, len(self._file.lines) + len(self.waiting) - 1)

    def new_take(self) -> None:
        self.take = None

    def relabel(self, sample: int, label: str, revision: int) -> Edit:
        with self.held():
            return self._relabel([self._place_of_sample(sample, revision)], label)[0]

    def delete(self, sample: int, revision: int) -> Edit:
        """Move a line to the same name plus `.deleted`."""
        with self.held():
            return self._delete([self._place_of_sample(sample, revision)])[0]

    def relabel_all(self, label: str, new_label: str | None) -> list[Edit]:
        """Every sample that has that label, however it is spelt. With None they are deleted."""
        with self.held():
            spellings = {each for each in self.labels() if label_key(each) == label_key(label)}
            places = [
                place for place, line in enumerate(self._file.lines + self.waiting) if line.label in spellings
            ]
            if not places:
                return []
            return self._delete(places) if new_label is None else self._relabel(places, new_label)

    def has_other_lines(self) -> bool:
        """Whether the file holds more than a header and samples."""
        with self.held():
            return bool(self._failure) or len(self._file.lines) > self._file.labels.total() + 1

    def apply(self, edits: Iterable[Edit]) -> list[Edit]:
        """Make those edits whose old line is still there, and give them back."""
        with self.held():
            on_disk = list(map(Line.ended, self._file.lines))
            lines, made = on_disk + self.waiting, []
            for edit in edits:
                place = _place_of(edit.old, lines, edit.place) if edit.old else min(edit.place, len(lines))
                if place is not None:
                    lines[place : place + bool(edit.old)] = [edit.new.ended()] if edit.new else []
                    made.append(edit)
            if lines[: len(on_disk)] == on_disk:
                self.waiting = lines[len(on_disk) :]
                self._catch_up()
            elif self._failure:
                raise DataError(_in_words(self._failure))
            else:
                self._file.rewrite(lines)
            if made:
                self.revision = next(_REVISIONS)
            return made

    @contextmanager
    def held(self) -> Iterator[None]:
        """A block in which we know all that the file holds, and no other bugbot changes it."""
        with self._threads, self._programs:
            self._catch_up()
            yield

    def close(self) -> None:
        """Look at the file a last time. Samples that it still cannot take go in a new file beside it."""
        with self.held():
            if isinstance(self._failure, DataError):  # there is no telling what it holds now
                self.waiting[:0] = self._our_lines()
                self._ours.clear()
            if not self.waiting:
                return
            beside, layout = free_name(self.path.with_stem(f"{self.path.stem}-kept")), SampleLayout()
            lines = [layout.line(layout.names), *map(layout.converted, self.waiting)]
            left_over = f"{len(self.waiting)} samples could not go in {self.path}"
            try:
                write_whole(beside, joined(lines).encode())
            except OSError as error:
                raise DataError(f"{left_over}, nor in {explain(error)}") from error
            self.waiting = []
            notices.warning("%s, so they are in %s. Train on both files.", left_over, beside)

    def __enter__(self) -> Self:
        self._file.check_writable()  # before anyone spends time collecting
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _catch_up(self) -> None:
        """Read what others have changed, and write what is waiting."""
        had_to_wait = _can_wait(self._failure)
        try:
            self._read()
            while self.waiting:
                self._read(in_order=self._file.append(self.waiting))
        except (OSError, DataError) as error:
            self._failure = error
            if _can_wait(error) and not had_to_wait:
                notices.warning("%s Until then, new samples are kept waiting.", _in_words(error))
        else:
            self._failure = None
            if had_to_wait:
                notices.warning("No samples are waiting for %s any more.", self.path)

    def _read(self, in_order: bool = True) -> None:
        before = self._file.read()
        size = self._deleted.stat().st_size if self._deleted.is_file() else 0
        if before is not None:
            self.revision = next(_REVISIONS)
            if self._ours:
                deleted = self._deleted.read_bytes()[self._deleted_size :] if size else b""
                self._put_back(before, deleted.decode(errors="replace"), in_order)
        self._deleted_size = size

    def _put_back(self, before: list[Line], deleted: str, in_order: bool) -> None:
        layout = self._file.layout
        meant = list(map(layout.read, split(deleted)))  # another bugbot's doing
        if lost := overwritten(before, self._file.lines, self._ours, meant, in_order):
            self.waiting[:0] = map(Line.ended, lost)
            notices.warning(_OVERWRITTEN if self.path.exists() else _GONE, self.path, len(lost))
        if "take" not in layout.names:
            self._ours |= {(readings, 0) for readings, _ in self._ours}

    def _our_lines(self) -> list[Line]:
        older, ours = self._at_first.copy(), []
        for line in self._file.lines:
            if older[line.measurement]:  # in a file with no takes, an old sample can look just like ours
                older[line.measurement] -= 1
            elif line.measurement in self._ours:
                ours.append(line)
        return ours

    def _relabel(self, places: list[int], label: str) -> list[Edit]:
        relabelled, label = self._file.layout.relabelled, check_label(label)
        return self.apply(
            [Edit(line, relabelled(line, label), place) for place, line in self._lines_at(places)]
        )

    def _delete(self, places: list[int]) -> list[Edit]:
        lines = self._lines_at(places)
        with appending(self._deleted, joined([line.ended() for _, line in lines]).encode()) as deleted:
            edits = self.apply([Edit(line, None, place) for place, line in reversed(lines)])
        self._deleted_size = deleted.st_size
        return edits

    def _place_of_sample(self, sample: int, revision: int) -> int:
        places = [place for place, line in enumerate(self._file.lines + self.waiting) if line.readings]
        if revision != self.revision or not 0 <= sample < len(places):
            raise DataError(f"{self.path.name} has just changed. Pick the sample again.")
        return places[sample]

    def _lines_at(self, places: list[int]) -> list[tuple[int, Line]]:
        lines = self._file.lines + self.waiting
        for place in places:
            if lines[place].text.count('"') % 2:
                raise DataError(
                    f"{self.path.name} line {place + 1} starts a row of several lines. Edit it by hand."
                )
        return [(place, lines[place]) for place in places]


def _can_wait(failure: Exception | None) -> bool:
    """True if the file is locked, or was saved in a form that we cannot read. Its user can mend either."""
    return isinstance(failure, PermissionError | DataError)


def _in_words(failure: OSError | DataError) -> str:
    if isinstance(failure, PermissionError):
        return f"{failure.filename} is locked or read-only. If a program such as Excel has it open, close it."
    return explain(failure) if isinstance(failure, OSError) else str(failure)


def _place_of(line: Line, lines: list[Line], was_at: int) -> int | None:
    """Other lines may have come or gone since, and a spreadsheet may have spelt this one in its own way."""
    places = reversed(range(min(was_at + 1, len(lines)))), range(was_at + 1, len(lines))
    return next((place for part in places for place in part if lines[place].meaning == line.meaning), None)
