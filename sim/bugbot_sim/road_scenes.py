"""Single pictures of made-up roads, each with the steering that it calls for."""

from typing import Literal, get_args

import numpy as np

from bugbot_sim.geometry import pure_pursuit

from .camera import Camera, Image
from .geometry import Floats, Points
from .scenery import WHITE_LINE, Paint
from .world import World

Kind = Literal["one-lane", "forks", "two-lane"]

FORK_SHARE = 0.25  # of the "forks" set; the rest are one-lane, so that the forks stand out
_FIELD = 4000.0  # cm; so large that no wall is in sight
_STEP, _BEHIND, _AHEAD = 8.0, 3, 14  # a road is this many steps behind the robot and ahead of it
_LOOK_AHEAD_STEPS = 2
_BRANCH_ANGLES, _BRANCH_WIDTH = (24, 34), 0.55  # degrees to each side, and a share of a lane's width


def road_scenes(kind: Kind, count: int, seed: int = 0) -> tuple[Image, Floats]:
    """Images (count, 48, 64, 3), and the steering for each, from -1 to 1.

    At a fork the steering takes one branch, at random. On two lanes it keeps to the right one.
    """
    if kind not in get_args(Kind):
        raise ValueError(f"There are no {kind!r} roads. Choose one-lane, forks or two-lane.")
    rng = np.random.default_rng([seed, get_args(Kind).index(kind)])
    field = World("field", (_FIELD, _FIELD), (_FIELD / 2, _FIELD / 2, 0.0))
    images, steering = [], []
    for _ in range(count):
        robot = complex(*rng.uniform(0.25, 0.75, 2)) * _FIELD  # each place has its own texture
        paint, aim = _scene(kind, robot, rng)
        images.append(Camera(field, int(rng.integers(2**32)), paint).image(robot.real, robot.imag, 0.0))
        steering.append(pure_pursuit(aim))
    return np.array(images), np.clip(steering, -1, 1)


def _scene(kind: Kind, robot: complex, rng: np.random.Generator) -> tuple[list[Paint], complex]:
    """The paint round a robot that faces +y, and the step from it to the place to aim at."""
    width, shift, turn = rng.uniform(18, 24), rng.uniform(-7, 7), np.radians(rng.uniform(-14, 14))
    bend = rng.uniform(-1, 1) / 55

    def place(line: Points) -> Points:
        return np.asarray(robot + shift + line * np.exp(-1j * turn))

    if kind == "forks" and rng.random() < FORK_SHARE:
        # The camera is so low that only narrow branches, which part at once, leave ground between them.
        shift, turn = shift / 3, turn / 2
        angles = rng.permutation([-1, 1]) * np.radians(rng.uniform(*_BRANCH_ANGLES, 2))
        branches = [place(_arc(0)[_BEHIND:] * np.exp(-1j * angle)) for angle in angles]
        stem = place(_arc(0)[: _BEHIND + 1])
        return [Paint([stem, *branches], width * _BRANCH_WIDTH)], branches[0][_LOOK_AHEAD_STEPS] - robot
    lane = place(_arc(bend))
    aim = complex(lane[_BEHIND + _LOOK_AHEAD_STEPS] - robot)
    if kind != "two-lane":
        return [Paint([lane], width)], aim
    forwards = np.gradient(lane)
    middle = lane + 1j * forwards / abs(forwards) * width / 2
    return [Paint([middle], 2 * width), Paint([middle], 2.5, WHITE_LINE)], aim


def _arc(curvature: float) -> Points:
    """A line that comes straight up to the origin along +y, and then bends right for up to a quarter turn."""
    along = (np.arange(-_BEHIND, _AHEAD) + 0.5) * _STEP
    headings = np.clip(curvature * np.maximum(along, 0), -np.pi / 2, np.pi / 2)
    points = np.concatenate([[0], np.cumsum(1j * _STEP * np.exp(-1j * headings))])
    return np.asarray(points - points[_BEHIND])
