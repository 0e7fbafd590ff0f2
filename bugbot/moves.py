"""The moves that block until they are done: going a distance, and turning by an angle."""

import logging
import math
from collections.abc import Callable

from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPIN
from bugbot_firmware.motion import clamp, shortest_turn

from .frame import Frame
from .motors import Motors

log = logging.getLogger("bugbot")

_STEP_SECONDS = 1 / FRAME_RATE
_TURN_GAIN = 3.0  # percent of spin for each degree still to go
_COAST_SECONDS = 0.13  # the robot turns on for about this long after it is told to stop
_CLOSE_ENOUGH = 0.8  # degrees
_WORTH_A_WARNING = 3.0
_SETTLED = 6.0  # degrees a second
_SHORTEST_PATIENCE = 1.5  # seconds; even a tiny turn needs time to start and to settle


def travel(look: Callable[[], Frame], motors: Motors, start: Frame, distance: float) -> None:
    """Keep the current motion going until the robot reckons that it is `distance` from `start`."""
    while True:
        frame = look()
        speed = math.hypot(*frame.velocity)
        left = distance - math.dist(frame.position, start.position)
        seconds_left = left / speed - (frame.age - frame.ranges_delay) if speed else math.inf
        if left <= 0:
            return
        if not motors.keep_going(min(seconds_left, _STEP_SECONDS)):
            log.warning("The robot stopped %.0f cm short: %s.", left, look().stop_reason or "the link paused")
            return
        if seconds_left <= _STEP_SECONDS:
            return


def turn(
    look: Callable[[], Frame], spin: Callable[[float], bool], motors: Motors, degrees: float, speed: float
) -> None:
    """Spin until the gyro has counted `degrees`, slowing down in time not to swing past."""
    if not speed:
        return
    patience = max(4 * abs(degrees) / (FULL_SPIN * speed / 100), _SHORTEST_PATIENCE)
    before = start = look()
    if "gyro" in start.faults:
        log.warning("The robot will not turn(), as its gyro does not work. Run `bugbot doctor`.")
        return
    left, rate = degrees, 0.0
    while abs(left) > _CLOSE_ENOUGH or abs(rate) > _SETTLED:
        if _made_at(before) - _made_at(start) > patience - 2 * _STEP_SECONDS:
            if abs(left) > _WORTH_A_WARNING:
                log.warning("turn() gave up with %.0f degrees to go. Is the robot stuck?", abs(left))
            return
        # Over a slow link it turns on for longer, and we must be gentler not to swing to and fro.
        coast = _COAST_SECONDS + motors.lag
        if not spin(clamp((left - rate * coast) * _TURN_GAIN * _COAST_SECONDS / coast, speed)):
            return
        motors.keep_going(_STEP_SECONDS / 3)
        frame = look()
        if _made_at(frame) > _made_at(before):
            turned = shortest_turn(frame.heading - before.heading)
            left, rate, before = left - turned, turned / (_made_at(frame) - _made_at(before)), frame


def _made_at(frame: Frame) -> float:
    """When the heading was read, which moves on even if the range sensor has stalled."""
    return frame.time + frame.ranges_delay
