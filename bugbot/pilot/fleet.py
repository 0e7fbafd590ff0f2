"""The loop that runs a driver on many simulated robots at once.

The physics, the sensor and the firmware's control laws are those of one robot. Only the wire is skipped,
so a hundred runs take about as long as a few.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from bugbot.pilot.driver import Decision, Driver
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_firmware.motion import fit_motors, hold_heading, mix
from bugbot_firmware.safety import wall_is_close
from bugbot_sim.fleet import Fleet


class Robots:
    """Does the firmware's job for a whole fleet. It is the frame too, with a row for each robot."""

    def __init__(self, fleet: Fleet) -> None:
        self.readings = fleet.readings()
        self.stopped = np.zeros(len(fleet.worlds), bool)  # for good: its driver gave up, or the guard did
        self._fleet = fleet
        self._course = fleet.gyro

    @property
    def time(self) -> float:
        return self._fleet.frame / FRAME_RATE

    @property
    def heading(self) -> Any:
        return np.atleast_1d(self._fleet.gyro) % 360

    def move(self, decision: Decision) -> None:
        """Carry out a decision for one frame, and look again."""
        fleet = self._fleet
        self.stopped = self.stopped | (decision.gave_up != "") | wall_is_close(self.readings.min(axis=1))
        fwd, lat, rot = fit_motors(*(part * ~self.stopped for part in decision.motion))
        rot, self._course = hold_heading(fwd, lat, rot, fleet.gyro, self._course)
        fleet.step(mix(fwd, lat, rot))
        self.readings = fleet.readings()


def drive_fleet(fleet: Fleet, driver: Driver, frames: int) -> Iterator[Robots]:
    """Gives the robots before each of that many frames, for the caller to note what it needs."""
    driver.start_fleet(fleet)
    robots = Robots(fleet)
    for _ in range(frames):
        yield robots
        robots.move(driver.decide(robots))
