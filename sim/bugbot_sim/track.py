"""A closed loop to drive round, and where things are along it."""

from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from .errors import WorldError
from .geometry import Floats, Number, as_pairs, as_points, cross, heading_of, nearest_segments
from .sheets import Sheets, sheet_walls
from .track_edges import track_edges

_SAME_POINT = 1e-6  # cm


class Track:
    """A road round a centre line, driven in the order of its points.

    With `sheets`, the points are just its square corners, and `width` may have an entry for each leg.
    `may_overlap=False` promises that the road never touches itself, which saves looking.
    """

    def __init__(
        self,
        centre: ArrayLike,
        width: ArrayLike,
        walls: bool = True,
        *,
        sheets: Sheets | None = None,
        may_overlap: bool = True,
    ) -> None:
        points = as_points(centre).ravel()
        different = abs(np.roll(points, -1) - points) > _SAME_POINT
        self.widths: Floats = np.resize(np.asarray(width, float), len(points))[different]
        points = points[different]
        if len(points) < 3:
            raise WorldError("the track's centre needs at least 3 different points to make a loop.")
        self.centre = as_pairs(points)
        self.width = float(self.widths.max())
        self.walls, self.sheets = walls, sheets
        self._may_overlap = may_overlap
        self._points = points
        self._spans = np.roll(points, -1) - points
        self._distances = np.concatenate([[0], np.cumsum(abs(self._spans))])
        self.length = float(self._distances[-1])

    @cached_property
    def edges(self) -> Floats:
        """Both sides of the road as rows of x1, y1, x2, y2 and a height, which is NaN for the world's own."""
        if self.sheets:
            return sheet_walls(self._points, self.widths, self.sheets)
        edges = track_edges(self._points, self.width, self._may_overlap)
        return np.column_stack([edges, np.full(len(edges), np.nan)])

    def width_at(self, distance: Number) -> Number:
        return self.widths[np.searchsorted(self._distances[:-1], np.mod(distance, self.length), "right") - 1]

    @property
    def start(self) -> tuple[float, float, float]:
        """The first point, facing the second."""
        return float(self.centre[0, 0]), float(self.centre[0, 1]), heading_of(self._spans[0])

    @property
    def curvatures(self) -> Floats:
        """1 / radius of the circle through each point and its two neighbours; right is positive."""
        arriving, leaving = np.roll(self._spans, 1), self._spans
        sides = abs(arriving) * abs(leaving) * np.maximum(abs(arriving + leaving), _SAME_POINT)
        return np.asarray(2 * cross(leaving, arriving) / sides)

    @property
    def tightest_bend(self) -> float:
        """The smallest radius of the centre line."""
        return float(1 / abs(self.curvatures).max())

    def locate(self, x: Number, y: Number) -> tuple[Number, Number]:
        """How far along the track a place is, and how far to the right of the centre line."""
        places = np.asarray(x) + 1j * np.asarray(y)
        points = places.ravel()
        segment, offset = nearest_segments(points, self._points, self._spans)
        into_segment = abs(points - offset - self._points[segment])
        along = (self._distances[segment] + into_segment) % self.length
        to_right = np.copysign(abs(offset), cross(offset, self._direction_at(segment, into_segment)))
        if places.ndim == 0:
            return float(along[0]), float(to_right[0])
        return along.reshape(places.shape), to_right.reshape(places.shape)

    def point_at(self, distance: Number) -> tuple[Number, Number]:
        """The x and y of the centre line `distance` cm from its first point, on any lap."""
        point = np.interp(np.mod(distance, self.length), self._distances, self._closed_loop)
        return point.real, point.imag

    def progress(self, xs: ArrayLike, ys: ArrayLike) -> float:
        """How many cm a path covers along the track, over any number of laps. Backwards is negative."""
        along, _ = self.locate(np.atleast_1d(xs), np.atleast_1d(ys))
        half = self.length / 2
        return float(((np.diff(along) + half) % self.length - half).sum())

    def reversed(self) -> "Track":
        """The same road from the same first point, driven the other way."""
        centre = np.roll(self.centre[::-1], 1, axis=0)
        return Track(centre, self.widths[::-1], self.walls, sheets=self.sheets, may_overlap=self._may_overlap)

    @cached_property
    def _closed_loop(self) -> Number:
        return np.append(self._points, self._points[0])

    def _direction_at(self, segment: Number, into_segment: Number) -> Number:
        """Which way the track runs. At a corner, that is halfway between its two segments."""
        span = self._spans[segment]
        step = (into_segment > abs(span) - _SAME_POINT).astype(int) - (into_segment < _SAME_POINT)
        neighbour = self._spans[(segment + step) % len(self._spans)]
        return span / abs(span) + neighbour / abs(neighbour)
