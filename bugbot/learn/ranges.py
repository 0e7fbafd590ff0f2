"""What we know about a range sensor's rows, and use to make more of them than were collected."""

from collections.abc import Sequence

import numpy as np

from bugbot.data.sheet import READING_NAMES
from bugbot.learn.net import Array
from bugbot.learn.rows import evenly
from bugbot_firmware.dimensions import GRID_SIDE, NO_RETURN, READINGS, ZONES
from bugbot_sim.noise import range_error

# How many of a row's zones drop out, on average. Each row takes one of these at random.
DROPPED_ZONES = (0.0, 0.2, 1.0, 1.6)


def are_ranges(x: Array, names: Sequence[str] | None = None) -> bool:
    """Whether these rows look like our sensor's: its 16 level readings, or its whole 8x8 grid."""
    if x.shape[1] not in (READINGS, ZONES):
        return False
    if x.shape[1] == READINGS and not (are_unnamed(names) or tuple(names or ()) == READING_NAMES):
        return False
    x = np.where(np.isnan(x), NO_RETURN, x)
    if x.min() < 0 or x.max() > NO_RETURN * 1.2 or np.mean(x > NO_RETURN) > 0.02 or np.mean(x > 3) < 0.5:
        return False
    some = evenly(x, 256)
    if np.median(some.std(axis=0) / range_error(some.mean(axis=0))) < 1.5 and x.max() != NO_RETURN:
        return False  # our sensor's noise would drown all that these rows differ by
    # Zones one above the other mostly see the same thing, which unrelated columns do not.
    upper, lower = x[:, :-GRID_SIDE], x[:, GRID_SIDE:]
    alike = np.mean(np.abs(upper - lower) <= 0.1 * upper + 1)
    return bool(alike > 0.6 or (x.max() == NO_RETURN and np.mean(x == NO_RETURN) > 0.005))


def are_unnamed(names: Sequence[str] | None) -> bool:
    """True too for names that are just places, such as "column 2 of 18"."""
    return all(name.startswith("column ") for name in names or ())


def roughen(x: Array, rng: np.random.Generator) -> Array:
    """The same scenes as the sensor might read them another time: with noise, and some zones dropped."""
    x = np.fmin(x, NO_RETURN, dtype=np.float32)
    strength = 1.2 * rng.random((len(x), 1), np.float32)
    noise = rng.standard_normal(x.shape, np.float32) * strength * range_error(x)
    dropped = rng.random(x.shape, np.float32) < rng.choice(DROPPED_ZONES, (len(x), 1)) / x.shape[1]
    return np.where(dropped | (x == NO_RETURN), NO_RETURN, np.clip(x + noise, 0, NO_RETURN))
