"""A small kit for drawing charts with Pillow. Sizes are in pixels of the finished picture.

Pillow's own font has little more than ASCII, so other words are drawn in one of the computer's.
"""

import io
import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageColor, ImageDraw, ImageFont, PngImagePlugin

PAGE_WIDTH, HALF_WIDTH = 950, 520

# Colours that colour-blind eyes tell apart.
BLUE, ORANGE, GREEN, RED = "#0072b2", "#e69f00", "#009e73", "#d55e00"
COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED)
INK, GREY, FAINT = "#1d2733", "#99a3af", "#e9edf2"

# Colour maps: the colours of evenly spaced values from -1 to 1.
GREYS = ("black", "white")
BLUES = ("#f5f9fd", "#c4dcf0", "#68aed8", "#1f6fb8", "#0a3470")
BLUE_TO_RED = ("#0a3466", "#3f8cc0", "#b4d6e8", "#f8f8f8", "#f8c0a4", "#d2584a", "#700820")

SOLID, DASHED, DOTTED = (), (7, 4), (2, 3)  # pixels drawn, then pixels left out
_OVERSIZE = 3  # Pillow's lines are jagged, so we draw this much larger and scale down
_TEXT_SIZE = 15
_WIDER_FONTS = ("arial.ttf", "Arial.ttf", "LiberationSans-Regular.ttf", "DejaVuSans.ttf")  # for each system
_LONGEST_DASHED = 200_000  # pixels; a longer line is drawn solid, which is quick
_KEY_WIDTH, _KEY_GAP, _KEY_HEIGHT = 34, 22, 24

_CROSS = [(0, 0.5), (0.7, 1.2), (1.2, 0.7), (0.5, 0), (1.2, -0.7), (0.7, -1.2)]
_CORNERS = {"cross": _CROSS + [(-x, -y) for x, y in _CROSS], "square": [(1, 1), (1, -1), (-1, -1), (-1, 1)]}

Array = NDArray[Any]
Span = tuple[float, float]


class Box(NamedTuple):
    """A part of a picture, measured from its top left corner."""

    left: float
    top: float
    width: float
    height: float

    def at(self, across: float, down: float) -> tuple[float, float]:
        """A point, by shares of the box: (0.5, 0) is the middle of the top."""
        return self.left + across * self.width, self.top + down * self.height

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        return Box(self.left + left, self.top + top, self.width - left - right, self.height - top - bottom)

    def grid(self, across: int, down: int = 1) -> list["Box"]:
        """Equal panels, in reading order."""
        size = self.width / across, self.height / down
        return [Box(*self.at(x / across, y / down), *size) for y in range(down) for x in range(across)]

    def fit(self, width: float, height: float) -> "Box":
        """The largest box of that shape, in the middle of this one."""
        scale = min(self.width / width, self.height / height)
        spare_x, spare_y = (self.width - width * scale) / 2, (self.height - height * scale) / 2
        return self.inset(spare_x, spare_y, spare_x, spare_y)


@dataclass(frozen=True)
class Line:
    colour: str
    dashes: tuple[int, ...] = SOLID
    width: float = 2


@dataclass(frozen=True)
class Mark:
    shape: Literal["dot", "cross", "square"]
    fill: str | None
    outline: str | None = None
    radius: float = 5


