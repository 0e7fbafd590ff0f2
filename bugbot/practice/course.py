"""Where each robot of a fleet is on its track. Rewards may know this, but a net never does."""

from collections.abc import Sequence

import numpy as np

from bugbot.errors import BugBotError
from bugbot.learn.net import Array
from bugbot.pilot import Decision
from bugbot.pilot.line import STEP, middle_of
from bugbot.practice.reward import Step
from bugbot.race.runs import tracks_of
from bugbot_firmware.dimensions import RADIUS
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

_SEARCHED = np.arange(-4, 9)[:, None]  # points behind and ahead; the robot has not gone further
_BENDS_AT = np.array([0, 6, 12, 20, 30])[:, None]  # points ahead
_LEAST_ROOM = 3.0  # cm, where a robot is put down


class Course:
    """Follows the robots along the middles of their tracks, which are laid end to end as points."""

    def __init__(self, fleet: Fleet) -> None:
        worlds = list(dict.fromkeys(fleet.worlds))
        middles = dict(zip(worlds, map(middle_of, tracks_of(worlds)), strict=True))
        firsts = dict(zip(worlds, np.cumsum([0, *map(len, middles.values())]), strict=False))
        self._fleet, self._points = fleet, np.concatenate(list(middles.values()))
        self._is_clear = np.concatenate([_clear_of_boxes(*each) for each in middles.items()])
        self._first, self._count = np.array(
            [(firsts[world], len(middles[world])) for world in fleet.worlds]
        ).T
        self._starts = np.array([world.start for world in fleet.worlds], float).T
        self._place = self._starts[0] + 1j * self._starts[1]
        self._at_start = np.array(
            [abs(middles[world] - complex(*world.start[:2])).argmin() for world in fleet.worlds]
        )
        self._passed = self._at_start  # the number of each robot's nearest point

    def put_down(self, anywhere: Array, rng: np.random.Generator, which: Array | bool = True) -> None:
        """Put the robots in `which` at their worlds' starts, or if in `anywhere`, somewhere on the track."""
        number = rng.integers(self._count, size=len(anywhere))
        here, heading = self._point(number), 90 - np.degrees(np.angle(self._way(number)))
        anywhere = anywhere & self._is_clear[self._first + number]
        fleet, poses = self._fleet, np.where(anywhere, [here.real, here.imag, heading], self._starts)
        x, y, heading = np.where(which, poses, np.vstack([fleet.x, fleet.y, fleet.heading]))
        fleet.put(x, y, heading)
        self._passed = np.where(which, np.where(anywhere, number, self._at_start), self._passed)
        self._place = x + 1j * y

    def step(self, decision: Decision, stopped: Array, frames: int = 1) -> Step:
        """What each robot has done in the `frames` since the last call, by obeying `decision`."""
        fleet, (before, _) = self._fleet, self._find()
        self._place = np.atleast_1d(fleet.x + 1j * fleet.y)
        apart = abs(self._point(self._passed + _SEARCHED) - self._place)
        self._passed = self._passed + _SEARCHED[apart.argmin(axis=0), 0]
        along, offset = self._find()
        steering, speed = decision.steering * ~stopped, decision.speed * ~stopped
        return Step(
            (along - before) / frames, offset, np.atleast_1d(fleet.touching), steering, speed, fleet.room()
        )

    def truth(self) -> list[Array]:
        """How the track bends ahead, and how far each robot faces away from its way, in radians."""
        ways = self._way(self._passed + _BENDS_AT)
        facing = 1j * np.exp(-1j * np.radians(self._fleet.heading))
        return [*np.angle(ways[1:] / ways[:-1]), np.angle(facing / ways[0])]

    def _find(self) -> tuple[Array, Array]:
        """The cm along the track, and to the right of its middle."""
        seen = (self._place - self._point(self._passed)) / self._way(self._passed)
        return self._passed * STEP + seen.real, -seen.imag

    def _point(self, number: Array) -> Array:
        return np.asarray(self._points[self._first + number % self._count])

    def _way(self, number: Array) -> Array:
        """The direction of the track, as a step of 1 cm."""
        return np.asarray(np.exp(1j * np.angle(self._point(number + 1) - self._point(number - 1))))


def check_has_walls(worlds: Sequence[World]) -> None:
    for world, track in zip(worlds, tracks_of(worlds), strict=True):
        if not (track.walls or world.thin_walls or world.boxes):
            raise BugBotError(f"The track in {world.name} has no walls for a net to see. Choose another.")


def _clear_of_boxes(world: World, points: Array) -> Array:
    if not (world.boxes or world.thin_walls):  # measuring is slow
        return np.ones(len(points), bool)
    return np.asarray(world.clearance(points.real, points.imag) > RADIUS + _LEAST_ROOM)
