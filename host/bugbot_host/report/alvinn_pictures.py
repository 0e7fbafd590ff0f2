"""The ALVINN lab's pictures. None states a result, so the worksheet can use them all.

Images and hidden units are numbered from 0, as in Python.
"""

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
    DOTTED,
    GREEN,
    GREY,
    GREYS,
    ORANGE,
    PAGE_WIDTH,
    RED,
    SOLID,
    Box,
    Canvas,
    Line,
    Mark,
    Plot,
    span,
)

OUTPUTS = np.arange(1, POSITIONS + 1)
MOST_SHOWN = 14  # images in a gallery
MOST_UNITS = 32  # in a picture; any more would not fit a printed page
UNITS_ACROSS = 8
_ACROSS = 7
_ZOOM = 4  # pixels of the picture for each pixel of a road
_TILE_WIDTH, _TILE_HEIGHT = COLUMNS * _ZOOM + 7, ROWS * _ZOOM + 28  # with a gap and a title
_STRIP = 62  # pixels under a tile, for its bump
_UNIT_ROWS = ROWS + 6  # cells: the weights in, a gap, and a strip of the weights out
_DRIVER, _NET = Line(GREEN, DASHED), Line(BLUE)  # the dashes tell them apart in black and white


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


def _roads(
    images: Array, titles: Sequence[str], curves: Mapping[Line, Array], dots: Array | None = None
) -> bytes:
    """Images in a grid, each above its curves, which are rows of 30 outputs by style, and its dot."""
    across, down = min(len(images), _ACROSS), math.ceil(len(images) / _ACROSS)
    canvas = Canvas(across * _TILE_WIDTH, down * (_TILE_HEIGHT + (_STRIP if curves else 0)))
    for number, panel in enumerate(canvas.box.grid(across, down)[: len(images)]):
        box = _draw_road(canvas, panel, images[number], titles[number])
        strip = Plot(canvas, Box(*box.at(0, 1), box.width, _STRIP), (0, POSITIONS + 1), (-1.3, 1.3))
        for style, rows in curves.items():
            strip.draw(OUTPUTS, rows[number], style)
        if dots is not None:
            strip.draw(dots[number], -1, Mark("dot", BLUE, "white", radius=6))
    return canvas.png()


def gallery(roads: RoadSet, chosen: Sequence[int], net: alvinn.Answers | None = None) -> bytes:
    """Images above the bump of the driver and, if given, the net's outputs and direction."""
    curves = {_DRIVER: alvinn.desired_outputs(roads)[list(chosen)]}
    images, titles = roads.images[list(chosen)], [f"image {number}" for number in chosen]
    if net is None:
        return _roads(images, titles, curves)
    return _roads(images, titles, curves | {_NET: net.outputs[list(chosen)]}, net.directions[list(chosen)])


def shifted_roads(shifts: Sequence[int]) -> bytes:
    images = np.array([alvinn.trapezoid_road(shift) for shift in shifts])
    return _roads(images, [f"shift {shift}" for shift in shifts], {})


def _unit_zoom(units: int) -> int:
    return 4 if units <= 6 else 3


def weights_height(units: int) -> int:
    return 30 + math.ceil(units / UNITS_ACROSS) * (_UNIT_ROWS * _unit_zoom(units) + 30)


