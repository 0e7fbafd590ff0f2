"""The two worlds that every simulator is timed in, and a check on what each one saw there."""

import numpy as np

from bugbot_firmware.dimensions import COLUMN_ANGLES, SENSOR_AHEAD
from bugbot_sim.geometry import Floats, as_points, cross
from bugbot_sim.world import World

COLUMNS = np.array(COLUMN_ANGLES)
REACH = 102.0  # cm; beyond this the level rows see only the mat, so no peer need look further


def ring(radius: float) -> str:
    turns = np.linspace(0, 2 * np.pi, 199)
    return f"[[wall]]\npoints = {(125 + radius * np.c_[np.cos(turns), np.sin(turns)]).tolist()}\n"


# As world files, by their number of walls. In both, the robot starts with a wall 15 cm to its left.
SCENES = {
    8: "size = [100, 100]\nstart = [15, 35, 0]\n[[box]]\nx = [14, 86]\ny = [70, 78]\n",
    400: "size = [250, 250]\nstart = [25, 125, 0]\n" + ring(85) + ring(115),
}


def sees_truly(world: World, pose: tuple[float, float, float], ranges: Floats, angles: Floats) -> bool:
    """Whether most of these level ranges, at degrees to the right, agree with trying every wall."""
    x, y, heading = pose
    eye = x + 1j * y + SENSOR_AHEAD * 1j * np.exp(-1j * np.radians(heading))
    rays = 1j * np.exp(-1j * np.radians(heading + angles))[:, None]
    starts, ends = as_points(world.walls).T - eye
    with np.errstate(all="ignore"):
        distances = cross(starts, ends) / cross(rays, ends - starts)
    hits = (cross(rays, starts) * cross(rays, ends) <= 0) & (distances > 0)
    truth = np.where(hits, distances, REACH).min(axis=1).clip(max=REACH)
    return bool(np.median(abs(np.minimum(ranges, REACH) - truth) / (truth + 20)) < 0.06)
