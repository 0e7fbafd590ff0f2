"""How four motor outputs move the robot over open floor.

Like the firmware's control laws, this is plain arithmetic: floats for one robot, arrays for many.
"""

import math
from collections.abc import Sequence

from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, FULL_SPIN
from bugbot_firmware.motion import clamp

from .geometry import Number
from .noise import MOTOR_LAG, Quirks

FRAME = 1 / FRAME_RATE
_LAG_AT_END = math.exp(-FRAME / MOTOR_LAG)  # the share of a change in speed still to come after a frame
_LAG_ON_AVERAGE = (1 - _LAG_AT_END) * MOTOR_LAG / FRAME
_STANDSTILL = 0.002  # friction stops an unpowered robot below this share of full speed


class Body:
    """Motors and wheels. A `rough` body obeys a frame late, and takes time to change speed."""

    def __init__(self, rough: Number, quirks: Quirks) -> None:
        self._rough = rough * 1.0
        self._full_step = FULL_SPEED * FRAME * (1 + quirks.speed_error)
        self._full_turn = FULL_SPIN * FRAME * (1 + quirks.turn_error)
        self._full_pull = quirks.pull * FRAME
        self._travel, self._spin = _Inertia(self._rough), _Inertia(self._rough)

    def step(self, motors: Sequence[Number]) -> tuple[Number, Number]:
        """One frame's move (cm ahead + 1j * cm to the left) and turn (degrees clockwise)."""
        front_left, front_right, back_left, back_right = [clamp(motor, 1.0) for motor in motors]
        forward = (front_left + front_right + back_left + back_right) / 4
        rightward = (front_left - front_right - back_left + back_right) / 4
        clockwise = (front_left - front_right + back_left - back_right) / 4

        travel = self._travel.follow(forward - 1j * rightward)
        turn = self._spin.follow(clockwise) * self._full_turn + travel.real * self._full_pull
        # The path is an arc. Its chord points halfway through the turn and is a little shorter.
        half_turn = turn * (math.pi / 360)
        chord = math.e ** (-1j * half_turn) * (1 - half_turn * half_turn / 6)
        return travel * self._full_step * chord, turn


class _Inertia:
    """One speed that chases its command."""

    def __init__(self, rough: Number) -> None:
        self._rough = rough
        self._speed: Number = 0.0
        self._last_command: Number = 0.0

    def follow(self, command: Number) -> Number:
        """The mean speed over the next frame."""
        target = command + self._rough * (self._last_command - command)
        self._last_command = command
        still_moving = abs(self._speed) + abs(target) > _STANDSTILL
        behind = self._rough * (self._speed - target) * still_moving
        self._speed = target + behind * _LAG_AT_END
        return target + behind * _LAG_ON_AVERAGE
