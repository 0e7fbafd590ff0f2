"""A teacher for square corners. It has the map, but it looks about, as a robot with no map must.

A teacher that only followed its line would often leave the net with no way to tell which way a corner turns.
"""

from typing import Any

import numpy as np

from bugbot.pilot import Decision
from bugbot.pilot.line import DrivingLine, distances_along
from bugbot.pilot.teachers import Teacher
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import Floats, as_points
from bugbot_sim.track import Track

_EXTRA_STEERING = 0.6
_AFTER_CORNER = 8, 28  # cm past its middle
_BEFORE_WALL = 38, 61  # cm from the wall across the end of the leg


class CornerTeacher(Teacher):
    """It turns a little too far out of each corner, so that its view sweeps both walls of the next leg.

    Put down too near a corner to see the opening, it veers to one side, and finds a wall there or the way on.
    That is always the same side: a net that was taught either would split the difference, and go straight.
    """

    just_put_down: Any = False

    def __init__(self, line: DrivingLine, veers_right: bool) -> None:
        super().__init__(100, line)
        self._side = 1 if veers_right else -1

    def start_fleet(self, fleet: Fleet) -> None:
        super().start_fleet(fleet)
        zones = [_zones(world.track) for world in dict.fromkeys(fleet.worlds) if world.track]
        self._just_turned, self._nearing = np.hstack(zones)

    def decide(self, frame: Any) -> Decision:
        steering, at = super().decide(frame).steering, self._bold.index(self._passed)
        extra = self._just_turned[at] + self._side * self._nearing[at] * self.just_put_down
        return Decision(np.clip(steering + _EXTRA_STEERING * extra, -1, 1), self.speed)


def _zones(track: Track) -> Floats:
    """For each point of a line: 1 just after a right corner and -1 after a left; then 1 just before any."""
    along = distances_along(track)[:, None]
    if not track.sheets:
        return np.zeros((2, len(along)))
    corners = as_points(track.centre).ravel()
    legs = np.roll(corners, -1) - corners
    starts, turns = np.cumsum(abs(legs)) - abs(legs), np.sign(np.angle(np.roll(legs, 1) / legs))
    past, to_wall = (along - starts) % track.length, (starts + track.widths / 2 - along) % track.length
    after = (_AFTER_CORNER[0] < past) & (past < _AFTER_CORNER[1])
    before = (_BEFORE_WALL[0] < to_wall) & (to_wall < _BEFORE_WALL[1])
    return np.array([after @ turns, before.any(axis=1)])
