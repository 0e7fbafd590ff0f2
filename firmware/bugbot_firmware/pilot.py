"""A net that drives from on board. It decides as the laptop's driver does, in whole numbers."""

import struct
from binascii import crc32

from .dimensions import FIRST_READING, GRID_SIDE, READINGS
from .integer_net import BUMP_CENTRES, BUMP_OUTPUTS, ONE, IntegerNet
from .motion import spin_for

# After a steering net's layers: its lowest and highest steering; the two errors at which confidence is a
# half; the slowest share of the speed and the confidence for all of it; the cm for an open way, a dead end
# and a wall. Then come BUMP_CENTRES words of a bump.
STEERING_WORDS = "<9i"
# After a classifier's layers, for each label: forward, right and clockwise, as shares of the speed.
MOVE = "<3h"


class Pilot:
    """`think` allocates nothing, and leaves its findings in the attributes. Fractions are in ONEths."""

    def __init__(self, packed: bytes) -> None:
        self.checksum = crc32(packed)
        self.net = net = IntegerNet(packed)
        self.answer = 0  # the steering, or the number of the label
        self.confidence = self.pace = ONE
        self.danger: str | None = None
        rest = 2 * net.end
        if net.is_steering:
            self._bump_at = net.end + struct.calcsize(STEERING_WORDS) // 2
            if len(packed) != 2 * (self._bump_at + BUMP_CENTRES) or net.outputs != BUMP_OUTPUTS + READINGS:
                raise ValueError("the net has an impossible shape")
            (
                self._low, self._high, self._oare_limit, self._irre_limit,
                self._slowest, self._sure, self._open_cm, self._dead_end_cm, self._wall_cm,
            ) = struct.unpack_from(STEERING_WORDS, packed, rest)  # fmt: skip
            divisors = self._oare_limit, self._irre_limit, self._sure, self._open_cm
            if min(divisors) < 1 or not 0 <= self._slowest <= ONE:
                raise ValueError("the net has impossible limits")
        else:
            size = struct.calcsize(MOVE)
            if len(packed) != rest + size * net.outputs:
                raise ValueError("the net has an impossible shape")
            self._moves = [struct.unpack_from(MOVE, packed, at) for at in range(rest, len(packed), size)]

    def think(self, ranges: bytes) -> None:
        self.net.forward(ranges, FIRST_READING)
        if self.net.is_steering:
            self._decode_bump()
            self._look_for_danger(ranges)
        else:
            self.answer = self.net.strongest()

    def motion(self, speed: float) -> "tuple[float, float, float]":
        """What the last thought means for the motors: forward, right and clockwise, in percent."""
        if not self.net.is_steering:
            fwd, lat, rot = self._moves[self.answer]
            return fwd * speed / ONE, lat * speed / ONE, rot * speed / ONE
        speed *= 0 if self.danger else self.pace / ONE
        return speed, 0.0, spin_for(self.answer / ONE, speed)

    def _decode_bump(self) -> None:
        net = self.net
        best, oare = 0, 1 << 29
        for direction in range(BUMP_CENTRES):
            error = net.bump_error(direction, self._bump_at)
            if error < oare:
                best, oare = direction, error
        self.answer = self._low + (self._high - self._low) * best // (BUMP_CENTRES - 1)
        # In 64ths, so that the fourth power stays a small int, which takes no memory.
        doubt = min(
            max((oare >> 2) * 256 // self._oare_limit, net.rebuilding_error() * 64 // self._irre_limit), 512
        )
        squared = doubt * doubt >> 4
        self.confidence = (ONE << 16) // ((1 << 16) + squared * squared)
        self.pace = self._slowest + (ONE - self._slowest) * min(self.confidence, self._sure) // self._sure

    def _look_for_danger(self, ranges: bytes) -> None:
        nearest, furthest = 0xFFFF, 0
        for column in range(GRID_SIDE):
            upper, lower = 2 * (FIRST_READING + column), 2 * (FIRST_READING + GRID_SIDE + column)
            room = min(ranges[upper] | ranges[upper + 1] << 8, ranges[lower] | ranges[lower + 1] << 8)
            nearest, furthest = min(nearest, room), max(furthest, room)
        self.pace = min(self.pace, ONE * furthest // self._open_cm)
        if furthest <= self._dead_end_cm:
            self.danger = "dead end"
        else:
            self.danger = "wall" if nearest <= self._wall_cm else None
