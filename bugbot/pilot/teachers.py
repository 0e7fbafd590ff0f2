"""Simulated drivers, for making a recording without a person at the keys."""

import cmath
import math
import random
from collections import deque
from typing import Any

from bugbot.errors import BugBotError
from bugbot.pilot.driver import Decision, Driver
from bugbot.robot import Robot
from bugbot_firmware.motion import clamp
from bugbot_sim.geometry import pure_pursuit

_LOOK_AHEAD_CM = 13
_REACTION_SECONDS = 0.25
_WORTH_A_KEY = 0.4  # a gentler turn than this is not worth pressing a key for
_MISJUDGEMENT = 0.1  # how far out a glance is, in steering


class Teacher(Driver):
    """Sees the whole map, and aims at a point a little way along the centre line."""

    ends_at = frozenset()

    def start(self, robot: Robot) -> None:
        if robot.simulator is None or robot.simulator.world.track is None:
            raise BugBotError(
                f"A simulated driver needs a simulated track to follow, and {robot.address} has none. "
                "Use --robot sim:track, or a world with a [track]."
            )
        super().start(robot)
        self._simulator, self._track = robot.simulator, robot.simulator.world.track

    def decide(self, frame: Any) -> Decision:
        x, y, heading = self._simulator.pose
        along, _ = self._track.locate(x, y)
        aim = complex(*self._track.point_at(along + _LOOK_AHEAD_CM)) - complex(x, y)
        return Decision(clamp(pure_pursuit(aim * cmath.exp(1j * math.radians(heading))), 1.0), self.speed)


class Clumsy(Teacher):
    """Drives like a person with two keys: full left, straight or full right, a quarter of a second late."""

    def __init__(self, speed: float, seed: int | None = None) -> None:
        super().__init__(speed)
        self._random = random.Random(seed)
        self._decided: deque[tuple[float, float]] = deque()  # when each choice reaches the fingers
        self._pressed = 0.0

    def decide(self, frame: Any) -> Decision:
        wanted = super().decide(frame).steering + self._random.gauss(0, _MISJUDGEMENT)
        choice = math.copysign(1, wanted) if abs(wanted) > _WORTH_A_KEY else 0.0
        self._decided.append((frame.time + _REACTION_SECONDS, choice))
        while self._decided[0][0] <= frame.time:
            _, self._pressed = self._decided.popleft()
        return Decision(self._pressed, self.speed)
