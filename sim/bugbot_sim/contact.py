"""Keeps robots out of walls: a robot moves until it touches one, then slides along it."""

import numpy as np

from bugbot_firmware.dimensions import RADIUS

from .geometry import Floats, Ints, Number, Points, offset_from
from .wall_index import WallIndex

_LOOK_AROUND = 12.0  # cm beyond the rim; a wider search costs more but is needed less often
_SLIDES = 3  # walls that one move may meet in turn; after that the robot is wedged
_GRAZE = 1e-6  # cm of overlap that is only rounding


def move_among_walls(
    index: WallIndex, places: Points, moves: Points, near_wall: Number
) -> tuple[Points, Number, Floats]:
    """Make each move, which must be shorter than the robot's radius, as far as the walls allow.

    Returns the new places, who touched a wall, and how far each robot in `near_wall` can surely
    travel from there. The other robots are trusted to have room.
    """
    robots, walls = index.around(places, RADIUS + _LOOK_AROUND, near_wall)
    starts, ends = index.ends.take(walls, axis=1)
    gaps = abs(offset_from(places[robots], starts, ends - starts)) - RADIUS
    room = np.full(len(places), _LOOK_AROUND)
    np.minimum.at(room, robots, gaps)

    lengths = abs(moves)
    (close,) = (gaps < lengths[robots]).nonzero()
    if len(close) == 0:
        return places + moves, np.zeros(len(places), dtype=bool), room - lengths
    places, touching = _slide(places, moves, robots[close], starts[close], ends[close])
    return places, touching, room - lengths


def _slide(
    places: Points, moves: Points, robots: Ints, starts: Points, ends: Points
) -> tuple[Points, Number]:
    touching = np.zeros(len(places), dtype=bool)
    wishes = moves
    for _ in range(_SLIDES):
        shares, normals = _share_before_contact(places[robots], moves[robots], starts, ends)
        if shares.min() == 1:
            return places + moves, touching
        share = np.ones(len(places))
        np.minimum.at(share, robots, shares)
        places = places + share * moves
        touching |= share < 1

        # What is left of the move loses the part that points into the wall it met first.
        first = shares == share[robots]
        normal = np.zeros_like(places)
        normal[robots[first]] = normals[first]
        wishes = wishes * (1 - share)
        moves = wishes - normal * np.minimum((wishes * normal.conjugate()).real, 0)
    return places, touching


def _share_before_contact(
    places: Points, moves: Points, starts: Points, ends: Points
) -> tuple[Floats, Points]:
    """How much of each move is safe from its wall, from 0 to 1, and the direction out of that wall."""
    spans = ends - starts
    offsets = offset_from(
        np.array([places, places + moves, starts, ends]),
        np.array([starts, starts, places, places]),
        np.array([spans, spans, moves, moves]),
    )
    distances = abs(offsets)
    # A path comes closest to a wall at its own end, or as it passes one of the wall's two ends.
    blocked = distances[1:].min(axis=0) < RADIUS - _GRAZE
    normals = offsets[0] / distances[0]
    closing = -(moves * normals.conjugate()).real
    gaps = np.maximum(distances[0] - RADIUS, 0)
    shares = np.ones(len(places))
    np.divide(gaps, closing, out=shares, where=blocked & (closing > gaps + 1e-10))
    return shares, normals
