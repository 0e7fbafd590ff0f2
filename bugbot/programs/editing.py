"""A member's program as text, for an editor that saves as they type."""

import re
from binascii import crc32
from collections import Counter
from contextlib import suppress
from pathlib import Path

from bugbot.errors import DataError
from bugbot.files import check_output, lock_for, write_keeping_old, write_whole

LONGEST = 100_000  # letters, which is about 3,000 lines
_MOST_LINES_DROPPED = 5  # in one save. Typing drops one; more may be a slip with everything selected
_CONNECT = re.compile(r"""^[^#\n]*?\bconnect\( *(['"])sim:(.{1,200}?)(@\d+)?\1""", re.MULTILINE)

STARTERS = {
    "program": """from bugbot import *

connect()
while distance() > 20:
    forward(50)
    plot("distance", distance())
stop()
print("I am at", position())
""",
    "driver": """import bugbot


def driver(frame):
    left, right = min(frame.readings[8], 40), min(frame.readings[15], 40)
    return (right - left) / 50  # -1 is hard left, and 1 is hard right


if __name__ == "__main__":  # Run does this part. A race does not
    result = bugbot.pilot.drive(bugbot.connect("sim:track"), driver)
    print("It stopped because", result.why)
""",
    # A test holds these to default_reward, and to the files in examples/, which an install does not have.
    "reward": '''"""The default reward: go far, and leave a little room."""


def reward(step):
    if step.touching:
        return -30
    return step.progress - 0.25 * max(2 - step.room, 0)
''',
    "reward_keep_left": '''"""Keep 5 cm left of the middle, as on a road."""


def reward(step):
    if step.touching:
        return -30
    return step.progress - 0.3 * abs(step.offset + 5)
''',
    "reward_goes_wrong": '''"""Do not crash, and do not swerve. That sounds like good driving.

What will the net do? Guess, and then look at the distances.
It learns what you reward, not what you meant.
"""


def reward(step):
    if step.touching:
        return -100
    turning = abs(step.steering) * step.speed  # how fast it is turning
    return -turning
''',
}


def read_program(path: Path) -> str:
    too_long = DataError(f"{path} has over {LONGEST:,} letters. Edit it in another editor.")
    if path.stat().st_size > 4 * LONGEST:
        raise too_long
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise DataError(f"{path} is not plain text in UTF-8. Save it as that in another editor.") from None
    if len(text) > LONGEST:
        raise too_long
    return text


def stamp(text: str) -> int:
    """A number that changes when the text does."""
    return crc32(_encoded(text))


def create_program(path: Path, text: str) -> None:
    check_output(path, "a new program")
    write_whole(path, _encoded(text))


def save_program(path: Path, text: str, edited_from: int) -> None:
    """`edited_from` is the stamp of the text that the editor last read or saved.

    What the file holds is kept as NAME.py.old-N if someone else wrote it, or if much of it is about to go.
    """
    if len(text) > LONGEST:
        raise DataError(f"A program can have {LONGEST:,} letters at the most. Shorten it.")
    with lock_for(path.parent):  # or two windows could each find the file as they left it
        is_expected = False
        with suppress(DataError, FileNotFoundError):
            old = read_program(path)
            dropped = (_lines(old) - _lines(text)).total()
            is_expected = stamp(old) == edited_from and dropped <= _MOST_LINES_DROPPED
        (write_whole if is_expected else write_keeping_old)(path, _encoded(text))


def simulated_world(text: str) -> str | None:
    """The world in its first connect("sim:..."), even if the program has a mistake elsewhere."""
    found = _CONNECT.search(text)
    return found[2] if found else None


def _lines(text: str) -> Counter[str]:
    """Indenting a line, or making it a comment, does not drop it."""
    return Counter(filter(None, (line.strip(" \t#") for line in text.splitlines())))


def _encoded(text: str) -> bytes:
    return text.encode(errors="replace")  # a browser can send half of an emoji
