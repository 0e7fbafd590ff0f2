"""Where each robot of a fleet is on its track. Rewards may know this, but a net never does."""

from collections.abc import Sequence

import numpy as np

from bugbot.errors import BugBotError
from bugbot.learn.net import Array
from bugbot.pilot import Decision
from bugbot.pilot.line import STEP, Loops, middle_of
from bugbot.practice.reward import Step
from bugbot.race.runs import tracks_of
from bugbot_firmware.dimensions import RADIUS
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

_SEARCHED = np.arange(-4, 9)[:, None]  # points behind and ahead; the robot has not gone further
_BENDS_AT = np.array([0, 6, 12, 20, 30])[:, None]  # points ahead
_LEAST_ROOM = 3.0  # cm, where a robot is put down


class Course:
    """Follows the robots along the middles of their tracks."""

    def __init__(self, fleet: Fleet) -> None:
        tracks = dict(zip(fleet.worlds, tracks_of(fleet.worlds), strict=True))
        self._fleet, self._middles = fleet, Loops(fleet.worlds, lambda world: middle_of(tracks[world]))
        self._is_clear = np.concatenate([_clear_of_boxes(*each) for each in self._middles.by_world.items()])
        self._starts = np.array([world.start for world in fleet.worlds], float).T
        self._place = self._starts[0] + 1j * self._starts[1]
        self._at_start = np.array([self._middles.nearest(*each) for each in enumerate(self._place)])
        self._passed = self._at_start  # the number of each robot's nearest point

    def put_down(self, anywhere: Array, rng: np.random.Generator, which: Array | bool = True) -> None:
        """Put the robots in `which` at their worlds' starts, or if in `anywhere`, somewhere on the track."""
        number = rng.integers(self._middles.counts, size=len(anywhere))
        here, heading = self._middles.point(number), 90 - np.degrees(np.angle(self._way(number)))
        anywhere = anywhere & self._is_clear[self._middles.index(number)]
        fleet, poses = self._fleet, np.where(anywhere, [here.real, here.imag, heading], self._starts)
        x, y, heading = np.where(which, poses, np.vstack([fleet.x, fleet.y, fleet.heading]))
        fleet.put(x, y, heading)
        self._passed = np.where(which, np.where(anywhere, number, self._at_start), self._passed)
        self._place = x + 1j * y

    def step(self, decision: Decision, stopped: Array, frames: int = 1) -> Step:
        """What each robot has done in the `frames` since the last call, by obeying `decision`."""
        fleet, (before, _) = self._fleet, self._find()
        self._place = np.atleast_1d(fleet.x + 1j * fleet.y)
        apart = abs(self._middles.point(self._passed + _SEARCHED) - self._place)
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
        seen = (self._place - self._middles.point(self._passed)) / self._way(self._passed)
        return self._passed * STEP + seen.real, -seen.imag

    def _way(self, number: Array) -> Array:
        """The direction of the track, as a step of 1 cm."""
        step = self._middles.point(number + 1) - self._middles.point(number - 1)
        return np.asarray(np.exp(1j * np.angle(step)))


def check_has_walls(worlds: Sequence[World]) -> None:
    for world, track in zip(worlds, tracks_of(worlds), strict=True):
        if not (track.walls or world.thin_walls or world.boxes):
            raise BugBotError(f"The track in {world.name} has no walls for a net to see. Choose another.")


def _clear_of_boxes(world: World, points: Array) -> Array:
    if not (world.boxes or world.thin_walls):  # measuring is slow
        return np.ones(len(points), bool)
    return np.asarray(world.clearance(points.real, points.imag) > RADIUS + _LEAST_ROOM)
