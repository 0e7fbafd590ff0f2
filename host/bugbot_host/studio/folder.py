"""The working folder. The page names files, and only this turns a name into a path."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bugbot.errors import BugBotError
from bugbot.files import SHADOWING, as_text, explain, unused_name

# Not hidden or an option, no folder or drive, nothing that Windows forbids or takes for a device.
_PLAIN_NAME = re.compile(
    r"(?!(con|prn|aux|nul|com\d|lpt\d)\.)[^.\-/\\:*?|\0-\x1f][^/\\:*?|\0-\x1f]{0,150}", re.I
)
_COMPANIONS = ("", ".cuts", ".deleted", ".labels")  # what we may write beside a file

# Advice for someone at a terminal names a command, an option or a call.
_COMMANDS = r"`bugbot |: bugbot |(?<=\s)--[a-z]"
_TYPED = rf"{_COMMANDS}|\b(arm|stop|connect)\(\)"
_SENTENCE_GAP = re.compile(r"(?<=[.?]) (?=[A-Z])")


class Version(NamedTuple):
    changed_at: int  # in nanoseconds
    size: int
    touched_at: int  # a copy may keep the other two


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, name: str, suffix: str) -> Path:
        """Raises BugBotError for anything but a file of that kind in this very folder."""
        if not self._allows(name, suffix):
            raise BugBotError(
                f"{str(name)[:60]!r} is not the plain name of a {suffix} file in this folder. "
                "Start with a letter, and use letters, digits and spaces."
            )
        return self.root / name

    def typed(self, name: str, suffix: str) -> Path:
        """The path for a new name, which may lack its suffix."""
        name = name.strip()
        path = self.path(name if name.lower().endswith(suffix) else name + suffix, suffix)
        if suffix == ".py" and is_a_library(path.stem):
            raise BugBotError(
                f"A library needs the name {path.name}. Choose another, such as my_{path.name}."
            )
        return path

    def names(self, suffix: str) -> list[str]:
        """Oldest first."""
        return [name for name in self.versions() if name.lower().endswith(suffix)]

    def versions(self) -> dict[str, Version]:
        """Every file that the page may name, oldest first. This is asked for every second."""
        found = {}
        with os.scandir(self.root) as entries:
            for entry in entries:
                with suppress(FileNotFoundError):  # it has just gone
                    is_ours = self._allows(entry.name, "") if entry.is_symlink() else True
                    if is_ours and entry.is_file() and _PLAIN_NAME.fullmatch(entry.name):
                        about = os.stat(entry)  # on Windows, the entry's own may be stale
                        found[entry.name] = Version(about.st_mtime_ns, about.st_size, about.st_ctime_ns)
        return dict(sorted(found.items(), key=lambda each: (each[1].changed_at, each[0])))

    def unused(self, stem: str, suffix: str) -> Path:
        return unused_name(self.root / (stem + suffix), number_first=True)

    def describe(self, error: Exception) -> str:
        """An error in words for the page, where files go by their plain names."""
        if isinstance(error, BugBotError | TimeoutError):
            return self.shorten(str(error))
        return self.shorten(explain(error) if isinstance(error, OSError) else f"That did not work: {error!r}")

    def shorten(self, text: str, typed: str = _TYPED) -> str:
        """A message of the library's, without the folder's name or advice on what to type."""
        text = re.sub(rf", or [^.,]*({typed})[^.]*", "", text.replace(f"{self.root}{os.sep}", ""))
        cause, *advice = _SENTENCE_GAP.split(text)
        return as_text(" ".join([cause, *(each for each in advice if not re.search(typed, each))]))

    def shorten_mistake(self, text: str) -> str:
        """One in a member's file. It may name a call, and their own line, which is indented, stays whole."""
        return re.sub(r"(?m)^\S.*", lambda line: self.shorten(line[0], _COMMANDS), text)

    def as_listed(self, name: str, suffix: str) -> str:
        """In a folder that ignores case, Net.json may be the net.json that is there already."""
        path = self.path(name, suffix)
        alike = [each for each in self.names(suffix) if each.casefold() == name.casefold()]
        return alike[0] if alike and name not in alike and path.exists() else name

    def _allows(self, name: str, suffix: str) -> bool:
        if not (isinstance(name, str) and _PLAIN_NAME.fullmatch(name) and name.lower().endswith(suffix)):
            return False
        return all((self.root / (name + ending)).resolve().parent == self.root for ending in _COMPANIONS)


def is_a_library(stem: str) -> bool:
    """A program of that name would hide it from every other in the folder."""
    return stem.lower() in ("bugbot", *SHADOWING, *sys.stdlib_module_names)


def changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0
