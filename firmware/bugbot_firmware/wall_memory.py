"""A steering net's memory of walls, in whole numbers. bugbot/learn/steering/memory.py explains it."""

import math
import sys

from .dimensions import GRID_SIDE, READINGS, SENSOR_AHEAD, ZONE_ANGLE
from .drivers import const
from .integer_net import ONE, WORK_ZERO
from .odometer import (
    BAND_DEPTH,
    BANDS,
    CLOSE,
    FIRST_BAND,
    IN_THE_WAY,
    IN_VIEW,
    NEW_VIEW,
    NO_WALL,
    POINT_EVERY,
    POINTS,
    SIGHT,
    Odometer,
)

TYPE_CHECKING = False
if TYPE_CHECKING or sys.implementation.name != "micropython":
    from .viper_stand_ins import micropython, ptr32

UNIT = 4  # no input from the memory is larger, so this stands for ONE
_CM = 16  # places are in sixteenths of a cm
_IN_THE_WAY, _EYE = int(IN_THE_WAY * _CM), int(SENSOR_AHEAD * _CM)
_OUTER_RAY = math.radians(ZONE_ANGLE * (GRID_SIDE - 1) / 2)
_NOTED = const(1)  # flags
_WALL = const(2)
_CLOSE = const(4)


class WallMemory:
    def __init__(self, work: bytearray) -> None:
        self._work = work
        self._points = bytearray(4 * 3 * 2 * POINTS)  # x, y and flags; left and right in turn
        self._odometer: Odometer | None = None
        self._view = bytearray(GRID_SIDE)

    def recall(self, room: "list[int]", x: float, y: float, heading: float, time: float) -> float:
        """Take in each column's range and the reckoned pose, and put the net's inputs in `work`.

        Gives the distance from the sensor to the nearest thing that has just left its view.
        """
        view, changed = self._view, 0
        for column in range(GRID_SIDE):
            now, before = room[column], view[column]
            if now > SIGHT:  # `min` and `max` are slow in MicroPython
                now = SIGHT
            changed += 2 * now > 3 * before or 2 * before > 3 * now
            view[column] = now
        odometer = self._odometer = self._odometer or Odometer(x, y, heading, time)
        odometer.update(x, y, heading, time, (view[2] + view[3]) / 2, (view[4] + view[5]) / 2)
        if odometer.is_lost or (changed >= NEW_VIEW and odometer.same_view):
            self._points = bytearray(len(self._points))
        angle = math.radians(heading)
        sine, cosine = math.sin(angle), math.cos(angle)
        eye_x, eye_y = odometer.x + SENSOR_AHEAD * sine, odometer.y + SENSOR_AHEAD * cosine
        newest = int(odometer.travelled / POINT_EVERY) % POINTS
        for side in range(2):
            cm, ray = view[-side], angle + _OUTER_RAY * (2 * side - 1)
            end_x, end_y = (eye_x + cm * math.sin(ray)) * _CM, (eye_y + cm * math.cos(ray)) * _CM
            self._note(
                2 * newest + side,
                int(end_x),
                int(end_y),
                _NOTED + _WALL * (cm < SIGHT) + _CLOSE * (cm < CLOSE),
            )
        found: int = self._fill_bands(
            int(odometer.x * _CM), int(odometer.y * _CM), int(sine * ONE), int(cosine * ONE)
        )
        for place, value in enumerate(odometer.inputs((found >> 10 & 1023) / _CM, (found & 1023) / _CM)):
            self._set_input(4 * BANDS + place, int(value * (ONE // UNIT)))
        return (found >> 20) / _CM - SENSOR_AHEAD

    @micropython.viper
    def _note(self, point: int, x: int, y: int, kind: int) -> object:  # viper cannot read `-> None`
        points, zero = ptr32(self._points), int(WORK_ZERO)
        points[3 * point] = x + zero
        points[3 * point + 1] = y + zero
        points[3 * point + 2] = kind
        return None

    @micropython.viper
    def _set_input(self, place: int, value: int) -> object:
        ptr32(self._work)[int(READINGS) + place] = value + int(WORK_ZERO)
        return None

    @micropython.viper
    def _fill_bands(self, x: int, y: int, sine: int, cosine: int) -> int:
        """Gives three distances of 10 bits: ahead to what is in the way, then left and right to the walls."""
        points, work = ptr32(self._points), ptr32(self._work)
        zero, cm = int(WORK_ZERO), int(_CM)
        cells, nearest, no_wall = 2 * int(BANDS), int(READINGS), int(NO_WALL) * cm
        widest, start, depth = nearest + cells, int(FIRST_BAND) * cm, int(BAND_DEPTH) * cm
        for cell in range(cells):
            work[nearest + cell] = no_wall
            work[widest + cell] = 0
        in_view, eye, half_width = int(IN_VIEW), int(_EYE), int(_IN_THE_WAY)
        in_the_way, end = 1023, start + depth * int(BANDS)
        for point in range(2 * int(POINTS)):
            across, up = points[3 * point] - zero - x, points[3 * point + 1] - zero - y
            kind = points[3 * point + 2]
            if kind == 0 or across > 4000 or across < -4000 or up > 4000 or up < -4000:
                continue
            ahead, aside, right = (up * cosine + across * sine) >> 12, (across * cosine - up * sine) >> 12, 1
            if aside <= 0:
                aside, right = 0 - aside, 0
            if in_view * aside < ahead:
                kind = kind & (_NOTED + _CLOSE)
                points[3 * point + 2] = kind
            unseen = in_view * aside > ahead - eye
            if kind & _CLOSE and unseen and aside < half_width and ahead > 0 and ahead < in_the_way:
                in_the_way = ahead
            if ahead < start or ahead >= end:
                continue
            cell = (ahead - start) // depth * 2 + right
            if aside > no_wall:
                aside = no_wall
            if kind & _WALL and aside < work[nearest + cell]:
                work[nearest + cell] = aside
            if aside > work[widest + cell]:
                work[widest + cell] = aside
        cell = nearest + (0 - start) // depth * 2
        beside, one = (in_the_way << 20) + (work[cell] << 10) + work[cell + 1], int(ONE) // int(UNIT)
        for cell in range(cells):
            work[nearest + cell] = work[nearest + cell] * one // (8 * cm) - 3 * one + zero
            work[widest + cell] = work[widest + cell] * one // (8 * cm) - 2 * one + zero
        return int(beside)
