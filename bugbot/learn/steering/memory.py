"""What a steering net remembers: the walls that have slid out of the sides of its view.

A square corner shows which way it turns only from about 70 cm away. So the robot notes where its two
outermost rays end, and keeps those points in place as it moves. A place is `ahead + 1j * right`.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from bugbot.data.recording import Recording
from bugbot.errors import DataError
from bugbot.learn.net import Array
from bugbot_firmware.dimensions import COLUMN_ANGLES, GRID_SIDE, NO_RETURN, READINGS, SENSOR_AHEAD
from bugbot_firmware.odometer import (
    BAND_DEPTH,
    BANDS,
    CLOSE,
    FIRST_BAND,
    IN_THE_WAY,
    IN_VIEW,
    MEMORY_INPUTS,
    NEW_VIEW,
    NO_WALL,
    POINT_EVERY,
    POINTS,
    SIGHT,
    Odometer,
)

_OUTER_RAYS = np.exp(1j * np.radians([COLUMN_ANGLES[0], COLUMN_ANGLES[-1]]))[:, None]
_NOWHERE = -1e6
_PIECE, _RUN_UP = 200, 100  # frames; the run-up fills the memory before a piece of a replay begins
_BESIDE = -FIRST_BAND // BAND_DEPTH  # the band that the robot itself is in


class WallMemory:
    """One robot's memory, or a whole fleet's. Give it every frame that is seen."""

    def __init__(self, robots: int = 1) -> None:
        self._points = np.full((2, POINTS, robots), _NOWHERE, np.complex64)
        self._is_wall = np.zeros(self._points.shape, bool)
        self._is_close = self._is_wall.copy()
        self.nearest = np.full(robots, np.inf)  # cm from the sensor to what has just left its view
        self._robots = np.arange(robots)
        self._first_slots = self._robots + np.array([[0], [POINTS * robots]])  # in the flattened points
        self._odometer: Odometer | None = None
        self._view: Array | None = None
        self.around = self._points.copy()  # the points as the robot now sees them

    @property
    def walls(self) -> Array:
        """Those of `around` that are on a wall, for a lone robot."""
        return self.around[self._is_wall & (abs(self.around) < 2 * SIGHT)]

    @property
    def width(self) -> Any:
        """Of the lane, as far as each robot knows."""
        assert self._odometer
        return self._odometer.width

    @property
    def travelled(self) -> Any:
        """The cm that each robot has gone since its first frame."""
        assert self._odometer
        return self._odometer.travelled

    def forget(self, robots: Array) -> None:
        """The robots that are marked True lose their walls, as they do when picked up."""
        self._points[:, :, robots] = _NOWHERE

    def recall(self, frame: Any) -> Array:
        """Take in a frame, and give MEMORY_INPUTS numbers for each robot."""
        readings = np.array(np.atleast_2d(frame.readings).T, np.float32, order="C")  # a row for each zone
        view = np.fmin(np.fmin(readings[:GRID_SIDE], readings[GRID_SIDE:]), SIGHT)  # either may be dropped
        (x, y), heading = frame.position, frame.heading
        pose = x, y, heading, frame.time
        if not np.isfinite(sum(pose)).all():  # it would spoil the odometer for good
            raise DataError(
                "A frame's position, heading and time must be ordinary numbers, not "
                f"{frame.position}, {frame.heading} and {frame.time}. Leave that frame out."
            )
        odometer = self._odometer = self._odometer or Odometer(*pose)
        odometer.update(*pose, (view[2] + view[3]) / 2, (view[4] + view[5]) / 2)
        if self._view is not None:
            changed = 3 * np.abs(view - self._view) > np.maximum(view, self._view)
            moved = odometer.is_lost | (changed.sum(axis=0) >= NEW_VIEW) & odometer.same_view
            self.forget(moved)
        self._view = view

        place, facing = odometer.y + 1j * odometer.x, np.exp(1j * np.radians(heading))
        newest, outer = np.int64(odometer.travelled / POINT_EVERY) % POINTS, view[:: GRID_SIDE - 1]
        slots = self._first_slots + newest * len(self._robots)
        self._points.put(slots, place + facing * (SENSOR_AHEAD + outer * _OUTER_RAYS))
        self._is_wall.put(slots, outer < SIGHT)
        self._is_close.put(slots, outer < CLOSE)
        np.subtract(self._points, np.complex64(place), out=self.around)
        self.around *= np.complex64(facing.conjugate())
        # numpy is several times quicker on numbers that lie side by side, as these copies do.
        ahead, right = self.around.real.copy(), self.around.imag.copy()
        is_right, aside = right > 0, np.abs(right, out=right)
        self._is_wall &= IN_VIEW * aside >= ahead
        self.nearest = self._nearest_in_the_way(ahead, aside)

        nearest, widest = self._bands(ahead, aside, is_right)
        inputs = np.empty((MEMORY_INPUTS, len(self._robots)), np.float32)
        inputs[: 2 * BANDS], inputs[2 * BANDS : -3] = nearest / 8 - 3, widest / 8 - 2
        inputs[-3], inputs[-2], inputs[-1] = odometer.inputs(nearest[2 * _BESIDE], nearest[2 * _BESIDE + 1])
        return inputs.T

    def _nearest_in_the_way(self, ahead: Array, aside: Array) -> Array:
        """A box can slide out of view and still be in the way."""
        nearest = np.full(len(self._robots), np.inf, np.float32)
        (few,) = (self._is_close & (aside < IN_THE_WAY)).ravel().nonzero()
        ahead, aside = ahead.take(few), aside.take(few)
        is_unseen = (ahead > 0) & (IN_VIEW * aside > ahead - SENSOR_AHEAD)
        np.minimum.at(nearest, few[is_unseen] % len(nearest), ahead[is_unseen])
        return nearest - SENSOR_AHEAD

    def _bands(self, ahead: Array, aside: Array, is_right: Array) -> tuple[Array, Array]:
        """In each band across the way, on each side: the nearest wall, and how far out the rays reached."""
        band = ((ahead - (FIRST_BAND - BAND_DEPTH)) / BAND_DEPTH).clip(0, BANDS + 1).astype(np.uint8)
        cell = (2 * band + is_right).astype(np.intp)
        cell *= len(self._robots)
        cell += self._robots
        nearest, widest = np.zeros((2, 2 * BANDS + 4, len(self._robots)), np.float32)
        for most, values in (nearest, (NO_WALL - aside) * self._is_wall), (widest, aside):
            # Read as whole numbers, floats above 0 keep their order, and are compared twice as quickly.
            np.maximum.at(most.view(np.int32).ravel(), cell.ravel(), values.view(np.int32).ravel())
        return NO_WALL - nearest[2:-2], np.minimum(widest[2:-2], NO_WALL)


def nothing_remembered() -> Array:
    """The inputs of a memory that has seen no wall and has not moved."""
    blind = SimpleNamespace(readings=[NO_RETURN] * READINGS, position=(0.0, 0.0), heading=0.0, time=0.0)
    return np.array(WallMemory().recall(blind)[0])


def memories(drive: Recording, frames: Array) -> Array:
    """What the memory held in those frames. The drive is replayed in many pieces at once, for speed."""
    pieces, piece_of = np.unique(frames // _PIECE, return_inverse=True)
    walls, held = WallMemory(len(pieces)), np.empty((_PIECE, len(pieces), MEMORY_INPUTS), np.float32)
    for step in range(-_RUN_UP, int((frames % _PIECE).max(initial=-_RUN_UP - 1)) + 1):
        now = np.clip(pieces * _PIECE + step, 0, len(drive) - 1)
        held[max(step, 0)] = walls.recall(
            SimpleNamespace(
                readings=drive.readings[now],
                position=drive.position[now].T,
                heading=drive.heading[now],
                time=drive.time[now],
            )
        )
    return np.asarray(held[frames % _PIECE, piece_of])


def in_a_mirror(x: Array) -> Array:
    """Rows of readings, with or without a memory after them, with left and right swapped."""
    columns = np.arange(x.shape[1])
    columns[:READINGS] ^= GRID_SIDE - 1
    columns[READINGS:-3] ^= 1
    return np.asarray(
        x[:, columns] * np.where(columns == READINGS + MEMORY_INPUTS - 1, -1, 1).astype(x.dtype)
    )
