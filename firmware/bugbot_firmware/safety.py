"""The rules that stop the robot. They need nothing from the laptop, and they are handed the time."""

import struct

from . import ticks
from .dimensions import FIRST_READING, FRAME_RATE, NO_RETURN
from .drivers import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .drivetrain import Drivetrain
    from .motion import Number

DEADMAN_MS = 500
# A command answers a report. It is ignored if that report is older than EXPIRY_MS, and however slowly
# it travelled, it never keeps the motors on for more than _LONGEST_REACH_MS after that report.
EXPIRY_MS = 400
_LONGEST_REACH_MS = const(580)

WALL_GUARD_CM = 5
BLIND_MS = 300
MAT_ROW = 6  # not the very bottom one, which a sensor that is tilted up does not have
# Rows 4, 5 and 6 meet a flat mat at 34, 21 and 15 cm. Past these, they have missed it.
_ROW_4_CM = const(60)
_ROW_5_CM = const(34)
_ROW_6_CM = const(24)
_EDGE_FRAMES = const(2)  # one may be noise, and a fast robot has no room to wait for three

_TOUCHING_CM = const(3)  # the sensor cannot tell this from nothing
_CLOSING_CM = const(5)  # of travel, which surely closes that gap
_BESIDE_CM = const(15)  # a wall that the robot slides along is this near, on one side
_SQUARE_CM = const(0.7)  # the two sides of the view differ by less within 40 degrees of head-on
_LOW_TOP_CM = const(10)  # row 6 meets the top of a box 2 cm high this near, and the mat never
_PUSHING_FRAMES = const(8)
_LONGEST_PUSH_CM = const(200)  # of travel, against something that it can only feel

_WARN_BATTERY = const(20)
_RECOVERED_BATTERY = const(10)  # a flat cell rises a little once the motors rest, which is no reason to go on


def wall_is_close(nearest_reading: "Number") -> "Number":
    """Whether a net must not drive on, given the smallest of the 16 readings."""
    return nearest_reading <= WALL_GUARD_CM


def is_late(now: int, stamp: int) -> bool:
    """Whether a command that answers the report made at `stamp` has expired."""
    return not 0 <= ticks.since(now, stamp) <= EXPIRY_MS


class Safety:
    """Keeps what the rules need to know, and says what forbids motion, if anything does."""

    def __init__(self) -> None:
        self.latched = False
        self.emergency_stops = 0
        self.battery_low = False
        self.battery_flat = False
        self._deadline = 0
        self._ranges_at = 0
        self.nearest = NO_RETURN  # of the 16 readings
        self.forget_the_ranges()

    def feed_deadman(self, now: int, stamp: int) -> None:
        self._deadline = ticks.later(now, min(DEADMAN_MS, _LONGEST_REACH_MS - ticks.since(now, stamp)))

    def deadman_fired(self, now: int) -> bool:
        return ticks.since(now, self._deadline) >= 0

    def emergency_stop(self) -> None:
        self.latched = True
        self.emergency_stops = (self.emergency_stops + 1) % 256

    def arm(self, stops_seen: int) -> bool:
        """Release the latch, unless there has been a stop that the caller did not know of."""
        if stops_seen != self.emergency_stops:
            return False
        self.latched = False
        return True

    def forget_the_ranges(self) -> None:
        """Those so far, if any, came from a simulator, and say nothing of where the robot really is."""
        self._stalled = True
        self._frames_without_mat = _EDGE_FRAMES

    def watch_battery(self, percent: int) -> None:
        self.battery_low = percent <= _WARN_BATTERY
        self.battery_flat = percent <= (_RECOVERED_BATTERY if self.battery_flat else 0)

    def watch_ranges(self, now: int, ranges: "bytes | None") -> None:
        """Call on every tick, with the new frame if there is one."""
        if ranges is None:
            self._stalled = self._stalled or ticks.since(now, self._ranges_at) >= BLIND_MS
            return
        self._stalled = False
        self._ranges_at = now
        self.nearest = min(struct.unpack_from("<16H", ranges, 2 * FIRST_READING))
        self._frames_without_mat = self._frames_without_mat + 1 if _sees_an_edge(ranges) else 0

    def forbids_all_motion(self) -> "str | None":
        if self.latched:
            return "emergency stop"
        return "low battery" if self.battery_flat else None

    def danger_ahead(self, guarded: bool, dark_floor: bool) -> "str | None":
        """On a dark floor there is no mat to look for, and so a person may even drive blind."""
        if self._stalled and (guarded or not dark_floor):
            return "sensor stalled"
        if self._frames_without_mat >= _EDGE_FRAMES and not dark_floor:
            return "no mat"
        return "wall" if guarded and wall_is_close(self.nearest) else None


