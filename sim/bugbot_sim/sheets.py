"""The walls of a track that is built from straight sheets, which meet in mitres."""

from itertools import cycle
from typing import NamedTuple

import numpy as np

from .errors import WorldError
from .geometry import Floats, Points, cross

MOST_SHEETS = 50_000
_SHARPEST = np.radians(150)


class Sheets(NamedTuple):
    """How the walls are built. Each sheet takes the next of the `heights`, and of the `gaps` after it."""

    length: float = 50.0
    gaps: tuple[float, ...] = ()
    heights: tuple[float, ...] = ()  # or else the world's own


def sheet_walls(corners: Points, widths: Floats, sheets: Sheets) -> Floats:
    """Rows of x1, y1, x2, y2 and height (or NaN). `widths` has one for each leg, from its first corner."""
    ways = np.exp(1j * np.angle(np.roll(corners, -1) - corners))
    turns = np.angle(ways / np.roll(ways, 1))
    if abs(turns).max() > _SHARPEST:
        x, y = corners[abs(turns).argmax()].real, corners[abs(turns).argmax()].imag
        raise WorldError(f"the track doubles back at [{x:g}, {y:g}]. Make a U-turn from two corners.")
    sides = []
    for to_left in (widths / 2, -widths / 2):
        # A wall starts where it crosses the wall before it. In a straight line it just steps in or out.
        step = 1j * (np.roll(to_left * ways, 1) - to_left * ways)
        straight = abs(turns) < 0.05
        slant = np.where(straight, np.inf, cross(ways, np.roll(ways, 1)))
        starts = corners + ways * (1j * to_left + cross(step, np.roll(ways, 1)) / slant)
        ends = np.roll(np.where(straight, corners + np.roll(1j * to_left * ways, 1), starts), -1)
        for leg in np.flatnonzero(((ends - starts) / ways).real < -1e-6)[:1]:
            raise WorldError(
                f"the leg from [{corners[leg].real:g}, {corners[leg].imag:g}] is too short for the track's "
                'width. List only the corners, or leave out `corners = "square"`.'
            )
        sides.append(np.column_stack([starts, ends]).ravel())
    return _cut(sides, sheets)


def _cut(sides: list[Points], sheets: Sheets) -> Floats:
    rows = []
    gaps, heights = cycle(sheets.gaps or [0.0]), cycle(sheets.heights or [np.nan])
    for side in sides:
        for start, end in zip(side.tolist(), np.roll(side, -1).tolist(), strict=True):
            length, done = abs(end - start), 0.0
            while done < length - 1e-6:
                upto = min(done + sheets.length, length) if sheets.gaps or sheets.heights else length
                first, last = (start + (end - start) * along / length for along in (done, upto))
                rows.append((first.real, first.imag, last.real, last.imag, next(heights)))
                done = upto + next(gaps)
                if len(rows) > MOST_SHEETS:
                    raise WorldError(f"the track needs over {MOST_SHEETS:,} sheets. Use longer ones.")
    return np.array(rows)