def draw_weights(canvas: Canvas, top: int, net: Net, units: int, title: str, scale_by: Sequence[Net]) -> None:
    """The first `units` hidden units, in rows. Each has its weights in as an image, above its weights out."""
    large_in = max(np.quantile(np.abs(each.w1), 0.995) for each in scale_by)  # these get the darkest colours
    large_out = max(np.abs(each.w2).max() for each in scale_by)
    tiles = np.full((net.hidden, _UNIT_ROWS, COLUMNS), np.nan)
    tiles[:, :ROWS] = as_images(net.w1.T) / (large_in or 1)
    tiles[:, ROWS + 2 :, 1 : POSITIONS + 1] = net.w2[:, None] / (large_out or 1)
    zoom = _unit_zoom(units)
    width, height = COLUMNS * zoom, _UNIT_ROWS * zoom
    left = round(canvas.box.width - min(units, UNITS_ACROSS) * (width + 10) + 10) // 2
    canvas.text((canvas.box.width / 2, top + 14), title, size=17)
    for unit in range(units):
        row, column = divmod(unit, UNITS_ACROSS)
        box = Box(left + column * (width + 10), top + 30 + row * (height + 30), width, height)
        canvas.image(box, tiles[unit], BLUE_TO_RED)
        canvas.text((box.at(0.5, 1)[0], box.top + height + 12), f"unit {unit}", size=14)
        if column == 0:
            canvas.text((left - 5, box.top + ROWS / 2 * zoom), "in", "rm")
            canvas.text((left - 5, box.top + (ROWS + 4) * zoom), "out", "rm")


def weights(nets: Mapping[str, Net], same_scale: bool) -> bytes:
    """Nets of one size, one above another."""
    units = min(MOST_UNITS, *(net.hidden for net in nets.values()))
    canvas = Canvas(PAGE_WIDTH, len(nets) * weights_height(units))
    for number, (title, net) in enumerate(nets.items()):
        scale_by = list(nets.values()) if same_scale else [net]
        draw_weights(canvas, number * weights_height(units), net, units, title, scale_by)
    return canvas.png()


def errors(runs: Mapping[str, alvinn.Training]) -> bytes:
    """Both errors of each run, by epoch. The scale up the side is logarithmic: we plot the power of ten."""
    dashes = cycle([SOLID, DASHED, DOTTED, (14, 4)])
    styles = {name: Line(colour, next(dashes)) for name, colour in zip(runs, cycle(COLOURS))}
    charts = {
        "training error": [training.tss for training in runs.values()],
        "test error": [training.cv_tss for training in runs.values()],
    }
    canvas = Canvas(PAGE_WIDTH, 330)
    for panel, (name, curves) in zip(canvas.box.grid(2), charts.items(), strict=True):
        powers = np.log10(np.maximum(curves, 1e-12))
        low, high = span(powers, powers.max() - 0.5)  # room for two marks at least
        plot = Plot(canvas, panel.inset(68, 34, 16, 48), span(0, powers.shape[1]), (low, high))
        digits = (1, 2, 3, 5, 7) if high - low < 1.3 else (1, 2, 5) if high - low < 3 else (1,)
        marks = [digit * 10.0**power for power in range(math.floor(low), math.ceil(high)) for digit in digits]
        plot.y_axis(
            name, {math.log10(mark): f"{mark:g}" for mark in marks if low <= math.log10(mark) <= high}
        )
        plot.x_axis("epoch")
        for curve, style in zip(powers, styles.values(), strict=True):
            plot.draw(epochs_of(curve), curve, style)
    if len(runs) > 1:
        canvas.legend(canvas.box.at(0.5, 0), styles)
    return canvas.png()


def bump_matches(answers: alvinn.Answers, chosen: Sequence[int]) -> bytes:
    closest = Line(ORANGE, DOTTED, 3)
    canvas = Canvas(PAGE_WIDTH, 260)
    for panel, number in zip(canvas.box.grid(len(chosen)), chosen, strict=True):
        _draw_road(canvas, panel.inset(top=40), answers.roads.images[number], f"image {number}")
        plot = Plot(canvas, panel.inset(_TILE_WIDTH + 44, 34, 16, 48), (0, POSITIONS + 1), (-1.1, 1.1))
        plot.y_axis("")
        plot.x_axis("output")
        plot.draw(OUTPUTS, answers.outputs[number], _NET)
        plot.draw(OUTPUTS, answers.outputs[number], Mark("dot", BLUE, radius=3))
        plot.draw(OUTPUTS, alvinn.gaussians(answers.directions[number]), closest)
        plot.draw([answers.roads.positions[number]] * 2, plot.y, _DRIVER)
    keys = {"the net's outputs": _NET, "the closest perfect bump": closest, "the driver's direction": _DRIVER}
    canvas.legend(canvas.box.at(0.5, 0), keys)
    return canvas.png()


