"""The footer shows what to type to do the same. A line must run as it stands, in this laptop's shell."""

import re
import shlex
import sys
from collections.abc import Callable
from typing import Any

_PLAIN = re.compile(r"[\w.:/\\+=-]+")


class Footer:
    def __init__(self, tell: Callable[[str, Any], None]) -> None:
        self._tell = tell

    def command(self, *words: object) -> None:
        self._tell("command", {"for": "a terminal", "text": " ".join(map(_quoted, ["bugbot", *words]))})

    def python(self, text: str) -> None:
        self._tell("command", {"for": "Python", "text": text})

    def note(self, text: str) -> None:
        """For something that there is nothing to type for."""
        self._tell("command", {"for": None, "text": text})


def _quoted(word: object) -> str:
    text = str(word)
    if sys.platform != "win32":
        return shlex.quote(text)
    # Double quotes mean the same to cmd.exe and to PowerShell.
    return text if _PLAIN.fullmatch(text) else '"' + text.replace('"', '""') + '"'
