"""Putting the firmware on a robot.

main.py is the only thing that starts the firmware. It is taken away before the first change and put back
after the last, so a deploy that is cut off leaves a robot that sits still, never a mixture that runs.
"""

import itertools
import json
import logging
import os
import threading
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from bugbot.connection import Connection
from bugbot.errors import BugBotError, RobotConnectError
from bugbot.links.serial import SerialLink
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.robot import Robot, usb
from bugbot.robot.connect import named_address, port_key
from bugbot_firmware import settings, wifi

from . import firmware_files
from .board_shell import BOOT_SECONDS, FOLDER, BoardShell, Identity, sha256
from .firmware_files import BLOB_FOLDER, BLOBS, BOARDS, PACKAGE
from .names import Names, check_never_given, remember
from .pairing import JOIN_SECONDS, Network, pair

log = logging.getLogger("bugbot")

OLDEST_MICROPYTHON = (1, 27)  # before this, writing to USB could hang the loop that stops the motors
OLDEST_ON_P4 = (1, 28)  # before this, viper on RISC-V changed a variable that was used as an index

_compiling = threading.Lock()  # so that a class set's firmware is compiled once, not once for each


class Deployed(NamedTuple):
    name: str
    board: str
    device: str
    micropython: str
    copied: list[str]
    removed: list[str]
    wifi_address: str | None


def deploy(
    address: str | None = None,
    name: str | None = None,
    board: str | None = None,
    network: Network | None = None,
    on_progress: OnProgress = unwatched,
    names: Names | None = None,
) -> Deployed:
    """Bring a robot's firmware up to date, restart it, and check that it greets us.

    With a `network`, the robot joins it from now on, and this laptop is paired with the robot.
    Deploys that run at once must share their `names`, from `names_in_use`.
    """
    if name is not None and not _is_setting("name", name):
        raise BugBotError(f"{name!r} cannot be a robot's name. Use 1 to 24 of a-z, A-Z, 0-9, - and _.")
    on_progress(Progress("Stopping the robot", 0, 1))
    port = _port_for(address)
    names = names or Names(each for each in usb.candidate_ports() if port_key(each.device) != port_key(port))
    with closing(BoardShell(port)) as shell:
        shell.interrupt()
        try:
            _check_micropython(shell.identity, OLDEST_MICROPYTHON)
            board = detect_board(shell.identity.machine, board)
            if board == "p4":
                _check_micropython(shell.identity, OLDEST_ON_P4)
        finally:
            # After a drive the watchdog is running, and only a reset stops it. A board that we have
            # refused goes back to what it was doing.
            shell.reset()
        shell.interrupt()
        old_name = _usable(_read_settings(shell)[1]).get("name")
        try:
            if name and name != old_name and shell.serial_number:
                check_never_given(name, shell.serial_number)
            name = names.choose(port, shell.identity.chip_id, old_name, name)
        except BugBotError:
            shell.reset()
            raise
        with _compiling:
            files = firmware_files.files_for(board)
        if network:
            files[wifi.FILE] = pair(shell, network)
        files[settings.FILE] = _settings_file(shell, name, board)
        copied, removed = update_files(shell, files, on_progress)
        if shell.serial_number:
            remember(name, shell.serial_number)
        on_progress(Progress("Restarting the robot", 1, 1))
        shell.reset()
        name, wifi_address = _await_greeting(shell, on_wifi=network is not None)
    return Deployed(name, board, shell.device, _dotted(shell.identity.version), copied, removed, wifi_address)


def names_in_use(addresses: Sequence[str]) -> Names:
    """Ask the robots on USB, and any at these ports, before a deploy to several stops them."""
    given = [usb.Port(address.strip(), in_bootloader=False) for address in addresses if ":" not in address]
    return Names({port_key(port.device): port for port in given + usb.candidate_ports()}.values())


def _port_for(address: str | None) -> str:
    address = named_address(address)
    kind = address.lower().partition(":")[0]
    if kind == "tcp":
        raise BugBotError("Deploy needs a cable. Plug the robot in, and use --robot usb.")
    if kind == "sim":
        raise BugBotError("The simulator needs no deploy. For a robot on a cable, add --robot usb.")
    return usb.choose_port(address or None)


def _check_micropython(identity: Identity, oldest: tuple[int, int]) -> None:
    if identity.python != "micropython" or identity.version < oldest:
        raise RobotConnectError(
            f"The board has {identity.python} {_dotted(identity.version)}, and needs MicroPython "
            f"{_dotted(oldest)} or later. Nothing was changed. {usb.flashing_advice()}"
        )
    if identity.bytecode_version != firmware_files.bytecode_version():
        raise RobotConnectError(
            f"MicroPython {_dotted(identity.version)} on the board reads .mpy format "
            f"{identity.bytecode_version}, but this bugbot writes {firmware_files.bytecode_version()}. "
            f"Nothing was changed. Update bugbot, or install MicroPython 1.29: {usb.flashing_advice()}"
        )


def detect_board(machine: str, chosen: str | None) -> str:
    """The board that MicroPython's description of its machine means, or else the one that was chosen."""
    chip = machine.lower().replace("-", "")
    detected = next((board for board in BOARDS if f"esp32{board}" in chip), None)
    if detected and chosen not in (None, detected):
        raise BugBotError(
            f"This board is {machine!r}, not {chosen}, and the pins differ. Nothing was changed. "
            "Leave out --board."
        )
    if board := detected or chosen:
        return board
    raise BugBotError(
        f"This board is {machine!r}, which names neither an ESP32-S3 nor an ESP32-P4. Nothing was "
        "changed. If it is a BugBot, add --board s3 or --board p4."
    )


