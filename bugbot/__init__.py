"""Drive a BugBot, real or simulated, and teach it.

from bugbot import *
connect()
while distance() > 20:
    forward(50)
stop()
"""

import importlib
import sys
from typing import TYPE_CHECKING, Any

from .connecting import connect
from .errors import BugBotError, DataError, ModelError, RobotBusyError, RobotConnectError
from .frame import Frame
from .lesson import (
    arm,
    backward,
    battery,
    bumped,
    camera_image,
    clock,
    distance,
    drive,
    emergency_stop,
    forward,
    heading,
    imu,
    led,
    left,
    position,
    readings,
    reset_heading,
    reset_position,
    right,
    servo,
    spin_left,
    spin_right,
    steer,
    stop,
    tof_grid,
    turn,
    velocity,
    wait,
)
from .robot import Robot

if TYPE_CHECKING:
    from .learn.classifier import Classifier
    from .learn.model_file import load
    from .learn.steering import Steering

__all__ = [
    "BugBotError",
    "Classifier",
    "DataError",
    "Frame",
    "ModelError",
    "Robot",
    "RobotBusyError",
    "RobotConnectError",
    "Steering",
    "arm",
    "backward",
    "battery",
    "bumped",
    "camera_image",
    "clock",
    "connect",
    "distance",
    "drive",
    "emergency_stop",
    "forward",
    "go",
    "heading",
    "imu",
    "led",
    "left",
    "load",
    "position",
    "readings",
    "reset_heading",
    "reset_position",
    "right",
    "servo",
    "spin_left",
    "spin_right",
    "steer",
    "stop",
    "tof_grid",
    "turn",
    "velocity",
    "wait",
]

# These need numpy, which a program that only drives a real robot need not wait for.
_LEARNING = {"Classifier": "classifier", "Steering": "steering", "load": "model_file"}


def __getattr__(name: str) -> Any:
    if name not in _LEARNING:
        raise AttributeError(f"module 'bugbot' has no attribute {name!r}")
    return getattr(importlib.import_module(f".learn.{_LEARNING[name]}", __name__), name)


def go(address: str | None = None, seed: int | None = None) -> Robot:
    """Do what `from bugbot import *` and `connect()` do, in one call."""
    sys._getframe(1).f_globals.update({name: getattr(sys.modules[__name__], name) for name in __all__})
    return connect(address, seed)
