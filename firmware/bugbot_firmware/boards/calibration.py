"""How this one robot differs from its drawing. The settings are applied here, for every board."""

import math
from array import array

from ..dimensions import FIRST_READING, GRID_SIDE, ZONE_ANGLE, ZONES
from ..drivers import const
from ..drivers.vl53l5cx_frame import FRACTION_BITS, Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_IDLE = const(0.02)  # a smaller wish is not worth lifting to the minimum power
_LAST = GRID_SIDE - 1
UNSEEN = const(255)
_QUARTER_MM_PER_CM = const(40)


class Calibration:
    def __init__(self, settings: "dict[str, Any]") -> None:
        self._least = settings["min_power"]
        self._motors = tuple(zip(settings["motor_order"], settings["motor_signs"], settings["motor_gains"]))
        self._zones = bytes(zone_for(cell, settings) for cell in range(ZONES))
        self._scales = array("H", [_depth_to_ray(zone) for zone in range(ZONES)])
        self._ranges = bytearray(2 * ZONES)

    def set_outputs(self, corners: "tuple[float, ...]", outputs: "list[float]") -> None:
        """Fill in the board's four outputs, from what is wanted of each corner."""
        least = self._least
        for wish, (output, sign, gain) in zip(corners, self._motors):
            if wish < 0:
                wish, sign = -wish, -sign
            outputs[output] = 0.0 if wish < _IDLE else sign * (least + (1 - least) * min(wish, 1) * gain)

    def ranges(self, frame: Frame) -> bytes:
        """The grid of ray lengths in cm, laid out as messages.RANGES."""
        frame.fill_ranges(self._ranges, self._zones, self._scales)
        return bytes(self._ranges)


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
    return round((1 << FRACTION_BITS) / (_QUARTER_MM_PER_CM * math.cos(down) * math.cos(across)))
