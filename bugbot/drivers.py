"""Simulated drivers, for making a recording without a person at the keys."""

import math

from bugbot.errors import BugBotError
from bugbot.frame import Frame
from bugbot.robot import Robot
from bugbot_firmware.dimensions import TIGHTEST_TURN
from bugbot_firmware.motion import clamp

_LOOK_AHEAD_CM = 13


class Teacher:
    """Sees the whole map, and aims at a point a little way along the centre line (pure pursuit)."""

    def __init__(self, robot: Robot, speed: float) -> None:
        if robot.simulator is None or robot.simulator.world.track is None:
            raise BugBotError(
                f"A simulated driver needs a simulated track to follow, and {robot.address} has none. "
                "Use --robot sim:track, or a world with a [track]."
            )
        self._robot, self._speed = robot, speed
        self._simulator, self._track = robot.simulator, robot.simulator.world.track

    def __call__(self, frame: Frame) -> None:
        self._robot.steer(self.steering(), self._speed)

    def steering(self) -> float:
        x, y, heading = self._simulator.pose
        along, _ = self._track.locate(x, y)
        aim_x, aim_y = self._track.point_at(along + _LOOK_AHEAD_CM)
        bearing = math.atan2(aim_x - x, aim_y - y) - math.radians(heading)
        # The circle that leaves along our heading and passes through the aim.
        curvature = 2 * math.sin(bearing) / math.hypot(aim_x - x, aim_y - y)
        return float(clamp(curvature * TIGHTEST_TURN, 1.0))
