"""Finding the robot that an address means. Only this module knows which kinds of link there are."""

import atexit
import functools
import logging
import operator
import os
import re
import socket
import sys
import weakref
from collections.abc import Callable

from bugbot.connection import Connection
from bugbot.errors import RobotConnectError
from bugbot.links import Link
from bugbot.robot import Robot, process

log = logging.getLogger("bugbot")

_TAKEN_OVER = "A later connect() has taken over this robot. Use the Robot that it returned."

on_connect: list[Callable[[Robot], None]] = []  # each is told of every new robot
_only_link: Link | None = None
_current: Robot | None = None
_robots: "weakref.WeakValueDictionary[int, Robot]" = weakref.WeakValueDictionary()


def connect(
    address: str | None = None,
    seed: int | None = None,
    *,
    fall_back: bool = True,
    hil: str | None = None,
    real_time: bool = False,
) -> Robot:
    """Connect to a robot, and make it the one that `forward()` and the other bare names use.

    With no address, that is the one in BUGBOT_ROBOT, or else the one on USB, or else the simulator
    (unless `fall_back` is False). `seed` makes a simulator's noise repeat. `hil` names a world for a
    real board to drive in, with its motors off. `real_time` holds a simulator or a replay to the
    wall clock. Connecting never moves the robot.
    """
    global _current
    if _only_link:
        for earlier in _open_robots():
            earlier.close(_TAKEN_OVER)
        link, hil = _only_link, None
        link.asked_for(address and named_address(address), _checked_seed(seed))
    elif os.environ.get("BUGBOT_NO_ROBOT"):  # or a file in a race could move the robot on USB
        raise RobotConnectError(
            "A driver or a reward is handed all that it needs, so it cannot use a robot itself. Put "
            'that line under: if __name__ == "__main__":'
        )
    else:
        address, seed = _unless_overruled(address, seed)
        _take_over_port(named_address(address))
        link = open_link(address, seed, fall_back and hil is None, real_time)
    try:
        robot = Robot(_greet(link, hil, seed))
    except BaseException:
        link.close()
        raise
    robot.connection.make_room = functools.partial(_make_room, weakref.ref(robot))
    _watch_the_process()
    process.watch()
    if sys.platform == "win32" and robot.board not in ("sim", "replay"):
        process.watch_for_sleep()
    _current = _robots[id(robot)] = robot
    for listener in on_connect:
        listener(robot)
    return robot


def use_only(link: Link) -> None:
    """From now on, `connect()` gives the robot on that link, whichever one it is asked for.

    Any robot that is open now is closed, as at the end of a program.
    """
    global _current, _only_link
    for robot in _open_robots():
        robot.close()
    _current, _only_link = None, link


def current_robot() -> Robot:
    """The robot that was connected last. A program that has not called `connect()` gets that done for it."""
    return _current or connect()


def named_address(address: str | None) -> str:
    """The address that was given, or else the one in BUGBOT_ROBOT. It is empty if there is neither."""
    if not isinstance(address, str | None):
        raise TypeError(
            f'A robot\'s address is text, such as "sim", not {address!r}. For USB, write connect().'
        )
    return (address or os.environ.get("BUGBOT_ROBOT", "")).strip()


def open_link(
    address: str | None, seed: int | None = None, fall_back: bool = False, real_time: bool = False
) -> Link:
    """The link for an address. Each kind is imported only when it is chosen."""
    address = named_address(address)
    if not address and fall_back:
        from bugbot.robot import usb

        if not usb.candidate_ports():
            log.warning("No robot was found on USB, so this is the simulator.")
            address = "sim"
    kind, _, rest = address.partition(":")
    if kind.lower() == "sim":
        from bugbot.links.sim import RealTimeSimLink, SimLink

        return (RealTimeSimLink if real_time else SimLink)(rest or "lesson", _checked_seed(seed))
    if kind.lower() == "replay":
        from bugbot.links.replay import ReplayLink

        return ReplayLink(rest, real_time)
    if kind.lower() == "tcp":
        from bugbot.links.zeromq import ZeroMqLink

        return ZeroMqLink(address)
    if address.lower().endswith(".toml"):
        raise RobotConnectError(f"{address} is a world, not a robot. To drive in it, write sim:{address}")
    if kind.lower() in ("", "usb") or _is_port(address):
        from bugbot.links.serial import SerialLink
        from bugbot.robot import usb

        if not address and not usb.candidate_ports():
            raise RobotConnectError(f"{usb.NONE_FOUND} For the simulator, add --robot sim.")
        return SerialLink(usb.choose_port(address))
    raise RobotConnectError(
        f"{address!r} is not a robot's address. Try sim, sim:track, sim:FILE.toml, usb, usb:NAME, "
        "tcp://HOST:PORT, replay:FILE.mcap, or a port such as COM5 or /dev/ttyACM0."
    )


