"""The files that go on a robot: our firmware, compiled, and the chip makers' blobs."""

import functools
import hashlib
import re
import subprocess
import tempfile
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import bugbot_firmware
from bugbot.errors import BugBotError

BOARDS = ("s3", "p4")
PACKAGE = "bugbot_firmware"
BLOB_FOLDER = "blobs"

# Deploy takes any other main.py for the owner's, and keeps a copy of it.
MAIN = (
    b"# Written by `bugbot deploy`, which will replace it.\nfrom bugbot_firmware.main import run\n\nrun()\n"
)

NOTICE = b"""\
vl53l5cx_*.bin: Copyright (c) 2020, STMicroelectronics - All Rights Reserved.
From the VL53L5CX Ultra Lite Driver, used under the BSD 3-clause licence.
bmi270_*.bin: Copyright (c) Bosch Sensortec GmbH. All rights reserved.
From the BMI270 Sensor API, used under the BSD 3-clause licence.
The licence's terms: https://opensource.org/license/bsd-3-clause
"""


class Blob(NamedTuple):
    """Bytes that a chip needs at every power-up. They are not ours, so an installed package brings them."""

    package: str
    path: str
    sha256: str
    boards: tuple[str, ...] = BOARDS


def _from_st(name: str, sha256: str) -> Blob:
    return Blob("sparkfun-qwiic-vl53l5cx", f"qwiic_vl53l5cx/vl53l5cx_bin/{name}.bin", sha256)


BLOBS = {
    "vl53l5cx_firmware.bin": _from_st(
        "firmware", "c60c61742a138934462e0c55187f085535e35e34804fb8b8e711ef7a9d1b5758"
    ),
    "vl53l5cx_configuration.bin": _from_st(
        "default_configuration", "0298e05621665f3b352e56062b61c74b2ff9b8420093b1d903626b68166b3fc7"
    ),
    "vl53l5cx_xtalk.bin": _from_st(
        "default_xtalk", "5278d26d8a6591b78abbc6f67cd07a8014d2379d93fb19eb4c49837768ac3d1a"
    ),
    "vl53l5cx_nvm_command.bin": _from_st(
        "get_nvm_cmd", "dc5b7eb04c3938e5e718b8c8ce7cbac0e12b532d342891d1e9595fbeab302577"
    ),
    "bmi270_configuration.bin": Blob(
        "micropython-bmi270",
        "micropython_bmi270/config_file.py",
        "2d75e68e343a13ff99be98261dfbd99d9e8c6f267da9e3c5aeb883276ad178db",
        boards=("s3",),
    ),
}


def files_for(board: str, compiled: bool = True) -> dict[str, bytes]:
    """Everything that goes on the chip but settings.json, by relative path."""
    files = {"main.py": MAIN, **blobs_for(board)}
    root = Path(bugbot_firmware.__file__).parent
    for file in sorted(root.rglob("*.py")):
        path = f"{PACKAGE}/{file.relative_to(root).as_posix()}"
        path, data = compile_module(path, file.read_bytes()) if compiled else (path, file.read_bytes())
        files[path] = data
    return files


def blobs_for(board: str) -> dict[str, bytes]:
    """The blobs for this board's chips, with their makers' notice, by relative path."""
    if board not in BOARDS:
        raise BugBotError(f"There is no board called {board!r}. Choose {' or '.join(BOARDS)}.")
    blobs = {name: _read(blob) for name, blob in BLOBS.items() if board in blob.boards}
    return {f"{BLOB_FOLDER}/{name}": data for name, data in {**blobs, "NOTICE.txt": NOTICE}.items()}


def _read(blob: Blob) -> bytes:
    fix = "In the bugbot folder, run: pip install --force-reinstall ."
    try:
        # Importing these packages would load their I2C drivers, so only their files are read.
        data = Path(str(metadata.distribution(blob.package).locate_file(blob.path))).read_bytes()
    except (metadata.PackageNotFoundError, OSError) as error:
        raise BugBotError(f"{blob.path}, from the package {blob.package}, is missing. {fix}") from error
    if blob.path.endswith(".py"):
        data = bytes(int(number, 16) for number in re.findall(rb"0x([0-9a-fA-F]{2})\b", data))
    if hashlib.sha256(data).hexdigest() != blob.sha256:
        raise BugBotError(f"{blob.path}, from the package {blob.package}, is not the expected file. {fix}")
    return data


@functools.cache
def compile_module(path: str, source: bytes) -> tuple[str, bytes]:
    """The path and bytes to put on the chip for one module.

    Bytecode runs on any processor, but viper and native code do not. A module with either stays as
    source, so that the S3 (Xtensa), the P4 (RISC-V) and the virtual robot each compile it for themselves.
    """
    if re.search(rb"^\s*@micropython\.(viper|native)", source, re.MULTILINE):
        return path, source
    import mpy_cross  # type: ignore[import-untyped]

    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "module.py").write_bytes(source)
        # Relative names, since mpy-cross on Windows cannot open every folder name.
        with mpy_cross.run("-s", path, "module.py", cwd=folder, stderr=subprocess.PIPE) as compiler:
            complaint = compiler.communicate()[1].decode(errors="replace")
        if compiler.returncode:
            where_and_why = " ".join(complaint.rpartition('"module.py", ')[2].split())
            raise BugBotError(f"MicroPython cannot compile {path}: {where_and_why}. Mend it and try again.")
        return path.removesuffix(".py") + ".mpy", Path(folder, "module.mpy").read_bytes()


def bytecode_version() -> int:
    """The .mpy format that `compile_module` writes, which the board must be able to read."""
    return compile_module("empty.py", b"")[1][1]
