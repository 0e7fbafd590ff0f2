"""The working folder. The page names files, and only this turns a name into a path."""

import functools
import itertools
import re
from pathlib import Path
from typing import Any

from bugbot.data.cuts import cuts_file
from bugbot.errors import BugBotError, ModelError
from bugbot.learn.classifier import Classifier
from bugbot.learn.model_file import load
from bugbot.learn.steering import Steering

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
        paths = (self.root / f"{stem}-{number}{suffix}" for number in itertools.count(1))
        return next(
            path for path in paths if not (path.exists() or path.is_symlink() or cuts_file(path).exists())
        )

    def model(self, name: str) -> Classifier | Steering:
        path = self.path(name, ".json")
        model = _load(path, changed_at(path))
        if isinstance(model, ModelError):
            raise ModelError(str(model))
        return model

    def models(self, samples: Path) -> list[dict[str, Any]]:
        """Each model, and whether what it would be trained on has changed since it was."""
        recordings = [self.root / name for name in self.names(".mcap")]
        newest = {
            "classifier": changed_at(samples),
            "steering": max(map(changed_at, [*recordings, *map(cuts_file, recordings)]), default=0),
        }
        listed = []
        for path in (self.root / name for name in self.names(".json")):
            model = _load(path, changed_at(path))
            if not isinstance(model, ModelError):
                out_of_date = newest[model.kind] > changed_at(path)
                listed.append({"name": path.name, "kind": model.kind, "outOfDate": out_of_date})
        return listed

    def _allows(self, name: str, suffix: str) -> bool:
        if not (isinstance(name, str) and _PLAIN_NAME.fullmatch(name) and name.lower().endswith(suffix)):
            return False
        return all((self.root / (name + ending)).resolve().parent == self.root for ending in _COMPANIONS)


def changed_at(path: Path) -> int:
    return path.stat().st_mtime_ns if path.exists() else 0


@functools.lru_cache(maxsize=200)
def _load(path: Path, version_on_disk: int) -> Classifier | Steering | ModelError:
    try:
        return load(path)
    except ModelError as error:
        return error
