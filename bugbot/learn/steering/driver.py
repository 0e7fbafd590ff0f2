"""Driving by the 16 readings: when a steering net slows, and when it gives up."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.pilot import Decision, Driver
from bugbot.pilot.driver import pace
from bugbot_firmware.dimensions import GRID_SIDE
from bugbot_firmware.pilot import DEAD_END_CM, WALL_CM, pace_for_room
from bugbot_sim.fleet import Fleet

_REASONS = np.array(["", "wall", "dead end", "dead end"])


class RangeDriver(Driver):
    """`robots` is a model's `answerer`."""

    def __init__(self, robots: Callable[[int], Callable[[Any], tuple[Any, ...]]], speed: float) -> None:
        super().__init__(speed)
        self._robots, self._answer = robots, robots(1)

    def start_fleet(self, fleet: Fleet) -> None:
        self._answer = self._robots(len(fleet.worlds))

    def decide(self, frame: Any) -> Decision:
        return within_the_rules(frame.readings, self.speed, *self._answer(frame))


def within_the_rules(
    readings: ArrayLike, speed: Any, steering: Any, confidence: Any = 1.0, out_of_view: Any = np.inf
) -> Decision:
    # Of the two zones in each direction, the nearer counts: the other may have been dropped.
    rows = np.asarray(readings).T
    room = np.fmin(rows[:GRID_SIDE], rows[GRID_SIDE:], order="C")
    nearest, furthest = np.fmin(room.min(axis=0), out_of_view), room.max(axis=0)
    reason = (furthest <= DEAD_END_CM) * 2 + (nearest <= WALL_CM)
    speed = speed * pace(confidence) * pace_for_room(nearest, furthest) * (reason == 0)
    return Decision(steering, speed, confidence=confidence, gave_up=_REASONS[reason])
