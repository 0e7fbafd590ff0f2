"""Recovery views: what the robot would have seen, and should have done, had it strayed.

A good driver never shows how to get out of trouble, so a net that only copies the drive is lost at
its first mistake. As in Pomerleau's ALVINN, we invent the missing examples: take a piece of the lane
that was driven, stretch it, put the robot down somewhere wrong, and steer back to the driver's path.
"""

from dataclasses import dataclass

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

PIECE = 32  # stations of lane in one view: enough to reach past what the net can see
_AT_ONCE = 2000  # views; keeps the working arrays small


@dataclass(frozen=True)
class Variety:
    """How far the invented views differ from the drive. A pair is the least and the most."""

    size: tuple[float, float] = (0.6, 1.25)  # of the whole piece
    width: tuple[float, float] = (0.85, 1.15)  # on top of the size
    bend: tuple[float, float] = (0.5, 1.4)
    new_bends: float = 0.3  # the share of pieces that get a bend that was never driven
    shift: float = 2.5  # typical cm to one side
    turn: float = 10.0  # typical degrees off course
    look_ahead: float = 14.0  # cm to the point that the robot aims at


def recovery_views(
    lane: Lane, count: int, rng: np.random.Generator, variety: Variety | None = None
) -> tuple[Floats, Floats]:
    """Invent `count` views of `lane`: readings (count, 16), and the steering that each calls for."""
    starts = lane.starts(PIECE)
    if len(starts) == 0 or count == 0:
        return np.empty((0, 2 * GRID_SIDE)), np.empty(0)
    chosen = np.array_split(rng.choice(starts, count), -(-count // _AT_ONCE))
    readings, steering = zip(*(_views(lane, some, rng, variety or Variety()) for some in chosen), strict=True)
    return np.concatenate(readings), np.concatenate(steering)


def _views(
    lane: Lane, starts: NDArray[np.intp], rng: np.random.Generator, variety: Variety
) -> tuple[Floats, Floats]:
    each = (len(starts), 1)
    stations = starts[:, None] + np.arange(PIECE)
    size = rng.uniform(*variety.size, each)
    width = size * rng.uniform(*variety.width, each)
    left, right = lane.left[stations] * width, lane.right[stations] * width
    step = STEP * size

    turning = lane.turning[stations] * rng.uniform(*variety.bend, each)
    begins = rng.uniform(-PIECE / 3, PIECE / 3, each)
    in_bend = (begins <= np.arange(PIECE)) & (np.arange(PIECE) < begins + rng.uniform(3, PIECE / 2, each))
    turning += in_bend * (rng.random(each) < variety.new_bends) * rng.uniform(-1, 1, each) * STEP / 20

    # No bend may be tighter than the robot can drive, or fold its inner wall over.
    inner_wall = np.where(turning > 0, right, left)
    limit = step / np.fmax(TIGHTEST_TURN + 2, inner_wall + 1)
    turning = np.clip(turning, -limit, limit)

    # Most views are a little wrong and a few are badly wrong, as in real driving.
    shift = np.clip(
        rng.laplace(0, variety.shift / np.sqrt(2), each),
        np.fmin(0, RADIUS - np.nan_to_num(left[:, :1], nan=np.inf)),
        np.fmax(0, np.nan_to_num(right[:, :1], nan=np.inf) - RADIUS),
    )
    turn = np.radians(np.clip(rng.laplace(0, variety.turn / np.sqrt(2), each), -50, 50))

    # Lay the piece out as the robot sees it: itself at the origin, looking along +y.
    heading = np.cumsum(turning, axis=1) - (turning + turning[:, :1]) / 2 - turn
    leg = (heading + turning / 2).astype(np.float32)
    x = step * (np.cumsum(np.sin(leg), axis=1) - np.sin(leg)) - shift * np.cos(turn)
    y = step * (np.cumsum(np.cos(leg), axis=1) - np.cos(leg)) - shift * np.sin(turn)
    sideways = np.stack([-left, right], axis=1)
    heading = heading.astype(np.float32)[:, None]
    ranges = _cast(x[:, None] + sideways * np.cos(heading), y[:, None] - sideways * np.sin(heading))
    return _as_sensed(ranges, lane.reach, rng), _pursue(x, y, variety.look_ahead / step[:, 0])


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
    readings = np.round(ranges + rng.normal(0, np.hypot(0.7, 0.03 * ranges)))
    lost = (ranges > reach) | (rng.random(ranges.shape) < 0.01)
    return np.where(lost, NO_RETURN, np.clip(readings, 0, NO_RETURN))
