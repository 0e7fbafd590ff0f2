"""Where a program counts its heading and position from.

The robot counts from where it was switched on. Each connection keeps its own origin, so every program
starts at (0, 0) facing 0, and a watcher's reset cannot upset the driver.
"""

import math
from typing import NamedTuple


class Origin(NamedTuple):
    """Turn the robot's own figures back by `turn` degrees, then shift them by `x` and `y`."""

    x: float = 0.0
    y: float = 0.0
    turn: float = 0.0

    @classmethod
    def matching(
        cls, raw_pose: tuple[float, float, float], position: tuple[float, float], heading: float
    ) -> "Origin":
        """The origin from which the robot's `raw_pose` reads as `position` and `heading`."""
        raw_x, raw_y, raw_heading = raw_pose
        turn = raw_heading - heading
        x, y = cls(turn=turn).position(raw_x, raw_y)
        return cls(position[0] - x, position[1] - y, turn)

    def heading(self, raw_heading: float) -> float:
        # A hair under zero rounds up to 360, which the second % makes 0.
        return round((raw_heading - self.turn) % 360, 2) % 360

    def position(self, raw_x: float, raw_y: float) -> tuple[float, float]:
        sine, cosine = math.sin(math.radians(self.turn)), math.cos(math.radians(self.turn))
        return self.x + raw_x * cosine - raw_y * sine, self.y + raw_x * sine + raw_y * cosine
