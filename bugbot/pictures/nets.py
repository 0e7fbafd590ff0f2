"""How a net's training went, and what it has learnt."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from bugbot_firmware.dimensions import GRID_SIDE, READINGS
from bugbot_sim.drawing import (
    BLUE_TO_RED,
    COLOURS,
    GREY,
    HALF_WIDTH,
    INK,
    PAGE_WIDTH,
    Array,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    round_ticks,
    span,
)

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
