"""Handing frames to a member's driver file, and how long it may take over them."""

import logging
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.errors import MemberFileError
from bugbot.files import PathLike
from bugbot.member import driver
from bugbot.member.driver import HUNG, HUNG_SECONDS
from bugbot.member.process import MemberProcess

LOAD_SECONDS = 15  # for the top of the file, not counting imports
MOST_LOAD_SECONDS = 180  # counting them

_NEVER_LOADED = (
    f"It took over {LOAD_SECONDS} s to start. Leave the loop to bugbot, which calls driver(frame) for each "
    "frame. Train a model in another file, and only load it here."
)


def is_driver_file(given: object) -> bool:
    return isinstance(given, str | os.PathLike) and Path(given).suffix.lower() == ".py"


def check_driver_file(path: PathLike) -> Path:
    if not Path(path).is_file():
        raise MemberFileError(f"There is no file {path}. Check its name, and the folder that you are in.")
    return Path(path)


class DriverProcess:
    """Nothing runs until `start`. Any failure ends the process, and raises MemberFileError."""

    def __init__(self, path: PathLike) -> None:
        self._path = check_driver_file(path)
        self._process: MemberProcess | None = None
        self._printed_unseen = False

    def start(self, robots: int, show_prints: bool = False) -> None:
        """Run the file once for each robot."""
        self._show_prints = show_prints
        self._process = self._process or MemberProcess(driver.__name__, self._path, self._on_print)
        self._process.send([driver.FORGET])
        self._process.receive(MOST_LOAD_SECONDS, MOST_LOAD_SECONDS, "Python did not start. Try again.")
        for _ in range(robots):
            self._process.send([driver.LOAD])
            self._process.receive(LOAD_SECONDS, MOST_LOAD_SECONDS, _NEVER_LOADED)
        self._began: float | None = None
        self.is_thinking = False

    def ask(self, frame: Any, speed: float) -> None:
        """Hand over one robot's frame, or a fleet's. Robots that have stopped are left out."""
        assert self._process
        self._began = frame.time if self._began is None else self._began
        heading = frame.heading
        poses = np.column_stack([heading, *frame.position]).tolist()
        self._shape = np.shape(heading)
        self._driving = np.flatnonzero(np.logical_not(getattr(frame, "stopped", False))).tolist()
        grids = np.asarray(frame.grid, np.uint16).tobytes()
        self._process.send([driver.LOOK, speed, frame.time - self._began, self._driving, grids, poses])
        self.is_thinking = True

    def answer(self) -> tuple[Any, Any, Any]:
        """The steering, the speed, and whether it gave up: one of each, or an array for a fleet."""
        assert self._process
        self.is_thinking = False
        answers = self._process.receive(HUNG_SECONDS, math.inf, HUNG)
        table = np.zeros((math.prod(self._shape), 3))
        if answers:
            table[self._driving] = [(*answer, False) if answer else (0, 0, True) for answer in answers]
        steering, speed, gave_up = table.T.reshape(3, *self._shape)
        return steering, speed, gave_up

    def close(self) -> None:
        if self._process:
            self._process.close()
        if self._printed_unseen:
            logging.getLogger("bugbot").warning("To see what %s prints, use `bugbot drive`.", self._path)
        self._process, self._printed_unseen = None, False

    def _on_print(self, text: str) -> None:
        if self._show_prints:
            print(text, end="", flush=True)
        else:
            self._printed_unseen = True
