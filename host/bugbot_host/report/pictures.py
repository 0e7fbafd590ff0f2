"""The pictures that several reports share, each as PNG bytes."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from bugbot.learn.net import Array
from bugbot_firmware.dimensions import GRID_SIDE, READINGS
from bugbot_sim.world import World

from .drawing import (
    BLUE,
    BLUE_TO_RED,
    COLOURS,
    DOTTED,
    GREEN,
    GREY,
    INK,
    RED,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    round_ticks,
    span,
)

GOAL_FILL = "#b9e6d3"
PAGE_WIDTH, HALF_WIDTH = 950, 520
_MOST_UNITS_SHOWN = 64


def epochs_of(errors: Sequence[float]) -> range:
    return range(1, len(errors) + 1)


def loss_curves(curves: Mapping[str, Sequence[float]]) -> bytes:
    """One line for each named list of losses, with its lowest point ringed."""
    curves = {name: losses for name, losses in curves.items() if len(losses)}
    styles = {name: Line(colour) for name, colour in zip(curves, COLOURS, strict=False)}
    canvas = Canvas(HALF_WIDTH, 390)
    epochs = span(0, *map(len, curves.values()))
    plot = Plot(canvas, canvas.box.inset(68, 32, 20, 48), epochs, span(*curves.values()))
    plot.y_axis("loss (lower is better)")
    plot.x_axis("epoch")
    for name, losses in curves.items():
        plot.draw(epochs_of(losses), losses, styles[name])
    for name, losses in curves.items():
        best = int(np.argmin(losses))
        plot.draw(best + 1, losses[best], Mark("dot", None, styles[name].colour, radius=7))
    canvas.legend((plot.box.at(0.5, 0)[0], 2), styles)
    return canvas.png()


def hidden_weights(weights: Array, columns: int | None = None) -> bytes:
    """Each hidden unit's (inputs, hidden) weights, laid out as the sensor's zones where they fit those."""
    inputs = len(weights)
    columns = columns or (GRID_SIDE if inputs in (READINGS, GRID_SIDE**2) else min(inputs, 32))
    rows = math.ceil(inputs / columns)
    units = weights.T[:_MOST_UNITS_SHOWN]
    across = min(len(units), 8 if len(units) > 8 else 4)
    down = math.ceil(len(units) / across)
    limit = float(np.quantile(np.abs(units), 0.98)) or 1.0

    shape, room = (across * (columns + 1), down * (rows + 1)), PAGE_WIDTH - 100
    canvas = Canvas(PAGE_WIDTH, min(max(room * shape[1] / shape[0], 170), room))
    panels = canvas.box.inset(right=100).fit(*shape).grid(across, down)
    for unit, panel in zip(units, panels, strict=False):
        box = panel.inset(*[panel.width / (columns + 1) / 2] * 4)
        padded = np.append(unit, np.full(rows * columns - inputs, np.nan))
        canvas.image(box, padded.reshape(rows, columns) / limit, BLUE_TO_RED)
        canvas.rectangle(box, outline=GREY)
    _colour_bar(canvas, canvas.box.inset(room + 10, 10, 72, 10), limit)
    return canvas.png()


def _colour_bar(canvas: Canvas, box: Box, limit: float) -> None:
    canvas.image(box, np.linspace([1], [-1], 255), BLUE_TO_RED)
    bar = Plot(canvas, box, (0, 1), (-limit, limit))
    for value in round_ticks(bar.y, min(box.height / 20, 10)):
        x, y = bar.at(1, value)
        canvas.draw([(x, y), (x + 4, y)], Line(INK, width=1))
        canvas.text((x + 7, y), f"{value:g}", "lm", size=14)
    x, y = box.at(1, 0.5)
    canvas.text_upwards((x + 58, y), "weight")


def world_plot(canvas: Canvas, box: Box, world: World, view: Array | None = None) -> Plot:
    """Walls, boxes and the track's centre line from above. `view` is the lowest and highest corner shown."""
    (west, south), (east, north) = np.array([(-1, -1), np.add(world.size, 1)]) if view is None else view
    plot = Plot(canvas, box.fit(east - west, north - south), (west, east), (south, north))
    if world.desk:
        x, y = (np.array([(0, 0), (0, 1), (1, 1), (1, 0), (0, 0)]) * world.size).T
        plot.draw(x, y, Line(GREY, width=1.3))
    if goal := world.goal:
        (x, y), (end_x, end_y) = plot.at(np.clip(goal.x, west, east), np.clip(goal.y[::-1], south, north))
        canvas.rectangle(Box(x, y, end_x - x, end_y - y), GOAL_FILL, GREEN)
    for left, right, near, far in world.box_bounds:
        (x, y), (end_x, end_y) = plot.at([left, right], [far, near])
        canvas.rectangle(Box(x, y, end_x - x, end_y - y), "#c5ccd6")
    ends = world.walls.reshape(-1, 2, 2)
    canvas.lines(plot.at(ends[..., 0], ends[..., 1]), Line(INK, width=1.6))
    if world.track:
        x, y = np.vstack([world.track.centre, world.track.centre[:1]]).T
        plot.draw(x, y, Line(GREY, DOTTED, 1.3))
    return plot


def path_on_map(world: World, path: Array, touching: Array) -> bytes:
    """`path` is (frames, 2), and `touching` says in which frames the robot met a wall."""
    canvas = Canvas(HALF_WIDTH, HALF_WIDTH)
    plot = world_plot(canvas, canvas.box.inset(68, 32, 20, 54), world)
    # The scales stand a little way off, so that they do not look like walls.
    replace(plot, box=plot.box.inset(left=-6, right=6)).y_axis("cm", grid=False)
    replace(plot, box=plot.box.inset(top=6, bottom=-6)).x_axis("cm")
    parts: list[tuple[str, Array, Line | Mark]] = [
        ("the path", path, Line(BLUE, width=2.3)),
        ("start", path[:1], Mark("dot", GREEN, radius=6)),
        ("touched a wall", path[touching], Mark("cross", RED, radius=4)),
    ]
    for _, points, style in parts:
        plot.draw(points[:, 0], points[:, 1], style)
    x, y = plot.box.at(0.5, 0)
    canvas.legend((x, y - 30), {name: style for name, points, style in parts if len(points)})
    return canvas.png()
