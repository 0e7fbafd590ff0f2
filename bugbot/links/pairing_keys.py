"""The two kinds of key: a bridge's, which is in its address, and a robot's, which a paired laptop keeps."""

import hashlib
import os
import secrets
from pathlib import Path

import click

from bugbot_firmware.signing import key_id

ROBOT_KEY_PREFIX = "robot-"  # in an address, before the key in hex
_EASY_TO_COPY = "23456789abcdefghjkmnpqrstuvwxyz"  # no 0 and o, or 1, i and l


def new_bridge_key() -> str:
    """79 random bits, short enough to copy from a whiteboard."""
    return "-".join("".join(secrets.choice(_EASY_TO_COPY) for _ in range(4)) for _ in range(4))


def curve_keys(bridge_key: str) -> tuple[bytes, bytes]:
    """The bridge's public and secret CURVE keys. Neither is ever sent, and a caller needs the public one."""
    import zmq
    from zmq.utils import z85

    seed = hashlib.sha256(b"bugbot bridge " + bridge_key.lower().replace("-", "").encode()).digest()
    secret = z85.encode(seed)
    return zmq.curve_public(secret), secret


def new_robot_key() -> bytes:
    return secrets.token_bytes(16)


def keep_robot_key(key: bytes) -> None:
    """Pair this laptop, in a file that only this user may read."""
    path = _robot_key_file(key_id(key))
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_privately(path, key.hex())


def write_privately(path: Path, text: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w", encoding="utf-8") as file:
        file.write(text)


def find_robot_key(wanted_id: bytes) -> bytes | None:
    try:
        return bytes.fromhex(_robot_key_file(wanted_id).read_text("ascii"))
    except (OSError, ValueError):
        return None


def _robot_key_file(its_id: bytes) -> Path:
    return Path(click.get_app_dir("bugbot", roaming=False), "paired", f"{its_id.hex()}.key")