def _read_settings(shell: BoardShell) -> tuple[bytes, Any]:
    """The board's file, and its JSON, which is None if it is damaged."""
    file = shell.read(settings.FILE) if shell.listing(settings.FILE) else b"{}"
    try:
        return file, json.loads(file)
    except ValueError:
        return file, None


def _usable(old: Any) -> dict[str, Any]:
    return {key: old[key] for key in old if _is_setting(key, old[key])} if isinstance(old, dict) else {}


def _settings_file(shell: BoardShell, name: str, board: str) -> bytes:
    """The robot's own settings, changed no more than they must be."""
    old_file, old = _read_settings(shell)
    kept = _usable(old)
    if kept != old:
        copy = _free_name(shell, settings.FILE)
        shell.write(copy, old_file)
        log.warning(
            f"Not all of {settings.FILE} on {shell.device} could be used. It is kept on the board as {copy}. "
            "Run `bugbot doctor` to calibrate again."
        )
    new = {**kept, "version": settings.VERSION, "name": name, "board": board}
    # An editor may have added a byte order mark, which Python reads past but the robot does not.
    return old_file if new == old and old_file.isascii() else json.dumps(new).encode()


def _is_setting(key: str, value: Any) -> bool:
    with suppress(ValueError):
        return bool(settings.parse(json.dumps({key: value})))
    return False


def update_files(
    shell: BoardShell, files: dict[str, bytes], on_progress: OnProgress
) -> tuple[list[str], list[str]]:
    """Make the board hold `files`. Returns the paths copied and the paths removed."""
    there = shell.listing(*sorted({path.split("/")[0] for path in files}), "boot.py")
    changed = [path for path, data in files.items() if there.get(path) != sha256(data)]
    stale = _stale(there, files)

    # MicroPython makes a boot.py of comments. One with code in it runs before us, and may never finish.
    if "boot.py" in there and _has_code(shell.read("boot.py")):
        _set_aside(shell, "boot.py")
    if "main.py" in there and "main.py" in changed:
        _set_aside(shell, "main.py")
    elif "main.py" in there and (changed or stale):
        shell.call("remove", "main.py")
    if not changed and not stale:
        return [], []

    for path in stale:
        shell.call("rmdir" if there[path] == FOLDER else "remove", path)
    for folder in sorted(_folders(changed) - there.keys()):
        shell.call("mkdir", folder)
    done, total = 0, sum(len(files[path]) for path in changed)

    def show(written: int, _size: int) -> None:
        on_progress(Progress("Copying the firmware", done + written, total))

    for path in changed:
        if path != "main.py":
            shell.write(path, files[path], show)
            done += len(files[path])
    shell.write("main.py", files["main.py"])
    return changed, stale


def _stale(there: dict[str, str], files: dict[str, bytes]) -> list[str]:
    """Our modules and blobs that are no longer wanted, and then the folders that this empties."""
    our_blobs = {f"{BLOB_FOLDER}/{name}" for name in BLOBS}
    stale: list[str] = []
    staying = list(files)
    for path in sorted(there.keys() - files.keys(), reverse=True):  # a folder comes after what is in it
        if there[path] == FOLDER:
            # Even an empty folder would be imported in place of a module of the same name.
            ours = path.startswith(f"{PACKAGE}/") and path not in _folders(staying)
        else:
            ours = path in our_blobs or (path.startswith(f"{PACKAGE}/") and path.endswith((".py", ".mpy")))
        (stale if ours else staying).append(path)
    return stale


def _folders(paths: list[str]) -> set[str]:
    return {str(folder) for path in paths for folder in PurePosixPath(path).parents} - {"."}


def _has_code(source: bytes) -> bool:
    return any(line.strip()[:1] not in (b"", b"#") for line in source.splitlines())


def _set_aside(shell: BoardShell, path: str) -> None:
    copy = _free_name(shell, path)
    shell.call("rename", path, copy)
    log.warning(f"The board on {shell.device} had a {path} that is not ours. It is kept there as {copy}.")


def _free_name(shell: BoardShell, path: str) -> str:
    stem, suffix = os.path.splitext(path)
    names = (f"{stem}_kept_{number}{suffix}" for number in itertools.count(1))
    return next(name for name in names if not shell.listing(name))


def _await_greeting(shell: BoardShell, on_wifi: bool) -> tuple[str, str | None]:
    """The name that the restarted robot gives, and its address on Wi-Fi if it has joined in time."""
    give_up_at = time.monotonic() + BOOT_SECONDS
    while time.monotonic() < give_up_at:
        with (
            suppress(BugBotError),  # the port comes and goes while the board boots
            closing(SerialLink(shell.find_again())) as link,
            Robot(Connection(link, "bugbot deploy")) as robot,
        ):
            join_by = time.monotonic() + JOIN_SECONDS * on_wifi
            while not robot.wifi_address and time.monotonic() < join_by:
                robot.connection.start_again()  # the address is in the greeting
                robot.wait(0.3)
            return robot.name, robot.wifi_address
        time.sleep(0.1)
    raise RobotConnectError(
        "The firmware was copied and checked, but the robot did not greet us after its reset. Switch it "
        f"off and on, and run `bugbot list`. To see why it stops, run `mpremote connect {shell.device} repl` "
        "and press Ctrl-D."
    )


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