def reliability(answers: alvinn.Answers) -> bytes:
    numbers, miss = np.arange(len(answers.oare)), Line(RED, DASHED)
    canvas = Canvas(PAGE_WIDTH, 450)
    upper, lower = [
        Plot(canvas, panel.inset(68, 28, 16, 28), span(numbers), (0, 1.15))
        for panel in canvas.box.inset(bottom=20).grid(1, 2)
    ]
    for plot, name, doubt in [(upper, "bump doubt", answers.oare), (lower, "image doubt", answers.irre)]:
        plot.y_axis("share of its largest")
        plot.x_axis("test image" if plot is lower else "")
        plot.draw(numbers, alvinn.normalised(answers.misses**2), miss)
        plot.draw(numbers, alvinn.normalised(doubt), _NET)
        x, y = plot.box.at(0.5, 0)
        canvas.legend((x, y - 22), {"the miss, squared": miss, name: _NET})
    above_both = np.maximum(alvinn.normalised(answers.oare), alvinn.normalised(answers.misses**2))
    for peak in alvinn.peaks(answers.oare):
        x, y = upper.at(peak, above_both[peak])
        canvas.text((x, y - 12), str(peak))
    return canvas.png()


def sensitivity(probe: alvinn.Sensitivity, net: Net) -> bytes:
    """A small chart for each unit, with the row of outputs laid along the image, one to a pixel."""
    units, votes = min(net.hidden, MOST_UNITS), Line(ORANGE, DASHED, 3)
    across, down = min(units, 4), math.ceil(units / 4)
    canvas = Canvas(PAGE_WIDTH, 54 + down * (190 if down == 1 else 136))
    charts = canvas.box.inset(30, 30, 0, 24)
    spare = (4 - across) / 8 * charts.width
    for unit, panel in enumerate(charts.inset(left=spare, right=spare).grid(across, down)[:units]):
        plot = Plot(canvas, panel.inset(8, 24, 8, 26), span(probe.shifts), (-1.1, 1.1))
        if unit % across == 0:
            plot.y_axis("", {-1: "-1", 0: "0", 1: "1"}, grid=False)
        canvas.text(panel.inset(top=12).at(0.5, 0), f"unit {unit}")
        plot.x_axis("")
        plot.draw(plot.x, [0, 0], Line(GREY, width=1))
        plot.draw(probe.shifts, probe.hidden[:, unit], _NET)
        plot.draw(OUTPUTS - 1 - POSITIONS // 2, net.w2[unit] / (np.abs(net.w2[unit]).max() or 1), votes)
    keys = {"how active the unit is": _NET, "its weights out, from hard left to hard right": votes}
    canvas.legend(canvas.box.at(0.5, 0), keys)
    canvas.text(canvas.box.inset(bottom=12).at(0.5, 1), "shift of the road, in pixels to the right")
    return canvas.png()


def misses(sets: Mapping[str, alvinn.Answers]) -> bytes:
    """A row for each set, with a dot for each image."""
    canvas = Canvas(PAGE_WIDTH, 60 + 60 * len(sets))
    reach = span(0, 2, *(answers.misses for answers in sets.values()))
    plot = Plot(canvas, canvas.box.inset(90, 8, 16, 48), reach, (len(sets), 0))
    plot.x_axis("miss, in steps")
    for row, (name, answers) in enumerate(sets.items()):
        plot.draw(plot.x, [row, row], Line(GREY, width=1))
        canvas.text(tuple(plot.at(reach[0], row + 0.5)), name, "rm")
        scatter = np.linspace(0.15, 0.85, len(answers.misses))  # so that equal misses do not hide each other
        plot.draw(answers.misses, row + scatter, Mark("dot", BLUE, radius=3))
    return canvas.png()
