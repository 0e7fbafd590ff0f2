"""Finding the robot that an address means. Only this module knows which kinds of link there are."""

import atexit
import logging
import operator
import os
import platform
import weakref

from .connection import Connection
from .errors import RobotConnectError
from .links import Link
from .robot import Robot

log = logging.getLogger("bugbot")

_current: Robot | None = None
_robots: "weakref.WeakSet[Robot]" = weakref.WeakSet()


def connect(address: str | None = None, seed: int | None = None, *, fall_back: bool = True) -> Robot:
    """Connect to a robot, and make it the one that `forward()` and the other bare names use.

    With no address, that is the one in BUGBOT_ROBOT, or else the simulator (unless `fall_back` is
    False). `seed` makes a simulator's noise repeat. Connecting never moves the robot.
    """
    global _current
    link = open_link(address, seed, fall_back)
    try:
        _current = Robot(Connection(link, platform.node() or "another program"))
    except BaseException:
        link.close()
        raise
    if not _robots:
        atexit.register(_close_all)
    _robots.add(_current)
    return _current


def current_robot() -> Robot:
    """The robot that was connected last."""
    if _current is None:
        raise RobotConnectError("No robot is connected. Put connect() at the top of your program.")
    return _current


def open_link(address: str | None, seed: int | None = None, fall_back: bool = False) -> Link:
    """The link for an address. Each kind is imported only when it is chosen."""
    if not isinstance(address, str | None):
        raise TypeError(f'A robot\'s address is text, such as "sim", not {address!r}.')
    address = (address or os.environ.get("BUGBOT_ROBOT", "")).strip()
    if not address:
        if not fall_back:
            raise RobotConnectError("No robot was named. For the simulator, add --robot sim.")
        log.warning("No robot was named, so this is the simulator.")
        address = "sim"
    kind, _, rest = address.partition(":")
    if kind.lower() == "sim":
        from .links.sim import SimLink

        return SimLink(rest or "lesson", _checked_seed(seed))
    raise RobotConnectError(f"{address!r} is not a robot's address. Try sim, sim:track or sim:FILE.toml.")


def _checked_seed(seed: int | None) -> int | None:
    if seed is None:
        from_command_line = os.environ.get("BUGBOT_SEED", "")
        return int(from_command_line) if from_command_line.isdecimal() else None
    if not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be a whole number, such as 1, not {seed!r}.")
    if seed < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}.")
    return operator.index(seed)


def _close_all() -> None:
    for robot in list(_robots):
        robot.close()