class Canvas:
    def __init__(self, width: float, height: float) -> None:
        self.box = Box(0, 0, round(width), round(height))
        self._image = Image.new("RGB", (round(width) * _OVERSIZE, round(height) * _OVERSIZE), "white")
        self._pen = ImageDraw.Draw(self._image)

    def text(
        self,
        at: tuple[float, float],
        words: str,
        anchor: str = "mm",
        size: int = _TEXT_SIZE,
        colour: str = INK,
    ) -> None:
        """`anchor` is the part of the words that lies `at`: left, middle or right, then "m" for middle."""
        self._pen.text(
            (at[0] * _OVERSIZE, at[1] * _OVERSIZE), words, colour, _font(size, words.isascii()), anchor
        )

    def text_upwards(self, middle: tuple[float, float], words: str) -> None:
        strip = Canvas(_text_width(words) + 2, _TEXT_SIZE + 4)
        strip.text(strip.box.at(0.5, 0.5), words)
        _, _, long, short = strip.box
        turned = strip._image.transpose(Image.Transpose.ROTATE_90)
        self._fill(Box(middle[0] - short / 2, middle[1] - long / 2, short, long), turned)

    def draw(self, points: ArrayLike, style: Line | Mark) -> None:
        """A line through the points, or a mark on each. Those that are not finite are left out."""
        places = np.reshape(points, (-1, 2))
        places = places[np.isfinite(places).all(axis=1)]
        if isinstance(style, Mark):
            for place in np.unique((places * _OVERSIZE).round(), axis=0):
                self._mark(place, style)
        elif len(places) > 1:
            self.lines(_dashes(places, *style.dashes) if style.dashes else places[None], style)

    def lines(self, pieces: Array, style: Line) -> None:
        """Many unbroken lines at once. `pieces` is (lines, points, 2)."""
        for corners in (pieces * _OVERSIZE).round():
            self._pen.line(corners.ravel().tolist(), style.colour, round(style.width * _OVERSIZE))

    def rectangle(self, box: Box, fill: str | None = None, outline: str | None = None) -> None:
        self._pen.rectangle(_oversize(box), fill, outline, _OVERSIZE)

    def image(self, box: Box, values: Array, colour_map: Sequence[str]) -> None:
        """A cell for each value, with row 0 at the top. NaN is left white."""
        stops, channels = (
            np.linspace(-1, 1, len(colour_map)),
            zip(*map(ImageColor.getrgb, colour_map), strict=True),
        )
        colours = np.dstack([np.interp(values, stops, channel) for channel in channels])
        self._fill(box, Image.fromarray(np.nan_to_num(colours, nan=255).round().astype(np.uint8)))

    def paste(self, box: Box, other: "Canvas") -> None:
        self._fill(box, other._image)

    def legend(
        self, top_middle: tuple[float, float], keys: Mapping[str, Line | Mark], across: int = 6
    ) -> None:
        """Each name beside a sample of its style, in rows of `across`."""
        widths = [_KEY_WIDTH + _text_width(name) + _KEY_GAP for name in keys]
        columns = [max(widths[column::across]) for column in range(min(across, len(keys)))]
        left = top_middle[0] - (sum(columns) - _KEY_GAP) / 2
        for number, (name, style) in enumerate(keys.items()):
            row, column = divmod(number, across)
            x, y = left + sum(columns[:column]), top_middle[1] + (row + 0.5) * _KEY_HEIGHT
            self.draw([(x + 18, y)] if isinstance(style, Mark) else [(x, y), (x + 28, y)], style)
            self.text((x + _KEY_WIDTH, y), name, "lm")

    def finished(self) -> Image.Image:
        return self._image.reduce(_OVERSIZE)

    def png(self, made_by: str = "bugbot") -> bytes:
        file, notes = io.BytesIO(), PngImagePlugin.PngInfo()
        notes.add_text("Software", made_by)
        self.finished().save(file, "PNG", pnginfo=notes)
        return file.getvalue()

    def _mark(self, place: Array, mark: Mark) -> None:
        radius, edge = mark.radius * _OVERSIZE, round(1.3 * _OVERSIZE)
        if mark.shape == "dot":
            self._pen.ellipse([*(place - radius), *(place + radius)], mark.fill, mark.outline, edge)
        else:
            corners = place + radius * np.array(_CORNERS[mark.shape])
            self._pen.polygon(corners.ravel().tolist(), mark.fill)
            if mark.outline:
                self._pen.line(np.vstack([corners, corners[0]]).ravel().tolist(), mark.outline, edge)

    def _fill(self, box: Box, image: Image.Image) -> None:
        left, top, right, bottom = _oversize(box)
        size = max(right - left, 1), max(bottom - top, 1)
        self._image.paste(image.resize(size, Image.Resampling.NEAREST), (left, top))


