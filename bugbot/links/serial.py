"""A link over a USB cable."""

from __future__ import annotations

import errno
import os
import sys
from contextlib import suppress

import serial

from bugbot.errors import RobotBusyError, RobotConnectError
from bugbot.links import Link

CABLE_ADVICE = "Check that it is switched on, and try another cable: many only charge and carry no data."
# Changing pyserial's timeout sets up the whole port again, so it stays short and fixed.
_READ_SECONDS = 0.005
_WRITE_SECONDS = 0.05


class SerialLink(Link):
    greeting_seconds = 4.0  # opening the port restarts some boards
    exclusive = True

    def __init__(self, device: str) -> None:
        self.address = device
        self._port = open_port(device)
        if sys.platform == "linux":  # Windows has no descriptor, and macOS's poll() takes no devices
            self.pollable = self._port.fileno()

    def send(self, data: bytes) -> None:
        try:
            self._port.write(data)
        except serial.SerialTimeoutException:
            pass  # the robot is not reading. A command that waited would only be late
        except OSError as error:
            raise self._unplugged() from error

    def receive(self, timeout: float) -> bytes:
        try:
            first = b"" if timeout <= 0 or self._port.in_waiting else self._port.read(1)
            return first + self._port.read(self._port.in_waiting)
        except OSError as error:
            raise self._unplugged() from error

    def close(self) -> None:
        with suppress(OSError):  # a pty has no such lines, and a pulled cable has none left
            self._port.rts = False  # if DTR fell first, the chip would take that for a reset
        with suppress(OSError):
            self._port.close()

    def leave_to_parent(self) -> bool:
        self._port.close()  # or the port would stay locked for as long as the child lives
        return True

    def explain_silence(self) -> str:
        return (
            f"The board on {self.address} does not answer as a BugBot, so it has no firmware of ours "
            "running. Run `bugbot deploy`, or if you already have, switch it off and on."
        )

    def _unplugged(self) -> RobotConnectError:
        return RobotConnectError(
            f"The robot on {self.address} was unplugged or switched off. Plug it in, and run this again."
        )


def open_port(device: str) -> serial.Serial:
    """Open a port for this program alone, or raise an error that names the fix."""
    try:
        return serial.Serial(
            device, 115200, timeout=_READ_SECONDS, write_timeout=_WRITE_SECONDS, exclusive=True
        )
    except OSError as error:
        # On Windows pyserial gives only text, and "access is denied" means that the port is in use.
        if error.errno in (errno.EBUSY, errno.EAGAIN) or "PermissionError" in str(error):
            raise RobotBusyError(
                f"Another program is using {device}. Close it (Thonny, a serial monitor or another bugbot), "
                "and try again. To let two programs use the robot at once, share it with `bugbot serve`."
            ) from error
        if error.errno in (errno.EACCES, errno.EPERM):
            raise RobotConnectError(
                f"You do not have permission to use {device}. {_ask_for(device)}"
            ) from error
        if error.errno == errno.ENOENT or "FileNotFoundError" in str(error):
            raise RobotConnectError(
                f"There is no port {device}; `bugbot list` shows the robots on USB. {CABLE_ADVICE}"
            ) from error
        raise RobotConnectError(
            f"{device} cannot be opened as a serial port. `bugbot list` shows the robots that are plugged in."
        ) from error


def _ask_for(device: str) -> str:
    """How to get permission. The group differs between systems: dialout, uucp, plugdev..."""
    if sys.platform != "win32":
        import grp

        with suppress(OSError, KeyError):
            group = grp.getgrgid(os.stat(device).st_gid).gr_name
            if group != "root":
                return f"Run `sudo usermod -aG {group} $USER`, then log out and in again."
    return "Ask whoever looks after this computer to let you use serial ports."
