"""Driving with no laptop: when a hand starts the net, and when the robot must wait. It lives only in RAM."""

import struct

from . import ticks
from .devices import Devices
from .dimensions import FIRST_READING, READINGS
from .drivers import const
from .motion import shortest_turn

# Each state is also the colour of the LED.
WAITING = (255, 128, 0)  # until it has stood still on the mat, with a clear view
READY = (0, 0, 255)
HAND = (255, 255, 255)
WARNING = (255, 0, 0)  # it blinks
DRIVING = (0, 255, 0)
FORGOTTEN = (0, 0, 0)

_STILL_MS = const(2000)
_SHORTEST_HAND_MS = const(300)
_LONGEST_HAND_MS = const(5000)  # anything that stays longer is a thing, and taking it away is no signal
_WARNING_MS = const(1500)
_BLINK_MS = const(250)
_IDLE_MS = const(600_000)
_HAND_CM = const(8)
_CLEAR_CM = const(10)
_NUDGE_DEGREES = const(5)  # a robot that has turned or tilted this much since a second ago is being handled
_LIFT_DEGREES = const(20)


class Untethered:
    """The core drives while `is_driving`, and calls `wait` whenever anything stops it."""

    def __init__(self, devices: Devices, speed: float, drive_ms: int, now: int) -> None:
        self.speed = speed
        self.state = WAITING
        self._devices = devices
        self._drive_ms = drive_ms
        self._began_at = ticks.later(now, -_STILL_MS)  # this state; it stood still while it took its net
        self._idle_since = self._posed_at = now
        self._pose: tuple[float, float, float] | None = None
        self._led: tuple[int, int, int] | None = None

    @property
    def is_driving(self) -> bool:
        return self.state is DRIVING

    def wait(self, now: int) -> None:
        self._become(WAITING, now)

    def forget(self, now: int) -> None:
        self._become(FORGOTTEN, now)

    def watch(self, now: int, ranges: bytes, pose: "tuple[float, float, float]", bumped: bool) -> None:
        """Call with each new frame in which it is safe to drive. The pose is heading, pitch and roll."""
        state, lasted = self.state, ticks.since(now, self._began_at)
        was = self._pose = self._pose or pose
        tilt = max(abs(shortest_turn(pose[1] - was[1])), abs(shortest_turn(pose[2] - was[2])))
        readings = sorted(struct.unpack_from("<16H", ranges, 2 * FIRST_READING))
        sees_hand, is_clear = readings[READINGS // 2] <= _HAND_CM, readings[0] > _CLEAR_CM
        if state is DRIVING:
            self._idle_since = now
            if sees_hand or tilt > _LIFT_DEGREES or lasted >= self._drive_ms:
                self.wait(now)
            return

        is_handled = bumped or max(tilt, abs(shortest_turn(pose[0] - was[0]))) > _NUDGE_DEGREES
        if is_handled or ticks.since(now, self._posed_at) > 1000:  # a gyro drifts
            self._pose, self._posed_at = pose, now
        if is_handled or (state is WAITING and not is_clear):
            self.wait(now)
        elif state is WAITING and lasted >= _STILL_MS:
            self._become(READY, now)
        elif state is READY and sees_hand:
            self._become(HAND, now)
        elif state is HAND and lasted > _LONGEST_HAND_MS:
            self.wait(now)
        elif state is HAND and is_clear:
            self._become(WARNING if lasted >= _SHORTEST_HAND_MS else READY, now)
        elif state is WARNING and sees_hand:
            self.wait(now)
        elif state is WARNING and lasted >= _WARNING_MS:
            self._become(DRIVING if is_clear else WAITING, now)
        else:
            self._show(FORGOTTEN if state is WARNING and lasted // _BLINK_MS % 2 else state)

    def has_idled(self, now: int) -> bool:
        return ticks.since(now, self._idle_since) >= _IDLE_MS

    def _become(self, state: "tuple[int, int, int]", now: int) -> None:
        self.state, self._began_at = state, now
        self._show(state)

    def _show(self, colour: "tuple[int, int, int]") -> None:
        if colour is not self._led:
            self._led = colour
            self._devices.set_led(*colour)
