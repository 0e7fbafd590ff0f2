"""The still pictures of the ALVINN report, each as PNG bytes. Images are numbered from 1."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from bugbot import alvinn
from bugbot.data.mat import COLUMNS, POSITIONS, ROWS, RoadSet, as_images
from bugbot.learn.net import Array, Net
from bugbot.pictures.nets import epochs_of
from bugbot_sim.drawing import (
    BLUE,
    BLUE_TO_RED,
    COLOURS,
    DASHED,
    GREEN,
    GREY,
    GREYS,
    ORANGE,
    PAGE_WIDTH,
    RED,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    round_ticks,
    span,
)

OUTPUTS = np.arange(1, POSITIONS + 1)
STEERING = "output (1 is hard left, 30 is hard right)"
MOST_SHOWN = 14
_ACROSS = 7
_ZOOM = 4  # pixels of the picture for each pixel of a road
_TILE_WIDTH, _TILE_HEIGHT = COLUMNS * _ZOOM + 7, ROWS * _ZOOM + 28  # with a gap and a title
_STRIP = 62  # pixels under a tile, for its bump
_GAP = 3  # cells between the units of a weight sheet


def spread_out(roads: RoadSet, count: int) -> list[int]:
    """Up to `count` images, evenly through the set."""
    total = len(roads.patterns)
    return [int(place) for place in np.linspace(0, total - 1, min(count, total))]


def _draw_road(canvas: Canvas, panel: Box, image: Array, title: str) -> Box:
    """An image under its title, at the top left of the panel. Returns where the image is."""
    box = Box(round(panel.left) + 3, round(panel.top) + 24, COLUMNS * _ZOOM, ROWS * _ZOOM)
    canvas.text((box.at(0.5, 0)[0], box.top - 12), title, size=14)
    canvas.image(box, image, GREYS)
    return box


def _roads(images: Array, titles: Sequence[str], curves: Mapping[str, Array]) -> bytes:
    """Images in a grid, each above its curves, which are rows of 30 outputs by colour."""
    across, down = min(len(images), _ACROSS), math.ceil(len(images) / _ACROSS)
    canvas = Canvas(across * _TILE_WIDTH, down * (_TILE_HEIGHT + (_STRIP if curves else 0)))
    for number, panel in enumerate(canvas.box.grid(across, down)[: len(images)]):
        box = _draw_road(canvas, panel, images[number], titles[number])
        strip = Plot(canvas, Box(*box.at(0, 1), box.width, _STRIP), (0, POSITIONS + 1), (-1.2, 1.3))
        for colour, rows in curves.items():
            strip.draw(OUTPUTS, rows[number], Line(colour))
    return canvas.png()


def gallery(roads: RoadSet, chosen: Sequence[int], outputs: Array | None = None) -> bytes:
    """Images above the bump that is wanted (green) and, if given, the net's outputs (blue)."""
    curves = {GREEN: alvinn.desired_outputs(roads)[list(chosen)]}
    if outputs is not None:
        curves[BLUE] = outputs[list(chosen)]
    return _roads(roads.images[list(chosen)], [f"image {number + 1}" for number in chosen], curves)


def shifted_roads(shifts: Sequence[int]) -> bytes:
    images = np.array([alvinn.trapezoid_road(shift) for shift in shifts])
    return _roads(images, [f"shift {shift}" for shift in shifts], {})


def _weight_sheet(net: Net) -> Array:
    """Each hidden unit's input weights as an image, above its output weights. Each layer's largest is 1."""
    sheet = np.full((ROWS + 6, net.hidden, COLUMNS + _GAP), np.nan)
    inputs = as_images(net.w1.T) / (np.quantile(np.abs(net.w1), 0.995) or 1)
    sheet[:ROWS, :, :COLUMNS] = inputs.swapaxes(0, 1)
    sheet[ROWS + 2 :, :, 1 : POSITIONS + 1] = net.w2 / (np.abs(net.w2).max() or 1)
    return sheet.reshape(ROWS + 6, -1)[:, :-_GAP]


def draw_weights(canvas: Canvas, panel: Box, net: Net, title: str) -> None:
    sheet = _weight_sheet(net)
    rows, columns = sheet.shape
    plot = Plot(canvas, panel.inset(36, 26, 12, 26).fit(columns, rows), (0, columns), (rows, 0))
    canvas.image(plot.box, sheet, BLUE_TO_RED)
    x, y = plot.box.at(0.5, 0)
    canvas.text((x, y - 14), title)
    for name, row in [("in", ROWS / 2), ("out", ROWS + 4)]:
        x, y = plot.at(0, row)
        canvas.text((x - 5, y), name, "rm")
    for unit in range(net.hidden):
        x, y = plot.at(unit * (COLUMNS + _GAP) + COLUMNS / 2, rows)
        canvas.text((x, y + 13), f"unit {unit + 1}", size=14)


def weights(nets: Mapping[str, Net]) -> bytes:
    canvas = Canvas(PAGE_WIDTH, 180)
    for panel, (title, net) in zip(canvas.box.grid(len(nets)), nets.items(), strict=True):
        draw_weights(canvas, panel, net, title)
    return canvas.png()


