"""Drive a BugBot, real or simulated, and teach it.

from bugbot import *
connect()
while distance() > 20:
    forward(50)
stop()
"""

import sys
from typing import TYPE_CHECKING

import lazy_loader

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, DataError, ModelError, RobotBusyError, RobotConnectError
from bugbot.files import refuse_shadowing
from bugbot.robot import Robot, lacking, lesson
from bugbot.robot.connect import connect
from bugbot.robot.lesson import *  # noqa: F403

if TYPE_CHECKING:
    from bugbot.learn.classifier import Classifier
    from bugbot.learn.load import load
    from bugbot.learn.steering import Steering

refuse_shadowing(sys.path[0])

# These need numpy, which a program that only drives a real robot need not wait for.
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    ["alvinn", "collecting_by_hand", "data", "hand_driving", "league", "learn", "pilot", "practice", "race"],
    {"learn.classifier": ["Classifier"], "learn.steering": ["Steering"], "learn.load": ["load"]},
)

__all__ = ["BugBotError", "DataError", "ModelError", "RobotBusyError", "RobotConnectError"]
__all__ += ["Classifier", "Frame", "Robot", "Steering", "connect", "go", "load"]
__all__ += lesson.__all__
__all__ += lacking.CALLS
globals().update(lacking.CALLS)


def go(address: str | None = None, seed: int | None = None) -> Robot:
    """Do what `from bugbot import *` and `connect()` do, in one call."""
    theirs = sys._getframe(1).f_globals
    kept = theirs.keys() & {*lacking.CALLS, "draw", "plot", "tone", "trace"}  # likely names for their own
    theirs.update({name: getattr(sys.modules[__name__], name) for name in __all__ if name not in kept})
    return connect(address, seed)
