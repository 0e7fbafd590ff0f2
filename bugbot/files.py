"""Every rule about naming, keeping and replacing users' files."""

import errno
import itertools
import logging
import os
import re
import stat
import time
from binascii import crc32
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from bugbot.errors import BugBotError, DataError

PathLike = str | os.PathLike[str]
Paths = PathLike | Iterable[PathLike]

notices = logging.getLogger("bugbot.files")  # what we did to keep users' work; the studio shows these too

_SET_ASIDE = re.compile(r"(.+)\.(?:removed|old)-[0-9]+")
_READ_ONLY = "It is read-only"
SHADOWING = ("random", "numpy")  # members' names for a program that would hide a library that we need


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
    if not (number_first or is_taken(path)):
        return path
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(1 if number_first else 2))
    return next(name for name in names if not is_taken(name))


def check_writable(path: Path) -> None:
    """Raise the OSError that saving there would, if the file or folder is read-only, or the disk full."""
    with _draft_for(path) as draft:
        draft.write_bytes(b"\n")


def write_whole(path: Path, content: bytes, like: Path | None = None) -> None:
    """Save so that a kill, a power cut or a full disk leaves the old file or the new, and never half.

    It gets the permissions of the file that it replaces, or of the one that it is `like`.
    """
    with _draft_for(path) as draft:
        with draft.open("xb") as file:
            with suppress(OSError):  # there may be no such file, and a memory stick has no permissions
                draft.chmod(stat.S_IMODE((like or path).stat().st_mode))
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        _replace(draft, path.resolve())


def _replace(draft: Path, path: Path) -> None:
    """Windows refuses while anyone is reading the file: another of our threads, or a virus scanner."""
    for _ in range(100):
        with suppress(PermissionError):
            draft.replace(path)
            return
        time.sleep(0.01)
    draft.replace(path)


def write_keeping_old(path: Path, content: bytes) -> Path | None:
    """Save net.json, after copying any other that has its name to net.json.old-1, or -2... Gives the copy."""
    with lock_for(path):
        _refuse_read_only(path)
        old = path.read_bytes() if path.exists() else b""
        kept = _keep(path, old) if old not in (b"", content) else None
        write_whole(path, content)
    if kept:
        notices.warning("The older %s is kept as %s.", path.name, kept)
    return kept


def _keep(path: Path, content: bytes) -> Path:
    # In many folders, Net.json.old-1 and net.json.old-1 are one file.
    numbered = re.compile(re.escape(path.name) + r"\.old-([0-9]+)", re.IGNORECASE)
    copies = {
        each: int(found[1]) for each in path.parent.iterdir() if (found := numbered.fullmatch(each.name))
    }
    for copy in copies:
        if copy.is_file() and copy.stat().st_size == len(content) and copy.read_bytes() == content:
            return copy
    numbers = itertools.count(max(copies.values(), default=0) + 1)
    copy = next(itertools.filterfalse(os.path.lexists, (Path(f"{path}.old-{each}") for each in numbers)))
    write_whole(copy, content, like=path)
    return copy


def rename(path: Path, new: Path) -> None:
    """Give a file another name, and its cuts with it. It never replaces another file."""
    if new.name != path.name and new.name.casefold() == path.name.casefold() and _are_one(new, path):
        # Where case is ignored, a rename that changes only the case may do nothing.
        rename(path, path := free_name(path, is_taken=_is_taken))
    with lock_for(path.parent):
        if not path.is_file():
            raise DataError(f"{path} is no longer there.")
        if _is_taken(new) and new.name != path.name:
            raise DataError(f"The name {new.name} is taken. Choose another.")
        if has_cuts := cuts_file(path).is_file():
            _replace(cuts_file(path), cuts_file(new))
        try:
            _replace(path, new)
        except OSError:
            if has_cuts:
                _replace(cuts_file(new), cuts_file(path))
            raise


def _are_one(path: Path, other: Path) -> bool:
    return path.exists() and other.exists() and path.samefile(other)


def remove(path: Path) -> Path:
    """Set net.json aside as net.json.removed-1, or -2... Gives that name, for `put_back`."""
    names = (Path(f"{path}.removed-{number}") for number in itertools.count(1))
    rename(path, aside := next(itertools.filterfalse(_is_taken, names)))
    return aside


def former_name(name: str) -> str | None:
    """What a file was called before it was removed, or kept as an older one. None for any other file."""
    found = _SET_ASIDE.fullmatch(name)
    return found[1] if found else None


