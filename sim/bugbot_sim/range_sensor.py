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

# A lone robot picks out the walls of a wider view, and keeps them until it has moved or turned this far.
_SPARE_CM = 15.0
_SPARE_DEGREES = 45.0
_SPARE_SWING = 2 * np.sin(np.radians(_SPARE_DEGREES / 2))  # how far that turn moves a unit vector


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
        to_mat = np.where(angles < 0, np.minimum(-SENSOR_HEIGHT / np.sin(angles), NO_RETURN), NO_RETURN)
        self.no_walls = np.broadcast_to(to_mat.T, (robot_count, len(angles))).repeat(len(columns), axis=1)
        self._half_view = float(columns.max())
        self._columns = np.exp(-1j * np.radians(columns))  # as the robot sees them: ahead + 1j * left
        self._left_of_columns = np.array([-self._columns.imag, self._columns.real])

        # Further than this, every ray has met the mat or risen over the tallest wall.
        rise = np.where(angles < 0, -SENSOR_HEIGHT, index.tallest - SENSOR_HEIGHT)
        self._reach = min(
            float((rise / self._slopes).max()), NO_RETURN if len(columns) == GRID_SIDE else ROUGH_REACH[1]
        )

        self._is_low_box = (index.heights < SENSOR_HEIGHT) & ~np.isnan(index.box_bounds[:, 0])
        self._any_low_box = bool(self._is_low_box.any())
        self._view_eye, self._view_facing = complex("inf"), 0j

    def ray_lengths(self, places: Number, facings: Number, sines: Floats | None = None) -> Floats:
        """Centimetres to a wall or the mat, or NO_RETURN, with one row for each robot.

        Where a ray meets a wall, the sine of the angle between them is put in `sines`.
        """
        eyes = places + _EYE_AHEAD * facings
        if self._robot_count == 1:
            robots: Number = 0
            walls, ends = self._remembered_view(eyes, facings)
            seen = (ends - eyes) * facings.conjugate()
        else:
            robots, walls, seen = self._fresh_views(eyes, facings)

        columns, crossed, distances = _crossings(seen, self._left_of_columns)
        walls = walls[crossed]
        zones = columns + self._row_starts
        if self._robot_count > 1:
            robots = robots[crossed]
            zones += robots * self.no_walls.shape[1]

        slopes, stretches = self._slopes, self._stretches
        if slopes.shape[1] > 1:
            slopes, stretches = slopes[:, robots], stretches[:, robots]

        headroom = self._index.heights_of(walls, robots) - SENSOR_HEIGHT
        hits = (distances * slopes <= headroom) & (distances > 0)
        lengths = self.no_walls.copy()
        if self._floor.is_dark:
            lengths.fill(NO_RETURN)
        elif self._floor.ends:
            lengths[~self._lands_on_floor(eyes, facings)] = NO_RETURN
        found = np.where(hits, distances * stretches, NO_RETURN)
        np.minimum.at(lengths.ravel(), zones.ravel(), found.ravel())
        if sines is not None:
            spans = (seen[1] - seen[0])[crossed]
            first = hits & (found == lengths.take(zones))
            squareness = abs(cross(self._columns[columns], spans)) / abs(spans)
            sines.put(zones[first], np.broadcast_to(squareness, zones.shape)[first])

        if self._any_low_box:  # a ray that clears the side of a low box may come down on its top
            to_top = headroom / slopes
            eye, facing = np.take(eyes, robots), np.take(facings, robots)
            landings = eye + facing * self._columns[columns] * to_top
            hits = self._is_low_box[walls] & (to_top > 0) & _inside(landings, self._index.box_bounds[walls])
            np.minimum.at(lengths.ravel(), zones[hits], (to_top * stretches)[hits])
        return lengths

    def _lands_on_floor(self, eyes: Number, facings: Number) -> Number:
        """For each robot and ray, whether there is floor where it comes down."""
        steps = self._columns[:, None] * (-SENSOR_HEIGHT / self._slopes)[:, None]  # (rows, columns, robots)
        return self._floor.is_under(eyes + facings * steps).reshape(-1, self._robot_count).T

    def _fresh_views(self, eyes: Points, facings: Points) -> tuple[Ints, Ints, Points]:
        robots, walls, seen = self._index.in_view(eyes, facings, self._half_view, self._reach)
        seen -= eyes.take(robots)
        seen *= facings.conjugate().take(robots)
        # Most of a bundle's walls lie wholly to one side of the view.
        edge = seen.real * math.tan(math.radians(self._half_view))
        left, right = seen.imag > edge, seen.imag < np.negative(edge, out=edge)
        (kept,) = (~(left[0] & left[1] | right[0] & right[1])).nonzero()
        return robots.take(kept), walls.take(kept), seen.take(kept, axis=1)

    def _remembered_view(self, eye: complex, facing: complex) -> tuple[Ints, Points]:
        if abs(eye - self._view_eye) > _SPARE_CM or abs(facing - self._view_facing) > _SPARE_SWING:
            self._view_eye, self._view_facing = eye, facing
            _, walls, ends = self._index.in_view(
                np.array([eye]), np.array([facing]), self._half_view + _SPARE_DEGREES, self._reach, _SPARE_CM
            )
            self._view = walls, ends
        return self._view


def _crossings(seen: Points, left_of_columns: Floats) -> tuple[Ints, Ints, Floats]:
    """The column, wall and distance of every crossing. `seen` is (2, walls), measured from the eye."""
    sides = (seen.view(float).reshape(-1, 2) @ left_of_columns).reshape(2, -1)
    start_sides, end_sides = sides[0], sides[1]
    # A wall crosses a line if its ends lie on opposite sides. One seen exactly edge-on does not.
    (pairs,) = (start_sides * end_sides < -1e-18).nonzero()
    walls = pairs // left_of_columns.shape[1]
    columns = pairs - walls * left_of_columns.shape[1]  # several times quicker than %
    distances = cross(seen[0], seen[1])[walls] / (end_sides[pairs] - start_sides[pairs])
    return columns, walls, distances


def _inside(points: Points, bounds: Floats) -> Number:
    left, right, near, far = bounds.T
    return (left <= points.real) & (points.real <= right) & (near <= points.imag) & (points.imag <= far)
