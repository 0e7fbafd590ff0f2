"""The health and the settings that a robot keeps."""

import json
from typing import Any

from bugbot.connection import transfers
from bugbot.errors import BugBotError
from bugbot.robot import Robot
from bugbot.robot.advice import OLD_FIRMWARE
from bugbot_firmware import messages, settings

Settings = dict[str, Any]


def has_chips(robot: Robot) -> bool:
    """The plain simulator has none, and so no health or settings either."""
    return robot.connection.greeting.get("board") != "sim"


def fetch_health(robot: Robot) -> dict[str, Any]:
    health: dict[str, Any] = json.loads(transfers.fetch(robot.connection, messages.HEALTH))
    return health


def fetch_settings(robot: Robot) -> Settings:
    try:
        return settings.parse(transfers.fetch(robot.connection, messages.SETTINGS).decode())
    except ValueError as error:
        raise BugBotError(f"The robot's settings cannot be used: {error}. Run `bugbot deploy`.") from None


def store_settings(robot: Robot, new: Settings) -> None:
    """The robot takes them whole or not at all."""
    transfers.upload(robot.connection, messages.SETTINGS, json.dumps(new).encode())


def set_dark_floor(robot: Robot, is_dark: bool) -> None:
    """On a dark floor the robot does not look for the mat. It keeps the choice until it is told otherwise."""
    if not has_chips(robot):
        raise BugBotError(
            "The plain simulator keeps no settings, and its floor is never dark. To practise, start "
            "`bugbot sim --serial --fault dark-floor`, and give its address to --robot."
        )
    frame = robot.status()
    if not (frame.stops_at_edges or frame.dark_floor):
        raise BugBotError(OLD_FIRMWARE)
    store_settings(robot, {**fetch_settings(robot), "dark_floor": is_dark})
