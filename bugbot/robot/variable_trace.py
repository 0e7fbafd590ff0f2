"""`trace()`: a table of how a program's variables change, and which line changed them."""

import linecache
import sys
from collections.abc import Callable, Sequence
from types import FrameType
from typing import Any

_COLUMN = 12  # letters, at least
_LONGEST_CELL = 40


def trace(*names: str, every: str = "change") -> None:
    """Print a row whenever one of those variables changes: trace("gap", "speed").

    A row shows only what changed, unless every="row". With no names, this ends the table.
    """
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f'trace() takes names in quotes, as in trace("speed"), not {name!r:.40}.')
        if not name.isidentifier():
            raise ValueError(f'trace(): {name!r:.40} is not a variable\'s name. Write trace("x", "y").')
    if every not in ("change", "row"):
        raise ValueError(f'trace(): every must be "change" or "row", not {every!r:.40}.')
    sys.settrace(None)
    if names:
        _Table(list(dict.fromkeys(names)), every == "row", sys._getframe(1))


class _Table:
    """Python calls it before each line of the caller's file, as it would a debugger."""

    def __init__(self, names: list[str], fills_every_cell: bool, caller: FrameType) -> None:
        self._names, self._fills_every_cell, self._globals = names, fills_every_cell, caller.f_globals
        self._values: dict[str, str] = {}
        self._print("line", names, "code")
        frame: FrameType | None = caller
        while frame:  # those that are under way, as Python offers us only new calls
            if frame.f_globals is self._globals:
                frame.f_trace = self._follower(frame.f_lineno)
            frame = frame.f_back
        sys.settrace(self._on_call)

    def _on_call(self, frame: FrameType, event: str, _: Any) -> Any:
        return self._follower(frame.f_lineno) if frame.f_globals is self._globals else None

    def _follower(self, line: int) -> Callable[[FrameType, str, Any], Any]:
        def follow(frame: FrameType, event: str, _: Any) -> Any:
            nonlocal line
            if sys.gettrace() == self._on_call:  # and not a later table's
                self._look(frame, line)
            line = frame.f_lineno
            return follow

        return follow

    def _look(self, frame: FrameType, line: int) -> None:
        """`line` has just run."""
        changed, seen = set(), frame.f_locals
        for name in self._names:
            scope = seen if name in seen else self._globals
            if name in scope and (text := _as_text(scope[name])) != self._values.get(name):
                self._values[name] = text
                changed.add(name)
        if changed:
            shown = self._values.keys() if self._fills_every_cell else changed
            cells = [_shortened(self._values[name]) if name in shown else "" for name in self._names]
            self._print(str(line), cells, linecache.getline(frame.f_code.co_filename, line).strip())

    def _print(self, line: str, cells: Sequence[str], code: str) -> None:
        padded = (cell.ljust(max(len(name), _COLUMN)) for name, cell in zip(self._names, cells, strict=True))
        print(" | ".join([line.rjust(4), *padded, code]).rstrip())


def _as_text(value: object) -> str:
    try:
        return f"{value:.10g}" if isinstance(value, float) and not value.is_integer() else repr(value)
    except Exception:  # an object that is only half made
        return "?"


def _shortened(text: str) -> str:
    text = " ".join(text.splitlines())
    return text if len(text) <= _LONGEST_CELL else f"{text[: _LONGEST_CELL - 15]}...{text[-12:]}"
