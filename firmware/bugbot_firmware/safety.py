"""The rules that stop the robot. They need nothing from the laptop, and they are handed the time."""

import struct

from . import ticks
from .dimensions import FIRST_READING, GRID_SIDE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .motion import Number

DEADMAN_MS = 500
# A command answers a report. It is ignored if that report is older than EXPIRY_MS, and however slowly
# it travelled, it never keeps the motors on for more than _LONGEST_REACH_MS after that report.
EXPIRY_MS = 400
_LONGEST_REACH_MS = 580

WALL_GUARD_CM = 5
BLIND_MS = 300
MAT_ROW = 6  # not the very bottom one, which a sensor that is tilted up does not have
_MAT_CM = 24  # that row meets a flat mat at 15 cm

_WARN_BATTERY = 20
_RECOVERED_BATTERY = 10  # a flat cell rises a little once the motors rest, which is no reason to go on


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
        self._stalled = True
        self._ranges_at = 0
        self._wall_close = False
        self._mat_seen_at: int | None = None
        self._mat_lost = False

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
        self._forget_the_mat()  # the robot may have been carried to a floor too dark to see
        return True

    def forget_the_ranges(self) -> None:
        """They came from a simulator, and say nothing of where the robot really is."""
        self._stalled = True
        self._forget_the_mat()

    def _forget_the_mat(self) -> None:
        self._mat_seen_at = None
        self._mat_lost = False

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
        self._wall_close = wall_is_close(min(struct.unpack_from("<16H", ranges, 2 * FIRST_READING)))
        mat_row = sorted(struct.unpack_from("<8H", ranges, 2 * MAT_ROW * GRID_SIDE))
        if mat_row[GRID_SIDE // 2] <= _MAT_CM:  # the median, which a few dropped zones do not move
            self._mat_seen_at = now
            self._mat_lost = False
        elif self._mat_seen_at is not None and ticks.since(now, self._mat_seen_at) >= BLIND_MS:
            self._mat_lost = True

    def forbids_all_motion(self) -> "str | None":
        if self.latched:
            return "emergency stop"
        return "low battery" if self.battery_flat else None

    def forbids_a_net(self) -> "str | None":
        if self._stalled:
            return "sensor stalled"
        if self._mat_lost:
            return "no mat"
        return "wall" if self._wall_close else None
