"""The lessons' bare names, such as `forward()`. Each calls that method of `current_robot()`."""

import functools
import inspect
from collections.abc import Callable
from typing import Concatenate, ParamSpec, TypeVar

from bugbot.robot import Robot
from bugbot.robot.connect import current_robot
from bugbot.robot.variable_trace import trace

__all__ = [
    "arm",
    "backward",
    "battery",
    "bumped",
    "camera_image",
    "clock",
    "distance",
    "draw",
    "drive",
    "emergency_stop",
    "forward",
    "heading",
    "imu",
    "led",
    "left",
    "no_tone",
    "plot",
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
    "tone",
    "trace",
    "turn",
    "velocity",
    "wait",
]  # fmt: skip

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def _bare(method: Callable[Concatenate[Robot, Arguments], Result]) -> Callable[Arguments, Result]:
    @functools.wraps(method)
    def call(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        return method(current_robot(), *args, **kwargs)

    # So that help(forward) does not show `self`.
    signature = inspect.signature(method)
    vars(call)["__signature__"] = signature.replace(parameters=list(signature.parameters.values())[1:])
    return call


forward = _bare(Robot.forward)
backward = _bare(Robot.backward)
left = _bare(Robot.left)
right = _bare(Robot.right)
spin_left = _bare(Robot.spin_left)
spin_right = _bare(Robot.spin_right)
turn = _bare(Robot.turn)
drive = _bare(Robot.drive)
steer = _bare(Robot.steer)
stop = _bare(Robot.stop)
emergency_stop = _bare(Robot.emergency_stop)
arm = _bare(Robot.arm)
wait = _bare(Robot.wait)
clock = _bare(Robot.clock)
distance = _bare(Robot.distance)
tof_grid = _bare(Robot.tof_grid)
readings = _bare(Robot.readings)
heading = _bare(Robot.heading)
position = _bare(Robot.position)
velocity = _bare(Robot.velocity)
imu = _bare(Robot.imu)
reset_heading = _bare(Robot.reset_heading)
reset_position = _bare(Robot.reset_position)
battery = _bare(Robot.battery)
bumped = _bare(Robot.bumped)
camera_image = _bare(Robot.camera_image)
led = _bare(Robot.led)
servo = _bare(Robot.servo)
tone = _bare(Robot.tone)
no_tone = _bare(Robot.no_tone)
plot = _bare(Robot.plot)
draw = _bare(Robot.draw)
