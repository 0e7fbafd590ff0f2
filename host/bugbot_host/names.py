"""Robots' names. `usb:NAME` must mean one robot, so deploy gives no name twice."""

import itertools
import logging
import re
import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import click

from bugbot.errors import BugBotError
from bugbot.robot import usb
from bugbot.robot.connect import port_key

log = logging.getLogger("bugbot")

_MADE_UP = re.compile(r"bugbot(-[0-9a-f]{6})?(-\d+)?")  # a name that no person chose


class Names:
    """Who has which name among the robots that are plugged in. Deploys that run at once share one."""

    def __init__(self, ports: Iterable[usb.Port]) -> None:
        with ThreadPoolExecutor(16) as pool:
            robots = list(pool.map(usb.greet, ports))
        self._ports = {robot.name.lower(): robot.device for robot in reversed(robots) if robot.name}
        self._lock = threading.Lock()

    def choose(self, port: str, chip_id: bytes, old: str | None, wanted: str | None) -> str:
        """The name for the robot on `port`: the one that is wanted, or its old one, or one from its chip."""
        with self._lock:
            name = wanted or old
            other = self._other_with(name, port) if name else None
            if wanted and other:
                raise BugBotError(
                    f"The robot on {other} is named {wanted} already. Nothing was changed. "
                    "Choose another name, or rename that one first."
                )
            if not name or (other and _MADE_UP.fullmatch(name)):
                stem = f"bugbot-{chip_id[-3:].hex()}"
                names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
                name = next(each for each in names if not self._other_with(each, port))
            elif other:  # which of the two should keep it is for their owners to say
                log.warning(
                    f"The robots on {other} and {port} are both named {name}, so usb:{name} finds neither. "
                    f"Run `bugbot deploy --robot {port} --name NAME`."
                )
            self._ports.setdefault(name.lower(), port)
            return name

    def _other_with(self, name: str, port: str) -> str | None:
        holder = self._ports.get(name.lower(), port)
        return None if holder == port or port_key(holder) == port_key(port) else holder


def check_never_given(name: str, serial_number: str) -> None:
    """A class set is often named with one cable, so the robot that has the name may be back in its box."""
    for note in _notes().glob("*.txt"):
        if note.stem != serial_number and note.read_bytes().lower() == name.lower().encode():
            raise BugBotError(
                f"This laptop has set up another robot named {name}. Nothing was changed. Choose another "
                f"name, or rename that one first. If it is gone for good, delete {note}"
            )


def remember(name: str, serial_number: str) -> None:
    with suppress(OSError):  # a school's laptop may let us keep nothing, which is no reason to fail
        _notes().mkdir(parents=True, exist_ok=True)
        (_notes() / f"{serial_number}.txt").write_bytes(name.encode())


def _notes() -> Path:
    return Path(click.get_app_dir("bugbot", roaming=False), "names")
