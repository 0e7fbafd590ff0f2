"""Dead reckoning: where the robot thinks it is, from its gyro and the speed that it asked for."""

import math

from .motion import shortest_turn


class Odometry:
    """Nothing measures the floor, so wheels that slip or push at a wall still count as travel."""

    def __init__(self) -> None:
        self.x = 0.0
        self.y = 0.0
        self.heading = 0.0
        self.speed_right = 0.0
        self.speed_ahead = 0.0

    def advance(self, seconds: float, heading: float) -> None:
        """Account for `seconds` at the current speeds, which ended facing `heading`."""
        halfway = math.radians(self.heading + shortest_turn(heading - self.heading) / 2)
        sine, cosine = math.sin(halfway), math.cos(halfway)
        self.x += (self.speed_ahead * sine + self.speed_right * cosine) * seconds
        self.y += (self.speed_ahead * cosine - self.speed_right * sine) * seconds
        self.heading = heading % 360
