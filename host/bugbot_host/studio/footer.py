"""The footer shows what to type to do the same. A line must run as it stands, in this laptop's shell."""

from collections.abc import Callable
from typing import Any

from .. import shell


class Footer:
    def __init__(self, tell: Callable[[str, Any], None]) -> None:
        self._tell = tell

    def command(self, *words: object) -> None:
        text, only_in = shell.command(*words)
        self._tell("command", {"for": only_in or "a terminal", "text": text})

    def python(self, text: str) -> None:
        self._tell("command", {"for": "Python", "text": text})

    def note(self, text: str) -> None:
        """For something that there is nothing to type for."""
        self._tell("command", {"for": None, "text": text})
