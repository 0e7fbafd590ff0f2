"""The working folder. The page names files, and only this turns a name into a path."""

import functools
import os
import re
from pathlib import Path
from typing import Any

from bugbot.data.recording.cuts import cuts_file
from bugbot.errors import BugBotError, ModelError
from bugbot.files import as_text, explain, free_name
from bugbot.learn.data_set import IMAGE_SOURCES
from bugbot.learn.load import load
from bugbot.learn.model import Model

# Not hidden or an option, no folder or drive, nothing that Windows forbids or takes for a device.
_PLAIN_NAME = re.compile(
    r"(?!(con|prn|aux|nul|com\d|lpt\d)\.)[^.\-/\\:*?|\0-\x1f][^/\\:*?|\0-\x1f]{0,150}", re.I
)
_COMPANIONS = ("", ".cuts", ".deleted")  # what we may write beside a file


class Folder:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def path(self, name: str, suffix: str) -> Path:
        """Raises BugBotError for anything but a file of that kind in this very folder."""
        if not self._allows(name, suffix):
            raise BugBotError(f"{str(name)[:60]!r} is not the plain name of a {suffix} file in this folder.")
        return self.root / name

    def names(self, suffix: str) -> list[str]:
        """Oldest first."""
        files = [path for path in self.root.iterdir() if self._allows(path.name, suffix) and path.is_file()]
        return [path.name for path in sorted(files, key=lambda path: (changed_at(path), path.name))]

    def unused(self, stem: str, suffix: str) -> Path:
        def is_taken(path: Path) -> bool:
            return os.path.lexists(path) or cuts_file(path).exists()

        return free_name(self.root / (stem + suffix), number_first=True, is_taken=is_taken)

    def model(self, name: str) -> Model:
        path = self.path(name, ".json")
        model = _load(path, changed_at(path))
        if isinstance(model, ModelError):
            raise ModelError(str(model))
        return model

    def models(self, samples: Path) -> list[dict[str, Any]]:
        """Each .json file: what it is, why the studio cannot use it, and whether its data have changed."""
        recordings = [self.root / name for name in self.names(".mcap")]
        newest = {
            "classifier": changed_at(samples),
            "steering": max(map(changed_at, [*recordings, *map(cuts_file, recordings)]), default=0),
        }
        listed: list[dict[str, Any]] = []
        for path in (self.root / name for name in self.names(".json")):
            model = _load(path, changed_at(path))
            if isinstance(model, ModelError):
                listed.append({"name": path.name, "problem": self.describe(model)})
            else:
                about = {"name": path.name, "kind": model.kind, "problem": _problem_with(model)}
                listed.append({**about, "outOfDate": newest[model.kind] > changed_at(path)})
        return listed

    def describe(self, error: Exception) -> str:
        """An error in words for the page, where files go by their plain names."""
        if isinstance(error, BugBotError | TimeoutError):
            return self.shorten(str(error))
        return self.shorten(explain(error) if isinstance(error, OSError) else f"That did not work: {error!r}")

    def shorten(self, text: str) -> str:
        return as_text(text.replace(f"{self.root}{os.sep}", ""))

    def as_listed(self, name: str, suffix: str) -> str:
        """In a folder that ignores case, Net.json may be the net.json that is there already."""
        path = self.path(name, suffix)
        alike = [each for each in self.names(suffix) if each.casefold() == name.casefold()]
        return alike[0] if alike and name not in alike and path.exists() else name

    def _allows(self, name: str, suffix: str) -> bool:
        if not (isinstance(name, str) and _PLAIN_NAME.fullmatch(name) and name.lower().endswith(suffix)):
            return False
        return all((self.root / (name + ending)).resolve().parent == self.root for ending in _COMPANIONS)


def _problem_with(model: Model) -> str | None:
    if model.source in IMAGE_SOURCES:
        return "This net steers by camera, which the studio does not show. Use `bugbot drive`."
    try:
        model.check_fits_robot()
    except ModelError as error:
        return str(error)
    return None


def changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


@functools.lru_cache(maxsize=200)
def _load(path: Path, version_on_disk: int) -> Model | ModelError:
    try:
        return load(path)
    except ModelError as error:
        return error
