"""A board's MicroPython prompt and files, through mpremote, with a limit on every wait.

Paths are relative to the folder that the board starts in. On the virtual robot, "/" is the laptop's own.
"""

import hashlib
import struct
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple

import serial
from mpremote.transport import TransportError  # type: ignore[import-untyped]
from mpremote.transport_serial import SerialTransport  # type: ignore[import-untyped]
from serial.tools import list_ports

from bugbot.errors import BugBotError, RobotConnectError
from bugbot.links.serial import open_port
from bugbot.robot import usb
from bugbot.robot.connect import port_key

BOOT_SECONDS = 10.0
FOLDER = "folder"  # stands in a listing where a file has its hash

ANSWER_SECONDS = 5.0
_UNFINISHED = "deploying.tmp"
_BANNER = b"raw REPL; CTRL-B to exit\r\n"
# What mpremote raises when an answer is missing or garbled.
_LINE_ERRORS = (OSError, TransportError, struct.error, SyntaxError, ValueError)

_HELPERS = f"""
import binascii, hashlib, machine, os, sys
def digest(path):
    sha = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(512):
            sha.update(chunk)
    return binascii.hexlify(sha.digest()).decode()
def listing(path):
    try:
        is_folder = os.stat(path)[0] & 0x4000
    except OSError:
        return dict()
    found = dict([(path, {FOLDER!r} if is_folder else digest(path))])
    for name in os.listdir(path) if is_folder else ():
        found.update(listing(path + "/" + name))
    return found
"""
_IDENTITY = """(
    getattr(sys.implementation, "_machine", sys.platform), sys.implementation.name,
    tuple(sys.implementation.version[:3]), getattr(sys.implementation, "_mpy", 0) & 255, machine.unique_id()
)"""


class Identity(NamedTuple):
    machine: str  # such as "Seeed XIAO ESP32S3 with ESP32-S3"
    python: str
    version: tuple[int, ...]
    bytecode_version: int
    chip_id: bytes


class _Transport(SerialTransport):  # type: ignore[misc]
    """mpremote on a port that we opened. Left to itself, it waits for ever on a silent or chatty board."""

    def __init__(self, port: serial.Serial) -> None:
        self.serial = port
        self.use_raw_paste = True
        self.mounted = False
        self.is_pty = True  # which makes it wait in read() instead of sleeping between looks

    def read_until(self, count: int, ending: bytes, timeout: float = 0, data_consumer: Any = None) -> Any:
        data = super().read_until(count, ending, ANSWER_SECONDS, data_consumer, 3 * ANSWER_SECONDS)
        if not data.endswith(ending):  # mpremote would print what came instead, which may hold a password
            raise TransportError("no answer")
        return data


class BoardShell:
    """Stops whatever a board is running, and works on its files."""

    identity: Identity

    def __init__(self, device: str) -> None:
        self.device = device
        self._usb_id = {port_key(port): usb_id for port, usb_id in _usb_ids().items()}.get(port_key(device))
        self.serial_number = self._usb_id[-1] if self._usb_id else None  # a virtual board has none
        self._transport = _Transport(open_port(device))

    def interrupt(self) -> None:
        """Reach the prompt, though the board may be booting, streaming or half way through a copy."""
        give_up_at = time.monotonic() + BOOT_SECONDS
        while time.monotonic() < give_up_at:
            try:
                if not self._transport.serial.is_open:
                    self._transport = _Transport(open_port(self.find_again()))
                if self._reach_prompt():
                    self._transport.exec(_HELPERS)
                    self.identity = Identity(*self._transport.eval(_IDENTITY))
                    return
            except (*_LINE_ERRORS, BugBotError):
                self.close()  # a reset takes the port away for a moment
                time.sleep(0.1)
        raise RobotConnectError(
            f"MicroPython does not answer on {self.device}, so nothing was changed. If the board has it, "
            f"switch it off and on and try again. If not, {usb.flashing_advice()}"
        )

    def reset(self) -> None:
        """Restart the chip, as its button does, and let go of the port."""
        with suppress(*_LINE_ERRORS):  # the watchdog may get there first
            self._transport.exec_raw_no_follow("import time; time.sleep_ms(50); machine.reset()")
        self.close()
        time.sleep(0.4)

    def find_again(self) -> str:
        """The board's port after a reset, which may have a new name, or its old name another board."""
        if self._usb_id:
            ports = [device for device, usb_id in _usb_ids().items() if usb_id == self._usb_id]
            if not ports:
                raise RobotConnectError(f"The board on {self.device} has left USB.")
            self.device = self.device if self.device in ports else ports[0]
        return self.device

    def close(self) -> None:
        with suppress(OSError):
            self._transport.close()
        self._transport.serial.close()  # which mpremote skips if the cable is out

    def listing(self, *paths: str) -> dict[str, str]:
        """The SHA-256 of every file at or under these paths, and FOLDER for every folder."""
        found: dict[str, str] = {}
        for path in paths:
            with self._doing(f"reading {path}"):
                found.update(self._transport.eval(f"listing({path!r})"))
        return found

    def read(self, path: str) -> bytes:
        with self._doing(f"reading {path}"):
            return bytes(self._transport.fs_readfile(path))

    def write(self, path: str, data: bytes, progress: Callable[[int, int], None] | None = None) -> None:
        """The file appears whole and checked, or not at all."""
        with self._doing(f"writing {path}"):
            self._transport.fs_writefile(_UNFINISHED, data, chunk_size=1024, progress_callback=progress)
        if self.listing(_UNFINISHED) != {_UNFINISHED: sha256(data)}:
            raise RobotConnectError(f"{path} was damaged on its way. Try another cable. {self._try_again()}")
        self.call("rename", _UNFINISHED, path)

    def call(self, function: str, *paths: str) -> None:
        """Call `os.mkdir`, `os.rmdir`, `os.remove` or `os.rename` on the board."""
        with self._doing(f"changing {paths[-1]}"):
            self._transport.exec(f"os.{function}(*{paths!r})")

    def _reach_prompt(self) -> bool:
        port = self._transport.serial
        port.timeout, port.write_timeout = 0.1, ANSWER_SECONDS
        port.write(b"\r\x03")  # Ctrl-C
        port.read(1 << 16)  # old output, a traceback, and perhaps an old banner
        port.write(b"\r\x01")  # Ctrl-A
        port.timeout = 0.5
        reached = port.read_until(_BANNER).endswith(_BANNER)
        port.timeout = ANSWER_SECONDS
        return reached

    @contextmanager
    def _doing(self, what: str) -> Iterator[None]:
        try:
            yield
        except _LINE_ERRORS as error:
            # The error's own text is left out, since it can quote the file, and that may hold a password.
            if getattr(error, "errno", None) == 28:  # ENOSPC, which mpremote passes on from the board
                cause = f"The board's flash filled up while {what}. Delete some files of your own from it."
            else:
                cause = f"The board on {self.device} failed or went away while {what}. Check its cable."
            raise RobotConnectError(f"{cause} {self._try_again()}") from None

    def _try_again(self) -> str:
        return f"Run `bugbot deploy --robot {self.device}` again: it carries on from here."


def sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _usb_ids() -> dict[str, tuple[int | None, int | None, str]]:
    """What tells each USB port's board from all others, and from its own bootloader."""
    # Past the chip's 12 digits, MicroPython's serial number is leftover memory, which a reset may change.
    return {
        port.device: (port.vid, port.pid, port.serial_number[:12])
        for port in list_ports.comports()
        if port.serial_number
    }
