"""Making sense of the view of a mat and a wall, however the range sensor is mounted."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bugbot.connection.frame import Frame
from bugbot_firmware.boards.calibration import UNSEEN, zone_for
from bugbot_firmware.dimensions import (
    COLUMN_ANGLES,
    GRID_SIDE,
    NO_RETURN,
    ROW_ANGLES,
    SENSOR_AHEAD,
    SENSOR_HEIGHT,
    ZONES,
)
from bugbot_sim.geometry import Floats, Ints

from .stored import Settings

_ROWS, _COLUMNS = np.radians(ROW_ANGLES)[:, None], np.radians(COLUMN_ANGLES)
_LEVEL = slice(2, 4)
_BELOW_THE_WALLS_TOP = slice(2, None)
_PAST_THE_END = 1.8  # a zone that reads this many times the usual range has missed the wall
_TOLERANCE = 0.12  # a zone agrees with a scene if it is within this share of the range

MAT_RANGES: Floats = np.where(_ROWS < 0, -SENSOR_HEIGHT / np.sin(_ROWS), np.inf).ravel()
"""Where each row meets a flat mat."""


class Wall(NamedTuple):
    gap: float  # cm from the sensor, by the shortest way
    angle: float  # degrees that the robot faces clockwise of square-on

    @property
    def distance(self) -> float:
        """From the robot's centre, which turning on the spot does not change."""
        return self.gap + SENSOR_AHEAD * float(np.cos(np.radians(self.angle)))


def steady_grid(frames: Sequence[Frame]) -> Floats:
    """Each zone's mean over some frames, or NaN where it mostly had no return."""
    grids = np.array([frame.grid for frame in frames], dtype=float).reshape(-1, GRID_SIDE, GRID_SIDE)
    valid = grids < NO_RETURN
    counts = valid.sum(axis=0)
    means = np.maximum((grids * valid).sum(axis=0) / np.maximum(counts, 1), 0.5)
    return np.where(2 * counts > len(frames), means, np.nan)


def regrid(grid: Floats, stored: Settings, trial: Settings) -> Floats:
    """What a robot with the `stored` settings would have reported with the `trial` ones."""
    by_zone = np.full(UNSEEN + 1, np.nan)
    by_zone[_zones(stored)] = grid
    by_zone[UNSEEN] = np.nan
    return by_zone[_zones(trial)]


def _zones(settings: Settings) -> Ints:
    """Which of the sensor's zones fills each cell of the grid."""
    return np.array([zone_for(cell, settings) for cell in range(ZONES)]).reshape(GRID_SIDE, GRID_SIDE)


def find_wall(grid: Floats, angle: float | None = None) -> Wall | None:
    """The flat wall that the level rows see, if they see one. A known `angle` makes the gap more exact."""
    ranges = (grid * np.cos(_ROWS))[_LEVEL].ravel()
    near = ranges < _PAST_THE_END * np.median(np.nan_to_num(ranges, nan=NO_RETURN))
    columns, ranges = np.tile(_COLUMNS, 2)[near], ranges[near]
    if len(ranges) < GRID_SIDE:
        return None
    if angle is None:
        # Along a flat wall, 1 / range is a sum of the cosine and the sine of the column's angle.
        (ahead, across), *_ = np.linalg.lstsq(np.c_[np.cos(columns), np.sin(columns)], 1 / ranges, rcond=None)
        angle = float(np.degrees(np.arctan2(-across, ahead)))
    gaps = ranges * np.cos(columns + np.radians(angle))
    middle = np.median(gaps)
    on_the_wall = abs(gaps - middle) < _TOLERANCE * middle
    return Wall(float(gaps[on_the_wall].mean()), angle) if on_the_wall.mean() >= 0.8 else None


def find_mounting(grid: Floats, stored: Settings) -> Settings | None:
    """Settings that put the mat at the bottom and the wall in the level rows, if just one kind does.

    A mirror image fits as well as the truth, so flip_columns is left for later.
    """
    trials = [
        {**stored, "transpose": transpose, "flip_rows": flip_rows, "level_row": level_row}
        for transpose, flip_rows, level_row in itertools.product((False, True), (False, True), (1, 2, 3))
    ]
    misfits = [_misfit(regrid(grid, stored, trial)) for trial in trials]
    best, next_best = np.argsort(misfits)[:2]
    return trials[best] if misfits[best] < 0.5 and misfits[next_best] > 1.4 * misfits[best] else None


def _misfit(grid: Floats) -> float:
    """From 0, if the grid shows just a mat and a wall, to 1."""
    wall = find_wall(grid)
    if not wall or abs(wall.angle) > 45:
        return 1.0
    to_wall = wall.gap / (np.cos(_ROWS) * np.cos(_COLUMNS + np.radians(wall.angle)))
    expected = np.minimum(to_wall, MAT_RANGES[:, None])
    errors = np.minimum(abs(grid / expected - 1) / _TOLERANCE, 1)
    on_mat = errors[expected < to_wall]
    if np.sum(on_mat < 1) < GRID_SIDE * 0.75:  # with no mat in view, there is no telling which way is down
        return 1.0
    return float(np.nanmean(errors[_BELOW_THE_WALLS_TOP]))


def nearest_ahead(grid: Floats) -> float:
    """The second nearest of the level zones, since a single one may be noise."""
    return float(np.sort(np.nan_to_num(grid[_LEVEL], nan=NO_RETURN), axis=None)[1])


def sees_mat(grid: Floats) -> bool:
    """Whether there is anything to stand on, a hand's width ahead."""
    return bool(np.sum(grid[6] < 1.6 * MAT_RANGES[6]) >= GRID_SIDE / 2)
