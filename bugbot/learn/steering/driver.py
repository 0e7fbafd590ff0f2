"""Driving by the 16 readings: when a steering net slows, and when it gives up."""

from typing import Any

import numpy as np

from bugbot.pilot import Decision
from bugbot.pilot.driver import NetDriver, pace
from bugbot_firmware.dimensions import GRID_SIDE
from bugbot_sim.fleet import Fleet

OPEN_CM = 30  # when no direction is as open as this, slow down, so as to stop in less room
DEAD_END_CM = 14  # when no direction is more open than this, no turn is tight enough
TOO_CLOSE_CM = 8  # the firmware's guard is the last resort; we stop before it has to
RULES = OPEN_CM, DEAD_END_CM, TOO_CLOSE_CM


class RangeDriver(NetDriver):
    """`answer` gives the steering and the confidence for some readings."""

    def start_fleet(self, fleet: Fleet) -> None:
        pass

    def decide(self, frame: Any) -> Decision:
        readings = np.asarray(frame.readings)
        steering, confidence = self.answer(readings)
        # Of the two zones in each direction, the nearer counts: the other may have been dropped.
        room = np.fmin(readings[..., :GRID_SIDE], readings[..., GRID_SIDE:])
        room = np.asfortranarray(room)  # numpy searches many short rows far quicker in this layout
        furthest = room.max(axis=-1)
        dead_end, wall = furthest <= DEAD_END_CM, room.min(axis=-1) <= TOO_CLOSE_CM
        speed = self.speed * np.fmin(pace(confidence), furthest / OPEN_CM) * ~(dead_end | wall)
        return Decision(steering, speed, confidence=confidence, gave_up=_REASONS[dead_end * 2 + wall])


_REASONS = np.array(["", "wall", "dead end", "dead end"])