@dataclass(frozen=True)
class Plot:
    """A box of a canvas in which `x` runs from left to right, and `y` from bottom to top."""

    canvas: Canvas
    box: Box
    x: Span
    y: Span

    def at(self, x: ArrayLike, y: ArrayLike) -> Array:
        """Where those values lie on the canvas."""
        across = (np.asarray(x, float) - self.x[0]) / (self.x[1] - self.x[0])
        down = (self.y[1] - np.asarray(y, float)) / (self.y[1] - self.y[0])
        return np.stack([self.box.left + across * self.box.width, self.box.top + down * self.box.height], -1)

    def draw(self, x: ArrayLike, y: ArrayLike, style: Line | Mark) -> None:
        self.canvas.draw(self.at(x, y), style)

    def x_axis(self, label: str) -> None:
        """With ticks at whole numbers. It needs 46 pixels below the box."""
        self.draw(self.x, [self.y[0]] * 2, Line(INK, width=1))
        for value in round_ticks(self.x, self.box.width / 48, least_step=1):
            x, y = self.at(value, self.y[0])
            self.canvas.draw([(x, y), (x, y + 5)], Line(INK, width=1))
            self.canvas.text((x, y + 15), f"{value:,.0f}", size=14)
        x, y = self.box.at(0.5, 1)
        self.canvas.text((x, y + 35), label)

    def y_axis(self, label: str, ticks: Mapping[float, str] | None = None, grid: bool = True) -> None:
        """It needs 68 pixels left of the box. Draw it first, so that the grid lies under the lines."""
        ticks = ticks or {value: f"{value:g}" for value in round_ticks(self.y, min(self.box.height / 28, 9))}
        x, y = self.box.at(0, 0.5)
        self.canvas.text_upwards((x - 22 - min(max(map(_text_width, ticks.values())), 37), y), label)
        for value, words in ticks.items():
            if grid:
                self.draw(self.x, [value] * 2, Line(FAINT, width=1))
            x, y = self.at(self.x[0], value)
            self.canvas.draw([(x - 5, y), (x, y)], Line(INK, width=1))
            self.canvas.text((x - 8, y), words, "rm", size=14)
        self.draw([self.x[0]] * 2, self.y, Line(INK, width=1))


def span(*series: ArrayLike) -> Span:
    """A range that holds every finite value, with a little room at each end."""
    values = np.concatenate([np.ravel(each) for each in series])
    values = values[np.isfinite(values)]
    low, high = (float(values.min()), float(values.max())) if len(values) else (0, 0)
    room = max(0.04 * (high - low), 1e-4 * abs(high)) if high > low else max(0.5, abs(high) / 10)
    return low - room, high + room


def round_ticks(limits: Span, most: float, least_step: float = 0) -> list[float]:
    """Values within the limits, in steps of 1, 2 or 5 times a power of ten, and at most `most` steps."""
    low, high = limits
    rough = max((high - low) / max(most, 3), least_step)
    power = 10.0 ** math.floor(math.log10(rough))
    step = next(digit * power for digit in (1, 2, 5, 10, 20) if digit * power >= rough)
    return [number * step for number in range(math.ceil(low / step), math.floor(high / step) + 1)]


def _dashes(points: Array, drawn: int, left_out: int) -> Array:
    along = np.append(0, np.hypot(*np.diff(points, axis=0).T).cumsum())
    if along[-1] > _LONGEST_DASHED:
        return points[None]
    stops = np.arange(0, along[-1], drawn + left_out)[:, None] + np.linspace(0, drawn, 3)
    return np.stack([np.interp(stops, along, axis) for axis in points.T], -1)


def _oversize(box: Box) -> list[int]:
    return [round(edge * _OVERSIZE) for edge in (*box.at(0, 0), *box.at(1, 1))]


def _text_width(words: str) -> float:
    return _font(_TEXT_SIZE, words.isascii()).getlength(words) / _OVERSIZE


@cache
def _font(size: int, is_ascii: bool) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    for name in () if is_ascii else _WIDER_FONTS:
        with suppress(OSError):
            return ImageFont.truetype(name, size * _OVERSIZE)
    return ImageFont.load_default(size * _OVERSIZE)
