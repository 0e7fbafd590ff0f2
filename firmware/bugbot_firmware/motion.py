"""The control laws: from a wish to move to four motor outputs.

They use only +, -, *, /, abs and comparisons, never `if`. So the same lines steer one robot from
floats and a thousand simulated robots from numpy arrays.
"""

import math

from .dimensions import FULL_SPEED, FULL_SPIN, TIGHTEST_TURN
from .drivers import const

TYPE_CHECKING = False  # MicroPython has no `typing`, and never looks at annotations
if TYPE_CHECKING:
    from typing import Any, TypeAlias

    Number: TypeAlias = Any  # a float, or an array of them

RISE_A_SECOND = 2.0  # the maker's limit: from rest to full power takes half a second
_HOLD_GAIN = const(1.3)  # percent of spin for each degree off course; more would swing, as the motors lag
_HOLD_LIMIT = const(25.0)
_SPIN_PER_STEERING = math.degrees(FULL_SPEED / TIGHTEST_TURN) / FULL_SPIN


def clamp(value: "Number", limit: "Number") -> "Number":
    """Keep `value` between -limit and limit."""
    return value + (value > limit) * (limit - value) - (value < -limit) * (limit + value)


def shortest_turn(degrees: "Number") -> "Number":
    """The same angle, between -180 and 180."""
    return (degrees + 180) % 360 - 180


def spin_for(steering: "Number", speed: "Number") -> "Number":
    """The spin, in percent, that bends a drive at `speed` percent by `steering` (-1 to 1)."""
    return steering * speed * _SPIN_PER_STEERING


def fit_motors(fwd: "Number", lat: "Number", rot: "Number") -> "tuple[Number, Number, Number]":
    """Scale a motion down, keeping its shape, until no motor passes 100 percent."""
    busiest_motor = abs(fwd) + abs(lat) + abs(rot)
    scale = 100 / (100 + (busiest_motor > 100) * (busiest_motor - 100))
    return fwd * scale, lat * scale, rot * scale


def mix(fwd: "Number", lat: "Number", rot: "Number") -> "tuple[Number, Number, Number, Number]":
    """Outputs from -1 to 1 for the front left, front right, back left and back right motors."""
    fwd, lat, rot = fit_motors(fwd, lat, rot)
    return (
        (fwd + lat + rot) / 100,
        (fwd - lat - rot) / 100,
        (fwd - lat + rot) / 100,
        (fwd + lat - rot) / 100,
    )


def ramp(before: "Number", wanted: "Number", seconds: float) -> "Number":
    """The output that a motor may have, that long after it had `before`.

    A sudden rise or reversal draws enough current to reset the robot. A fall, and so a stop, is at once.
    """
    return clamp(wanted, abs(before) * (before * wanted > 0) + RISE_A_SECOND * seconds)


def hold_heading(
    fwd: "Number", lat: "Number", rot: "Number", heading: "Number", course: "Number"
) -> "tuple[Number, Number]":
    """Steer back to `course` while moving straight. Returns the spin to use and the next course.

    While the robot turns or stands, the course just follows its heading.
    """
    moving_straight = (rot == 0) * (abs(fwd) + abs(lat) > 0)
    off_course = moving_straight * shortest_turn(course - heading)
    return rot + clamp(off_course * _HOLD_GAIN, _HOLD_LIMIT), heading + off_course
