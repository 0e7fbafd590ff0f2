"""Keeps robots out of walls: a robot moves until it touches one, then slides along it.

numpy finds the few walls that are close to each robot. Sliding then needs only plain numbers.
"""

from typing import TypeAlias

import numpy as np

from bugbot_firmware.dimensions import RADIUS

from .geometry import Floats, Ints, Number, Points, offset_from
from .wall_index import WallIndex

Walls: TypeAlias = list[tuple[complex, complex]]  # the two ends of each

_LOOK_AROUND = 12.0  # cm beyond the rim; a wider search costs more but is needed less often
_CLOSE = 2.5  # cm beyond the end of a move
_SLIDES = 3  # walls that one move may meet in turn; after that the robot is wedged
_GRAZE = 1e-6  # cm of overlap that is only rounding


def find_close_walls(
    index: WallIndex, places: Points, lengths: Floats, asking: Number
) -> tuple[dict[int, Walls], Floats]:
    """Look round each robot in `asking`, before a move of that length.

    Returns the close walls of those that have any, and how far each can surely travel after
    this move before it meets some other wall.
    """
    robots, starts, ends, gaps = _walls_around(index, places, asking)
    (close,) = (gaps < lengths.take(robots) + _CLOSE).nonzero()
    found: dict[int, Walls] = {}
    for robot, start, end in zip(*(part[close].tolist() for part in (robots, starts, ends)), strict=True):
        found.setdefault(robot, []).append((start, end))
    gaps[close] = _LOOK_AROUND
    room = np.full(len(places), _LOOK_AROUND)
    np.minimum.at(room, robots, gaps)
    return found, room - lengths


def room_around(index: WallIndex, places: Points) -> Floats:
    """The cm from each robot's rim to the nearest wall, up to _LOOK_AROUND."""
    robots, _, _, gaps = _walls_around(index, places, np.ones(len(places), bool))
    room = np.full(len(places), _LOOK_AROUND)
    np.minimum.at(room, robots, gaps)
    return room.clip(0)


def _walls_around(index: WallIndex, places: Points, asking: Number) -> tuple[Ints, Points, Points, Floats]:
    """For each wall that is near a robot: the robot, the wall's two ends, and the gap between them."""
    robots, (starts, ends) = index.around(places, RADIUS + _LOOK_AROUND, asking)
    return robots, starts, ends, abs(offset_from(places.take(robots), starts, ends - starts)) - RADIUS


def slide(place: complex, move: complex, walls: Walls) -> tuple[complex, bool]:
    """Make a move, shorter than the robot's radius, as far as the walls allow.

    Returns the new place, and whether a wall got in the way.
    """
    wish, touching = move, False
    for _ in range(_SLIDES):
        share, normal, walls = _first_contact(place, move, walls, abs(wish))
        place += share * move
        if share == 1:
            break
        touching = True
        # What is left of the move loses the part that points into the wall it met first.
        wish *= 1 - share
        move = wish - normal * min((wish * normal.conjugate()).real, 0)
    return place, touching


def _first_contact(place: complex, move: complex, walls: Walls, reach: float) -> tuple[float, complex, Walls]:
    """How much of the move is safe, from 0 to 1; the direction out of the wall that ends it; and the walls
    that are within `reach`, as no others can matter to what is left.
    """
    share, way_out, near = 1.0, 0j, []
    for start, end in walls:
        offset = offset_from(place, start, end - start)
        gap = abs(offset) - RADIUS
        if gap < reach:
            near.append((start, end))
            normal, gap = offset / abs(offset), gap if gap > 0 else 0.0
            closing = -(move * normal.conjugate()).real
            if closing * share > gap + 1e-10 and _blocks(place, move, start, end):
                share, way_out = gap / closing, normal
    return share, way_out, near


def _blocks(place: complex, move: complex, start: complex, end: complex) -> bool:
    """A path comes closest to a wall at its own end, or as it passes one of the wall's two ends."""
    return bool(
        abs(offset_from(place + move, start, end - start)) < RADIUS - _GRAZE
        or abs(offset_from(start, place, move)) < RADIUS - _GRAZE
        or abs(offset_from(end, place, move)) < RADIUS - _GRAZE
    )
