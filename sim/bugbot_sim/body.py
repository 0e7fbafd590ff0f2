"""How four motor outputs move the robot over open floor.

Like the firmware's control laws, this is plain arithmetic: floats for one robot, arrays for many.
"""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, FULL_SPIN
from bugbot_firmware.motion import clamp

from .geometry import Number, turned_left
from .noise import ROUGH_DELAYS, Quirks

FRAME = 1 / FRAME_RATE
_FULL_POWER = (1.0,) * 4
_STANDSTILL = 0.002  # friction stops an unpowered robot below this share of full speed


class Body:
    """Motors and wheels. Any but a perfect body obeys late, and takes time to change speed."""

    def __init__(self, quirks: Quirks) -> None:
        self._full_step = FULL_SPEED * FRAME * (1 + quirks.speed_error) * (1 + 1j * quirks.slip)
        self._full_turn = FULL_SPIN * FRAME * (1 + quirks.turn_error)
        self._full_pull = quirks.pull * FRAME
        self._travel, self._spin = _Inertia(quirks), _Inertia(quirks)

    def halt(self, which: Number) -> None:
        self._travel.halt(which)
        self._spin.halt(which)

    def step(self, motors: Sequence[Number], shake: Number) -> tuple[Number, Number]:
        """One frame's move (cm ahead + 1j * cm to the left) and turn (degrees clockwise)."""
        front_left, front_right, back_left, back_right = map(clamp, motors, _FULL_POWER)
        forward = (front_left + front_right + back_left + back_right) / 4
        rightward = (front_left - front_right - back_left + back_right) / 4
        clockwise = (front_left - front_right + back_left - back_right) / 4

        travel = self._travel.follow(forward - 1j * rightward)
        turn = self._spin.follow(clockwise) * self._full_turn + travel.real * self._full_pull
        turn = turn + shake * FRAME * (abs(travel) > 0)
        # The path is an arc. Its chord points halfway through the turn and is a little shorter.
        half_turn = turn * (math.pi / 360)
        chord = turned_left(-half_turn) * (1 - half_turn * half_turn / 6)
        return travel * self._full_step * chord, turn


class _Inertia:
    """One speed that chases its command."""

    def __init__(self, quirks: Quirks) -> None:
        self._speed: Number = 0.0
        self._commands: deque[Number] = deque([0.0] * (max(ROUGH_DELAYS) + 1), max(ROUGH_DELAYS) + 1)
        self._delay = quirks.delay if np.ptp(quirks.delay) else int(np.max(quirks.delay))
        # The share of a change in speed that is still to come after a frame, and on average during it.
        self._lag_at_end = math.e ** (-FRAME / (quirks.lag + 1e-9))
        self._lag_on_average = (1 - self._lag_at_end) * quirks.lag / FRAME

    def halt(self, which: Number) -> None:
        self._speed = self._speed * (1 - which)
        self._commands.extend([command * (1 - which) for command in self._commands])  # in place of the old

    def follow(self, command: Number) -> Number:
        """The mean speed over the next frame."""
        commands, delay = self._commands, self._delay
        commands.appendleft(command)
        target = commands[delay] if isinstance(delay, int) else np.choose(delay, commands)
        behind = (self._speed - target) * (abs(self._speed) + abs(target) > _STANDSTILL)
        self._speed = target + behind * self._lag_at_end
        return target + behind * self._lag_on_average