def _sees_an_edge(ranges: bytes) -> bool:
    row_6 = struct.unpack_from("<8H", ranges, 16 * MAT_ROW)
    if max(row_6) <= _ROW_6_CM:
        return False
    if sorted(row_6)[3] > _ROW_6_CM:  # most of the row, which a few dropped zones are not
        return True
    # An edge at a slant takes one side of the view first. Then the zones that look beyond miss the mat too.
    row_4, row_5 = struct.unpack_from("<8H", ranges, 64), struct.unpack_from("<8H", ranges, 80)
    for outer, inner in ((0, 1), (7, 6)):
        if (
            row_6[outer] > _ROW_6_CM
            and row_4[outer] > _ROW_4_CM
            and min(row_5[outer], row_5[inner]) > _ROW_5_CM
        ):
            return bool(min(row_5) <= _ROW_5_CM)  # some floors never show that far off
    return False


class Pushing:
    """Notices that the wheels are turning against something. Nothing measures them, so it looks and feels.

    Something square in front blocks the robot in half a second. A wall at a slant does not, as the robot
    slides along it. Whatever it cannot see blocks it only after a long push.
    """

    def __init__(self) -> None:
        self._blocked: tuple[float, float] | None = None  # the way, forward and right
        self._in_view = False  # whether it can see what blocks it
        self._pushed = self._closing = self._slant = self._fwd = 0.0
        self._frames = self._furthest = 0
        self._place = (0.0, 0.0)  # where it was before those frames

    def forbids(self, fwd: float, lat: float) -> bool:
        return self._blocked is not None and fwd * self._blocked[0] + lat * self._blocked[1] > 0

    def watch(self, now: int, ranges: bytes, safety: Safety, body: "Drivetrain", bumped: bool) -> None:
        """Call with each new frame, once `safety` has seen it."""
        nearest = safety.nearest
        fwd, lat, rot = body.motion
        if self._blocked and (
            fwd or lat or rot or (nearest > _TOUCHING_CM if self._in_view else safety.deadman_fired(now))
        ):
            self._blocked = None
        touching = nearest <= _TOUCHING_CM and fwd > 2 * abs(lat)
        if touching or bumped:
            level = struct.unpack_from("<16H", ranges, 2 * FIRST_READING)
            touching = touching and sorted(level)[8] <= _TOUCHING_CM
        # It looks over a low box, but once it has felt the knock, it sees the top stay under its nose.
        is_low = fwd > 2 * abs(lat) and (bumped or self._frames > 0) and _sees_a_low_top(ranges)
        touching = touching or is_low
        if not touching:
            self._closing = self._frames = 0
        if not (touching or bumped):
            self._pushed = 0
            return

        travel = (abs(body.speed_ahead) + abs(body.speed_right)) / FRAME_RATE
        slant = 0 if is_low else _slant_of(ranges) if touching else level[15] - level[8]
        sliding = nearest <= _BESIDE_CM and abs(slant) > (_SQUARE_CM if touching else _TOUCHING_CM)
        self._pushed += travel / 4 if sliding else travel
        if rot or fwd * self._fwd < 0:
            self._pushed = 0
        self._fwd = fwd
        if self._pushed > _LONGEST_PUSH_CM:
            self._blocked, self._in_view, self._pushed = (fwd, lat), False, 0

        self._closing += travel
        if touching and (bumped or is_low or self._closing > _CLOSING_CM):
            if not self._frames:
                self._place, self._slant, self._furthest = (body.x, body.y), 0, 0
            self._slant += slant / _PUSHING_FRAMES
            self._furthest = max(self._furthest, max(struct.unpack_from("<48H", ranges)))
            self._frames = (self._frames + 1) % _PUSHING_FRAMES
            # Rounding to whole cm can pass for a slant, but a real one leaves room on one side.
            if not self._frames and (abs(self._slant) < _SQUARE_CM or self._furthest < _TOUCHING_CM):
                self._blocked, self._in_view = (1, 0), not is_low
                body.x, body.y = self._place  # it has gone nowhere since


def _sees_a_low_top(ranges: bytes) -> bool:
    upper_level_row = struct.unpack_from("<8H", ranges, 2 * FIRST_READING)
    row_6 = struct.unpack_from("<8H", ranges, 16 * MAT_ROW)
    return bool(min(upper_level_row) > _BESIDE_CM and sorted(row_6)[5] <= _LOW_TOP_CM)


def _slant_of(ranges: bytes) -> float:
    """How many cm further the two columns on the right see than the two on the left, in rows 0 to 5."""
    total = pairs = 0
    for row in range(MAT_ROW):
        zones = struct.unpack_from("<8H", ranges, 16 * row)
        for column in (0, 1):
            if max(zones[column], zones[7 - column]) < NO_RETURN:
                total += zones[7 - column] - zones[column]
                pairs += 1
    return total / max(pairs, 1)
