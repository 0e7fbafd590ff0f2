"""The motors, the course that they hold, and dead reckoning: where the robot thinks that it has got to."""

import math

from . import ticks
from .devices import Devices
from .motion import hold_heading, mix, shortest_turn

STILL = (0.0, 0.0, 0.0)
_OFF = (0.0, 0.0, 0.0, 0.0)


class Drivetrain:
    """Nothing measures the floor, so wheels that slip or push at a wall still count as travel."""

    def __init__(self, devices: Devices, now: int) -> None:
        devices.set_motors(_OFF)  # motor chips keep running through a reboot
        self.on_bench = False  # then the outputs are worked out, but the real motors stay off
        self.motion = STILL
        self.outputs = _OFF
        self.x = self.y = self.heading = 0.0
        self.speed_right = self.speed_ahead = 0.0
        self._devices = devices
        self._course = 0.0
        self._reckoned_at = now

    def move(self, now: int, fwd: float, lat: float, rot: float) -> None:
        self.reckon(now, self.heading)
        if self.motion == STILL:
            self._course = self.heading  # it may have been turned by hand while it stood
        if rot and self.motion == (fwd, lat, rot):  # a turn holds no course, so the outputs are the same
            self._course = self.heading
            self._devices.set_motors(_OFF if self.on_bench else self.outputs)
            return
        self.motion = (fwd, lat, rot)
        spin, self._course = hold_heading(fwd, lat, rot, self.heading, self._course)
        self.outputs = mix(fwd, lat, spin)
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
