"""Key presses, without waiting for them or for Enter."""

import os
import re
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bugbot.errors import BugBotError

_NAMES = {"\r": "enter", "\n": "enter", "\x1b": "escape", "\x7f": "backspace", "\b": "backspace"}


def need_terminal(job: str, instead: str) -> None:
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()) or os.environ.get("TERM") == "dumb":
        raise BugBotError(f"{job} needs a terminal, to read keys from. Run this in one, or {instead}.")


if sys.platform == "win32":
    import msvcrt

    _ARROWS = {"H": "up", "P": "down", "M": "right", "K": "left"}

    @contextmanager
    def listening() -> Iterator[None]:
        """Windows hands over single keys without being asked."""
        yield

    def pressed() -> list[str]:
        """The keys since the last call: each a character, or a name such as "left" or "enter"."""
        keys = []
        while msvcrt.kbhit():
            key = msvcrt.getwch()
            if key == "\x03":
                raise KeyboardInterrupt
            keys.append(_ARROWS.get(msvcrt.getwch(), "") if key in "\0\xe0" else _NAMES.get(key, key))
        return list(filter(None, keys))

else:
    import select
    import termios
    import tty
    from contextlib import suppress

    _ARROWS = {"A": "up", "B": "down", "C": "right", "D": "left"}
    _KEY = re.compile(r"\x1b[\[O][0-9;]*(.)|(.)", re.DOTALL)

    @contextmanager
    def listening() -> Iterator[None]:
        """Have the terminal pass on each key unechoed, and put it back however we leave."""
        settings = termios.tcgetattr(sys.stdin)
        # Being closed or told to end counts as Ctrl-C. Ctrl-Z would leave the shell in our mode.
        endings = (signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT)
        handlers = {number: signal.signal(number, signal.default_int_handler) for number in endings}
        handlers[signal.SIGTSTP] = signal.signal(signal.SIGTSTP, signal.SIG_IGN)
        try:
            tty.setcbreak(sys.stdin)
            mode = termios.tcgetattr(sys.stdin)
            mode[tty.IFLAG] &= ~termios.IXON  # or Ctrl-S, pressed to save, would freeze the program
            termios.tcsetattr(sys.stdin, termios.TCSANOW, mode)
            yield
        finally:
            with suppress(termios.error):  # the window may have gone
                termios.tcsetattr(sys.stdin, termios.TCSAFLUSH, settings)
            for number, handler in handlers.items():
                signal.signal(number, handler)

    def pressed() -> list[str]:
        """The keys since the last call: each a character, or a name such as "left" or "enter"."""
        if not select.select([sys.stdin], [], [], 0)[0]:
            return []
        text = os.read(sys.stdin.fileno(), 4096).decode(sys.stdin.encoding, "replace")
        keys = (_ARROWS.get(last) if last else _NAMES.get(key, key) for last, key in _KEY.findall(text))
        return list(filter(None, keys))
