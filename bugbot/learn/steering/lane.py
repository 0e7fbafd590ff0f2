"""The lane that a driver followed, worked out from the robot's own readings and dead reckoning.

Dead reckoning drifts, so there is no map of the whole track. The lane is a list of stations along
the path, each knowing only how the path turns there and how far away the walls are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot_firmware.dimensions import COLUMN_ANGLES, NO_RETURN, RADIUS, SENSOR_AHEAD
from bugbot_firmware.motion import shortest_turn

Floats = NDArray[np.floating[Any]]

STEP = 4.0  # cm between stations
_SMOOTHING = 4.0  # cm; irons out the jerks of a driver who has only left, straight and right
_TRUSTED_RANGE = 70.0  # cm; further readings are too rough to place a wall, or are the mat
_SEARCHED = 24  # stations ahead of the robot that a reading may belong to
_LONGEST_GAP = 15  # stations with no wall in view; a longer gap is open floor
_JUMP_CM, _JUMP_DEGREES = 8.0, 40.0  # between two frames; more, and a part of the drive is missing


@dataclass(frozen=True)
class Lane:
    """One entry a station, but for `reach`."""

    turning: Floats  # radians to the right, per station
    left: Floats  # cm from the path to the wall; NaN where there is none
    right: Floats
    remaining: NDArray[np.intp]  # stations until the path breaks off, this one included
    reach: Floats  # for each of the 16 readings, the furthest that it saw; the upper row clears low walls

    def starts(self, length: int) -> NDArray[np.intp]:
        """The stations that begin an unbroken piece of that many stations."""
        return np.flatnonzero(self.remaining >= length)


def trace_lane(drives: Sequence[tuple[Floats, Floats, Floats]]) -> Lane:
    """Trace the lane of some drives, each (positions (n, 2), headings (n), readings (n, 16))."""
    stretches = []
    for position, heading, readings in drives:
        jumps = np.hypot(*np.diff(position, axis=0).T) > _JUMP_CM
        jumps |= np.abs(shortest_turn(np.diff(heading))) > _JUMP_DEGREES
        for frames in np.split(np.arange(len(heading)), np.flatnonzero(jumps) + 1):
            stretches.append(_trace_stretch(position[frames], heading[frames], readings[frames]))
    turning, left, right = np.concatenate(stretches, axis=1)
    remaining = np.concatenate([np.arange(stretch.shape[1], 0, -1) for stretch in stretches])
    seen = np.concatenate([readings for _, _, readings in drives])
    reach = np.where(seen < NO_RETURN, seen, 0).reshape(len(seen), 2, -1).max(axis=(0, 2), initial=0)
    return Lane(turning, left, right, remaining, np.repeat(reach, len(COLUMN_ANGLES)))


def _trace_stretch(position: Floats, heading: Floats, readings: Floats) -> Floats:
    """The turning, left wall and right wall (3, stations) of one unbroken stretch."""
    # A place on the mat is the complex number y + ix, whose angle is then a clockwise heading.
    place = position[:, 1] + 1j * position[:, 0]
    along = np.cumsum(np.abs(np.diff(place, prepend=place[:1])))
    if len(along) == 0 or along[-1] < _SEARCHED * STEP:
        return np.empty((3, 0))
    path = _smooth(np.interp(np.arange(0, along[-1], STEP), along, place), _SMOOTHING / STEP)
    course = np.unwrap(np.angle(np.gradient(path)))

    # Place each reading on the mat, and give it to the nearest of the stations just ahead.
    frame, zone = np.nonzero(readings < _TRUSTED_RANGE)
    ray = readings[frame, zone] * np.exp(1j * np.radians(np.tile(COLUMN_ANGLES, 2)))[zone]
    hit = place[frame] + np.exp(1j * np.radians(heading[frame])) * (SENSOR_AHEAD + ray)
    first = (along[frame] / STEP).astype(int)
    station, nearest = first, np.full(len(hit), np.inf)
    for ahead in range(_SEARCHED):
        candidate = np.minimum(first + ahead, len(path) - 1)
        distance = np.abs(hit - path[candidate])
        station, nearest = np.where(distance < nearest, candidate, station), np.minimum(distance, nearest)
    to_right = ((hit - path[station]) * np.exp(-1j * course[station])).imag

    left, right = (_wall(station, side, len(path)) for side in (-to_right, to_right))
    # The inside of a bend is never in view, so there we take it that the lane keeps its width.
    width = _bridge(left + right, len(path))
    left, right = (
        np.where(np.isnan(left), width - right, left),
        np.where(np.isnan(right), width - left, right),
    )
    left, right = (_smooth(np.maximum(_bridge(wall, _LONGEST_GAP), RADIUS), 1.0) for wall in (left, right))

    # Between two walls we take it that the driver meant to keep to the middle, and move the path there.
    stray = np.nan_to_num(right - left) / 2
    middle = _smooth(path + 1j * np.exp(1j * course) * stray, _SMOOTHING / STEP)
    return np.stack([np.gradient(np.unwrap(np.angle(np.gradient(middle)))), left + stray, right - stray])


def _wall(station: NDArray[np.intp], distance: Floats, stations: int) -> Floats:
    """The median distance of the hits on this side of each station; NaN with too few to tell."""
    station, distance = station[distance > RADIUS], distance[distance > RADIUS]
    in_order = distance[np.lexsort((distance, station))]
    hits = np.bincount(station, minlength=stations)
    wall = np.full(stations, np.nan)
    wall[hits >= 3] = in_order[(np.cumsum(hits) - hits + hits // 2)[hits >= 3]]
    return wall


def _bridge(values: Floats, longest: int) -> Floats:
    """Fill runs of NaN, up to that long, by drawing a line across them."""
    known, everywhere = np.flatnonzero(~np.isnan(values)), np.arange(len(values))
    if len(known) == 0:
        return values
    gap = np.diff(known, prepend=-1, append=len(values))[np.searchsorted(known, everywhere)]
    return np.where(np.isnan(values) & (gap > longest), np.nan, np.interp(everywhere, known, values[known]))


def _smooth(values: NDArray[Any], spread: float) -> NDArray[Any]:
    """A gaussian moving average. The ends carry straight on, so they are not pulled inwards."""
    half = round(3 * spread)
    weights = np.exp(-0.5 * (np.arange(-half, half + 1) / spread) ** 2)
    return np.convolve(np.pad(values, half, "reflect", reflect_type="odd"), weights / weights.sum(), "valid")
