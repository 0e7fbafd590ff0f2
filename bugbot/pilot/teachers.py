"""Simulated drivers, for making a recording without a person at the keys."""

import math
import random
from collections import deque
from typing import Any

import numpy as np

from bugbot.errors import BugBotError
from bugbot.pilot.driver import Decision, Driver
from bugbot.pilot.line import MIDDLE, STEP, DrivingLine, Loops
from bugbot.robot import Robot
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import pure_pursuit

_REACTION_SECONDS = 0.25
_WORTH_A_KEY = 0.4  # a gentler turn than this is not worth pressing a key for
_MISJUDGEMENT = 0.1  # how far out a glance is, in steering


class Teacher(Driver):
    """Sees the whole map, and aims at a point a little way along its line."""

    ends_at = frozenset()
    boldness: Any = 1.0  # at 1 it takes its line, and at 0 a cautious one
    foresight = 0.3  # seconds; it steers from where it will be by the time that its motors obey

    def __init__(self, speed: float, line: DrivingLine = MIDDLE) -> None:
        super().__init__(speed)
        self._line = line

    def start(self, robot: Robot) -> None:
        if robot.simulator is None or robot.simulator.world.track is None:
            raise BugBotError(
                f"A simulated driver needs a simulated track to follow, and {robot.address} has none. "
                "Use --robot sim:track, or a world with a [track]."
            )
        super().start(robot)
        self.start_fleet(robot.simulator.fleet)

    def start_fleet(self, fleet: Fleet) -> None:
        self._fleet, self._bold = fleet, Loops(fleet.worlds, self._line.round)
        self._cautious = Loops(fleet.worlds, lambda world: self._line.round(world, cautious=True))
        self._look_ahead = np.array(
            [13 if each.track and each.track.width < 26 else 15 for each in fleet.worlds]
        )
        self._passed = np.zeros(len(fleet.worlds), int)  # each robot's nearest point
        self._before: tuple[Any, Any, int] | None = None
        self.astray = np.zeros(len(fleet.worlds))  # cm from the line

    def point(self, number: Any) -> Any:
        """That point of each robot's line."""
        cautious = self._cautious.point(number)
        return cautious + self.boldness * (self._bold.point(number) - cautious)

    def decide(self, frame: Any) -> Decision:
        fleet = self._fleet
        place, heading = fleet.x + 1j * fleet.y, np.radians(fleet.heading)
        was_at, faced, then = self._before or (place, heading, fleet.frame)
        self._before, frames = (place, heading, fleet.frame), max(fleet.frame - then, 1)
        self._find(place)
        coming = self.foresight * FRAME_RATE  # frames
        travel = np.minimum(abs(place - was_at) / frames, 2) * coming
        turn = np.clip(((heading - faced + np.pi) % (2 * np.pi) - np.pi) / frames, -0.2, 0.2) * coming
        number, part = np.divmod(self._passed + (travel + self._look_ahead) / STEP, 1)
        aim = self.point(number.astype(int)) * (1 - part) + self.point(number.astype(int) + 1) * part
        aim = (aim - place - 1j * travel * np.exp(-1j * (heading + turn / 2))) * np.exp(1j * (heading + turn))
        steering = np.where(aim.imag > 0, pure_pursuit(aim / abs(aim) * self._look_ahead), np.sign(aim.real))
        return Decision(steering.clip(-1, 1).reshape(np.shape(place))[()], self.speed)

    def _find(self, place: Any) -> None:
        apart = abs(self.point(self._passed + np.arange(-2, 6)[:, None]) - place)
        self._passed, self.astray = self._passed + apart.argmin(axis=0) - 2, apart.min(axis=0)
        # If the nearest is at either end of those 8, or far off, the robot has been put down somewhere else.
        lost = (self.astray > 20) | (apart.argmin(axis=0) % 7 == 0)
        for robot in np.flatnonzero(lost).tolist():
            self._passed[robot] = self._bold.nearest(robot, np.atleast_1d(place)[robot])


class Clumsy(Teacher):
    """Drives like a person with two keys: full left, straight or full right, a quarter of a second late."""

    foresight = 0.0

    def __init__(self, speed: float, seed: int | None = None, line: DrivingLine = MIDDLE) -> None:
        super().__init__(speed, line)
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
