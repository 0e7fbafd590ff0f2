"""Where there is floor. In a walled world it never ends; on a desk it does."""

from collections.abc import Sequence

import numpy as np

from .geometry import Number
from .world import World


class Floor:
    """The floor under each robot of a fleet."""

    def __init__(self, worlds: Sequence[World]) -> None:
        self._middles = np.array([complex(*world.size) / 2 for world in worlds])
        self._is_walled = np.array([not world.desk for world in worlds])
        self.ends = not self._is_walled.all()
        self.is_dark = False  # then it sends no light back to the range sensor

    def is_under(self, places: Number) -> Number:
        """Whether there is floor at each place. The last axis runs over the robots."""
        middles = self._middles
        offsets = places - middles
        return self._is_walled | (abs(offsets.real) <= middles.real) & (abs(offsets.imag) <= middles.imag)
