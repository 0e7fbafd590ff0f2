"""What the studio knows of a net that is on the robot, to drive with no laptop. Use it in the robot's thread.

The robot does not report that it has one. So this follows everything that makes it forget.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, RobotBusyError
from bugbot.learn.model import Model
from bugbot.pilot.untethered import IDLE_SECONDS, call_off, untether
from bugbot.robot import Robot
from bugbot_firmware.messages import LONGEST_UNTETHERED

from .views import View

_SURE_FRAMES = 4  # a driver who hangs up leaves the motors running for one more report


class SentOff:
    def __init__(self, tell: Callable[[str, Any], None]) -> None:
        self.net: View | None = None  # its name, seconds and speed; or none of them, if another sent it
        self.ended: str | None = None  # why the robot no longer has it, in words that follow "because"
        self._tell = tell
        self._boot: object = None
        self._robot_name = ""
        self._idle_since = 0.0
        self._frames_alone = 0

    def send(self, robot: Robot, name: str, model: Model, seconds: float, speed: float) -> None:
        if not (isinstance(seconds, int | float) and 1 <= seconds <= LONGEST_UNTETHERED):
            raise BugBotError(f"With no cable, it can drive for 1 to {LONGEST_UNTETHERED} seconds at a time.")
        self.ended = None
        untether(robot, model, seconds, speed)
        self._begin(robot, {"name": name, "seconds": seconds, "speed": speed})

    def call_off(self, robot: Robot, why: str) -> None:
        if self.net is not None:
            with suppress(RobotBusyError):  # then another driver's move has done it
                call_off(robot)
            self._end(why)

    def found_again(self) -> None:
        """It may have driven while it was out of reach."""
        self._idle_since = time.monotonic()

    def follow(self, robot: Robot, frame: Frame) -> None:
        """Call it with each new report."""
        is_moving = any(frame.motors)
        is_alone = is_moving and not (frame.we_drive or frame.other_driver) and robot.board != "replay"
        self._frames_alone = self._frames_alone + 1 if is_alone else 0
        if self.net is None:
            if self._frames_alone >= _SURE_FRAMES:
                self._begin(robot, {})
        elif robot.name != self._robot_name:
            self.net = None
            self._tell("notice", f"This is another robot. {self._robot_name} may still drive by itself.")
            self._tell("changed", None)
        elif robot.connection.greeting["boot"] != self._boot:
            self._end("the robot restarted")
        elif frame.other_driver:
            self._end(f"{frame.other_driver} took the robot")
        elif is_moving:
            self._idle_since = time.monotonic()
        elif time.monotonic() - self._idle_since > IDLE_SECONDS:
            self.call_off(robot, f"nobody started it for {IDLE_SECONDS // 60} minutes")

    def _begin(self, robot: Robot, net: View) -> None:
        self.net, self.ended, self._robot_name = net, None, robot.name
        self._boot, self._idle_since = robot.connection.greeting["boot"], time.monotonic()
        self._tell("changed", None)

    def _end(self, why: str) -> None:
        self.net, self.ended, self._frames_alone = None, why, 0
        self._tell("notice", f"The drive with no cable is off, because {why}.")
        self._tell("changed", None)
