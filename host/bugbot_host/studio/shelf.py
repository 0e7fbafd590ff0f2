"""The folder's nets, recordings and programs, as they are on disk now. Each is read once for each change."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bugbot.data.sources import Source
from bugbot.errors import BugBotError, ModelError
from bugbot.files import cuts_file
from bugbot.learn.model import Model

from . import shelf_items
from .folder import Folder, Version
from .shelf_items import Item
from .views import View

KINDS = {".json": "unknown", ".mcap": "recording", ".py": "program"}  # a net that loads has its own kind
_READERS = {
    ".json": shelf_items.net_item,
    ".mcap": shelf_items.recording_item,
    ".py": shelf_items.program_item,
    ".csv": shelf_items.table_item,  # not listed, but nets learn from these
}
_STILL_GROWING_SECONDS = 3  # a recorder writes once a second
_RETRY_SECONDS = 3

_Key = tuple[Version, Version | None]  # of a file, and of its cuts


class Shelf:
    """Any thread may call any method.

    Recordings are slow to read, so each is listed at once as `waiting`. `on_read` follows when they are read.
    """

    def __init__(self, folder: Folder, on_read: Callable[[], None]) -> None:
        self._folder, self._on_read = folder, on_read
        self._items: dict[tuple[str, _Key], Item] = {}
        self._judged: tuple[list[View], list[View]] = [], []  # the last look at the folder, and its entries
        self._looking, self._reading = threading.Lock(), threading.Lock()

    def entries(self) -> list[View]:
        """Oldest first. An entry's `version` changes whenever its file does."""
        items, (seen, entries) = self._look(), self._judged
        if (now := [item.about for item in items.values()]) != seen:
            sources = [item.source for item in items.values() if item.source]
            waiting = any(about.get("waiting") for about in now)
            entries = [
                item.about | (_judge(item.model, sources, waiting) if item.model else {})
                for name, item in items.items()
                if suffix_of(name) in KINDS
            ]
            self._judged = now, entries
        return entries

    def model(self, name: str) -> Model:
        """The very same object, until the file changes. Raises ModelError if the studio cannot use it."""
        self._folder.path(name, ".json")
        item = self._look().get(name)
        if not (item and item.model) or item.about["problem"]:
            raise ModelError(item.about["problem"] if item else f"{name} is no longer in the folder.")
        return item.model

    def _look(self) -> dict[str, Item]:
        with self._looking:
            versions, items, unread = self._folder.versions(), {}, dict[str, _Key]()
            for name, version in versions.items():
                if suffix_of(name) not in _READERS:
                    continue
                key = version, versions.get(cuts_file(Path(name)).name)
                known = self._items.get((name, key))
                if known and time.monotonic() < known.expires:
                    items[name] = known
                elif suffix_of(name) == ".mcap":
                    waiting = "recording" if self._is_growing(name, version) else "reading"
                    items[name] = known or Item(_basics(name, key) | {"waiting": waiting})
                    unread |= {name: key} if waiting == "reading" else {}
                else:
                    items[name] = self._items[name, key] = self._read(name, key)
            self._items = {at: item for at, item in self._items.items() if items.get(at[0]) is item}
            if unread and self._reading.acquire(blocking=False):
                threading.Thread(target=self._read_recordings, args=(unread,), daemon=True).start()
            return items

    def _is_growing(self, name: str, version: Version) -> bool:
        with suppress(OSError):  # reading it will say why
            is_fresh = abs(time.time() - version.changed_at / 1e9) < _STILL_GROWING_SECONDS
            return is_fresh and not shelf_items.is_finished(self._folder.root / name)
        return False

    def _read_recordings(self, unread: dict[str, _Key]) -> None:
        try:
            for name, key in unread.items():
                item = self._read(name, key)
                with self._looking:
                    self._items[name, key] = item
        finally:
            self._reading.release()
        self._on_read()

    def _read(self, name: str, key: _Key) -> Item:
        try:
            item = _READERS[suffix_of(name)](self._folder.path(name, suffix_of(name)))
        except (BugBotError, OSError) as error:
            item = Item({"problem": self._folder.describe(error)})
            if isinstance(error.__cause__ or error, OSError):  # Windows locks a file while it is copied in
                item = replace(item, expires=time.monotonic() + _RETRY_SECONDS)
        return replace(item, about=_basics(name, key) | item.about)


def suffix_of(name: str) -> str:
    return name[name.rfind(".") :].lower()


def _basics(name: str, key: _Key) -> View:
    version = f"{hash((*key[0], *(key[1] or ()))):x}"
    return {
        "name": name,
        "kind": KINDS.get(suffix_of(name)),
        "version": version,
        "canDrive": False,
        "problem": None,
    }


def _judge(model: Model, here: list[Source], waiting: bool) -> View:
    """A net is out of date only if a file that it learnt from is here, and has changed."""
    sources = []
    for then in model.history.sources if model.history else []:
        # Its name comes first, so that a backup of the samples cannot hide a change to them.
        ranked = [
            (now.name != then.name, not then.is_unchanged(now), now.name)
            for now in here
            if then.is_same_file(now)
        ]
        if ranked:
            _, changed, name = min(ranked)
            sources.append({"name": name, "state": "changed" if changed else "same"})
        else:
            sources.append({"name": then.name, "state": "unread" if waiting else "absent"})
    return {"sources": sources, "outOfDate": any(each["state"] == "changed" for each in sources)}