def decays(by_decay: Mapping[float, alvinn.Training]) -> bytes:
    """The scale up the side is logarithmic: we plot the power of ten."""
    styles = {f"decay {decay:g}": Line(colour) for decay, colour in zip(by_decay, cycle(COLOURS))}
    errors = {
        "training TSS": [training.tss for training in by_decay.values()],
        "CV TSS": [training.cv_tss for training in by_decay.values()],
    }
    powers = {name: np.log10(np.maximum(curves, 1e-12)) for name, curves in errors.items()}
    low, high = span(*powers.values())
    low = min(low, math.floor(high) - 1)  # room for two marks at least
    ticks = {power: f"{10**power:g}" for power in round_ticks((low, high), 20, least_step=1)}
    canvas = Canvas(PAGE_WIDTH, 350)
    for panel, (name, curves) in zip(canvas.box.grid(2), powers.items(), strict=True):
        plot = Plot(canvas, panel.inset(68, 34, 16, 48), span(0, len(curves[0])), (low, high))
        plot.y_axis(name, ticks)
        plot.x_axis("epoch")
        for curve, style in zip(curves, styles.values(), strict=True):
            plot.draw(epochs_of(curve), curve, style)
    canvas.legend(canvas.box.at(0.5, 0), styles)
    return canvas.png()


def bump_matches(answers: alvinn.Answers, chosen: Mapping[str, int]) -> bytes:
    outputs, closest, right = Line(BLUE), Line(ORANGE, DASHED), Line(GREEN)
    canvas = Canvas(PAGE_WIDTH, 290)
    for panel, (name, number) in zip(canvas.box.grid(len(chosen)), chosen.items(), strict=True):
        _draw_road(canvas, panel.inset(top=64), answers.roads.images[number], f"image {number + 1}")
        plot = Plot(canvas, panel.inset(_TILE_WIDTH + 44, 56, 16, 48), (0, POSITIONS + 1), (-1.1, 1.1))
        canvas.text((plot.box.at(0.5, 0)[0], 42), f"{name}: error {answers.oare[number]:.2f}", size=17)
        plot.y_axis("")
        plot.x_axis("output")
        plot.draw(OUTPUTS, answers.outputs[number], outputs)
        plot.draw(OUTPUTS, answers.outputs[number], Mark("dot", BLUE, radius=3))
        plot.draw(OUTPUTS, alvinn.gaussians(answers.directions[number]), closest)
        plot.draw([answers.roads.positions[number]] * 2, plot.y, right)
    keys = {"the net's outputs": outputs, "closest gaussian": closest, "right direction": right}
    canvas.legend(canvas.box.at(0.5, 0), keys)
    return canvas.png()


def reliability(answers: alvinn.Answers) -> bytes:
    numbers, error = np.arange(1, len(answers.oare) + 1), Line(RED, DASHED)
    canvas = Canvas(PAGE_WIDTH, 490)
    upper, lower = [
        Plot(canvas, panel.inset(68, 28, 16, 28), span(numbers), (0, 1.15))
        for panel in canvas.box.inset(bottom=20).grid(1, 2)
    ]
    for plot, name, doubt, style in [
        (upper, "OARE", answers.oare, Line(BLUE)),
        (lower, "IRRE", answers.irre, Line(GREEN)),
    ]:
        plot.y_axis("share of its largest")
        plot.x_axis("CV image" if plot is lower else "")
        plot.draw(numbers, alvinn.normalised(answers.misses**2), error)
        plot.draw(numbers, alvinn.normalised(doubt), style)
        x, y = plot.box.at(0.5, 0)
        canvas.legend((x, y - 22), {"squared steering error": error, name: style})
    for peak in alvinn.peaks(answers.oare):
        x, y = upper.at(peak + 1, alvinn.normalised(answers.oare)[peak])
        canvas.text((x, y - 12), str(peak + 1))
    return canvas.png()


def sensitivity(probe: alvinn.Sensitivity, net: Net) -> bytes:
    styles = {f"unit {unit + 1}": Line(COLOURS[unit % len(COLOURS)]) for unit in range(net.hidden)}
    charts = [
        ("shift of the road to the right, pixels", probe.shifts, "hidden activation", probe.hidden.T),
        (STEERING, OUTPUTS, "weight to that output", net.w2),
    ]
    canvas = Canvas(PAGE_WIDTH, 370)
    for panel, (x_label, x, y_label, curves) in zip(canvas.box.grid(2), charts, strict=True):
        plot = Plot(canvas, panel.inset(68, 34, 16, 48), span(x), span(0, curves))
        plot.y_axis(y_label)
        plot.x_axis(x_label)
        plot.draw(plot.x, [0, 0], Line(GREY, width=1))
        for curve, style in zip(curves, styles.values(), strict=True):
            plot.draw(x, curve, style)
    canvas.legend(canvas.box.at(0.5, 0), styles, across=9)
    return canvas.png()
