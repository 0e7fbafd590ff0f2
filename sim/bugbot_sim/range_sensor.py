"""What the range sensor would measure if it were perfect: the length of each zone's ray.

Walls are vertical, so seen from above the eight rays of a column are one line. We find where
each column's line crosses a wall, then ask which of its rays are low enough there to hit it.
"""

import math
from collections.abc import Callable

import numpy as np

from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    GRID_SIDE,
    NO_RETURN,
    SENSOR_AHEAD,
    SENSOR_HEIGHT,
    ZONE_ANGLE,
)

from .floor import Floor
from .geometry import Floats, Ints, Number, Points, cross
from .noise import ROUGH_REACH, Quirks
from .wall_index import WallIndex

_EYE_AHEAD = SENSOR_AHEAD - 1e-4  # a hair inside the rim, so a touched wall is still in front
_QUARTERS = np.array([-1, 1]) * ZONE_ANGLE / 4  # a cone is cast as a ray through each of its quarters
_FAINTEST = 0.1 / 130**2  # the least light that gives a range, where a wall 1 cm away gives 1
_EDGE_ON, _TINY, _NO_RETURN = np.array(-1e-18), np.array(1e-100), np.array(float(NO_RETURN))  # see noise.py

# Robots pick out the walls of a wider view, and keep them until one has gone this many cm or degrees.
_SPARE_ALONE = 15.0, 45.0  # for one robot, picking costs far more than a few extra walls
_SPARE_IN_A_FLEET = 4.5, 12.0
_FEW_WALLS = 40  # a lone robot does best to try them all


def sensor_for(
    index: WallIndex, floor: Floor, rows: Floats, rough: Number, quirks: Quirks
) -> Callable[[Number, Number], Floats]:
    """A function from the robots' places and facings to the ranges in those rows, given as their angles."""
    thin = RangeSensor(index, floor, len(rough), rows, np.array(COLUMN_ANGLES)).ray_lengths
    if not rough.any():
        return thin
    wide = Cones(index, floor, len(rough), rows, quirks).ranges
    return wide if rough.all() else lambda *poses: np.where(rough[:, None], wide(*poses), thin(*poses))


class Cones:
    """A rough robot's zones: mounted askew, and each a cone that mixes what it sees by the light from it."""

    def __init__(
        self, index: WallIndex, floor: Floor, robot_count: int, rows: Floats, quirks: Quirks
    ) -> None:
        quarter_rows = np.add.outer(np.atleast_1d(quirks.pitch), np.add.outer(rows, _QUARTERS).ravel())
        self._rays = RangeSensor(
            index, floor, robot_count, quarter_rows, np.add.outer(COLUMN_ANGLES, _QUARTERS).ravel()
        )
        self._askew = math.e ** (-1j * math.pi / 180 * quirks.yaw)
        self._matt = np.reshape(quirks.matt, (-1, 1))
        self._shape = robot_count, len(rows), 2, GRID_SIDE, 2

    def ranges(self, places: Number, facings: Number) -> Floats:
        sines = SENSOR_HEIGHT / self._rays.no_walls
        lengths = self._rays.ray_lengths(
            places + _EYE_AHEAD * facings * (1 - self._askew), facings * self._askew, sines
        )
        # A grazed mat sends back light by the sine of the angle. So does a wall, as far as it is matt.
        bright = np.where(lengths == self._rays.no_walls, sines, 1 + self._matt * (sines - 1))
        bright *= lengths < NO_RETURN
        light = bright / (lengths * lengths + 1)
        total, weighted = (self._each_zone(each) for each in (light, light * lengths))
        return np.where(total > 4 * _FAINTEST, weighted / (total + 1e-12), NO_RETURN)

    def _each_zone(self, quarters: Floats) -> Floats:
        halves = quarters.reshape(self._shape)
        halves = halves[:, :, 0] + halves[:, :, 1]
        return (halves[..., 0] + halves[..., 1]).reshape(len(halves), -1)


