"""Puts a virtual robot on "Wi-Fi": its firmware's own port, on loopback."""

import json
import socket
from pathlib import Path

from bugbot.errors import BugBotError
from bugbot.links import pairing_keys
from bugbot_firmware import messages, wifi

_OUR_NETWORK = "bugbot sim"


def set_up(flash: Path) -> str:
    """Give the robot a network and a throw-away key, unless a deploy has. Returns its address."""
    path = flash / wifi.FILE
    if not path.exists():
        settings = {"network": _OUR_NETWORK, "password": "", "key": pairing_keys.new_robot_key().hex()}
        pairing_keys.write_privately(path, json.dumps({**settings, "port": _free_port(0)}))
    try:
        settings = json.loads(path.read_bytes())
        address = f"tcp://127.0.0.1:{_free_port(int(settings.get('port', messages.PORT)))}"
        # A key from a deploy is a secret, and the laptop that paired has it already.
        is_ours = settings["network"] == _OUR_NETWORK
        return f"{address}/{pairing_keys.ROBOT_KEY_PREFIX}{settings['key']}" if is_ours else address
    except (ValueError, KeyError, AttributeError, OverflowError) as error:
        raise BugBotError(f"{path} is damaged. Delete it, and try again.") from error
    except OSError as error:
        raise BugBotError(
            f"The port that {path} names is in use. Close the other robot or bridge."
        ) from error


def _free_port(wanted: int) -> int:
    with socket.create_server(("127.0.0.1", wanted)) as trial:
        return int(trial.getsockname()[1])
