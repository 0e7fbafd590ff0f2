"""Where a robot went, with what its program drew and plotted."""

import io
import math
from collections.abc import Mapping, Sequence
from itertools import cycle
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from bugbot.errors import BugBotError
from bugbot.files import check_output
from bugbot.pictures import Layer, Point
from bugbot_sim.drawing import (
    BLUE,
    COLOURS,
    GREEN,
    HALF_WIDTH,
    INK,
    RED,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    span,
)
from bugbot_sim.geometry import Floats
from bugbot_sim.world import World
from bugbot_sim.world_map import draw_robot, draw_scales, map_size, world_plot

_MADE_BY = "bugbot: a robot's path"
_LEAST_VIEW = 60  # cm across, when there is no world to show
_CHARTS_DOWN, _CHART_WIDTH, _CHART_HEIGHT = 4, 430, 150
_LONGEST_NAME = 24


def check_picture(path: Path, may_replace: bool = False) -> None:
    """Refuse a name before the run and not after. With `may_replace`, an older `path_on_map` can go."""
    if path.suffix.lower() != ".png":
        raise BugBotError(f"Cannot write {path}. Give a name that ends in .png.")
    if may_replace:
        check_output(path, "a picture of a run", _is_ours)
    else:
        check_output(path, "a picture")


def path_on_map(
    world: World | None,
    path: ArrayLike,
    touches: ArrayLike,
    pose: tuple[float, float, float] | None = None,
    layers: Sequence[Layer] = (),
    plots: Mapping[str, Sequence[Point]] | None = None,
    path_name: str = "the path",
) -> bytes:
    """`path` and `touches` are rows of x and y. A row of NaN in the path is where the robot was lifted."""
    path, touches, plots = np.reshape(path, (-1, 2)), np.reshape(touches, (-1, 2)), plots or {}
    width, height = map_size(world) if world else (HALF_WIDTH, HALF_WIDTH)
    across, down = math.ceil(len(plots) / _CHARTS_DOWN), min(len(plots), _CHARTS_DOWN)
    canvas = Canvas(width + across * _CHART_WIDTH, max(height, down * _CHART_HEIGHT))
    box = Box(0, 0, width, height).inset(68, 32, 20, 54)
    plot = world_plot(canvas, box, world) if world else _bare_floor(canvas, box, path, layers)
    draw_scales(plot, grid=world is None)
    for layer in layers:
        _draw_layer(plot, layer)
    parts: list[tuple[str, Floats, Line | Mark]] = [
        (path_name, path, Line(BLUE, width=2.3)),
        ("start", path[:1], Mark("dot", GREEN, radius=6)),
        ("touched a wall", touches, Mark("cross", RED, radius=4)),
    ]
    for _, points, style in parts:
        for stretch in np.split(points, np.flatnonzero(np.isnan(points[:, 0]))):
            plot.draw(stretch[:, 0], stretch[:, 1], style)
    if pose:
        draw_robot(plot, *pose)
        plot.draw(touches[:, 0], touches[:, 1], parts[-1][2])  # again, as the robot may have ended on one
    canvas.legend((box.at(0.5, 0)[0], plot.box.top - 30), {name: how for name, at, how in parts if len(at)})
    if plots:
        room = Box(width, 0, across * _CHART_WIDTH, min(canvas.box.height, 2 * down * _CHART_HEIGHT))
        for (name, series), panel, colour in zip(plots.items(), room.grid(across, down), cycle(COLOURS)):
            _draw_chart(canvas, panel, name, np.array(series), colour)
    return canvas.png(_MADE_BY)


def _bare_floor(canvas: Canvas, box: Box, path: Floats, layers: Sequence[Layer]) -> Plot:
    points = np.vstack([path, [(0, 0)], *(np.reshape(layer.points, (-1, 2)) for layer in layers)])
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    reach, (x, y) = max(1.2 * (high - low).max(), _LEAST_VIEW) / 2, (low + high) / 2
    return Plot(canvas, box.fit(1, 1), (x - reach, x + reach), (y - reach, y + reach))


def _draw_layer(plot: Plot, layer: Layer) -> None:
    """Each part has a dark edge, or yellow and white would not show."""
    x, y = np.reshape(layer.points, (-1, 2)).T
    pixels = min((layer.size or 0) * plot.box.width / (plot.x[1] - plot.x[0]), plot.box.width)
    if layer.style == "line":
        stretches = _stretches_in_view(plot, np.column_stack([x, y]))
        for colour, edge in ((INK, 1.4), (layer.colour, 0)):
            for stretch in stretches:
                plot.draw(stretch[:, 0], stretch[:, 1], Line(colour, width=max(pixels, 2.5) + edge))
    else:
        inside = (x == x.clip(*plot.x)) & (y == y.clip(*plot.y))
        for colour, edge in ((INK, 0.8), (layer.colour, 0)):
            mark = Mark(
                "dot" if layer.style == "dots" else "square", colour, radius=max(pixels / 2, 3) + edge
            )
            plot.draw(x[inside], y[inside], mark)


def _stretches_in_view(plot: Plot, points: Floats) -> list[Floats]:
    """A line is cut where it leaves the map. Moving a far point on to the map would bend it."""
    starts, steps = points[:-1], np.diff(points, axis=0)
    corners = np.transpose([plot.x, plot.y])[:, None]
    with np.errstate(all="ignore"):  # a step along one axis never meets the other's edges
        meets = (corners - starts) / steps  # how far along each step: (low or high edge, step, x or y)
    enters, leaves = meets.min(axis=0).max(axis=1).clip(min=0), meets.max(axis=0).min(axis=1).clip(max=1)
    stretches: list[list[Floats]] = []
    for start, step, enter, leave in zip(starts, steps, enters, leaves, strict=True):
        if enter < leave:
            if enter or not stretches:
                stretches.append([start + enter * step])
            stretches[-1].append(start + leave * step)
    return [np.array(each) for each in stretches]


def _draw_chart(canvas: Canvas, panel: Box, name: str, points: Floats, colour: str) -> None:
    seconds, values = points.T
    plot = Plot(canvas, panel.inset(68, 26, 16, 46), span(0, 1, seconds), span(values))
    plot.y_axis("")
    plot.x_axis("seconds")
    plot.draw(seconds, values, Line(colour) if len(points) > 1 else Mark("dot", colour))
    canvas.text((plot.box.at(0.5, 0)[0], plot.box.top - 12), name[:_LONGEST_NAME])


def _is_ours(path: Path) -> bool:
    try:
        with Image.open(io.BytesIO(path.read_bytes()), formats=["PNG"]) as image:
            return image.info.get("Software") == _MADE_BY
    except (OSError, ValueError, Image.DecompressionBombError):
        return False
