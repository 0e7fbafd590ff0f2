"""The latest mark of each program in a folder on each challenge, kept in challenges.marks."""

import json
import math
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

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
        known, is_whole = _read(path)
        marks = [each for each in known if (each.world, each.program) != (mark.world, mark.program)]
        content = json.dumps({"version": _VERSION, "marks": list(map(asdict, [*marks, mark]))}, indent=1)
        (write_whole if is_whole else write_keeping_old)(path, content.encode())


def read_marks(folder: Path, stamps: dict[str, int]) -> list[Mark]:
    """Those of the programs in `stamps`, which are the ones that are there now. A mark follows a rename."""
    named = {stamp: name for name, stamp in stamps.items()}
    found = {}
    marks, _ = _read(folder / MARKS_FILE)
    for mark in marks:
        if name := mark.program if mark.program in stamps else named.get(mark.stamp):
            found[mark.world, name] = replace(mark, program=name)
    return list(found.values())


def _read(path: Path) -> tuple[list[Mark], bool]:
    """The marks that can be read, and whether that is all of the file. Marking again brings any mark back."""
    with suppress(OSError, ValueError, TypeError, KeyError, RecursionError):
        book = json.loads(path.read_bytes())
        if book["version"] == _VERSION:
            marks = [Mark(**each) for each in book["marks"] if _is_a_mark(each)]
            return marks, len(marks) == len(book["marks"])
    return [], False


def _is_a_mark(entry: Any) -> bool:
    match entry:
        case {
            "world": str(),
            "world_stamp": int(),
            "program": str(),
            "stamp": int(),
            "passed": int(passed),
            "runs": int(runs),
            "seconds": seconds,
            **others,
        } if runs > 0 and not others:
            return isinstance(seconds, int | float) and 0 <= seconds < math.inf if passed else seconds is None
    return False
