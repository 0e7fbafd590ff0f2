"""The walls on both sides of a track's centre line."""

from collections.abc import Iterator

import numpy as np

from .errors import WorldError
from .geometry import Floats, Ints, Points, as_pairs, blocks, cross, nearest_segments

MAX_CROSSINGS = 50_000
_OTHERS_AT_ONCE = 4096
_SHARPEST_CORNER = np.radians(20)  # the outside of a sharper turn is rounded off in several pieces
_SLACK = 0.98  # a wall this share of half the width from the centre line is not yet on the road


def track_edges(centre: Points, width: float, may_overlap: bool) -> Floats:
    """Rows of x1, y1, x2, y2 for the walls half a width to the left and right of a closed line."""
    sides = [_shifted(centre, width / 2), _shifted(centre, -width / 2)]
    starts = np.concatenate(sides)
    ends = np.concatenate([np.roll(side, -1) for side in sides])
    if may_overlap:
        # In a hairpin or at a crossing, a shifted line loops across the road. Cut those parts out.
        starts, ends = _split_at_crossings(starts, ends)
        _, offsets = nearest_segments((starts + ends) / 2, centre, np.roll(centre, -1) - centre)
        beside_the_road = abs(offsets) > _SLACK * width / 2
        starts, ends = starts[beside_the_road], ends[beside_the_road]
    return np.hstack([as_pairs(starts), as_pairs(ends)])


def _shifted(centre: Points, to_left: float) -> Points:
    """The corners of the line that runs beside `centre`."""
    arriving = centre - np.roll(centre, 1)
    turns = np.angle(np.roll(arriving, -1) / arriving)
    sideways = 1j * to_left * arriving / abs(arriving)

    sharp = abs(turns) > _SHARPEST_CORNER
    pieces = np.where(sharp, np.ceil(abs(turns) / _SHARPEST_CORNER), 1).astype(int)
    corner = np.repeat(np.arange(len(centre)), pieces)
    piece = np.arange(len(corner)) - (np.cumsum(pieces) - pieces)[corner]
    piece_turn = (turns / pieces)[corner]
    turned = np.exp(1j * piece_turn * (piece + 0.5))
    shifted: Points = centre[corner] + sideways[corner] * turned / np.cos(piece_turn / 2)

    # On the inside of a sharp turn, the two straight sides must each run to their full length.
    inside = (sharp & (turns * to_left > 0))[corner]
    turned = np.exp(1j * turns[corner] * (piece > 0))
    shifted[inside] = (centre[corner] + sideways[corner] * turned)[inside]
    return np.asarray(shifted[shifted != np.roll(shifted, 1)])


def _neighbours(starts: Points, ends: Points) -> Iterator[tuple[slice, Ints]]:
    """Runs of segments, with the numbers of others that could cross them, a modest amount at a time."""
    middles, half_lengths = (starts + ends) / 2, abs(ends - starts) / 2
    for block in blocks(len(starts)):
        middle = middles[block].mean()
        spread = (abs(middles[block] - middle) + half_lengths[block]).max()
        others = np.flatnonzero(abs(middles - middle) <= spread + half_lengths)
        for first in range(0, len(others), _OTHERS_AT_ONCE):
            yield block, others[first : first + _OTHERS_AT_ONCE]


def _split_at_crossings(starts: Points, ends: Points) -> tuple[Points, Points]:
    """The same lines, cut into separate segments wherever two of them cross."""
    spans = ends - starts
    everything = np.arange(len(starts))
    segments, fractions = [everything, everything], [np.zeros(len(starts)), np.ones(len(starts))]
    for block, others in _neighbours(starts, ends):
        between = starts[others] - starts[block, None]
        slant = cross(spans[block, None], spans[others])
        slant[abs(slant) < 1e-12] = np.nan  # parallel segments never cross
        along_ours = cross(between, spans[others]) / slant
        along_theirs = cross(between, spans[block, None]) / slant
        crossing = (abs(along_ours - 0.5) < 0.5 - 1e-9) & (abs(along_theirs - 0.5) < 0.5 + 1e-9)
        segments.append(crossing.nonzero()[0] + block.start)
        fractions.append(along_ours[crossing])
        if sum(map(len, segments[2:])) > 2 * MAX_CROSSINGS:  # each is found from both of its segments
            raise WorldError(
                f"the track's sides cross themselves over {MAX_CROSSINGS:,} times. "
                "Put its points in driving order, and use fewer if they zigzag."
            )

    segment, fraction = np.concatenate(segments), np.concatenate(fractions)
    order = np.lexsort((fraction, segment))
    segment, fraction = segment[order], fraction[order]
    cuts = starts[segment] * (1 - fraction) + ends[segment] * fraction
    is_piece = (segment[:-1] == segment[1:]) & (abs(np.diff(cuts)) > 1e-9)
    return cuts[:-1][is_piece], cuts[1:][is_piece]
