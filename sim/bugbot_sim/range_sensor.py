"""What the range sensor would measure if it were perfect: the length of each zone's ray.

Walls are vertical, so seen from above the eight rays of a column are one line. We find where
each column's line crosses a wall, then ask which of its rays are low enough there to hit it.
"""

import numpy as np

from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    GRID_SIDE,
    NO_RETURN,
    ROW_ANGLES,
    SENSOR_AHEAD,
    SENSOR_HEIGHT,
)

from .geometry import Floats, Ints, Number, Points, cross
from .wall_index import WallIndex

_EYE_AHEAD = SENSOR_AHEAD - 1e-4  # a hair inside the rim, so a touched wall is still in front
_HALF_VIEW = max(COLUMN_ANGLES)
_VIEW_SLOPE = np.tan(np.radians(_HALF_VIEW))
_COLUMNS = np.exp(-1j * np.radians(COLUMN_ANGLES))  # as the robot sees them: ahead + 1j * left
_LEFT_OF_COLUMNS = np.array([-_COLUMNS.imag, _COLUMNS.real])

# A lone robot picks out the walls of a wider view, and keeps them until it has moved or turned this far.
_SPARE_CM = 15.0
_SPARE_DEGREES = 45.0
_SPARE_SWING = 2 * np.sin(np.radians(_SPARE_DEGREES / 2))  # how far that turn moves a unit vector


class RangeSensor:
    """Casts the rays of some rows of the grid, for every robot."""

    def __init__(self, index: WallIndex, robot_count: int, rows: slice) -> None:
        self._index = index
        self._robot_count = robot_count
        angles = np.radians(ROW_ANGLES[rows])[:, None]
        self._slopes, self._stretches = np.tan(angles), 1 / np.cos(angles)
        self._row_starts = np.arange(len(angles))[:, None] * GRID_SIDE
        to_mat = np.where(angles < 0, -SENSOR_HEIGHT / np.sin(angles), NO_RETURN)
        self._no_walls = np.tile(to_mat.repeat(GRID_SIDE), (robot_count, 1))

        # Further than this, every ray has met the mat or risen over the tallest wall.
        rise = np.where(angles < 0, -SENSOR_HEIGHT, index.heights.max() - SENSOR_HEIGHT)
        self._reach = min(float((rise / self._slopes).max()), NO_RETURN)
        self._is_low_box = (index.heights < SENSOR_HEIGHT) & ~np.isnan(index.box_bounds[:, 0])
        self._any_low_box = bool(self._is_low_box.any())
        self._view_eye, self._view_facing = complex("inf"), 0j

    def ray_lengths(self, places: Number, facings: Number) -> Floats:
        """Centimetres to a wall or the mat, or NO_RETURN, with one row for each robot."""
        eyes = places + _EYE_AHEAD * facings
        if self._robot_count == 1:
            robots: Number = 0
            walls, ends = self._remembered_view(eyes, facings)
            seen = (ends - eyes) * facings.conjugate()
        else:
            robots, walls, seen = self._fresh_views(eyes, facings)

        columns, crossed, distances = _crossings(seen)
        walls = walls[crossed]
        zones = columns + self._row_starts
        if self._robot_count > 1:
            robots = robots[crossed]
            zones += robots * self._no_walls.shape[1]

        headroom = self._index.heights[walls] - SENSOR_HEIGHT
        hits = (distances * self._slopes <= headroom) & (distances > 0)
        lengths = self._no_walls.copy()
        found = np.where(hits, distances * self._stretches, NO_RETURN)
        np.minimum.at(lengths.ravel(), zones.ravel(), found.ravel())

        if self._any_low_box:  # a ray that clears the side of a low box may come down on its top
            to_top = headroom / self._slopes
            eye, facing = np.take(eyes, robots), np.take(facings, robots)
            landings = eye + facing * _COLUMNS[columns] * to_top
            hits = self._is_low_box[walls] & (to_top > 0) & _inside(landings, self._index.box_bounds[walls])
            np.minimum.at(lengths.ravel(), zones[hits], (to_top * self._stretches)[hits])
        return lengths

    def _fresh_views(self, eyes: Points, facings: Points) -> tuple[Ints, Ints, Points]:
        robots, walls, seen = self._index.in_view(eyes, facings, _HALF_VIEW, self._reach)
        seen -= eyes.take(robots)
        seen *= facings.conjugate().take(robots)
        # Most of a bundle's walls lie wholly to one side of the view.
        edge = seen.real * _VIEW_SLOPE
        left, right = seen.imag > edge, seen.imag < np.negative(edge, out=edge)
        (kept,) = (~(left[0] & left[1] | right[0] & right[1])).nonzero()
        return robots.take(kept), walls.take(kept), seen.take(kept, axis=1)

    def _remembered_view(self, eye: complex, facing: complex) -> tuple[Ints, Points]:
        if abs(eye - self._view_eye) > _SPARE_CM or abs(facing - self._view_facing) > _SPARE_SWING:
            self._view_eye, self._view_facing = eye, facing
            _, walls, ends = self._index.in_view(
                np.array([eye]), np.array([facing]), _HALF_VIEW + _SPARE_DEGREES, self._reach, _SPARE_CM
            )
            self._view = walls, ends
        return self._view


def _crossings(seen: Points) -> tuple[Ints, Ints, Floats]:
    """The column, wall and distance of every crossing. `seen` is (2, walls), measured from the eye."""
    sides = (seen.view(float).reshape(-1, 2) @ _LEFT_OF_COLUMNS).reshape(2, -1)
    start_sides, end_sides = sides[0], sides[1]
    # A wall crosses a line if its ends lie on opposite sides. One seen exactly edge-on does not.
    (pairs,) = (start_sides * end_sides < -1e-18).nonzero()
    walls = pairs // GRID_SIDE
    columns = pairs - walls * GRID_SIDE  # several times quicker than %
    distances = cross(seen[0], seen[1])[walls] / (end_sides[pairs] - start_sides[pairs])
    return columns, walls, distances


def _inside(points: Points, bounds: Floats) -> Number:
    left, right, near, far = bounds.T
    return (left <= points.real) & (points.real <= right) & (near <= points.imag) & (points.imag <= far)
