"""Checks on what a learner passes to the robot, made before anything moves."""

import difflib
import math
import re
from typing import Any

COLOURS = {
    "red": (255, 0, 0),
    "green": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "cyan": (0, 255, 255),
    "magenta": (255, 0, 255),
    "white": (255, 255, 255),
    "orange": (255, 128, 0),
    "purple": (128, 0, 255),
    "pink": (255, 105, 180),
    "black": (0, 0, 0),
    "off": (0, 0, 0),
}


def number(name: str, value: Any, low: float = -math.inf, high: float = math.inf) -> float:
    """`value` as a float, clamped. Text is never converted, so that a forgotten `int()` shows."""
    try:
        finite = math.isfinite(value)
    except OverflowError:  # a whole number too large for a float
        value, finite = (1e300 if value > 0 else -1e300), True
    except TypeError:
        hint = (
            " Leave out the quotes. input() gives text, so use float(input())."
            if isinstance(value, str)
            else ""
        )
        raise TypeError(f"{name} must be a number, such as 50, not {value!r}.{hint}") from None
    if not finite:
        raise ValueError(f"{name} must be an ordinary number, not {value!r}. Check the sum that made it.")
    return low if value < low else high if value > high else float(value)


def percent(name: str, value: Any) -> float:
    return number(name, value, -100, 100)


def colour(first: Any, green: Any, blue: Any) -> tuple[int, int, int]:
    """Red, green and blue from a name, from "#RRGGBB" or from three numbers."""
    if green is not None or blue is not None:
        red, green, blue = (round(number("led(): a colour", part, 0, 255)) for part in (first, green, blue))
        return red, green, blue
    if not isinstance(first, str):
        raise TypeError(f'Give a colour as led("red") or as led(255, 0, 0), not led({first!r}).')
    name = first.strip().lower()
    if re.fullmatch("#[0-9a-f]{6}", name):
        red, green, blue = bytes.fromhex(name[1:])
        return red, green, blue
    if name not in COLOURS:
        guess = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, COLOURS, 1))
        raise ValueError(f'{first!r} is not a colour.{guess} Use {", ".join(COLOURS)} or "#RRGGBB".')
    return COLOURS[name]
