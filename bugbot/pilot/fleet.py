"""The loop that runs a driver on many simulated robots at once.

The physics, the sensor and the firmware's control laws are those of one robot. Only the wire is skipped,
so a hundred runs take about as long as a few.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from bugbot.pilot.driver import Decision, Driver
from bugbot_firmware.dimensions import FIRST_READING, FRAME_RATE, FULL_SPEED, READINGS
from bugbot_firmware.motion import fit_motors, hold_heading, mix, ramp
from bugbot_firmware.safety import wall_is_close
from bugbot_sim.fleet import Fleet

_STEP_FOR_EACH_MOTOR = (
    np.array([1 + 1j, 1 - 1j, 1 - 1j, 1 + 1j]) * FULL_SPEED / FRAME_RATE / 4
)  # ahead, right


class Robots:
    """Does the firmware's job for a whole fleet. It is the frame too, with a row for each robot."""

    def __init__(self, fleet: Fleet) -> None:
        self.readings = fleet.readings()
        self.stopped = np.zeros(len(fleet.worlds), bool)  # for good: its driver gave up, or the guard did
        self.touched = np.zeros(len(fleet.worlds), bool)  # a wall, in any frame of the last move
        self._fleet = fleet
        self._grid: Any = None
        self._course = fleet.gyro
        self._motors = np.zeros((4, len(fleet.worlds)))
        self._reckoned = np.zeros(len(fleet.worlds), complex)

    @property
    def time(self) -> float:
        return self._fleet.frame / FRAME_RATE

    @property
    def grid(self) -> Any:
        """Few drivers want it, so it is measured only once one has asked."""
        if self._grid is None:
            self._grid = self._fleet.grid()
        return self._grid

    @property
    def heading(self) -> Any:
        return np.atleast_1d(self._fleet.gyro) % 360

    @property
    def position(self) -> tuple[Any, Any]:
        return self._reckoned.imag, self._reckoned.real

    def restart(self, which: Any) -> None:
        """Those robots have been put down afresh. They forget their last drive, and all look again."""
        self._fleet.halt(which)
        self.stopped = self.stopped & ~which
        self._course = np.where(which, self._fleet.gyro, self._course)
        self._motors, self._reckoned = self._motors * ~which, self._reckoned * ~which
        self.readings, self._grid = self._fleet.readings(), None

    def move(self, decision: Decision, frames: int = 1) -> None:
        """Carry out a decision for that many frames, and look again."""
        fleet = self._fleet
        nearest = self.readings.T.copy().min(axis=0)  # the copy lies the quicker way round
        self.stopped = self.stopped | (decision.gave_up != "") | wall_is_close(nearest)
        fwd, lat, wish = fit_motors(*(part * ~self.stopped for part in decision.motion))
        self.touched = np.zeros_like(self.stopped)
        for _ in range(frames):
            before = fleet.gyro
            rot, self._course = hold_heading(fwd, lat, wish, before, self._course)
            self._motors = ramp(self._motors, np.array(mix(fwd, lat, rot)), 1 / FRAME_RATE)
            fleet.step(list(self._motors))
            self.touched |= fleet.touching
            step = _STEP_FOR_EACH_MOTOR @ self._motors
            self._reckoned = self._reckoned + step * np.exp((before + fleet.gyro) * (1j * np.pi / 360))
        if self._grid is None:
            self.readings = fleet.readings()
        else:
            self._grid = fleet.grid()
            self.readings = self._grid[:, FIRST_READING : FIRST_READING + READINGS]


def drive_fleet(
    fleet: Fleet, driver: Driver, looks: int, frames_each: Callable[[], int] = lambda: 1
) -> Iterator[Robots]:
    """Gives the robots before each of the driver's looks, for the caller to note what it needs."""
    driver.start_fleet(fleet)
    robots = Robots(fleet)
    for _ in range(looks):
        yield robots
        robots.move(driver.decide(robots), frames_each())
