"""Step 6: slide a drawn road across the picture, and watch what each hidden unit does."""

from dataclasses import dataclass

import numpy as np

from bugbot.alvinn.direction import extract_direction
from bugbot.alvinn.recipe import forward
from bugbot.alvinn.reliability import correlation
from bugbot.data.mat import COLUMNS, ROWS, as_rows
from bugbot.learn.net import Array, Net

TOP_WIDTH, BOTTOM_WIDTH = 10, 24  # pixels
OUT_OF_VIEW = (COLUMNS + BOTTOM_WIDTH) // 2  # the smallest shift that leaves no road in the picture


def trapezoid_road(shift: float = 0, road: float = 0.6, verge: float = -0.6) -> Array:
    """A (30, 32) picture of a straight road, moved `shift` pixels to the right."""
    widths = np.linspace(TOP_WIDTH, BOTTOM_WIDTH, ROWS)
    from_middle = np.abs(np.arange(COLUMNS) - (COLUMNS - 1) / 2 - shift)
    return np.where(from_middle < widths[:, None] / 2, road, verge)


@dataclass(frozen=True)
class Sensitivity:
    shifts: Array
    hidden: Array  # (shifts, hidden units)
    directions: Array  # where the net steers at each shift
    # For each unit: the correlation of its activation with its weight to the output under the road.
    agreement: list[float | None]


def sensitivity(net: Net, road: float = 0.6, verge: float = -0.6) -> Sensitivity:
    """Move the road from out of view on the left to out of view on the right."""
    shifts = np.arange(-OUT_OF_VIEW, OUT_OF_VIEW + 1)
    patterns = as_rows(np.array([trapezoid_road(shift, road, verge) for shift in shifts.tolist()]))
    hidden, outputs = forward(net, patterns)
    directions, _ = extract_direction(outputs)
    under = shifts + net.outputs // 2  # lay the row of outputs along the picture, one to a pixel
    seen = (under >= 0) & (under < net.outputs)
    agreement = [correlation(hidden[seen, unit], net.w2[unit, under[seen]]) for unit in range(net.hidden)]
    return Sensitivity(shifts, hidden, directions, agreement)
