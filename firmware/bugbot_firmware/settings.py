"""What one robot keeps about itself: its name, its board and its calibration."""

import json
import os

from .drivers import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

FILE = "settings.json"
VERSION = 1
_MOST_BRACKETS = const(20)

# Motor lists run front left, front right, back left, back right.
DEFAULTS: "dict[str, Any]" = {
    "version": VERSION,
    "name": "bugbot",
    "board": "s3",
    "motor_order": [0, 1, 2, 3],  # which of the board's outputs drives each corner
    "motor_signs": [1, 1, 1, 1],  # -1 where the leads are reversed
    "motor_gains": [1.0, 1.0, 1.0, 1.0],  # stronger motors are held back to match the weakest
    "min_power": 0.0,  # the output at which a motor starts to turn
    "full_speed": 20.0,  # cm/s at 100 percent
    "gyro_sign": 0,  # 1 or -1 times the chip's own clockwise; 0 to go by gravity
    # From the sensor's zones to the grid: transpose, then flip, then shift the level rows to 2 and 3.
    "transpose": False,
    "flip_rows": False,
    "flip_columns": False,
    "level_row": 2,  # the upper of the two level rows, after flipping
    "calibrated": False,
    "dark_floor": False,  # then it does not look for the mat, and cannot stop at an edge
}


def _between(value: "Any", low: float, high: float) -> bool:
    return isinstance(value, (int, float)) and low <= value <= high


def _is_sound(key: str, value: "Any") -> bool:
    if key.startswith("motor_") and not (isinstance(value, list) and len(value) == 4):
        return False
    if key == "name":
        allowed = "abcdefghijklmnopqrstuvwxyz0123456789-_"
        return isinstance(value, str) and 0 < len(value) <= 24 and all(c in allowed for c in value.lower())
    if key == "motor_order":
        return all(output in value and type(value[output]) is int for output in range(4))
    if key == "motor_signs":
        return all(sign in (1, -1) for sign in value)
    if key == "motor_gains":
        return all(_between(gain, 0.2, 1) for gain in value)
    if key == "min_power":
        return _between(value, 0, 0.8)
    if key == "full_speed":
        return _between(value, 1, 100)
    choices: dict[str, Any] = {"version": (VERSION,), "board": ("s3", "p4"), "gyro_sign": (0, 1, -1)}
    choices["level_row"] = (1, 2, 3)
    return type(value) is type(DEFAULTS[key]) and value in choices.get(key, (True, False))


def parse(text: str) -> "dict[str, Any]":
    """Settings from JSON, with defaults for what is left out. Raises ValueError, naming what is wrong."""
    if text.count("[") + text.count("{") > _MOST_BRACKETS:
        raise ValueError("the settings are nested too deeply")
    given = json.loads(text)
    if not isinstance(given, dict):
        raise ValueError("the settings are not a JSON object")
    settings = dict(DEFAULTS)
    for key, value in given.items():
        if key not in DEFAULTS or not _is_sound(key, value):
            raise ValueError("the setting " + key + " is unknown or out of range")
        settings[key] = value
    return settings


def load(path: str = FILE) -> "dict[str, Any]":
    with open(path) as file:
        return parse(file.read())


def save(settings: "dict[str, Any]", path: str = FILE) -> None:
    """A rename is all or nothing, so losing power now leaves the old settings whole."""
    with open(path + ".new", "w") as file:
        file.write(json.dumps(settings))
    # MicroPython has only `rename`, and on Windows only `replace` will take an old file's place.
    getattr(os, "replace", os.rename)(path + ".new", path)
