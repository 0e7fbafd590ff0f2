"""How a real robot falls short of a perfect one.

Every robot draws from random streams of its own, named by the seed and its index. So it behaves
the same alone as in a fleet of any size.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from bugbot_firmware.dimensions import FIRST_READING, NO_RETURN, READINGS, ZONES

from .geometry import Floats, Number
from .world import World

RANGE_ERROR = 0.7  # cm, standard deviation
RANGE_ERROR_SHARE = 0.03  # of the range, on top of that
DROPOUT_CHANCE = 0.01
MOTOR_LAG = 0.15  # seconds to get 63% of the way to a new speed
GAIN_ERROR = 0.10  # each error from here on is the most either way, and is drawn once for a run
PULL = 5.0  # degrees/s of unwanted turn at full speed
GYRO_SCALE_ERROR = 0.01
GYRO_DRIFT = 0.05  # degrees/s

# A rough robot draws its own share of each of these. They are estimates too.
ROUGH_GAIN_ERROR, ROUGH_PULL = 0.25, 8.0
ROUGH_DELAYS, ROUGH_LAG = (1, 2, 3), 0.2  # frames; seconds
ROUGH_SHAKING, ROUGH_SLIP = 8.0, 0.1  # degrees/s while it moves; a share of its speed, sideways
ROUGH_PITCH, ROUGH_YAW = 2.0, 3.0  # degrees that its sensor is mounted askew
ROUGH_BIAS, ROUGH_DROPOUTS, ROUGH_REACH = 1.0, 0.05, (80.0, 130.0)  # cm; a share of zones; cm
ROUGH_WALLS = (7.0, 15.0)  # cm high, where the world does not say

_FRAMES_PER_DRAW = 64
_DROPOUT = 1e6  # an error so large that the zone reads NO_RETURN
_QUIRKS, _LEVEL_ROWS, _ALL_ROWS, _SHAKES = range(4)  # the streams
# numpy takes longer to turn a plain number into an array than to work on one robot's zones.
_NOTHING, _NO_RETURN = np.array(0.0), np.array(float(NO_RETURN))
_VARIANCE, _VARIANCE_SHARE = np.array(RANGE_ERROR**2), np.array(RANGE_ERROR_SHARE**2)


def range_error(lengths: Number) -> Number:
    """The standard deviation of a reading at each of these ranges."""
    return np.sqrt(_VARIANCE + _VARIANCE_SHARE * lengths * lengths)


class Quirks(NamedTuple):
    """What is off about each robot for a whole run. The defaults are a perfect robot's."""

    speed_error: Number = 0.0
    turn_error: Number = 0.0
    pull: Number = 0.0
    gyro_scale_error: Number = 0.0
    gyro_drift: Number = 0.0
    delay: Number = 0
    lag: Number = 0.0
    dropouts: Number = 0.0
    shaking: Number = 0.0
    slip: Number = 0.0
    pitch: Number = 0.0
    yaw: Number = 0.0
    bias: Number = 0.0
    reach: Number = NO_RETURN
    wall_height: Number = 0.0
    matt: Number = 0.0  # at 1, a wall's brightness falls off fully as it is seen more aslant

    @classmethod
    def draw(cls, random: np.random.Generator, rough: bool) -> "Quirks":
        gain, pull = (ROUGH_GAIN_ERROR, ROUGH_PULL) if rough else (GAIN_ERROR, PULL)
        errors = random.uniform(-1, 1, 5) * [gain, gain, pull, GYRO_SCALE_ERROR, GYRO_DRIFT]
        usual = cls(*errors.tolist())._replace(delay=1, lag=MOTOR_LAG, dropouts=DROPOUT_CHANCE)
        if not rough:
            return usual
        slip, pitch, yaw, bias = random.uniform(-1, 1, 4) * [ROUGH_SLIP, ROUGH_PITCH, ROUGH_YAW, ROUGH_BIAS]
        return usual._replace(
            delay=ROUGH_DELAYS[random.integers(len(ROUGH_DELAYS))], lag=random.uniform(MOTOR_LAG, ROUGH_LAG),
            dropouts=random.uniform(DROPOUT_CHANCE, ROUGH_DROPOUTS), shaking=random.uniform(0, ROUGH_SHAKING),
            slip=float(slip), pitch=float(pitch), yaw=float(yaw), bias=float(bias),
            reach=random.uniform(*ROUGH_REACH), wall_height=random.uniform(*ROUGH_WALLS),
            matt=min(random.uniform(0, 2), 1.0),  # half of all tracks are wholly matt
        )  # fmt: skip


