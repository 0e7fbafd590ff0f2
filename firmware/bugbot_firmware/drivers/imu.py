"""What both motion sensors share: tilt and knocks from the accelerometer. x is ahead, and z up or down."""

import math

from .. import ticks
from . import const
from .chip import NEXT_TICK, Bus, Chip, ChipError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Steps

_KNOCK_G = const(0.5)  # the motors alone manage about 0.3, going from full ahead to full astern
_GRAVITY_SECONDS = const(0.3)
_STALLED_MS = const(500)


class Imu(Chip):
    """`heading` grows clockwise. It starts at 0, and carries on from where it was if the chip restarts."""

    sample_ms = 5

    def __init__(self, bus: Bus, address: int) -> None:
        super().__init__(bus, address)
        self.heading = 0.0
        self.pitch = 0.0
        self.roll = 0.0
        self.knocked = False  # its reader clears it
        self.motors_on = False  # the board says
        self.chosen_sign = 0  # the setting gyro_sign
        self.z_up = 1  # -1 while gravity shows that the chip is upside down
        self._gravity: list[float] = []

    @property
    def sign(self) -> int:
        """-1 if the chip's own idea of clockwise is to be reversed."""
        return self.chosen_sign or 1

    def set_up(self) -> "Steps":
        raise NotImplementedError

    def sample(self, seconds: float) -> bool:
        """Read the chip, `seconds` after the last time. False if it has nothing to say."""
        raise NotImplementedError

    def run(self) -> "Steps":
        yield from self.set_up()
        self._gravity = []
        sampled_at = self.now
        while True:
            yield NEXT_TICK
            elapsed = ticks.since(self.now, sampled_at)
            if elapsed < self.sample_ms:
                continue
            if self.sample(elapsed / 1000):
                self.state, sampled_at = "ok", self.now
            elif elapsed >= _STALLED_MS:
                raise ChipError("stalled")

    def feel(self, x: float, y: float, z: float, seconds: float) -> None:
        """Take an acceleration, in g. Its slow part is gravity, and a sudden sideways part is a knock."""
        if not self._gravity:
            self._gravity = [x, y, z]
        gravity = self._gravity
        jolt_x, jolt_y = x - gravity[0], y - gravity[1]
        jolt = math.sqrt(jolt_x * jolt_x + jolt_y * jolt_y)
        share = seconds / (seconds + _GRAVITY_SECONDS)
        if jolt > _KNOCK_G:
            self.knocked = True
            share *= _KNOCK_G / jolt  # or a hard knock would pass for a tilt, and its end for another knock
        gravity[0] += share * jolt_x
        gravity[1] += share * jolt_y
        gravity[2] += share * (z - gravity[2])
        self.pitch = math.degrees(math.atan2(gravity[0], math.sqrt(gravity[1] ** 2 + gravity[2] ** 2)))
        self.z_up = up = -1 if gravity[2] < 0 else 1
        self.roll = math.degrees(math.atan2(gravity[1] * up, gravity[2] * up))
