"""The moves that block until they are done: going a distance, and turning by an angle."""

import logging
import math
from collections.abc import Callable

from bugbot.connection.connection import SILENCE_SECONDS
from bugbot.connection.frame import Frame
from bugbot.robot.motors import Motors
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, FULL_SPIN
from bugbot_firmware.motion import RISE_A_SECOND, shortest_turn

log = logging.getLogger("bugbot")

COAST_SECONDS = 0.4  # from cutting the motors to standing all but still
_STEP_SECONDS = 1 / FRAME_RATE
_CLOSE_ENOUGH = 1.0  # degrees
_WORTH_A_WARNING = 3.0
_SHORTEST_SPIN = 0.15  # seconds; a small angle is turned gently, so that a late "stop" matters little
_GENTLEST_SPIN = 15.0  # percent; motors may not start on less
_REACTION_SECONDS = 0.25  # until the gyro shows what a command did
_SETTLED = 4.0  # degrees a second
_SHORTEST_PATIENCE = 2.0  # seconds; even a tiny move needs time to start and to settle


def travel(look: Callable[[], Frame], motors: Motors, start: Frame, distance: float, speed: float) -> bool:
    """Keep the current motion going until the robot reckons that it is `distance` from `start`.

    Returns whether it got there.
    """
    give_up_at = motors.now() + _patience(distance / (FULL_SPEED * speed / 100))
    going = True
    while True:
        frame = look()
        pace = math.hypot(*frame.velocity)
        left = distance - math.dist(frame.position, start.position)
        seconds_left = left / pace - (frame.age - frame.ranges_delay) if pace else math.inf
        if left <= 0 or motors.was_cut_short:
            return left <= 0
        if not going or motors.now() >= give_up_at:
            why = frame.stop_reason or ("it took far too long" if going else "the link paused")
            if why == "deadman":
                why = "this program was held up, as by a sleeping laptop or a poor link"
            log.warning("The robot stopped %.0f cm short: %s.", left, why)
            return False
        going = motors.keep_going(min(seconds_left, _STEP_SECONDS))
        if going and seconds_left <= _STEP_SECONDS:
            return True


def _patience(expected_seconds: float) -> float:
    return max(4 * expected_seconds, _SHORTEST_PATIENCE)


def _lost_to_the_ramp(power: float) -> float:
    """In seconds, while the motors rise to that power. Their first step up comes at once."""
    return max(power / 100 / RISE_A_SECOND - _STEP_SECONDS, 0) / 2


class Turn:
    """Spin for as long as the angle should take, let the robot settle, ask the gyro, and go again.

    Steering all the way by the gyro would swing to and fro, as the motors and the link both lag.
    """

    def __init__(self, look: Callable[[], Frame], spin: Callable[[float], bool], motors: Motors) -> None:
        self._look, self._spin, self._motors = look, spin, motors
        self._frame = look()
        self._left = self._rate = 0.0
        self._was_paused = False

    def by(self, degrees: float, speed: float) -> None:
        if "gyro" in self._frame.faults:
            log.warning("The robot will not turn(), as its gyro does not work. Run `bugbot doctor`.")
            return
        if speed < 0.01:
            return
        per_percent = FULL_SPIN / 100  # degrees a second, until we have seen better
        give_up_at = self._motors.now() + _patience(
            abs(degrees) / (per_percent * speed) + _lost_to_the_ramp(speed)
        )
        self._left = degrees
        while abs(self._left) > _CLOSE_ENOUGH and self._motors.now() < give_up_at:
            angle = self._left
            power = min(speed, max(_GENTLEST_SPIN, abs(angle) / per_percent / _SHORTEST_SPIN))
            if not self._spin(math.copysign(power, angle)):
                return
            began = self._motors.now()
            lost = _lost_to_the_ramp(power)
            self._keep_spinning(angle, min(began + lost + abs(angle) / (per_percent * power), give_up_at))
            effort = math.copysign(power, angle) * max(self._motors.now() - began - lost, 0)
            self._settle(give_up_at)
            if self._was_paused:
                log.warning("turn() ended with %.0f degrees to go, as the laptop slept.", abs(self._left))
                return
            if abs(angle) > _WORTH_A_WARNING and effort:
                per_percent = min(max((angle - self._left) / effort, per_percent / 2), per_percent * 2)
        if abs(self._left) > _WORTH_A_WARNING and not self._motors.was_cut_short:
            log.warning("turn() gave up with %.0f degrees to go. Is the robot stuck?", abs(self._left))

    def _keep_spinning(self, angle: float, until: float) -> None:
        """Until the time is up, or the gyro says that we are there already."""
        while self._left * angle > 0 and (seconds := until - self._motors.now()) > 1e-6:
            if not self._motors.keep_going(min(seconds, _STEP_SECONDS)) or seconds <= _STEP_SECONDS:
                return
            self._read_gyro()

    def _settle(self, give_up_at: float) -> None:
        self._spin(0)
        earliest = self._motors.now() + _REACTION_SECONDS + self._motors.lag
        while (now := self._motors.now()) < give_up_at and (now < earliest or abs(self._rate) > _SETTLED):
            self._motors.keep_going(_STEP_SECONDS / 2)
            self._read_gyro()

    def _read_gyro(self) -> None:
        before, frame = self._frame, self._look()
        # When each heading was read, which moves on even if the range sensor has stalled.
        seconds = (frame.time + frame.ranges_delay) - (before.time + before.ranges_delay)
        self._was_paused |= seconds > SILENCE_SECONDS
        if seconds > 0.001:
            turned = shortest_turn(frame.heading - before.heading)
            self._left, self._rate, self._frame = self._left - turned, turned / seconds, frame
