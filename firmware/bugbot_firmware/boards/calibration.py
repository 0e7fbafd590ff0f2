"""How this one robot differs from its drawing. The settings are applied here, for every board."""

import math
from array import array

from ..dimensions import FIRST_READING, GRID_SIDE, NO_RETURN, ZONE_ANGLE, ZONES
from ..drivers import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..drivers.vl53l5cx_data import Frame

_IDLE = const(0.02)  # a smaller wish is not worth lifting to the minimum power
_LAST = GRID_SIDE - 1
UNSEEN = const(255)
_QUARTER_MM_PER_CM = const(40)
_FRACTION_BITS = const(16)  # whole numbers, because each float takes memory in MicroPython


class Calibration:
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._settings = settings
        self._zones = bytes(zone_for(cell, settings) for cell in range(ZONES))
        self._scales = array("H", [_depth_to_ray(zone) for zone in range(ZONES)])
        self._ranges = bytearray(2 * ZONES)

    def set_outputs(self, corners: "tuple[float, ...]", outputs: "list[float]") -> None:
        """Fill in the board's four outputs, from what is wanted of each corner."""
        settings = self._settings
        least = settings["min_power"]
        for corner, wish in enumerate(corners):
            power = 0.0
            if abs(wish) >= _IDLE:
                power = least + (1 - least) * min(abs(wish), 1) * settings["motor_gains"][corner]
                power *= settings["motor_signs"][corner] * (1 if wish > 0 else -1)
            outputs[settings["motor_order"][corner]] = power

    def ranges(self, frame: "Frame") -> bytes:
        """The grid of ray lengths in cm, laid out as messages.RANGES."""
        ranges, scales = self._ranges, self._scales
        half = 1 << _FRACTION_BITS - 1
        at = 0
        for zone in self._zones:
            depth = None if zone == UNSEEN else frame.depth(zone)
            cm = NO_RETURN if depth is None else min(depth * scales[zone] + half >> _FRACTION_BITS, NO_RETURN)
            ranges[at], ranges[at + 1] = cm & 0xFF, cm >> 8
            at += 2
        return bytes(ranges)


def zone_for(cell: int, settings: "dict[str, Any]") -> int:
    """Which of the sensor's zones fills that cell of the grid: the settings' steps, undone in turn."""
    row, column = divmod(cell - FIRST_READING + settings["level_row"] * GRID_SIDE, GRID_SIDE)
    if not 0 <= row <= _LAST:
        return UNSEEN
    if settings["flip_rows"]:
        row = _LAST - row
    if settings["flip_columns"]:
        column = _LAST - column
    if settings["transpose"]:
        row, column = column, row
    return int(row * GRID_SIDE + column)


def _depth_to_ray(zone: int) -> int:
    """The chip gives depth along its axis. A ray that leaves at an angle is longer than that."""
    row, column = divmod(zone, GRID_SIDE)
    down, across = (math.radians((place - _LAST / 2) * ZONE_ANGLE) for place in (row, column))
    return round((1 << _FRACTION_BITS) / (_QUARTER_MM_PER_CM * math.cos(down) * math.cos(across)))