class RangeSensor:
    """Casts thin rays for every robot. The angles of the `rows` may differ from robot to robot."""

    def __init__(
        self, index: WallIndex, floor: Floor, robot_count: int, rows: Floats, columns: Floats
    ) -> None:
        self._index, self._floor = index, floor
        self._robot_count = robot_count
        angles = np.radians(np.atleast_2d(rows)).T  # (rows, 1 or robots)
        angles[angles == 0] = 1e-9
        self._slopes, self._stretches = np.tan(angles), 1 / np.cos(angles)
        self._row_starts = np.arange(len(angles))[:, None] * len(columns)

        def for_each_zone(of_rows: Floats) -> Floats:
            return np.broadcast_to(of_rows.T, (robot_count, len(angles))).repeat(len(columns), axis=1)

        to_mat = np.where(angles < 0, np.minimum(-SENSOR_HEIGHT / np.sin(angles), NO_RETURN), NO_RETURN)
        self.no_walls = for_each_zone(to_mat)
        self._half_view = float(columns.max())
        self._columns = np.exp(-1j * np.radians(columns))  # as the robot sees them: ahead + 1j * left
        self._left_of_columns = np.array([-self._columns.imag, self._columns.real])

        # Further than this, every ray has met the mat or risen over the tallest wall.
        rise = np.where(angles < 0, -SENSOR_HEIGHT, index.tallest - SENSOR_HEIGHT)
        is_thin = len(columns) == GRID_SIDE  # and not the quarters of cones
        self._reach = min(float((rise / self._slopes).max()), NO_RETURN if is_thin else ROUGH_REACH[1])
        # A cone, or a ray that finds no mat, can still be changed by a wall beyond that.
        self._strict = is_thin and not (floor.is_dark or floor.ends)

        # Most worlds allow a short cut: a ray that passes over one wall passes over all that are behind it.
        self._first_wall_hides_the_rest = index.all_as_tall and index.tallest >= SENSOR_HEIGHT
        self._zone_stretches = for_each_zone(self._stretches)
        self._over_the_top = for_each_zone(np.where(angles < 0, np.inf, rise / np.sin(angles)))

        self._is_low_box = (index.heights < SENSOR_HEIGHT) & ~np.isnan(index.box_bounds[:, 0])
        self._any_low_box = bool(self._is_low_box.any())
        self._view_eyes, self._view_facings = complex("inf"), 0j
        self._sees_all = robot_count == 1 and self._strict and len(index.heights) <= _FEW_WALLS
        self._spare = _SPARE_ALONE if robot_count == 1 else _SPARE_IN_A_FLEET if self._strict else (0.0, 0.0)
        self._swing = 2 * math.sin(math.radians(self._spare[1] / 2))  # how far that turn moves a facing

    def ray_lengths(self, places: Number, facings: Number, sines: Floats | None = None) -> Floats:
        """Centimetres to a wall or the mat, or NO_RETURN, with one row for each robot.

        Where a ray meets a wall, the sine of the angle between them is put in `sines`.
        """
        eyes = places + _EYE_AHEAD * facings
        robots, walls, seen = self._walls_in_view(eyes, facings)
        lengths = self.no_walls
        if self._floor.is_dark:
            lengths = np.full_like(lengths, NO_RETURN)
        elif self._floor.ends:
            lengths = np.where(self._lands_on_floor(eyes, facings), lengths, NO_RETURN)
        if self._first_wall_hides_the_rest and sines is None:
            return np.minimum(lengths, self._to_first_walls(robots, seen))

        lengths = lengths.copy()
        columns, crossed, distances = _crossings(seen, self._left_of_columns)
        if self._robot_count > 1:
            robots = robots.take(crossed)
        walls, zones = walls.take(crossed), self._row_starts + (columns + robots * lengths.shape[1])
        slopes, stretches = self._slopes, self._stretches
        if slopes.shape[1] > 1:
            slopes, stretches = (np.asarray(each.take(robots, axis=1)) for each in (slopes, stretches))
        headroom = self._index.heights_of(walls, robots) - SENSOR_HEIGHT
        hits = (distances * slopes <= headroom) & (distances > 0)
        found = np.where(hits, distances * stretches, NO_RETURN)
        np.minimum.at(lengths.ravel(), zones.ravel(), found.ravel())
        if sines is not None:
            spans = (seen[1] - seen[0]).take(crossed)
            (first,) = (hits & (found == lengths.take(zones))).ravel().nonzero()
            squareness = abs(cross(self._columns.take(columns), spans)) / abs(spans)
            sines.put(zones.take(first), np.tile(squareness, len(zones)).take(first))

        if self._any_low_box:  # a ray that clears the side of a low box may come down on its top
            to_top = headroom / slopes
            eye, facing = np.take(eyes, robots), np.take(facings, robots)
            landings = eye + facing * self._columns[columns] * to_top
            hits = self._is_low_box[walls] & (to_top > 0) & _inside(landings, self._index.box_bounds[walls])
            np.minimum.at(lengths.ravel(), zones[hits], (to_top * stretches)[hits])
        return lengths

    def _to_first_walls(self, robots: Number, seen: Points) -> Floats:
        """Each ray's length to the first wall in its column, or at least NO_RETURN if it passes over."""
        # The first wall has the greatest 1 / distance. For one behind the eye, that is under 0.
        if self._robot_count == 1:  # it has few walls, so the fewest calls are the quickest
            start_sides, end_sides, crosses = _sides(seen, self._left_of_columns)
            each = (end_sides - start_sides) * crosses / (cross(seen[0], seen[1]) + _TINY)[:, None]
            found: Floats = self._stretches / np.maximum.reduce(each, initial=1 / NO_RETURN)
        else:
            columns, crossed, distances = _crossings(seen, self._left_of_columns)
            nearness = np.full((self._robot_count, len(self._columns)), 1 / NO_RETURN)
            np.maximum.at(
                nearness.ravel(), columns + robots.take(crossed) * nearness.shape[1], 1 / (distances + _TINY)
            )
            found = self._zone_stretches / np.tile(nearness, len(self._slopes))
        found = found.reshape(self.no_walls.shape)
        np.putmask(found, found > self._over_the_top, _NO_RETURN)
        return found

    def _lands_on_floor(self, eyes: Number, facings: Number) -> Number:
        """For each robot and ray, whether there is floor where it comes down."""
        steps = self._columns[:, None] * (-SENSOR_HEIGHT / self._slopes)[:, None]  # (rows, columns, robots)
        return self._floor.is_under(eyes + facings * steps).reshape(-1, self._robot_count).T

    def _walls_in_view(self, eyes: Number, facings: Number) -> tuple[Number, Ints, Points]:
        """The robots, the walls that each may see, and their two ends as ahead + 1j * left."""
        if self._sees_all:
            return 0, self._index.every_wall, (self._index.ends - eyes) * facings.conjugate()
        alone, (cm, degrees) = self._robot_count == 1, self._spare
        is_stale = (abs(eyes - self._view_eyes) > cm) | (abs(facings - self._view_facings) > self._swing)
        if is_stale if alone else is_stale.any():
            self._view_eyes, self._view_facings = eyes, facings
            self._view = self._index.in_view(
                *np.atleast_1d(eyes, facings), self._half_view + degrees, self._reach, cm, self._strict
            )
        robots, walls, ends = self._view
        if alone:
            return 0, walls, (ends - eyes) * facings.conjugate()
        seen = ends - eyes.take(robots)
        seen *= facings.conjugate().take(robots)
        return robots, walls, seen


