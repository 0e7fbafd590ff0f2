"""Simulated drivers, for making a recording without a person at the keys."""

import math
import random
from collections import deque

from bugbot.errors import BugBotError
from bugbot.frame import Frame
from bugbot.robot import Robot
from bugbot_firmware.dimensions import TIGHTEST_TURN
from bugbot_firmware.motion import clamp

_LOOK_AHEAD_CM = 13
_REACTION_SECONDS = 0.25
_WORTH_A_KEY = 0.4  # a gentler turn than this is not worth pressing a key for
_MISJUDGEMENT = 0.1  # how far out a glance is, in steering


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


class Clumsy(Teacher):
    """Drives like a person with two keys: full left, straight or full right, a quarter of a second late."""

    def __init__(self, robot: Robot, speed: float, seed: int | None = None) -> None:
        super().__init__(robot, speed)
        self._random = random.Random(seed)
        self._decided: deque[tuple[float, float]] = deque()  # when each choice reaches the fingers
        self._pressed = 0.0

    def __call__(self, frame: Frame) -> None:
        wanted = self.steering() + self._random.gauss(0, _MISJUDGEMENT)
        choice = math.copysign(1, wanted) if abs(wanted) > _WORTH_A_KEY else 0.0
        self._decided.append((frame.time + _REACTION_SECONDS, choice))
        while self._decided[0][0] <= frame.time:
            _, self._pressed = self._decided.popleft()
        self._robot.steer(self._pressed, self._speed)
