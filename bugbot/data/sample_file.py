"""What a file of samples holds on disk. Whoever uses this holds the file's lock."""

import io
import os
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from bugbot.data.sample_lines import Line, SampleLayout
from bugbot.data.sheet import read_text
from bugbot.errors import DataError
from bugbot.files import appending, check_writable, write_whole

_SETTLE_SECONDS, _SETTLE_TRIES = 0.02, 15
_BLANK = "\ufeff \r\n"

Version = tuple[int, int, int]  # inode, size and time of change
_NO_FILE: Version = (0, 0, 0)


class SampleFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.layout = SampleLayout()
        self.lines: list[Line] = []
        self.labels: Counter[str] = Counter()
        self.last_take = 0
        self._version: Version | None = None  # that the lines came from, if we can be sure
        self._refused: tuple[Version, str] | None = None

    def read(self) -> list[Line] | None:
        """Take in others' changes. If they did more than add, this gives the lines as they were."""
        version = self._version_on_disk()
        if version == self._version:
            return None
        if self._refused and self._refused[0] == version:
            raise DataError(self._refused[1])
        before, known = self.lines, joined(self.lines)
        try:
            version, text = self._whole_text(known)
            if _adds_to(known, text):
                self._remember(list(map(self.layout.read, split(text[len(known) :]))))
            else:
                self._start_again(text)
        except DataError as error:
            self._refused = version, str(error)
            raise
        self._version = version
        return None if self.lines is before else before

    def append(self, waiting: list[Line]) -> bool:
        """Move those lines to the file, all or none. Gives False if someone replaced it just as we wrote."""
        lines, last = list(map(self.layout.converted, waiting)), self.lines[-1:]
        if not any(line.text.strip(_BLANK) for line in self.lines):
            lines.insert(0, self.layout.line(self.layout.names))
        content = (("\n" if last and last[0].ended() != last[0] else "") + joined(lines)).encode()
        size = (self._version or _NO_FILE)[1] + len(content)
        with appending(self.path, content) as after:
            self._version = None  # so that after Ctrl-C here, the file is read again
            waiting.clear()
        self.lines[-1:] = map(Line.ended, last)
        self._remember(lines)
        if after.st_size == size:
            self._version = _version(after)
        return after.st_size == size

    def rewrite(self, lines: list[Line]) -> None:
        lines = list(map(self.layout.converted, lines))
        self.check_writable()
        write_whole(self.path, joined(lines).encode())
        self.lines, self.labels = [], Counter()
        self._remember(lines)
        self._version = self._version_on_disk()

    def check_writable(self) -> None:
        """Raises OSError if the file is locked or read-only, or cannot be made."""
        if self.path.exists():
            self.path.open("ab").close()
        else:
            check_writable(self.path)

    def _start_again(self, text: str) -> None:
        texts = split(text)
        self.layout = SampleLayout.find(self.path, texts) if text.strip(_BLANK) else SampleLayout()
        lines = list(map(self.layout.read, texts))
        self.lines, self.labels = [], Counter()
        self._remember(lines)

    def _remember(self, lines: list[Line]) -> None:
        self.lines += lines
        self.labels.update(line.label for line in lines if line.readings)
        self.last_take = max([self.last_take, *(line.take for line in lines)])

    def _whole_text(self, known: str) -> tuple[Version, str]:
        """An editor empties or removes a file as it saves. So any but a longer text must stay a moment."""
        earlier = None
        for _ in range(_SETTLE_TRIES if known else 0):
            version = self._version_on_disk()
            with suppress(DataError):
                text = read_text(self.path)
                if _adds_to(known, text) or (text and earlier == version == self._version_on_disk()):
                    return version, text
            earlier = version
            time.sleep(_SETTLE_SECONDS)
        version = self._version_on_disk()
        return version, "" if version == _NO_FILE else read_text(self.path)

    def _version_on_disk(self) -> Version:
        with suppress(FileNotFoundError):
            return _version(self.path.stat())
        return _NO_FILE


def _adds_to(known: str, text: str) -> bool:
    return known.endswith("\n") and bool(known.strip(_BLANK)) and text.startswith(known)


def _version(about: os.stat_result) -> Version:
    return about.st_ino, about.st_size, about.st_mtime_ns


def split(text: str) -> list[str]:
    return io.StringIO(text, newline="").readlines()


def joined(lines: list[Line]) -> str:
    return "".join([line.text for line in lines])
