"""Recovery views: what the robot would have seen, and should have done, had it strayed.

A good driver never shows how to get out of trouble, so a net that only copies the drive is lost at
its first mistake. As in Pomerleau's ALVINN, we invent the missing examples: take a piece of the lane
that was driven, stretch it, put the robot down somewhere wrong, and steer back to the lane's path.
"""

import numpy as np
from numpy.typing import NDArray

from bugbot.learn.steering.lane import STEP, Floats, Lane
from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    GRID_SIDE,
    NO_RETURN,
    RADIUS,
    SENSOR_AHEAD,
    TIGHTEST_TURN,
)
from bugbot_sim.geometry import pure_pursuit
from bugbot_sim.noise import range_error

PIECE = 32  # stations of lane in one view: enough to reach past what the net can see
_AT_ONCE = 2000  # views; keeps the working arrays small

# How the views differ from the drive. A pair is the least and the most.
_SIZE, _SMALLEST_SIZE = (0.91, 1.12), 0.5
_BEND = (0.75, 1.3)
# In a bend only the outer wall is in view, so the net must guess the width. Some views are cramped, and
# all aim a little outside the middle of a bend. That keeps the robot clear of the inner wall on narrow
# tracks, and costs a little centring on wide ones.
_CRAMPED_SHARE, _CRAMPED_WIDTH = 0.14, (18.5, 26.0)  # cm
_NARROWED_SHARE, _USUAL_WIDTH = 0.7, 30.0  # of the views of a lane that is wider than this, in cm
_OUTSIDE, _FULL_BEND_RADIUS = 1.8, 25.0  # cm outside the middle, in a bend at least this tight
_OUTER_ROOM = 10.5  # but never aim closer than this to the outer wall
_STRAIGHTENED_SHARE = 0.5  # lose the bends that were driven, and get one new one
_NEW_BEND_SHARE, _NEW_BEND_RADIUS = 0.6, 17.0  # of the rest; and the tightest new bend, in cm
_DROPPED = 0.035  # more zones than a sound sensor drops, so that the net learns to do without any one
_TALL_SHARE = 0.25  # have walls so tall that the upper row sees as far as the lower
_SHIFT, _TURN, _MOST_TURN = 2.3, 11.0, 50.0  # typical cm to one side, and degrees off course
_LOOK_AHEAD = 12.5  # cm to the point that the robot aims at
_DAMPING = 0.5  # extra steering for each radian off course, or the motors' lag would make the robot swing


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


def _sizes(width: Floats, rng: np.random.Generator) -> Floats:
    """How much to resize pieces of lane that are this wide, or NaN where a side is open."""
    each = width.shape
    size = rng.uniform(*_SIZE, each)
    size *= np.where(rng.random(each) < _NARROWED_SHARE, np.fmin(1, _USUAL_WIDTH / width), 1)
    cramped = np.fmin(rng.uniform(*_CRAMPED_WIDTH, each) / width, size)
    return np.maximum(np.where(rng.random(each) < _CRAMPED_SHARE, cramped, size), _SMALLEST_SIZE)


def _stretch(lane: Lane, starts: NDArray[np.intp], rng: np.random.Generator) -> tuple[Floats, ...]:
    """Pieces of lane, resized and bent anew: step (pieces, 1); turning, left, right (pieces, PIECE)."""
    each, along = (len(starts), 1), np.arange(PIECE)
    stations = starts[:, None] + along
    left, right = lane.left[stations], lane.right[stations]
    # The traced walls are rough, so a piece that has both all along is given an even width.
    width = (left + right).mean(axis=1, keepdims=True)
    size = _sizes(width, rng)
    left, right = (np.where(np.isnan(width), wall, width / 2) * size for wall in (left, right))
    step = STEP * size

    straightened = rng.random(each) < _STRAIGHTENED_SHARE
    turning = lane.turning[stations] * rng.uniform(*_BEND, each) * ~straightened
    begins = rng.uniform(-PIECE / 3, PIECE / 3, each)
    new_bend = (begins <= along) & (along < begins + rng.uniform(3, PIECE / 2, each))
    new_bend &= straightened | (rng.random(each) < _NEW_BEND_SHARE)
    turning += new_bend * rng.uniform(-1, 1, each) * step / _NEW_BEND_RADIUS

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
    reach = np.where(rng.random(each) < _TALL_SHARE, lane.reach.max(), lane.reach)

    curvature = turning[:, 1:5].mean(axis=1, keepdims=True) / step  # from here to the aim
    spare = np.clip(np.nan_to_num(left[:, :1] + right[:, :1], nan=0) / 2 - _OUTER_ROOM, 0, _OUTSIDE)
    outside = spare * np.clip(curvature * _FULL_BEND_RADIUS, -1, 1)
    steering = _pursue(
        x - outside * np.cos(facing[:, 0]), y + outside * np.sin(facing[:, 0]), _LOOK_AHEAD / step[:, 0]
    )
    return _as_sensed(ranges, reach, rng), np.clip(steering - _DAMPING * turn[:, 0], -1, 1)


def _pursue(x: Floats, y: Floats, station: Floats) -> Floats:
    """Pure pursuit: the steering whose arc meets each path (views, stations) at that station."""
    view, before, part = np.arange(len(x)), station.astype(int), station % 1
    aim_x, aim_y = (v[view, before] * (1 - part) + v[view, before + 1] * part for v in (x, y))
    return np.asarray(pure_pursuit(aim_x + 1j * aim_y))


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
    readings = np.round(ranges + rng.normal(0, range_error(ranges)))
    lost = (ranges > reach) | (rng.random(ranges.shape) < _DROPPED)
    return np.where(lost, NO_RETURN, np.clip(readings, 0, NO_RETURN))
