"""Finding robots on USB. Only ports with the chip's USB id are opened: a Bluetooth port can hang."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from serial.tools import list_ports

from bugbot.connection import Connection
from bugbot.errors import RobotBusyError, RobotConnectError
from bugbot.files import manual_page
from bugbot.links.serial import CABLE_ADVICE, SerialLink
from bugbot.robot import Robot

NONE_FOUND = f"No robot was found on USB. {CABLE_ADVICE}"
_ESPRESSIF = 0x303A
_MICROPYTHON = 0x4001
_BOOTLOADERS = (0x1001, 0x0012)  # the S3's, which the maker's firmware uses too; the P4's


class Port(NamedTuple):
    device: str
    in_bootloader: bool


class Found(NamedTuple):
    """A board on USB. Either it greeted us with its name, or there is a problem."""

    device: str
    name: str | None = None
    board: str | None = None
    battery: int | None = None
    wifi_address: str | None = None
    problem: RobotConnectError | RobotBusyError | None = None
    untethered: bool = False


def candidate_ports() -> list[Port]:
    """The ports that may be robots, without opening any."""
    return sorted(
        Port(port.device, port.pid in _BOOTLOADERS)
        for port in list_ports.comports()
        if port.vid == _ESPRESSIF and port.pid in (_MICROPYTHON, *_BOOTLOADERS)
    )


def find_robots() -> list[Found]:
    """Ask every board its name, all at once, since one without firmware takes seconds to give up on."""
    with ThreadPoolExecutor(16) as pool:
        return list(pool.map(greet, candidate_ports()))


def choose_port(address: str | None) -> str:
    """The port that `usb`, `usb:NAME` or a port's own name means. It never guesses between robots."""
    kind, _, name = (address or "usb").partition(":")
    if address and kind.lower() != "usb":
        return address
    ports = candidate_ports()
    if not ports:
        raise RobotConnectError(NONE_FOUND)
    if len(ports) == 1 and not name:
        if ports[0].in_bootloader:
            raise _no_micropython(ports[0].device)
        return ports[0].device

    found = find_robots()
    named = [robot for robot in found if name and (robot.name or "").lower() == name.lower()]
    if len(named) == 1:
        return named[0].device
    problems = [robot.problem for robot in found if robot.problem]
    if name and not named and problems:  # it may be the one that we could not ask
        raise type(problems[0])(f"No robot that answers is named {name}. {problems[0]}")
    choices = ", ".join(
        f"usb:{robot.name} ({robot.device})" if robot.name else robot.device for robot in found
    )
    if name and not named:
        raise RobotConnectError(f"No robot on USB is named {name}. Choose from: {choices}.")
    raise RobotConnectError(f"More than one robot is plugged in. Choose from: {choices}.")


def flashing_advice() -> str:
    page = manual_page("flashing")
    return f"{page} says how to back up the maker's firmware, install MicroPython, and go back."


def greet(port: Port) -> Found:
    if port.in_bootloader:
        return Found(port.device, problem=_no_micropython(port.device))
    try:
        with closing(SerialLink(port.device)) as link, Robot(Connection(link, "bugbot list")) as robot:
            frame = robot.connection.frame
            return Found(
                port.device,
                robot.name,
                robot.board,
                frame.battery,
                robot.wifi_address,
                untethered=frame.untethered,
            )
    except (RobotConnectError, RobotBusyError) as problem:
        return Found(port.device, problem=problem)


def _no_micropython(device: str) -> RobotConnectError:
    return RobotConnectError(f"The board on {device} is not running MicroPython. {flashing_advice()}")
