"""Finds the few walls that matter to each robot, so that the rest cost almost nothing.

Neighbouring walls are tied into bundles, each with a circle round it. One test against the
circle rules out the whole bundle. The walls that are left then have a circle each.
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
        self.all_as_tall = self._rough_heights is None and self.heights.min() == self.tallest
        self.box_bounds: Floats = table[:, 5:].copy()  # of the box that a wall belongs to, or NaN
        spans = self.ends[1] - self.ends[0]
        self.ends += np.array([[-_OVERLAP], [_OVERLAP]]) * (spans / (abs(spans) + 1e-100))

        self.every_wall = np.arange(len(table))
        # Single precision is twice as quick. These circles are a little too large, to cover its rounding.
        middles = (self.ends[0] + spans / 2).reshape(-1, _BUNDLE)
        self._wall_centres = middles.astype(np.complex64)
        self._wall_radii = (abs(spans).reshape(-1, _BUNDLE) * 0.501 + 0.01 + 1e-6 * abs(middles)).astype("f4")
        corners = np.hstack(list(self.ends.reshape(2, -1, _BUNDLE)))
        xs, ys = corners.real, corners.imag
        centres = (xs.min(axis=1) + xs.max(axis=1) + 1j * (ys.min(axis=1) + ys.max(axis=1))) / 2
        radii = abs(corners - centres[:, None]).max(axis=1)

        bundles_of, first = {}, 0
        for world, walls in tables.items():
            bundles_of[world] = np.arange(first, first + len(walls) // _BUNDLE)
            first += len(walls) // _BUNDLE
        # One entry for each bundle of each robot.
        self._bundles = np.concatenate([bundles_of[world] for world in worlds])
        self._counts = np.array([len(bundles_of[world]) for world in worlds])
        self._robots = np.arange(len(worlds)).repeat(self._counts)
        self._centres, self._radii = centres[self._bundles], radii[self._bundles]

    def heights_of(self, walls: Ints, robots: Number) -> Floats:
        heights = self.heights[walls]
        if self._rough_heights is None:
            return heights
        own = self._rough_heights[robots]
        return np.where((heights == WALL_HEIGHT) & (own > 0), own, heights)

    def around(self, places: Points, reach: float, asking: Number) -> tuple[Ints, Points]:
        """At least the walls within `reach` of each robot for which `asking` is true: robots, and ends."""
        (entries,) = asking.repeat(self._counts).nonzero()
        distances = abs(self._centres.take(entries) - places.take(self._robots.take(entries)))
        entries = entries[distances <= self._radii.take(entries) + reach]
        ends = self.ends.reshape(2, -1, _BUNDLE).take(self._bundles.take(entries), axis=1)
        return self._robots.take(entries).repeat(_BUNDLE), ends.reshape(2, -1)

    def in_view(
        self, eyes: Points, facings: Points, half_angle: float, reach: float, slack: float, strict: bool
    ) -> Found:
        """At least the walls that come within `slack` of each robot's wedge of view.

        Unless `strict`, a bundle that is within `reach` keeps the walls that lie beyond it.
        """
        back = facings.conjugate()
        seen = (self._centres - eyes.repeat(self._counts)) * back.repeat(self._counts)
        (entries,) = (_outside(seen, half_angle, reach) - slack <= self._radii).nonzero()
        robots, bundles = self._robots.take(entries), self._bundles.take(entries)

        seen = self._wall_centres.take(bundles, axis=0).ravel()
        seen -= eyes.astype(np.complex64).take(robots).repeat(_BUNDLE)
        seen *= back.astype(np.complex64).take(robots).repeat(_BUNDLE)
        gaps = _outside(seen, half_angle, reach if strict else math.inf) - slack
        (kept,) = (gaps <= self._wall_radii.take(bundles, axis=0).ravel()).nonzero()
        entries = kept // _BUNDLE
        walls = (bundles.take(entries) - entries) * _BUNDLE + kept
        return robots.take(entries), walls, self.ends.take(walls, axis=1)


def _outside(seen: Number, half_angle: float, reach: float) -> Number:
    """How far, at least, each point (ahead + 1j * left) lies outside a wedge of view."""
    half_angle = math.radians(half_angle)
    beside = abs(seen.imag) * math.cos(half_angle) - seen.real * math.sin(half_angle)
    return np.maximum(beside, seen.real - reach)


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