def _sides(seen: Points, left_of_columns: Floats) -> tuple[Floats, Floats, Number]:
    """For each wall and column: how far left of its line the two ends lie, and whether the wall crosses it.

    `seen` is (2, walls), measured from the eye.
    """
    sides = seen.view(float).reshape(-1, 2).dot(left_of_columns)
    start_sides, end_sides = sides[: len(sides) // 2], sides[len(sides) // 2 :]
    # A wall crosses a line if its ends lie on opposite sides. One seen exactly edge-on does not.
    return start_sides, end_sides, start_sides * end_sides < _EDGE_ON


def _crossings(seen: Points, left_of_columns: Floats) -> tuple[Ints, Ints, Floats]:
    """The column, wall and distance of every crossing."""
    start_sides, end_sides, crosses = _sides(seen, left_of_columns)
    (pairs,) = crosses.ravel().nonzero()
    walls = pairs // left_of_columns.shape[1]
    columns = pairs - walls * left_of_columns.shape[1]  # several times quicker than %
    distances = cross(seen[0], seen[1]).take(walls) / (end_sides.take(pairs) - start_sides.take(pairs))
    return columns, walls, distances


def _inside(points: Points, bounds: Floats) -> Number:
    left, right, near, far = bounds.T
    return (left <= points.real) & (points.real <= right) & (near <= points.imag) & (points.imag <= far)
