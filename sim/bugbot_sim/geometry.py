"""Points and line segments, many at a time.

A point is the complex number x + yj. So `abs` gives a length, multiplying by a direction turns
a point, and one numpy operation does the work of two.
"""

import cmath
from collections.abc import Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from bugbot_firmware.dimensions import TIGHTEST_TURN

Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.intp]
Points: TypeAlias = NDArray[np.complex128]
Number: TypeAlias = Any  # one number, or an array of them

_BLOCK = 64  # neighbours on a path lie close together, so a block of them shares its search


def as_points(pairs: Any) -> Points:
    """Rows of x, y as points. Rows of x1, y1, x2, y2 give two points each."""
    return np.ascontiguousarray(pairs, dtype=float).view(np.complex128)


def as_pairs(points: Points) -> Floats:
    """Points as rows of x, y."""
    return np.stack([points.real, points.imag], axis=-1)


def cross(first: Number, second: Number) -> Number:
    """Positive when `second` points to the left of `first`; zero when they are parallel."""
    return (first.conjugate() * second).imag


def turned_left(radians: Number) -> Number:
    """A step of 1 at that angle. Multiplying a point by it turns the point."""
    return cmath.exp(1j * radians) if isinstance(radians, float) else np.exp(1j * radians)


def heading_of(direction: complex) -> float:
    """Degrees clockwise from +y."""
    return float(np.degrees(np.arctan2(direction.real, direction.imag))) % 360


def pure_pursuit(aim: Number) -> Number:
    """The steering whose arc passes through `aim`, which is cm to the robot's right + 1j * cm ahead."""
    return 2 * TIGHTEST_TURN * aim.real / abs(aim) ** 2


def offset_from(point: Number, start: Number, span: Number) -> Number:
    """The step to `point` from the nearest place on the segment from `start` to `start + span`."""
    from_start = point - start
    if isinstance(from_start, complex):  # numpy is slow on plain numbers
        along = (from_start / (span + 1e-100)).real  # the tiny number lets a segment have no length
        return from_start - span * (0.0 if along < 0 else 1.0 if along > 1 else along)
    along = (from_start * (1 / (span + 1e-100))).real  # many points may share a span, and dividing is slow
    return from_start - span * along.clip(0.0, 1.0)


def blocks(count: int) -> Iterator[slice]:
    """Split `count` items into short runs."""
    return (slice(first, first + _BLOCK) for first in range(0, count, _BLOCK))


def nearest_segments(points: Points, starts: Points, spans: Points) -> tuple[Ints, Points]:
    """For each point, the index of the nearest segment, and its `offset_from` that segment."""
    nearest = np.zeros(len(points), dtype=np.intp)
    for block in blocks(len(points)):
        group = points[block]
        middle = group[len(group) // 2]
        spread = abs(group - middle).max()
        gaps = abs(offset_from(middle, starts, spans))
        (rivals,) = np.nonzero(~(gaps > gaps.min() + 2 * spread))  # no other can be the nearest
        offsets = offset_from(group[:, None], starts[rivals], spans[rivals])
        nearest[block] = rivals[abs(offsets).argmin(axis=1)]
    return nearest, offset_from(points, starts[nearest], spans[nearest])
