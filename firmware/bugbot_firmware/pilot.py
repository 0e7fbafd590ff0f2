"""A net that drives from on board. It decides as the laptop's driver does, in whole numbers."""

import struct
from binascii import crc32

from .dimensions import FIRST_READING, GRID_SIDE, READINGS
from .integer_net import BUMP_CENTRES, BUMP_OUTPUTS, ONE, IntegerNet
from .motion import clamp, spin_for
from .odometer import MEMORY_INPUTS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .motion import Number
    from .wall_memory import WallMemory

# After a steering net's layers: its lowest and highest steering; the two errors at which confidence is a
# half; and the slowest share of the speed, with the confidence for all of it. Then come the words of a bump,
# and the two layers of a nudger if the net has practised.
STEERING_WORDS = "<6i"
# After a classifier's layers, for each label: forward, right and clockwise, as shares of the speed.
MOVE = "<3h"


WALL_CM = 6  # it gives up just before the guard would have to stop it
DEAD_END_CM = 9  # when no direction is more open than this, no turn is tight enough
_OPEN_CM, _CLEAR_CM, _CRAWL = 42, 22, 0.3
_MOST_HURRY = 1.5  # times the share that the room allows, so that a practised net still stops in time


def pace_for_room(nearest: "Number", furthest: "Number", hurry: "Number" = 0.0) -> "Number":
    """The share of the speed to use. Slowing for a corner leaves lagging motors the time to turn."""
    room = _smaller(furthest / _OPEN_CM, nearest / _CLEAR_CM)
    share = _smaller(_smaller(room, 1) + hurry, room * _MOST_HURRY)
    return (1 + _CRAWL) / 2 + clamp(share - (1 + _CRAWL) / 2, (1 - _CRAWL) / 2)


def _smaller(a: "Number", b: "Number") -> "Number":
    return (a + b - abs(a - b)) / 2


class Pilot:
    """`think` leaves its findings in the attributes. Fractions are in ONEths."""

    def __init__(self, packed: "bytes | bytearray") -> None:
        self.checksum = crc32(packed)
        self.net = net = IntegerNet(packed)
        self.answer = 0  # the steering, or the number of the label
        self.confidence = self.pace = ONE
        self.danger: str | None = None
        self._memory: WallMemory | None = None
        self._room = [0] * GRID_SIDE  # in each direction, by the nearer of its two zones
        if net.inputs not in (READINGS, READINGS + MEMORY_INPUTS * net.is_steering):
            raise ValueError("the net has an impossible shape")
        self.forget()
        rest = 2 * net.end
        if net.is_steering:
            self._bump_at = net.end + struct.calcsize(STEERING_WORDS) // 2
            self._nudger_at = self._bump_at + BUMP_CENTRES
            self._practised = len(packed) > 2 * self._nudger_at
            words = self._nudger_at + self._practised * net.nudger_words()
            if len(packed) != 2 * words or net.outputs != BUMP_OUTPUTS + READINGS:
                raise ValueError("the net has an impossible shape")
            limits = struct.unpack_from(STEERING_WORDS, packed, rest)
            self._low, self._high, self._oare_limit, self._irre_limit, self._slowest, self._sure = limits
            if min(self._oare_limit, self._irre_limit, self._sure) < 1 or not 0 <= self._slowest <= ONE:
                raise ValueError("the net has impossible limits")
        else:
            size = struct.calcsize(MOVE)
            if len(packed) != rest + size * net.outputs:
                raise ValueError("the net has an impossible shape")
            self._moves = [struct.unpack_from(MOVE, packed, at) for at in range(rest, len(packed), size)]

    def forget(self) -> None:
        """A new drive begins."""
        if self.net.inputs > READINGS:
            from .wall_memory import WallMemory  # only now, as it takes memory to hold

            self._memory = WallMemory(self.net.work)

    def think(self, ranges: bytes, x: float, y: float, heading: float, time: float) -> None:
        """The pose is the reckoned one, and the time in seconds."""
        readings, room = struct.unpack_from("<16H", ranges, 2 * FIRST_READING), self._room
        for column in range(GRID_SIDE):
            room[column] = min(readings[column], readings[GRID_SIDE + column])
        nearest: float = min(room)
        if self._memory:
            nearest = min(nearest, self._memory.recall(room, x, y, heading, time))
        self.net.forward(ranges, FIRST_READING)
        if self.net.is_steering:
            self._decode_bump()
            veer, hurry = self.net.nudge(self._nudger_at) if self._practised else (0, 0)
            self.answer = clamp(self.answer + veer, ONE)
            furthest = max(room)
            self.pace = int(self.pace * pace_for_room(nearest, furthest, hurry / ONE))
            self.danger = "dead end" if furthest <= DEAD_END_CM else "wall" if nearest <= WALL_CM else None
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
        # Whole outputs first, then the tenths round the best: six times quicker than trying every tenth.
        last = BUMP_CENTRES - 1
        rough = net.closest_bump(self._bump_at, 0, last, 10) & 511
        oare, best = divmod(net.closest_bump(self._bump_at, max(rough - 9, 0), min(rough + 9, last), 1), 512)
        self.answer = self._low + (self._high - self._low) * best // (BUMP_CENTRES - 1)
        # In 64ths, so that the fourth power stays a small int, which takes no memory.
        doubt = min(
            max((oare >> 2) * 256 // self._oare_limit, net.rebuilding_error() * 64 // self._irre_limit), 512
        )
        squared = doubt * doubt >> 4
        self.confidence = (ONE << 16) // ((1 << 16) + squared * squared)
        self.pace = self._slowest + (ONE - self._slowest) * min(self.confidence, self._sure) // self._sure
