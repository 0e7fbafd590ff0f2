"""Finds the few walls that matter to each robot, so that the rest cost almost nothing.

Neighbouring walls are tied into bundles, each with a circle round it. One test against the
circle rules out the whole bundle.
"""

import math
from collections.abc import Sequence

import numpy as np

from .geometry import Floats, Ints, Number, Points, as_points
from .world import WALL_HEIGHT, World

Found = tuple[Ints, Ints, Points]

_BUNDLE = 8
_OVERLAP = 1e-7  # cm added to each end of a wall, so that no ray slips between two that meet
_OUT_OF_REACH = (-1000, -1000, -1001, -1000, WALL_HEIGHT, *[np.nan] * 4)  # so that no search is of nothing


class WallIndex:
    """The walls of every robot's world. A search gives arrays of robots, walls and the walls' ends."""

    def __init__(self, worlds: Sequence[World], rough_heights: Sequence[float]) -> None:
        """A rough robot has a height of its own for the walls that its world left at the usual one."""
        tables = {world: _bundled_walls(world) for world in dict.fromkeys(worlds)}
        table = np.concatenate(list(tables.values()))
        self.ends: Points = as_points(table[:, :4]).T.copy()  # (2, walls)
        self.heights: Floats = table[:, 4].copy()
        self._rough_heights = np.array(rough_heights) if any(rough_heights) else None
        self.tallest = max(float(self.heights.max()), *rough_heights)
        self.box_bounds: Floats = table[:, 5:].copy()  # of the box that a wall belongs to, or NaN
        spans = self.ends[1] - self.ends[0]
        self.ends += np.array([[-_OVERLAP], [_OVERLAP]]) * np.exp(1j * np.angle(spans))

        self._bundled_ends = self.ends.reshape(2, -1, _BUNDLE)
        self._bundled_walls = np.arange(len(table)).reshape(-1, _BUNDLE)
        corners = np.hstack(list(self._bundled_ends))
        xs, ys = corners.real, corners.imag
        centres = (xs.min(axis=1) + xs.max(axis=1) + 1j * (ys.min(axis=1) + ys.max(axis=1))) / 2
        radii = abs(corners - centres[:, None]).max(axis=1)

        bundles_of, first = {}, 0
        for world, walls in tables.items():
            bundles_of[world] = np.arange(first, first + len(walls) // _BUNDLE)
            first += len(walls) // _BUNDLE
        # One entry for each bundle of each robot.
        self._bundles = np.concatenate([bundles_of[world] for world in worlds])
        self._robots = np.repeat(np.arange(len(worlds)), [len(bundles_of[world]) for world in worlds])
        self._centres, self._radii = centres[self._bundles], radii[self._bundles]

    def heights_of(self, walls: Ints, robots: Number) -> Floats:
        heights = self.heights[walls]
        if self._rough_heights is None:
            return heights
        own = self._rough_heights[robots]
        return np.where((heights == WALL_HEIGHT) & (own > 0), own, heights)

    def around(self, places: Points, reach: float, asking: Number) -> Found:
        """At least the walls within `reach` of each robot for which `asking` is true."""
        (entries,) = asking[self._robots].nonzero()
        distances = abs(self._centres[entries] - places[self._robots[entries]])
        return self._walls_of(entries[distances <= self._radii[entries] + reach])

    def in_view(
        self, eyes: Points, facings: Points, half_angle: float, reach: float, slack: float = 0.0
    ) -> Found:
        """At least the walls that come within `slack` of each robot's wedge of view."""
        seen = (self._centres - eyes[self._robots]) * facings.conjugate()[self._robots]
        ahead, aside = seen.real, abs(seen.imag)
        half_angle = math.radians(half_angle)
        beside_wedge = aside * math.cos(half_angle) - ahead * math.sin(half_angle)
        (entries,) = (np.maximum(beside_wedge, ahead - reach) <= self._radii + slack).nonzero()
        return self._walls_of(entries)

    def _walls_of(self, entries: Ints) -> Found:
        bundles = self._bundles[entries]  # copying a whole bundle at a time is much quicker
        walls, ends = self._bundled_walls.take(bundles, axis=0), self._bundled_ends.take(bundles, axis=1)
        return self._robots[entries].repeat(_BUNDLE), walls.ravel(), ends.reshape(2, -1)


def _bundled_walls(world: World) -> Floats:
    """Rows of x1, y1, x2, y2, height and box bounds, where each run of _BUNDLE rows lies close together."""
    if not len(world.walls):
        return np.array([_OUT_OF_REACH] * _BUNDLE)
    table = np.full((len(world.walls), 9), np.nan)
    table[:, :4], table[:, 4] = world.walls, world.wall_heights
    table[: 4 * len(world.boxes), 5:] = world.box_bounds.repeat(4, axis=0)
    if world.boxes or world.thin_walls:  # a track's walls are in a good order already
        table = _neighbours_together(table)
    padding = table[-1:].repeat(-len(table) % _BUNDLE, axis=0)
    return np.concatenate([table, padding])


def _neighbours_together(table: Floats) -> Floats:
    """Sort the walls along their longer direction, then do the same to each half."""
    if len(table) <= _BUNDLE:
        return table
    middles = table[:, 0:2] + table[:, 2:4]
    table = table[middles[:, np.ptp(middles, axis=0).argmax()].argsort(kind="stable")]
    half = math.ceil(len(table) / _BUNDLE / 2) * _BUNDLE
    return np.concatenate([_neighbours_together(table[:half]), _neighbours_together(table[half:])])