class Noise:
    """All the randomness of a fleet. `quirks` has arrays over the robots, or plain numbers for a lone one."""

    def __init__(self, worlds: Sequence[World], seed: int | None, indexes: Sequence[int]) -> None:
        self._count = len(worlds)
        self._noisy_robots = [robot for robot, world in enumerate(worlds) if world.noise]
        self._any_rough = any(world.rough for world in worlds)
        self._seed = np.random.SeedSequence().entropy if seed is None else int(seed) % 2**128
        self._indexes = indexes
        self._streams: dict[int, dict[int, np.random.Generator]] = {}
        self._errors: dict[int, Floats] = {}
        self._frames_drawn = dict.fromkeys((_LEVEL_ROWS, _ALL_ROWS, _SHAKES), 0)
        self.each = [Quirks()] * self._count
        for robot, random in self._generators(_QUIRKS).items():
            self.each[robot] = Quirks.draw(random, worlds[robot].rough)
        self.quirks = (
            self.each[0] if self._count == 1 else Quirks(*map(np.array, zip(*self.each, strict=True)))
        )

    def shake(self, frame: int) -> Number:
        """This frame's unwanted turn, in degrees a second."""
        if not self._any_rough:
            return 0.0
        return (self._errors_in(frame, _SHAKES, 1)[:, 0] * self.quirks.shaking).squeeze()

    def blur(self, lengths: Floats, frame: int) -> Floats:
        """Add this frame's errors to true ray lengths: 16 or 64 for each robot."""
        if not self._noisy_robots:
            return lengths
        zones = lengths.shape[1]
        errors = self._errors_in(frame, _ALL_ROWS if zones == ZONES else _LEVEL_ROWS, zones)
        blurred: Floats = range_error(lengths)
        blurred *= errors
        blurred += lengths
        np.minimum(np.maximum(blurred, _NOTHING, out=blurred), _NO_RETURN, out=blurred)
        if self._any_rough:
            blurred = np.clip(blurred.T + self.quirks.bias * (blurred.T < NO_RETURN), 0, NO_RETURN).T
            blurred[(self.quirks.reach < lengths.T).T] = NO_RETURN
        np.putmask(blurred, lengths >= _NO_RETURN, _NO_RETURN)
        return blurred

    def _errors_in(self, frame: int, stream: int, zones: int) -> Floats:
        """Each zone's error in standard deviations. Many frames are drawn at once, as that is faster."""
        while self._frames_drawn[stream] <= frame:
            self._frames_drawn[stream] += _FRAMES_PER_DRAW
            if stream not in self._errors:
                self._errors[stream] = np.zeros((self._count, _FRAMES_PER_DRAW, zones))
            errors = self._errors[stream]
            for robot, random in self._generators(stream).items():
                own = random.standard_normal(out=errors[robot])
                if stream != _SHAKES:
                    np.putmask(own, random.random(own.shape) < self.each[robot].dropouts, _DROPOUT)
            if stream == _ALL_ROWS:  # the level rows read the same whichever way they are asked for
                self._errors_in(frame, _LEVEL_ROWS, READINGS)
                errors[..., FIRST_READING : FIRST_READING + READINGS] = self._errors[_LEVEL_ROWS]
        return self._errors[stream][:, frame % _FRAMES_PER_DRAW]

    def _generators(self, stream: int) -> dict[int, np.random.Generator]:
        if stream not in self._streams:
            self._streams[stream] = {
                robot: np.random.default_rng(
                    np.random.SeedSequence(self._seed, spawn_key=(self._indexes[robot], stream))
                )
                for robot in self._noisy_robots
            }
        return self._streams[stream]
