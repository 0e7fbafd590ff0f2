"""The wires and motors between a board's four outputs and the robot's four corners."""

import math
from collections.abc import Sequence

from ..simulator import Motors


class MotorWiring:
    """Lists run front left, front right, back left, back right.

    Not modelled: braking as against coasting, PWM frequency, and the battery's effect on speed.
    """

    def __init__(self, forward_signs: Sequence[int]) -> None:
        self.plugs = [0, 1, 2, 3]  # the output that each corner is plugged into
        self.signs = list(forward_signs)
        self.gains = [1.0] * 4
        self.least_power = 0.0

    def effort(self, outputs: Sequence[float]) -> Motors:
        """How hard each corner pushes forward, given the voltage on each output from -1 to 1."""
        a, b, c, d = (
            self._past_friction(outputs[plug] * sign) * gain
            for plug, sign, gain in zip(self.plugs, self.signs, self.gains, strict=True)
        )
        return a, b, c, d

    def _past_friction(self, power: float) -> float:
        spare = abs(power) - self.least_power
        return math.copysign(spare / (1 - self.least_power), power) if spare > 0 else 0.0
