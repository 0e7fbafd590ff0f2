"""A command as it must be typed on this laptop, whatever is in the names of a member's files."""

import re
import shlex
import sys
from typing import NamedTuple

_PLAIN = re.compile(r"[\w.:/\\+=-][\w.:/\\+=@-]*")
# Inside double quotes, cmd.exe still expands %name%, and PowerShell $name, ` and curly quotes.
_EXPANDED = re.compile(r"%.+%|[$`\u201c-\u201e]")
_SINGLE_QUOTE = re.compile(r"['\u2018-\u201b]")


class Command(NamedTuple):
    text: str
    only_in: str | None = None  # a shell, if no one line suits both of Windows's


def command(*words: object) -> Command:
    texts = ["bugbot", *map(str, words)]
    if sys.platform != "win32":
        return Command(shlex.join(texts))
    only_in = "PowerShell" if any(map(_EXPANDED.search, texts)) else None
    quoted = _in_single_quotes if only_in else _in_double_quotes
    return Command(" ".join(text if _PLAIN.fullmatch(text) else quoted(text) for text in texts), only_in)


def _in_single_quotes(text: str) -> str:
    return "'" + _SINGLE_QUOTE.sub(r"\g<0>\g<0>", text) + "'"


def _in_double_quotes(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'