def put_back(path: Path) -> Path:
    """Give such a file its former name, or the next that is free. Gives that name."""
    if not (former := former_name(path.name)):
        raise DataError(f"{path} was never removed.")
    rename(path, back := unused_name(path.with_name(former)))
    return back


def unused_name(path: Path, *, number_first: bool = False) -> Path:
    """A `free_name` that would not inherit the cuts of a recording that has gone."""
    return free_name(path, number_first=number_first, is_taken=_is_taken)


def cuts_file(recording: Path) -> Path:
    return recording.with_name(recording.name + ".cuts")


def set_aside_old_cuts(recording: Path) -> None:
    """A new recording must not inherit the cuts of one that had its name, and was moved or deleted."""
    if (cuts := cuts_file(recording)).is_file():
        notices.warning("%s was for an earlier recording, and is kept as %s.", cuts, remove(cuts).name)


def _is_taken(path: Path) -> bool:
    return os.path.lexists(path) or os.path.lexists(cuts_file(path))


@contextmanager
def appending(path: Path, content: bytes) -> Iterator[os.stat_result]:
    """Add to a file, and give its new state. If that or the block fails, the file is left as it was."""
    is_new = not os.path.lexists(path)
    try:
        with path.open("ab", buffering=0) as file:
            size = file.tell()
            try:
                with _naming(path):
                    while content:  # a disk that is filling up takes only a part
                        content = content[file.write(content) :]
                yield os.fstat(file.fileno())
            except BaseException:
                file.truncate(min(size, os.fstat(file.fileno()).st_size))
                raise
    except BaseException:
        if is_new and path.exists() and not path.stat().st_size:
            path.unlink()
        raise


@contextmanager
def _draft_for(path: Path) -> Iterator[Path]:
    _refuse_read_only(path)
    draft = path.resolve().with_name(f".{os.urandom(6).hex()}.part")
    with _naming(path):
        try:
            yield draft
        finally:
            draft.unlink(missing_ok=True)


def _refuse_read_only(path: Path) -> None:
    """Windows would refuse to replace it, but Unix asks only whether the folder may be changed."""
    if path.exists() and not path.stat().st_mode & stat.S_IWUSR:
        raise PermissionError(errno.EACCES, _READ_ONLY, str(path))


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """A failed write names no file, and a draft's name would mean nothing to the user."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from error


def lock_for(path: Path) -> AbstractContextManager[object]:
    """A block that only one of this user's programs is in at a time. It leaves nothing in their folder."""
    import tempfile

    from filelock import FileLock  # slow to import

    key = crc32(os.fsencode(f"{Path.home()} {path.resolve()}".lower()))
    return FileLock(Path(tempfile.gettempdir(), f"bugbot-{key:08x}.lock"), timeout=10, poll_interval=0.002)


def explain(error: OSError) -> str:
    """A failure to read or write, and its fix."""
    if error.strerror == _READ_ONLY:
        return f"{error.filename}: {_READ_ONLY}. Use another name, or allow changes to that file."
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        fix = "Make room on the disk, or use another one."
    elif error.filename is None:
        fix = "Check that the disk is not full."
    else:
        fix = "Check the name, and that you may use that folder."
    if isinstance(error, PermissionError):  # which is all that Windows says of a file in use
        fix += " If the file is open in another program, such as Excel, close it there."
    place = "" if error.filename is None else f"{error.filename}: "
    return f"{place}{error.strerror or str(error).rstrip('.')}. {fix}"


def as_text(name: str) -> str:
    """A name that can be stored or shown. Python holds bytes that the locale lacks as surrogates."""
    raw = re.sub("[\ud800-\udc7f\udd00-\udfff]", "?", name).encode(errors="surrogateescape")
    return raw.decode(errors="replace")


def refuse_shadowing(folder: str) -> None:
    """Python looks in a program's own folder first, so a file there can hide a library that we need."""
    for name in SHADOWING:
        if (path := Path(folder, f"{name}.py")).is_file() and Path(folder) != Path(os.__file__).parent:
            raise ImportError(f"{path} hides the real {name}, which bugbot needs. Rename it my_{name}.py.")


def manual_page(name: str) -> Path:
    """Where a page is on this laptop. A wheel carries the docs under another name: see pyproject.toml."""
    beside_us = Path(__file__).parent.parent
    installed = beside_us / "bugbot_manual"
    return (installed if installed.is_dir() else beside_us / "docs") / f"{name}.md"
