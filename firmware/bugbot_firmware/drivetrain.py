"""The motors, the course that they hold, and dead reckoning: where the robot thinks that it has got to."""

import math

from . import ticks
from .devices import Devices
from .dimensions import FRAME_RATE
from .motion import RISE_A_SECOND, hold_heading, mix, ramp, shortest_turn

TYPE_CHECKING = False
if TYPE_CHECKING:
    Outputs = tuple[float, float, float, float]

STILL = (0.0, 0.0, 0.0)
_ROUNDING = 1e-6
_OFF = (0.0, 0.0, 0.0, 0.0)


class Drivetrain:
    """Nothing measures the floor, so wheels that slip or push at a wall still count as travel."""

    def __init__(self, devices: Devices, now: int) -> None:
        devices.set_motors(_OFF)  # motor chips keep running through a reboot
        self.on_bench = False  # then the outputs are worked out, but the real motors stay off
        self.motion = STILL
        self.outputs = self._wanted = self._before = _OFF  # now; after the ramp; when this tick began
        self.x = self.y = self.heading = 0.0
        self.speed_right = self.speed_ahead = 0.0
        self._devices = devices
        self._course = self._steered_at = 0.0  # headings
        self._reckoned_at = self._ticked_at = now
        self._tick_seconds = 1 / FRAME_RATE

    def begin_tick(self, now: int, heading: float) -> None:
        self.reckon(now, heading)
        if now != self._ticked_at:
            self._tick_seconds = min(ticks.since(now, self._ticked_at) / 1000, 1 / FRAME_RATE)
            self._ticked_at, self._before = now, self.outputs

    def move(self, now: int, fwd: float, lat: float, rot: float) -> None:
        self.reckon(now, self.heading)
        if self.motion == STILL:
            self._course = self.heading  # it may have been turned by hand while it stood
        # Once a motion is under way, its outputs change only to hold a course, which a turn does not do.
        is_under_way = self.motion == (fwd, lat, rot) and self.outputs == self._wanted
        if is_under_way and (rot or self.heading == self._steered_at):
            self._course = self.heading if rot else self._course
            self._devices.set_motors(_OFF if self.on_bench else self.outputs)
            return
        self.motion, self._steered_at = (fwd, lat, rot), self.heading
        spin, self._course = hold_heading(fwd, lat, rot, self.heading, self._course)
        wanted = self._wanted = mix(fwd, lat, spin)
        self.outputs = _ramped(self._before, wanted, self._tick_seconds)
        self._devices.set_motors(_OFF if self.on_bench else self.outputs)
        # Holding the course takes a little of the motors' power from the travel.
        front_left, front_right, back_left, back_right = self.outputs
        per_motor = self._devices.full_speed / 4
        self.speed_ahead = (front_left + front_right + back_left + back_right) * per_motor
        self.speed_right = (front_left - front_right - back_left + back_right) * per_motor

    def reckon(self, now: int, heading: float) -> None:
        """Account for the time since the last call, at the current speeds, which ended facing `heading`."""
        if now == self._reckoned_at and heading == self.heading:
            return
        seconds, self._reckoned_at = ticks.since(now, self._reckoned_at) / 1000, now
        halfway = math.radians(self.heading + shortest_turn(heading - self.heading) / 2)
        sine, cosine = math.sin(halfway), math.cos(halfway)
        self.x += (self.speed_ahead * sine + self.speed_right * cosine) * seconds
        self.y += (self.speed_ahead * cosine - self.speed_right * sine) * seconds
        self.heading = heading % 360


def _ramped(before: "Outputs", wanted: "Outputs", seconds: float) -> "Outputs":
    a, b, c, d = wanted
    change = abs(a - before[0]) + abs(b - before[1]) + abs(c - before[2]) + abs(d - before[3])
    if change <= RISE_A_SECOND * seconds:
        return wanted  # as in most ticks, the change is too small for the ramp to matter
    outputs = (
        ramp(before[0], a, seconds),
        ramp(before[1], b, seconds),
        ramp(before[2], c, seconds),
        ramp(before[3], d, seconds),
    )
    if a + b + c + d > _ROUNDING or sum(outputs) < _ROUNDING:
        return outputs
    # One side is still turning round. The other waits for it, or a spin at a wall or an edge would creep on.
    share = min(outputs[motor] / wanted[motor] for motor in range(4) if wanted[motor])
    return a * share, b * share, c * share, d * share
