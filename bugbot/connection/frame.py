"""One report from the robot: what it saw and what it was doing."""

import math
import struct
from typing import NamedTuple

from bugbot_firmware import messages
from bugbot_firmware.dimensions import FIRST_READING, GRID_SIDE, NO_RETURN, READINGS
from bugbot_firmware.state import State

_STATE = struct.Struct(messages.STATE)
_GRID = struct.Struct(messages.RANGES)
_READINGS = struct.Struct(f"<{READINGS}H")
_GRID_START = 1 + messages.STATE_SIZE
REPORT_SIZE = _GRID_START + messages.RANGES_SIZE


class Origin(NamedTuple):
    """Turn the robot's own figures back by `turn` degrees, then shift them by `x` and `y`.

    Each connection has its own, so every program starts at (0, 0), and a watcher's reset upsets nobody.
    """

    x: float = 0.0
    y: float = 0.0
    turn: float = 0.0

    @classmethod
    def matching(
        cls, raw_pose: tuple[float, float, float], position: tuple[float, float], heading: float
    ) -> "Origin":
        """The origin from which the robot's `raw_pose` reads as `position` and `heading`."""
        raw_x, raw_y, raw_heading = raw_pose
        turn = raw_heading - heading
        x, y = cls(turn=turn).position(raw_x, raw_y)
        return cls(position[0] - x, position[1] - y, turn)

    def heading(self, raw_heading: float) -> float:
        # A hair under zero rounds up to 360, which the second % makes 0.
        return round((raw_heading - self.turn) % 360, 2) % 360

    def position(self, raw_x: float, raw_y: float) -> tuple[float, float]:
        sine, cosine = math.sin(math.radians(self.turn)), math.cos(math.radians(self.turn))
        return self.x + raw_x * cosine - raw_y * sine, self.y + raw_x * sine + raw_y * cosine

    def raw_positions(self, places: list[tuple[float, float]]) -> list[tuple[float, float]]:
        """The reverse of `position`, for many places."""
        cosine, sine = Origin(turn=-self.turn).position(1, 0)
        right, up = Origin(turn=-self.turn).position(-self.x, -self.y)
        return [(right + x * cosine - y * sine, up + x * sine + y * cosine) for x, y in places]


class Frame:
    """Distances are whole centimetres, and 400 means that a zone had no valid return."""

    time: float
    """When the ranges were measured, on the robot's `clock()`."""
    sequence: int
    """Counts the range sensor's frames. A jump means that some were missed."""
    age: float
    """How many seconds old the ranges were when this frame was handed over."""
    stop_reason: str | None
    """Why the robot last stopped without being told to, until it next moves."""
    latched: bool
    """Whether it will stay still until `arm()` is called."""

    def __init__(self, report: bytes, origin: Origin) -> None:
        self._report = report
        self._origin = origin
        self._state = state = tuple.__new__(State, _STATE.unpack_from(report, 1))  # _make, but quicker
        self.stamp: int = state.stamp
        self.sequence = state.sequence
        self.ranges_delay: float = state.ranges_age / 1000
        self.battery: int = state.battery
        self._flags: int = state.flags
        self.emergency_stops: int = state.emergency_stops
        self.latched = bool(self._flags & messages.LATCHED)
        self.stop_reason = messages.STOP_REASONS[state.stop_reason % len(messages.STOP_REASONS)]
        self.time = self.age = 0.0

    def __repr__(self) -> str:
        return f"Frame(sequence={self.sequence}, time={self.time:.2f}, readings={self.readings})"

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        from bugbot.pictures.heat_map import heat_map

        return heat_map(self.grid)

    @property
    def readings(self) -> list[int]:
        """The two level rows of the grid, each from left to right."""
        return list(_READINGS.unpack_from(self._report, _GRID_START + 2 * FIRST_READING))

    @property
    def grid(self) -> list[int]:
        """All 64 zones, row by row from the top."""
        return list(_GRID.unpack_from(self._report, _GRID_START))

    @property
    def valid(self) -> list[bool]:
        """For each of the 64 zones, whether it had a valid return."""
        return [distance < NO_RETURN for distance in self.grid]

    @property
    def distance(self) -> int:
        """The nearest thing ahead, in the centre columns of the level rows."""
        readings = self.readings
        return min(*readings[3:5], *readings[GRID_SIDE + 3 : GRID_SIDE + 5])

    @property
    def is_finite(self) -> bool:
        """Whether the pose, tilt and velocity are all ordinary numbers."""
        return math.isfinite(sum(self._state))

    @property
    def raw_pose(self) -> tuple[float, float, float]:
        """x, y and heading, counted from where the robot was switched on."""
        return self._state.x, self._state.y, self._state.heading

    @property
    def heading(self) -> float:
        return self._origin.heading(self._state.heading)

    @property
    def position(self) -> tuple[float, float]:
        return self._origin.position(self._state.x, self._state.y)

    @property
    def tilt(self) -> tuple[float, float]:
        """Pitch (nose up) and roll (right side down), in degrees."""
        return self._state.pitch, self._state.roll

    @property
    def velocity(self) -> tuple[float, float]:
        """Centimetres a second to the robot's right, and ahead."""
        return self._state.speed_right, self._state.speed_ahead

    @property
    def command(self) -> tuple[float, float, float]:
        """The motion being applied, whoever asked for it: forward, right and clockwise, in percent."""
        return self._state.forward / 100, self._state.right / 100, self._state.clockwise / 100

    @property
    def motors(self) -> tuple[float, float, float, float]:
        """Front left, front right, back left and back right, from -1 to 1."""
        state = self._state
        return state.front_left / 100, state.front_right / 100, state.back_left / 100, state.back_right / 100

    @property
    def bumped(self) -> bool:
        return bool(self._flags & messages.BUMPED)

    @property
    def battery_low(self) -> bool:
        return bool(self._flags & messages.BATTERY_LOW)

    @property
    def battery_flat(self) -> bool:
        return bool(self._flags & messages.BATTERY_FLAT)

    @property
    def stops_at_edges(self) -> bool:
        """False for a robot that is set for a dark floor, or has old firmware."""
        return bool(self._flags & messages.STOPS_AT_EDGES)

    @property
    def dark_floor(self) -> bool:
        return bool(self._flags & messages.DARK_FLOOR)

    @property
    def calibrated(self) -> bool:
        return not self._flags & messages.UNCALIBRATED

    @property
    def untethered(self) -> bool:
        """Whether it holds a net that drives with no laptop, whenever a hand starts it."""
        return bool(self._flags & messages.UNTETHERED)

    @property
    def faults(self) -> list[str]:
        """The parts that are not working."""
        return [part for bit, part in enumerate(messages.FAULTS) if self._state.faults >> bit & 1]

    @property
    def we_drive(self) -> bool:
        return self._report[0] == messages.YOU_DRIVE

    @property
    def other_driver(self) -> str | None:
        """The name of whoever else has the robot."""
        if self._report[0] != messages.ANOTHER_DRIVES:
            return None
        return printable(self._report[REPORT_SIZE:])

    @property
    def state_and_ranges(self) -> bytes:
        """The part of the report that is the same for every caller, as the robot sent it."""
        return self._report[1:REPORT_SIZE]

    def measured_from(self, origin: Origin) -> None:
        """Give the heading and position from another origin."""
        self._origin = origin


def printable(text: bytes | str) -> str:
    """Text from the wire, without anything that could steer a terminal."""
    return "".join(filter(str.isprintable, text if isinstance(text, str) else text.decode(errors="replace")))
