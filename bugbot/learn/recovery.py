"""Recovery views: what the robot would have seen, and should have done, had it strayed.

A good driver never shows how to get out of trouble, so a net that only copies the drive is lost at
its first mistake. As in Pomerleau's ALVINN, we invent the missing examples: take a piece of the lane
that was driven, stretch it, put the robot down somewhere wrong, and steer back to the lane's path.
"""

import numpy as np
from numpy.typing import NDArray

from bugbot.learn.lane import STEP, Floats, Lane
from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    GRID_SIDE,
    NO_RETURN,
    RADIUS,
    SENSOR_AHEAD,
    TIGHTEST_TURN,
)
from bugbot_sim.noise import RANGE_ERROR, RANGE_ERROR_SHARE

PIECE = 32  # stations of lane in one view: enough to reach past what the net can see
_AT_ONCE = 2000  # views; keeps the working arrays small

# How the views differ from the drive. A pair is the least and the most.
_SIZE = (0.87, 1.18)
_BEND = (0.5, 1.4)
# In a bend only the outer wall is in view, so the net must guess the width. More cramped views keep it
# clear of the inner wall on narrow tracks, and cost a little centring on wide ones.
_CRAMPED_SHARE, _CRAMPED_SIZE = 0.18, (0.62, 0.85)
_DROPPED = 0.03  # more zones than a sound sensor drops, so that the net learns to do without any one
_NEW_BEND_SHARE, _NEW_BEND_RADIUS = 0.6, 20.0  # bends that were never driven, and the tightest in cm
_SHIFT, _TURN, _MOST_TURN = 2.8, 8.0, 50.0  # typical cm to one side, and degrees off course
_LOOK_AHEAD = 12.5  # cm to the point that the robot aims at


def recovery_views(lane: Lane, count: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """Invent `count` views of `lane`: readings (count, 16), and the steering that each calls for.

    A lane with no unbroken piece long enough gives none.
    """
    starts = lane.starts(PIECE)
    if len(starts) == 0 or count == 0:
        return np.empty((0, 2 * GRID_SIDE)), np.empty(0)
    chosen = np.array_split(rng.choice(starts, count), -(-count // _AT_ONCE))
    readings, steering = zip(*(_views(lane, some, rng) for some in chosen), strict=True)
    return np.concatenate(readings), np.concatenate(steering)


def _stretch(lane: Lane, starts: NDArray[np.intp], rng: np.random.Generator) -> tuple[Floats, ...]:
    """Pieces of lane, resized and bent anew: step (pieces, 1); turning, left, right (pieces, PIECE)."""
    each, along = (len(starts), 1), np.arange(PIECE)
    stations = starts[:, None] + along
    cramped = rng.random(each) < _CRAMPED_SHARE
    size = np.where(cramped, rng.uniform(*_CRAMPED_SIZE, each), rng.uniform(*_SIZE, each))
    step, left, right = STEP * size, lane.left[stations] * size, lane.right[stations] * size

    turning = lane.turning[stations] * rng.uniform(*_BEND, each)
    begins = rng.uniform(-PIECE / 3, PIECE / 3, each)
    new_bend = (begins <= along) & (along < begins + rng.uniform(3, PIECE / 2, each))
    new_bend &= rng.random(each) < _NEW_BEND_SHARE
    turning += new_bend * rng.uniform(-1, 1, each) * STEP / _NEW_BEND_RADIUS

    # No bend may be tighter than the robot can drive, or fold its inner wall over.
    limit = step / np.fmax(TIGHTEST_TURN + 2, np.where(turning > 0, right, left) + 1)
    return step, np.clip(turning, -limit, limit), left, right


def _views(lane: Lane, starts: NDArray[np.intp], rng: np.random.Generator) -> tuple[Floats, Floats]:
    step, turning, left, right = _stretch(lane, starts, rng)
    each = step.shape

    # Most views are a little wrong and a few are badly wrong, as in real driving.
    shift = np.clip(
        rng.laplace(0, _SHIFT / np.sqrt(2), each),
        np.fmin(0, RADIUS - np.nan_to_num(left[:, :1], nan=np.inf)),
        np.fmax(0, np.nan_to_num(right[:, :1], nan=np.inf) - RADIUS),
    )
    turn = np.radians(np.clip(rng.laplace(0, _TURN / np.sqrt(2), each), -_MOST_TURN, _MOST_TURN))

    # Lay the piece out as the robot sees it: itself at the origin, looking along +y.
    heading = np.cumsum(turning, axis=1) - (turning + turning[:, :1]) / 2 - turn
    leg = (heading + turning / 2).astype(np.float32)
    x = step * (np.cumsum(np.sin(leg), axis=1) - np.sin(leg)) - shift * np.cos(turn)
    y = step * (np.cumsum(np.cos(leg), axis=1) - np.cos(leg)) - shift * np.sin(turn)
    sideways = np.stack([-left, right], axis=1)
    facing = heading.astype(np.float32)[:, None]
    ranges = _cast(x[:, None] + sideways * np.cos(facing), y[:, None] - sideways * np.sin(facing))
    return _as_sensed(ranges, lane.reach, rng), _pursue(x, y, _LOOK_AHEAD / step[:, 0])


def _pursue(x: Floats, y: Floats, station: Floats) -> Floats:
    """Pure pursuit: the steering whose arc meets each path (views, stations) at that station."""
    view, before, part = np.arange(len(x)), station.astype(int), station % 1
    aim_x, aim_y = (v[view, before] * (1 - part) + v[view, before + 1] * part for v in (x, y))
    return np.asarray(np.clip(TIGHTEST_TURN * 2 * aim_x / (aim_x**2 + aim_y**2), -1, 1))


def _cast(x: Floats, y: Floats) -> Floats:
    """The range (views, 8) from the sensor to walls (views, 2, stations), which are NaN where open."""
    x, y = x.astype(np.float32), (y - SENSOR_AHEAD).astype(np.float32)
    ranges = np.full((GRID_SIDE, len(x)), np.inf, np.float32)
    for column, angle in enumerate(np.radians(COLUMN_ANGLES).astype(np.float32)):
        # A wall crosses the ray's line where its corners change from one side to the other.
        side = x * np.cos(angle) - y * np.sin(angle)
        view, wall, corner = np.nonzero(side[..., :-1] * side[..., 1:] < 0)
        near, far = (view, wall, corner), (view, wall, corner + 1)
        part = side[near] / (side[near] - side[far])
        distance = (y[near] + part * (y[far] - y[near])) / np.cos(angle)
        np.minimum.at(ranges[column], view[distance > 0], distance[distance > 0])
    return ranges.T


def _as_sensed(ranges: Floats, reach: Floats, rng: np.random.Generator) -> Floats:
    """Both rows of readings, with the sensor's noise and its dropped zones."""
    ranges = np.minimum(np.tile(ranges, 2), NO_RETURN)
    readings = np.round(ranges + rng.normal(0, np.hypot(RANGE_ERROR, RANGE_ERROR_SHARE * ranges)))
    lost = (ranges > reach) | (rng.random(ranges.shape) < _DROPPED)
    return np.where(lost, NO_RETURN, np.clip(readings, 0, NO_RETURN))
