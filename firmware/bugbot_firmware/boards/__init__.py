"""The two robots, S3 and P4. `machine` is MicroPython's module of that name, or a look-alike."""

import json

from .. import settings as settings_file
from .board import Board

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def open_saved_board(machine: "Any", folder: str) -> Board:
    """Stop the motors and begin to start the chips. `folder` holds blobs/ and settings.json.

    Whatever is wrong with the settings, the robot can be reached.
    """
    settings = dict(settings_file.DEFAULTS)
    settings["board"] = Board.board  # unknown, until the file says
    try:
        with open(folder + "/" + settings_file.FILE) as file:
            error = _take_sound_settings(json.loads(file.read()), settings)
    except OSError:
        error = "the settings file is missing"
    except (ValueError, MemoryError):
        error = "the settings file is damaged"
    return Board(machine, settings, folder, error)


def _take_sound_settings(given: "Any", settings: "dict[str, Any]") -> "str | None":
    """One bad value need not cost the robot its name and its board. Returns what was wrong."""
    if not isinstance(given, dict):
        raise ValueError
    problem = None if "board" in given else "the settings do not say which board this is"
    for key, value in given.items():
        try:
            settings[key] = settings_file.parse(json.dumps({key: value}))[key]
        except ValueError as error:
            problem = str(error)
    return problem
