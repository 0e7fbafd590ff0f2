"""Makes the tracks that a club builds: straight sheets, with square corners that turn both ways.

A track is the outline of a few cells of an uneven grid.
"""

from dataclasses import replace

import numpy as np

from .geometry import Points, as_pairs
from .sheets import Sheets
from .tracks import world_round
from .world import Box, World

LEGS, WIDTHS = (55.0, 100.0), (26.0, 38.0)  # cm; a leg may be several cells long
HEIGHTS, GAPS, SHEETS = (6.0, 15.0), (1.0, 3.0), (30.0, 60.0)
_GRID = 4  # cells each way
_BOX_SHARE, _BOX_DEPTH, _BOX_LENGTH, _LEAST_ROOM = 0.25, 8.0, 12.0, 22.0
_STEPS = (1, 1j, -1, -1j)


def cardboard_track(seed: int) -> World:
    """The track with this number. Most have gaps and uneven sheets, and some a box against a wall."""
    random = np.random.default_rng([int(seed) % 2**128, 2])
    corners = outline(random)
    gaps = random.uniform(*GAPS, 5 * (random.random() < 0.6))
    heights = random.uniform(*HEIGHTS, random.choice([1, 7]))
    sheets = Sheets(
        round(random.uniform(*SHEETS)), tuple(gaps.round(1).tolist()), tuple(heights.round(1).tolist())
    )
    world = world_round(corners, random.uniform(*WIDTHS, len(corners)).round(), f"cardboard-{seed}", sheets)
    return with_box(world, random) if random.random() < _BOX_SHARE else world


def practice_cardboard() -> World:
    """The built-in `cardboard`: 30 cm wide, with no gaps."""
    corners = np.array([0, 150j, 80 + 150j, 80 + 80j, 150 + 80j, 150 + 140j, 220 + 140j, 220])
    return world_round(corners, 30.0, "cardboard", Sheets())


def outline(random: np.random.Generator, legs: tuple[float, float] = LEGS) -> Points:
    """The corners of a loop that turns both ways, starting anywhere and running either way round."""
    while True:
        cells = {complex(*random.integers(_GRID, size=2))}
        for _ in range(random.integers(3, 9)):
            cell = sorted(cells, key=lambda each: (each.real, each.imag))[random.integers(len(cells))]
            cell += _STEPS[random.integers(4)]
            if 0 <= cell.real < _GRID and 0 <= cell.imag < _GRID:
                cells.add(cell)
        # Each cell's sides, anticlockwise, where it has no neighbour.
        sides = [
            (cell + corner, step)
            for cell in cells
            for corner, step in zip((0, 1, 1 + 1j, 1j), _STEPS, strict=True)
            if cell - 1j * step not in cells
        ]
        onward = dict(sides)
        loop = [min(onward, key=lambda each: (each.real, each.imag))]
        while (following := loop[-1] + onward[loop[-1]]) not in loop:
            loop.append(following)
        points = np.array(loop)
        corners = points[np.roll(points, -1) - points != points - np.roll(points, 1)]
        if len(loop) == len(sides) and len(corners) > 4:  # no hole, no pinch, and no plain rectangle
            break
    xs, ys = np.cumsum(random.uniform(*legs, (2, _GRID + 1)).round(), axis=1)
    corners = xs[corners.real.astype(int)] + 1j * ys[corners.imag.astype(int)]
    return np.asarray(np.roll(corners[:: random.choice([-1, 1])], random.integers(len(corners))))


def with_box(world: World, random: np.random.Generator) -> World:
    """A box against one wall, half way along the longest leg."""
    track = world.track
    assert track
    corners = track.centre @ [1, 1j]
    spans = np.roll(corners, -1) - corners
    leg = abs(spans).argmax()
    way, half = spans[leg] / abs(spans[leg]), track.widths[leg] / 2
    depth, side = min(_BOX_DEPTH, 2 * half - _LEAST_ROOM), 1j * random.choice([-1, 1])
    ends = (
        corners[leg]
        + spans[leg] / 2
        + way * np.array([side * half - _BOX_LENGTH / 2, side * (half - depth) + _BOX_LENGTH / 2])
    )
    (left, right), (near, far) = np.sort(as_pairs(ends), axis=0).T.tolist()
    return replace(world, boxes=(Box((left, right), (near, far)),))
