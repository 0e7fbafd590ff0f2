"""Bringing readings into the range, about -2 to 2, where a net learns well.

Each input's scaling depends on that one reading alone, so that a robot can keep it as a table.
Call a scaling on one row, or on (rows, inputs). It gives float32, and takes NaN as a dropped reading.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn.model_file import numbers
from bugbot.learn.net import Array
from bugbot_firmware.dimensions import NO_RETURN, ZONES

LARGEST = 1e9  # of a scaled value in a model file; squares of far larger ones overflow float32


class Line:
    """(reading - centre) / spread, for each input. A dropped reading counts as the centre."""

    def __init__(self, centre: Array, spread: Array) -> None:
        self.centre, self.spread = centre.astype(np.float64), spread.astype(np.float64)
        self.inputs = len(centre)
        self._narrow_centre = centre.astype(np.float32)
        self._gain = (1 / self.spread).astype(np.float32)

    def __call__(self, readings: Array) -> Array:
        # Narrow readings lose nothing in float32, which is quicker; wide ones may sit on a large offset.
        if readings.dtype.type is np.float32:
            scaled: Array = np.subtract(readings, self._narrow_centre, order="C")
        else:
            centre = self._narrow_centre if readings.itemsize <= 4 else self.centre
            scaled = np.subtract(readings, centre, np.empty(readings.shape, np.float32))
        scaled *= self._gain
        if not np.vdot(scaled, scaled) < 1e12:  # NaN spreads through a sum, so one quick pass finds it
            np.clip(np.nan_to_num(scaled, copy=False), -1e6, 1e6, out=scaled)
        return scaled

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "line", "centre": self.centre.tolist(), "spread": self.spread.tolist()}


class Curve:
    """Straight pieces through points, flat beyond the ends. A dropped reading counts as the furthest.

    `readings` and `values` are (inputs, points), and each row of `readings` never falls.
    """

    def __init__(self, readings: Array, values: Array) -> None:
        self.readings, self.values = readings.astype(np.float64), values.astype(np.float64)
        self.inputs = len(readings)
        self._low, self._high = self.readings[:, 0].copy(), self.readings[:, -1].copy()
        # Laid end to end, the curves make one long one, so one call looks up a whole row.
        widths = self._high - self._low + 1
        self._offset = np.cumsum(widths) - widths - self._low
        self._joined = (self.readings + self._offset[:, None]).ravel(), self.values.ravel()
        self._table_starts = np.arange(self.inputs) * (NO_RETURN + 1)

    def __call__(self, readings: Array) -> Array:
        if readings.dtype == np.intp and self._table is not None:
            places = np.minimum(np.maximum(readings, 0), NO_RETURN)
            places += self._table_starts
            return self._table.take(places)
        return self._interpolate(readings)

    @cached_property
    def _table(self) -> Array | None:
        """A sensor's readings are whole, and few enough to work out each answer once."""
        fits = self.inputs <= ZONES and self._low.min() >= 0 and self._high.max() <= NO_RETURN
        return table(self).T.ravel() if fits else None

    def _interpolate(self, readings: Array) -> Array:
        places = np.fmin(readings, self._high)
        np.maximum(places, self._low, out=places)
        places += self._offset
        # Transposed, each look-up is near the last one, which is quicker.
        scaled: Array = np.interp(places.T, *self._joined).T.astype(np.float32, order="C")
        return scaled

    def to_dict(self) -> dict[str, Any]:
        return {"kind": "curve", "readings": self.readings.tolist(), "values": self.values.tolist()}


Scaling = Line | Curve


def fixed(inputs: int, centre: float, spread: float) -> Line:
    """The same line for every input. The lesson's is fixed(16, 30, 20)."""
    return Line(np.full(inputs, centre), np.full(inputs, spread))


def standard(readings: Array) -> Line:
    """Gives each input a mean of 0 and a standard deviation of 1."""
    known = _without_gaps(readings, np.nanmean)
    centre, spread = known.mean(axis=0, dtype=float), known.std(axis=0, dtype=float)
    return Line(centre, np.where(spread > 1e-12 * np.abs(centre) + 1e-20, spread, 1))


def quantile(readings: Array) -> Curve:
    """Spreads each input evenly by rank, so that a few huge readings cannot squash the rest."""
    ranked = np.sort(_without_gaps(readings, np.nanmax), axis=0).T
    points = ranked[:, np.linspace(0, len(readings) - 1, 13).astype(int)]
    ranks = [
        column.searchsorted(marks, "left") + column.searchsorted(marks, "right")
        for column, marks in zip(ranked, points, strict=True)
    ]
    return Curve(points, (np.array(ranks) / len(readings) - 1) * 3**0.5)


def blend(readings: Array) -> Curve:
    """Halfway between `quantile` and `standard`: crowded readings are spread, and far ones stay far."""
    ranks = quantile(readings)
    return Curve(ranks.readings, (ranks.values + standard(readings)(ranks.readings.T).T) / 2)


def shared(readings: Array) -> Curve:
    """One `quantile` curve for all the inputs, so that the beams or zones of one sensor stay comparable."""
    ranks, inputs = quantile(readings.reshape(-1, 1)), readings.shape[1]
    return Curve(ranks.readings.repeat(inputs, axis=0), ranks.values.repeat(inputs, axis=0))


def _without_gaps(readings: Array, stand_in: Callable[..., Array]) -> Array:
    gaps = np.isnan(readings)
    if not gaps.any():
        return readings
    return np.where(gaps, stand_in(np.where(gaps.all(axis=0), 0, readings), axis=0), readings)


def logarithmic(inputs: int, near: float, far: float) -> Curve:
    """From -2 at `near` to 2 at `far`, by equal ratios: a centimetre matters more close up."""
    points = 17
    return Curve(
        np.tile(np.geomspace(near, far, points), (inputs, 1)),
        np.tile(np.linspace(-2, 2, points), (inputs, 1)),
    )


def table(scaling: Scaling) -> Array:
    """The scaled value of every whole reading from 0 to NO_RETURN, as (readings, inputs)."""
    return scaling(np.repeat(np.arange(NO_RETURN + 1.0)[:, None], scaling.inputs, axis=1))


def from_dict(stored: dict[str, Any], inputs: int) -> Scaling:
    """Read back what `to_dict` gave, for a net with this many inputs."""
    if stored["kind"] == "line":
        spread = numbers(stored, "spread", (inputs,))
        if (spread < 1e-30).any():
            raise ModelError("its scaling has a spread that is not above 0")
        return Line(numbers(stored, "centre", (inputs,)), spread)
    if stored["kind"] == "curve":
        readings = numbers(stored, "readings", (inputs, None))
        if (np.diff(readings) < 0).any():
            raise ModelError("its scaling's readings are out of order")
        return Curve(readings, numbers(stored, "values", readings.shape, LARGEST))
    raise ModelError("its scaling is neither a line nor a curve")
