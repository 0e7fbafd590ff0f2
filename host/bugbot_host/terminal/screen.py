"""The one screen that collecting and driving share: what the robot sees, with a few lines below it."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import BufferingHandler

from rich.columns import Columns
from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from bugbot.connection.frame import Frame, printable
from bugbot.robot import Robot

from . import keyboard
from .pictures import heat_map, local_map

MOVE_KEYS = {
    **dict.fromkeys(("up", "w"), "forward"),
    **dict.fromkeys(("down", "s"), "backward"),
    **dict.fromkeys(("left", "a"), "left"),
    **dict.fromkeys(("right", "d"), "right"),
    ",": "spin-left",
    ".": "spin-right",
}


class Finished(Exception):
    """The person has asked to leave."""


class Screen:
    """`notice` is one line of news, which the library's warnings replace."""

    def __init__(self, robot: Robot, live: Live, warnings: BufferingHandler) -> None:
        self.notice = ""
        self._robot, self._live, self._warnings = robot, live, warnings
        self._warnings_shown = 0

    def show(self, frame: Frame, title: str, *lines: str | list[str]) -> None:
        if len(self._warnings.buffer) > self._warnings_shown:
            self._warnings_shown = len(self._warnings.buffer)
            self.notice = self._warnings.buffer[-1].getMessage()
        pictures = [heat_map(frame)]
        if truth := self._robot.truth():
            pictures.append(local_map(truth.world, *truth.pose))
        side_by_side = Table.grid(padding=(0, 2))
        side_by_side.add_row(*pictures)
        # Text, unlike a plain string, is never read as markup, and labels are the user's own words.
        heading = Text(printable(f"{title}  ({self._robot.source})"), "bold")
        below = (
            Text(line)
            if isinstance(line, str)
            else Columns([Text(printable(item)) for item in line], padding=(0, 3))
            for line in lines
        )
        self._live.update(
            Group(heading, side_by_side, Text(printable(self.notice), "bold"), *below), refresh=True
        )


@contextmanager
def open_screen(robot: Robot) -> Iterator[Screen]:
    """Take over the terminal until the block ends, raises Finished, or Ctrl-C is pressed."""
    log, warnings = logging.getLogger("bugbot"), BufferingHandler(1000)
    log.addHandler(warnings)
    propagated, log.propagate = log.propagate, False
    try:
        with (
            suppress(Finished, KeyboardInterrupt),
            keyboard.listening(),
            Live(console=Console(stderr=True), screen=True, auto_refresh=False) as live,
        ):
            yield Screen(robot, live, warnings)
    finally:
        log.removeHandler(warnings)
        log.propagate = propagated
        for message in dict.fromkeys(record.getMessage() for record in warnings.buffer):
            log.warning("%s", message)  # again, as the screen has gone
