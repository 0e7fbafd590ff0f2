"""One frame of the VL53L5CX. vl53l5cx_data.py describes the byte order and the blocks."""

import sys

from ..dimensions import NO_RETURN, ZONES
from . import const
from .vl53l5cx_data import FRAME_SIZE

TYPE_CHECKING = False
if TYPE_CHECKING or sys.implementation.name != "micropython":
    from ..viper_stand_ins import micropython, ptr8, ptr16

FRACTION_BITS = const(16)  # whole numbers, because each float takes memory in MicroPython
_FIRST_BLOCK = const(16)
_TARGETS = const(0xCF7C)
_DEPTHS = const(0xD33C)
_STATUSES = const(0xD47C)
_VALID = const(5)
_NO_WRAP_CHECK = const(6)
_WIDE_PULSE = const(9)


class Frame:
    """One frame as it came off the wire. Zones are picked out in place, which saves swapping it."""

    def __init__(self) -> None:
        self.raw = bytearray(FRAME_SIZE)
        self._targets = self._depths = self._statuses = 0

    def find_blocks(self) -> bool:
        """Call after refilling `raw`. False if it is not a whole frame."""
        raw = self.raw
        self._targets = self._depths = self._statuses = 0
        at = _FIRST_BLOCK
        while at + 4 <= FRAME_SIZE:
            index = raw[at] << 8 | raw[at + 1]
            size, kind = raw[at + 2] << 4 | raw[at + 3] >> 4, raw[at + 3] & 0xF
            length = size * kind if 1 <= kind <= 12 else size
            at += 4
            if at + length > FRAME_SIZE:
                break
            if index == _TARGETS and length == ZONES:
                self._targets = at
            elif index == _DEPTHS and length == 2 * ZONES:
                self._depths = at
            elif index == _STATUSES and length == ZONES:
                self._statuses = at
            at += length
        return bool(self._targets and self._depths and self._statuses)

    @micropython.viper
    def fill_ranges(self, ranges: object, zones: object, scales: object) -> object:
        """Give each cell of `ranges` the depth of its one of `zones`, times that zone's scale.

        Depths are quarter millimetres along the sensor's axis. Viper is twenty times as quick at this.
        """
        raw, cells = ptr8(self.raw), ptr16(ranges)
        zone_of, scale_of = ptr8(zones), ptr16(scales)
        targets, depths, statuses = int(self._targets), int(self._depths), int(self._statuses)
        count, no_return = int(ZONES), int(NO_RETURN)
        for cell in range(count):
            zone, cm = zone_of[cell], no_return
            # With no target, the chip leaves the zone's old depth and status in place.
            if zone < count and raw[targets + (zone ^ 3)]:
                status, at = raw[statuses + (zone ^ 3)], depths + 2 * (zone ^ 1)
                if status == _VALID or status == _NO_WRAP_CHECK or status == _WIDE_PULSE:  # noqa: SIM109
                    depth = raw[at] << 8 | raw[at + 1]
                    if depth >= 0x8000:  # negative
                        depth = 0
                    cm = (depth * scale_of[zone] + (1 << FRACTION_BITS - 1)) >> FRACTION_BITS
            cells[cell] = cm if cm < no_return else no_return
        return None
