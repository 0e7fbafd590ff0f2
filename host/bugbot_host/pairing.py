"""Pairing over USB: whoever can plug the robot in may drive it over Wi-Fi."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from bugbot.errors import BugBotError
from bugbot.links import pairing_keys
from bugbot_firmware import messages, wifi

from .board_shell import BoardShell

JOIN_SECONDS = 25


@dataclass(frozen=True)
class Network:
    name: str
    password: str = field(repr=False)  # empty for an open network

    def __post_init__(self) -> None:
        if not 0 < len(self.name.encode()) <= 32:
            raise BugBotError("A Wi-Fi network's name has 1 to 32 characters. Check it, and try again.")
        if self.password and not 8 <= len(self.password.encode()) <= 64:
            raise BugBotError("A Wi-Fi password has 8 to 64 characters. Check it, and try again.")


def pair(shell: BoardShell, network: Network) -> bytes:
    """Keep the robot's key on this laptop, and return the robot's new wifi.json.

    A robot that has a key keeps it, so that the laptops that paired before stay paired.
    """
    key, port = pairing_keys.new_robot_key(), messages.PORT
    if shell.listing(wifi.FILE):
        with suppress(ValueError, KeyError, TypeError):
            old = json.loads(shell.read(wifi.FILE))
            if len(bytes.fromhex(old["key"])) == len(key):
                key, port = bytes.fromhex(old["key"]), old.get("port", port)
    pairing_keys.keep_robot_key(key)
    settings = {"network": network.name, "password": network.password, "key": key.hex(), "port": port}
    return json.dumps(settings, ensure_ascii=False).encode()
