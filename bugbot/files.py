"""Every rule about naming, keeping and replacing users' files."""

import itertools
import logging
import os
import tempfile
from binascii import crc32
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from pathlib import Path

from bugbot.errors import BugBotError, DataError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]


def each_once(paths: Paths) -> list[Path]:
    """The files to read, with a notice if one was named twice."""
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else [Path(path) for path in paths]
    if not given:
        raise DataError("No files were given. Name at least one, such as samples.csv.")
    unique: dict[Path, Path] = {}
    for path in given:
        if unique.setdefault(path.resolve(), path) is not path:
            logging.getLogger("bugbot").warning("%s was named twice, and counts once.", path)
    return list(unique.values())


def check_output(
    path: Path,
    what: str,
    may_replace: Callable[[Path], bool] | None = None,
    error: type[BugBotError] = DataError,
) -> None:
    """Refuse a place where `what`, such as "a recording", cannot go or would replace something.

    `may_replace` knows an older one of the same kind. Ask before a long job, as well as when saving.
    """
    if not path.parent.is_dir():
        raise error(f"Cannot write {path}: there is no folder {path.parent}. Make it first.")
    if not os.path.lexists(path):
        return
    if may_replace is None:
        raise error(f"{path} already exists, and {what} never replaces a file. Choose another name.")
    if not (path.is_file() and (path.stat().st_size == 0 or may_replace(path))):
        raise error(f"{path} already exists and is not {what}, so it was left alone. Choose another name.")


def free_name(
    path: Path, *, number_first: bool = False, is_taken: Callable[[Path], bool] = os.path.lexists
) -> Path:
    """The first of race.png, race-2.png... that is free; or with `number_first`, of race-1.png..."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2 - number_first))
    return next(
        name for name in itertools.chain([] if number_first else [path], numbered) if not is_taken(name)
    )


def write_whole(path: Path, content: bytes) -> None:
    """Save so that a kill, a power cut or a full disk leaves the old file or the new, and never half."""
    target = path.resolve()
    draft = target.with_name(f".{os.urandom(6).hex()}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:  # the draft's name would mean nothing to the user
        raise OSError(error.errno, error.strerror, str(path)) from error
    finally:
        draft.unlink(missing_ok=True)


def lock_for(path: Path) -> AbstractContextManager[object]:
    """A block that only one of this user's programs is in at a time. It leaves nothing in their folder."""
    from filelock import FileLock  # slow to import

    key = crc32(os.fsencode(f"{Path.home()} {path.resolve()}".lower()))
    return FileLock(Path(tempfile.gettempdir(), f"bugbot-{key:08x}.lock"), timeout=10, poll_interval=0.002)


def manual_page(name: str) -> Path:
    """Where a page is on this laptop. A wheel carries the docs under another name: see pyproject.toml."""
    beside_us = Path(__file__).parent.parent
    installed = beside_us / "bugbot_manual"
    return (installed if installed.is_dir() else beside_us / "docs") / f"{name}.md"
