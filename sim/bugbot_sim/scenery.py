"""What the camera has to look at: paint on a textured mat, under a light that changes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import numpy as np

from .geometry import Floats, Number, Points, offset_from

Colour = tuple[float, float, float]
MAT: Colour = (125, 160, 110)
ASPHALT: Colour = (72, 70, 76)
WHITE_LINE: Colour = (225, 222, 205)

_TILE = 512  # cells along a texture's side, after which it repeats
_CELL = 2.0  # cm between the places where a patch knows the paint's edge
_PATCH_CELLS = 320
_PATCH_STEP = 128.0  # cm between the middles of patches, so one reaches at least 256 cm from the camera
_CLEAR = 12.0  # cm; further than this from paint, the distance no longer matters


@cache
def _texture(blur: int) -> Floats:
    """A tile of random blotches about `blur` cells in radius, with mean 0 and spread 1."""
    speckle = np.fft.rfft2(np.random.default_rng(blur).normal(size=(_TILE, _TILE)))
    waves = np.hypot(np.fft.fftfreq(_TILE)[:, None], np.fft.rfftfreq(_TILE))
    tile = np.fft.irfft2(speckle * np.exp(-((np.pi * blur * waves) ** 2)))
    return np.asarray((tile - tile.mean()) / tile.std()).ravel()


def blotches(places: Points, blur: int, cell: float) -> Floats:
    """The texture at each place, with cells of that many cm."""
    x, y = ((part / cell).astype(np.intp) & (_TILE - 1) for part in (places.real, places.imag))
    return np.asarray(_texture(blur).take(y * _TILE + x))


class Paint:
    """Stripes of one colour and width, each along a line of points."""

    def __init__(self, lines: Sequence[Points], width: float, colour: Colour = ASPHALT) -> None:
        self.colour = colour
        self._half_width = width / 2
        self._starts = np.concatenate([line[:-1] for line in lines])
        self._spans = np.concatenate([np.diff(line) for line in lines])
        self._patch = lru_cache(maxsize=16)(self._measure_patch)

    def depth(self, places: Points, eye: complex) -> Floats:
        """How many cm inside the paint each place is; negative outside it, or too far from `eye` to see."""
        middle = complex(round(eye.real / _PATCH_STEP), round(eye.imag / _PATCH_STEP)) * _PATCH_STEP
        corner = middle - (1 + 1j) * _CELL * _PATCH_CELLS / 2
        patch, cells = self._patch(corner), (places - corner) / _CELL
        x, y = (np.clip(part, 0, _PATCH_CELLS - 1.001) for part in (cells.real, cells.imag))
        column, row = x.astype(np.intp), y.astype(np.intp)
        first, x, y = row * _PATCH_CELLS + column, x - column, y - row
        near, far = (
            patch.take(at) * (1 - x) + patch.take(at + 1) * x for at in (first, first + _PATCH_CELLS)
        )
        return np.asarray(near + (far - near) * y)

    def _measure_patch(self, corner: complex) -> Floats:
        """`depth` on a square grid. Measuring once and interpolating is far quicker than every frame."""
        patch = np.full((_PATCH_CELLS, _PATCH_CELLS), -_CLEAR)
        steps = np.arange(_PATCH_CELLS) * _CELL
        starts, reach = self._starts - corner, self._half_width + _CLEAR
        ends = np.stack([starts, starts + self._spans])
        bounds = [
            extreme(part, axis=0) + margin
            for part in (ends.real, ends.imag)
            for extreme, margin in ((np.min, -reach), (np.max, reach))
        ]
        # The patch's rim stays bare, as it stands for all the ground beyond.
        left, right, near, far = np.clip(np.ceil(np.array(bounds) / _CELL), 1, _PATCH_CELLS - 2).astype(int)
        for piece in np.flatnonzero((left < right) & (near < far)):
            rows, columns = slice(near[piece], far[piece]), slice(left[piece], right[piece])
            offsets = offset_from(steps[columns] + 1j * steps[rows, None], starts[piece], self._spans[piece])
            np.maximum(patch[rows, columns], self._half_width - abs(offsets), out=patch[rows, columns])
        return patch.ravel()


@dataclass(frozen=True)
class Light:
    """One run's light: it swells and fades, has a tint and a direction, and casts shadows that drift."""

    brightness: float
    tint: Floats
    period: float  # seconds
    phase: float
    sun: complex  # its direction, seen from above
    shadow: float  # the share of the light that a shadow takes away
    shadows_from: complex
    wind: complex  # cm/s

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Light":
        sun, wind = np.exp(2j * np.pi * rng.random(2))
        return cls(
            brightness=rng.uniform(0.7, 1.15),
            tint=rng.uniform(0.88, 1.12, 3),
            period=rng.uniform(15, 40),
            phase=rng.random(),
            sun=sun,
            shadow=rng.uniform(0.2, 0.45),
            shadows_from=complex(*rng.uniform(0, 1000, 2)),
            wind=wind * rng.uniform(1, 4),
        )

    def colour(self, time: float) -> Floats:
        """How strong the red, green and blue are just now."""
        swell = 1 + 0.25 * np.sin(2 * np.pi * (time / self.period + self.phase))
        return np.asarray(self.tint * self.brightness * swell)

    def on_ground(self, places: Points, time: float) -> Floats:
        """The share of the light that reaches each place. About a quarter of the ground is in shadow."""
        cloud = blotches(places + self.shadows_from + self.wind * time, blur=14, cell=1.0)
        return np.asarray(1 - self.shadow * np.clip(2.5 * (cloud - 0.5), 0, 1))

    def towards(self, directions: Number) -> Number:
        """From -1 to 1: how squarely each direction faces the sun."""
        return (directions * self.sun.conjugate()).real
