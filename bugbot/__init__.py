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
    from bugbot.challenges.marking import mark as mark
    from bugbot.data.recording import read_recording as read_recording
    from bugbot.data.table import read_table as read_table
    from bugbot.learn.classifier import Classifier
    from bugbot.learn.classifier_training import train_classifier as train_classifier
    from bugbot.learn.image_steering import fit_images as fit_images
    from bugbot.learn.load import load
    from bugbot.learn.retina import retina as retina
    from bugbot.learn.steering import Steering
    from bugbot.learn.steering_trainer import train_steering as train_steering
    from bugbot.practice import practise as practise

refuse_shadowing(sys.path[0])

# These need numpy, which a program that only drives a real robot need not wait for.
__getattr__, _, _ = lazy_loader.attach(
    __name__,
    ["alvinn", "collecting_by_hand", "data", "hand_driving", "league", "learn", "pilot", "practice", "race"],
    {
        "challenges.marking": ["mark"],
        "data.recording": ["read_recording"],
        "data.table": ["read_table"],
        "learn.classifier": ["Classifier"],
        "learn.classifier_training": ["train_classifier"],
        "learn.image_steering": ["fit_images"],
        "learn.load": ["load"],
        "learn.retina": ["retina"],
        "learn.steering": ["Steering"],
        "learn.steering_trainer": ["train_steering"],
        "practice": ["practise"],
    },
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