def _unless_overruled(address: str | None, seed: int | None) -> tuple[str | None, int | None]:
    """The options of `bugbot run` win, so that a program tried with --robot sim never moves a real robot."""
    overruled = os.environ.get("BUGBOT_OVERRULE", "").split()
    if "robot" in overruled and address and address != (chosen := named_address(None)):
        log.warning("The program asks for %r, but --robot wins, so this is %s.", address, chosen)
        address = chosen
    if "seed" in overruled and seed is not None and seed != _checked_seed(None):
        log.warning("The program asks for seed %r, but --seed wins.", seed)
        seed = None
    return address, seed


def _is_port(address: str) -> bool:
    return bool(re.match(r"(?i)com\d+$|[^:]*[/\\]", address)) or os.path.exists(address)


def _greet(link: Link, hil: str | None, seed: int | None) -> Connection:
    our_name = f"{socket.gethostname()[:18]} (process {os.getpid()})"  # a second driver is told this
    if hil is None:
        return Connection(link, our_name)
    from bugbot.connection.hil import BenchConnection
    from bugbot.links.sim import open_simulator

    return BenchConnection(link, our_name, open_simulator(hil.removeprefix("sim:"), _checked_seed(seed)))


def _checked_seed(seed: int | None) -> int | None:
    if seed is None:
        from_command_line = os.environ.get("BUGBOT_SEED", "")
        return int(from_command_line) if from_command_line.isdecimal() else None
    if not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be a whole number, such as 1, not {seed!r}.")
    if seed < 0:
        raise ValueError(f"seed must be 0 or more, not {seed}.")
    return operator.index(seed)


def stop_after_error() -> None:
    """An error has ended the program. Stop its robots, and let none of its other threads drive on."""
    process.bar_other_threads()
    for robot in _open_robots():
        robot.let_go()


def _open_robots() -> list[Robot]:
    robots = [reference() for reference in _robots.valuerefs()]  # a copy, as another thread may connect
    return [robot for robot in robots if robot and not robot.closed]


def _take_over_port(address: str) -> None:
    """Close any robot of ours that has the serial port, as after a notebook's cell has run once already."""
    kind, _, name = address.lower().partition(":")
    for robot in _open_robots():
        if not robot.connection.link.exclusive:
            continue
        if kind in ("", "usb") and not name:
            from bugbot.robot import usb

            is_wanted = [port_key(port.device) for port in usb.candidate_ports()] == [port_key(robot.address)]
        else:
            is_wanted = (
                robot.name.lower() == name if kind == "usb" else port_key(address) == port_key(robot.address)
            )
        if is_wanted:
            robot.close(_TAKEN_OVER)


def port_key(device: str) -> str:
    """The same text for every name of one serial port."""
    return os.path.normcase(os.path.realpath(device))


def _make_room(asker: "weakref.ref[Robot]") -> bool:
    """Have our other connections to that robot give it up. False if one of them is driving it."""
    robot = asker()
    assert robot
    boot = robot.connection.greeting["boot"]
    others = [
        each for each in _open_robots() if each is not robot and each.connection.greeting["boot"] == boot
    ]
    return bool(others) and all(each.step_aside() for each in others)


@functools.cache  # so that it happens once
def _watch_the_process() -> None:
    atexit.register(_close_all)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_leave_all_to_parent)


def _close_all() -> None:
    process.bar_other_threads()
    if hasattr(sys, "last_value"):
        stop_after_error()
    for robot in _open_robots():
        robot.close()


def _leave_all_to_parent() -> None:
    for robot in _open_robots():
        robot.leave_to_parent()
