"""The latest mark of each program in a folder on each challenge, kept in challenges.marks."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from bugbot.files import lock_for, write_keeping_old, write_whole

MARKS_FILE, _VERSION = "challenges.marks", 1


@dataclass(frozen=True)
class Mark:
    world: str
    world_stamp: int  # of its file's text, or 0 for one that ships
    program: str
    stamp: int  # of the text that was marked
    passed: int
    runs: int
    seconds: float | None


def add_mark(folder: Path, mark: Mark) -> None:
    path = folder / MARKS_FILE
    with lock_for(folder):
        known = _read(path)
        marks = [each for each in known or [] if (each.world, each.program) != (mark.world, mark.program)]
        content = json.dumps({"version": _VERSION, "marks": list(map(asdict, [*marks, mark]))}, indent=1)
        (write_keeping_old if known is None else write_whole)(path, content.encode())


def read_marks(folder: Path, stamps: dict[str, int]) -> list[Mark]:
    """Those of the programs in `stamps`, which are the ones that are there now. A mark follows a rename."""
    named = {stamp: name for name, stamp in stamps.items()}
    found = {}
    for mark in _read(folder / MARKS_FILE) or []:
        if name := mark.program if mark.program in stamps else named.get(mark.stamp):
            found[mark.world, name] = replace(mark, program=name)
    return list(found.values())


def _read(path: Path) -> list[Mark] | None:
    """None if it is missing, damaged or from a later release. Marking again brings any mark back."""
    with suppress(FileNotFoundError, ValueError, TypeError, KeyError, RecursionError):
        book = json.loads(path.read_bytes())
        if book["version"] == _VERSION:
            marks = [Mark(**each) for each in book["marks"]]
            hash(tuple(marks))  # which refuses a list where a name or a number should be
            return marks
    return None
