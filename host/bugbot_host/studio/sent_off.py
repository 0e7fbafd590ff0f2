"""A net that is on the robot, to drive with no laptop. Use this in the robot's thread.

The robot reports whether it has one. This adds which net it is, and why it has gone.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bugbot.errors import BugBotError, RobotBusyError
from bugbot.learn.model import Model
from bugbot.pilot.untethered import call_off, untether
from bugbot.robot import Robot
from bugbot_firmware.messages import LONGEST_UNTETHERED

from .views import View


class SentOff:
    def __init__(self, tell: Callable[[str, Any], None]) -> None:
        self.net: View | None = None  # its name, seconds and speed; or none of them, if another sent it
        self.ended: str | None = None  # why the robot no longer has it, in words that follow "because"
        self._tell = tell
        self._boot: object = None
        self._robot_name = ""

    def send(self, robot: Robot, name: str, model: Model, seconds: float, speed: float) -> None:
        if not (isinstance(seconds, int | float) and 1 <= seconds <= LONGEST_UNTETHERED):
            raise BugBotError(f"With no cable, it can drive for 1 to {LONGEST_UNTETHERED} seconds at a time.")
        self.ended = None
        untether(robot, model, seconds, speed)
        self._begin(robot, {"name": name, "seconds": seconds, "speed": speed})

    def call_off(self, robot: Robot, why: str) -> None:
        if robot.connection.frame.untethered:
            with suppress(RobotBusyError):  # then the page goes on saying that it has the net
                call_off(robot)
            if not robot.connection.frame.untethered:
                self._end(why)

    def follow(self, robot: Robot) -> None:
        """Call it with each new report."""
        frame = robot.connection.frame
        if self.net is None:
            if frame.untethered:
                self._begin(robot, {})
        elif robot.name != self._robot_name:
            self.net = None
            self._tell("notice", f"This is another robot. {self._robot_name} may still drive by itself.")
            self._tell("changed", None)
        elif robot.connection.greeting["boot"] != self._boot:
            self._end("the robot restarted")
        elif not frame.untethered:
            other = frame.other_driver
            self._end(f"{other} took the robot" if other else "it stood idle too long, or a laptop moved it")

    def _begin(self, robot: Robot, net: View) -> None:
        self.net, self.ended = net, None
        self._robot_name, self._boot = robot.name, robot.connection.greeting["boot"]
        self._tell("changed", None)

    def _end(self, why: str) -> None:
        self.net, self.ended = None, why
        self._tell("notice", f"The drive with no cable is off, because {why}.")
        self._tell("changed", None)
