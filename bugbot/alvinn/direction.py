"""Step 4: from a steering direction to a bump on 30 outputs, and back again.

Directions run from 1 (hard left) to 30 (hard right), and outputs from -1 to 1.
"""

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.mat import POSITIONS, RoadSet
from bugbot.learn.bump import CENTRES, Templates, bumps
from bugbot.learn.net import Array
from bugbot.learn.vision import homework


def gaussians(directions: ArrayLike = CENTRES + 1) -> Array:
    """The ideal bump for each direction. Unless told, the homework's 291, a tenth of an output apart."""
    return 2 * bumps(np.asarray(directions) - 1, homework.TEMPLATE_SPREAD) - 1


def desired_outputs(roads: RoadSet) -> Array:
    """What the net should answer: the set's own bumps, or else a bump at each of its positions."""
    return 2 * bumps(roads.positions - 1) - 1 if roads.desired is None else roads.desired


def extract_direction(outputs: Array) -> tuple[Array, Array]:
    """For 30 outputs, or rows of them: the direction of the closest gaussian, and the squared error left."""
    best, errors = Templates(gaussians()).match(np.reshape(outputs, (-1, POSITIONS)))
    shape = np.shape(outputs)[:-1]
    return np.round(CENTRES[best] + 1, 1).reshape(shape)[()], errors.reshape(shape)[()]
