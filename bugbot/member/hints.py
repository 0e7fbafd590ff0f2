"""What a beginner probably meant, for the mistakes where Python's own guess is absent or wrong."""

import io
import re
import sys
from contextlib import redirect_stderr

from bugbot.robot import lesson
from bugbot.robot.arguments import COLOURS

_INSTEAD = {
    "sleep": "wait(1)",
    "turn_left": "turn(-90)",
    "turn_right": "turn(90)",
    "move": "forward(50, distance=20)",
    "back": "backward(50, distance=20)",
    **{colour: f'"{colour}", in quotes' for colour in COLOURS},
}


def hint(error: BaseException) -> str:
    """Words to put after the error's own, or none."""
    name = error.name if isinstance(error, NameError) else None
    if name in _INSTEAD:
        return f". Did you mean {_INSTEAD[name]}?"
    if name in ("connect", *lesson.__all__):
        return ". Start your program with: from bugbot import *"
    if isinstance(error, TypeError) and re.search("(between|operand).*'(function|method)'", str(error)):
        return ". Did you leave out the brackets, as in distance()?"
    if isinstance(error, TypeError) and "argument 'color'" in str(error):
        return ". Did you mean 'colour'?"
    return _pythons_guess(error)


def _pythons_guess(error: BaseException) -> str:
    """Python 3.11 gives its "Did you mean" only when it prints a traceback itself."""
    with redirect_stderr(io.StringIO()) as printed:
        sys.__excepthook__(type(error), error, error.__traceback__)
    found = re.search(r"\. Did you (mean|forget).*$", printed.getvalue())
    return found[0] if found and found[0] not in str(error) else ""
