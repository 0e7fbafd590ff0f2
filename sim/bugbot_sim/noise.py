"""How a real robot falls short of a perfect one.

Every robot draws from random streams of its own, named by the seed and its index. So it behaves
the same alone as in a fleet of any size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bugbot_firmware.dimensions import FIRST_READING, NO_RETURN, READINGS, ZONES

from .geometry import Floats, Number

RANGE_ERROR = 0.7  # cm, standard deviation
RANGE_ERROR_SHARE = 0.03  # of the range, on top of that
DROPOUT_CHANCE = 0.01
MOTOR_LAG = 0.15  # seconds to get 63% of the way to a new speed
GAIN_ERROR = 0.10  # each error from here on is the most either way, and is drawn once for a run
PULL = 5.0  # degrees/s of unwanted turn at full speed
GYRO_SCALE_ERROR = 0.01
GYRO_DRIFT = 0.05  # degrees/s

_FRAMES_PER_DRAW = 64
_DROPOUT = 1e6  # an error so large that the zone reads NO_RETURN
_QUIRKS, _LEVEL_ROWS, _ALL_ROWS = range(3)  # the streams


def range_error(lengths: Number) -> Number:
    """The standard deviation of a reading at each of these ranges."""
    return np.sqrt(RANGE_ERROR**2 + RANGE_ERROR_SHARE**2 * lengths * lengths)


class Quirks(NamedTuple):
    """What is off about each robot for a whole run. A perfect robot has zero of each."""

    speed_error: Number
    turn_error: Number
    pull: Number
    gyro_scale_error: Number
    gyro_drift: Number


class Noise:
    """All the randomness of a fleet. Robots for which `noisy` is false get none of it."""

    def __init__(self, noisy: Sequence[bool], seed: int | None, first_index: int) -> None:
        self._count = len(noisy)
        self._noisy_robots = [robot for robot, is_noisy in enumerate(noisy) if is_noisy]
        self._seed = np.random.SeedSequence().entropy if seed is None else int(seed) % 2**128
        self._first_index = first_index
        self._streams: dict[int, dict[int, np.random.Generator]] = {}
        self._errors: dict[int, Floats] = {}
        self._frames_drawn = {_LEVEL_ROWS: 0, _ALL_ROWS: 0}

    def draw_quirks(self) -> Quirks:
        """Arrays with a value for each robot, or plain floats for a lone one."""
        limits = np.array([GAIN_ERROR, GAIN_ERROR, PULL, GYRO_SCALE_ERROR, GYRO_DRIFT])
        values = np.zeros((len(limits), self._count))
        for robot, random in self._generators(_QUIRKS).items():
            values[:, robot] = limits * random.uniform(-1, 1, len(limits))
        return Quirks(*(values[:, 0].tolist() if self._count == 1 else values))

    def blur(self, lengths: Floats, frame: int) -> Floats:
        """Add this frame's errors to true ray lengths: 16 or 64 for each robot."""
        if not self._noisy_robots:
            return lengths
        errors = self._errors_in(frame, _LEVEL_ROWS, READINGS)
        if lengths.shape[1] == ZONES:  # the level rows read the same whichever way they are asked for
            level, errors = errors, self._errors_in(frame, _ALL_ROWS, ZONES)
            errors[:, FIRST_READING : FIRST_READING + READINGS] = level
        blurred: Floats = np.minimum(np.maximum(lengths + range_error(lengths) * errors, 0.0), NO_RETURN)
        blurred[lengths >= NO_RETURN] = NO_RETURN
        return blurred

    def _errors_in(self, frame: int, stream: int, zones: int) -> Floats:
        """Each zone's error in standard deviations. Many frames are drawn at once, as that is faster."""
        while self._frames_drawn[stream] <= frame:
            self._frames_drawn[stream] += _FRAMES_PER_DRAW
            errors = self._errors[stream] = np.zeros((self._count, _FRAMES_PER_DRAW, zones))
            for robot, random in self._generators(stream).items():
                own = random.standard_normal(out=errors[robot])
                own[random.random(own.shape) < DROPOUT_CHANCE] = _DROPOUT
        return self._errors[stream][:, frame % _FRAMES_PER_DRAW]

    def _generators(self, stream: int) -> dict[int, np.random.Generator]:
        if stream not in self._streams:
            self._streams[stream] = {
                robot: np.random.default_rng(
                    np.random.SeedSequence(self._seed, spawn_key=(self._first_index + robot, stream))
                )
                for robot in self._noisy_robots
            }
        return self._streams[stream]
