"""From the simulator's rays to the depths in the range sensor's own zones."""

import numpy as np

from bugbot_firmware.dimensions import COLUMN_ANGLES, GRID_SIDE, NO_RETURN, ROW_ANGLES, ZONE_ANGLE, ZONES

from ..geometry import Floats

# The sensor's axis runs through the middle of its grid, however the robot holds it.
_COSINES = np.cos(np.radians(COLUMN_ANGLES))
_DEPTH_MM_PER_RAY_CM = 10 * np.outer(_COSINES, _COSINES).ravel()
_ONE_ROW_HIGHER = np.cos(np.radians(ROW_ANGLES[0])) / np.cos(np.radians(ROW_ANGLES[0] + ZONE_ANGLE))


class Optics:
    """How the sensor is mounted. To begin with, its zones are in the same order as the grid's."""

    def __init__(self) -> None:
        self.view = np.arange(ZONES).reshape(GRID_SIDE, GRID_SIDE)  # the ray that each zone looks along
        self.is_tilted = False
        self.dead_zones: list[int] = []

    def depths(self, ray_lengths: Floats) -> Floats:
        """Millimetres along the sensor's axis, as `VL53L5CX.see` takes them."""
        rays = np.where(ray_lengths < NO_RETURN, ray_lengths, np.inf)
        if self.is_tilted:
            rays = _tilt_up(rays)
        depths: Floats = rays[self.view.ravel()] * _DEPTH_MM_PER_RAY_CM
        if self.dead_zones:
            depths[self.dead_zones] = np.nan
        return depths


def _tilt_up(rays: Floats) -> Floats:
    """Move the view one row up, so that rows 3 and 4 are the level ones.

    Rows 1 to 7 are exact. Row 0 is an approximation, as the simulator casts no ray that high: it
    meets the same wall as the ray below it, even where a true ray would have passed over the top.
    """
    return np.concatenate([rays[:GRID_SIDE] * _ONE_ROW_HIGHER, rays[:-GRID_SIDE]])
