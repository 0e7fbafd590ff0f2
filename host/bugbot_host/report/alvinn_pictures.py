"""The still pictures of the ALVINN report, each as PNG bytes. Images are numbered from 1."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from bugbot import alvinn
from bugbot.data.mat import DIRECTIONS, RoadSet
from bugbot.learn.net import Array, Net
from bugbot.learn.retina import COLUMNS, ROWS, as_images

from .pictures import BLUE, COLOURS, GREEN, INK, ORANGE, RED, drawing, png

OUTPUTS = np.arange(1, DIRECTIONS + 1)
STEERING = "output (1 is hard left, 30 is hard right)"
MOST_SHOWN = 14
_GAP = 3  # pixels between the tiles of a sheet
_STRIP = 13  # pixels under a tile, for its bump


def spread_out(roads: RoadSet, count: int) -> list[int]:
    """Up to `count` images, evenly through the set."""
    total = len(roads.patterns)
    return [int(place) for place in np.linspace(0, total - 1, min(count, total))]


def draw_roads(
    axes: Axes, images: Array, titles: Sequence[str], curves: Mapping[str, Array], across: int
) -> None:
    """Images in a grid, each above its curves, which are rows of 30 outputs by colour.

    One plot holds them all, which draws far faster than a plot for each.
    """
    height = ROWS + 7 + (_STRIP + 2 if curves else 0)
    for number, (image, title) in enumerate(zip(images, titles, strict=True)):
        left, top = number % across * (COLUMNS + _GAP), number // across * height
        extent = (left, left + COLUMNS, top + ROWS, top)
        axes.imshow(image, cmap="gray", vmin=-1, vmax=1, extent=extent, interpolation="nearest")
        axes.text(left + COLUMNS / 2, top - 1.5, title, ha="center", size=9)
        for colour, rows in curves.items():
            axes.plot(left + 0.5 + OUTPUTS, top + ROWS + 2 + _STRIP * (1 - rows[number]) / 2, color=colour)
    down = -(-len(images) // across)
    axes.set(xlim=(-1, across * (COLUMNS + _GAP) - 2), ylim=(down * height - 5, -6))
    axes.set_axis_off()


def gallery(roads: RoadSet, chosen: Sequence[int], outputs: Array | None = None) -> bytes:
    """Images above the bump that is wanted (green) and, if given, the net's outputs (blue)."""
    curves = {GREEN: alvinn.desired_outputs(roads)[list(chosen)]}
    if outputs is not None:
        curves[BLUE] = outputs[list(chosen)]
    with drawing(9, 2 * -(-len(chosen) // 7)) as figure:
        titles = [f"image {number + 1}" for number in chosen]
        draw_roads(figure.add_subplot(), roads.images[list(chosen)], titles, curves, min(7, len(chosen)))
        return png(figure)


def weight_sheet(net: Net) -> Array:
    """Each hidden unit's input weights as an image, above its output weights. Each layer's largest is 1."""
    sheet = np.full((ROWS + 6, net.hidden, COLUMNS + _GAP), np.nan)
    inputs = as_images(net.w1.T) / (np.quantile(np.abs(net.w1), 0.995) or 1)
    sheet[:ROWS, :, :COLUMNS] = inputs.swapaxes(0, 1)
    sheet[ROWS + 2 :, :, 1 : DIRECTIONS + 1] = net.w2 / (np.abs(net.w2).max() or 1)
    return sheet.reshape(ROWS + 6, -1)[:, :-_GAP]


def draw_weights(axes: Axes, net: Net, title: str) -> AxesImage:
    shown = axes.imshow(weight_sheet(net), cmap="RdBu_r", vmin=-1, vmax=1, interpolation="nearest")
    middles = np.arange(net.hidden) * (COLUMNS + _GAP) + COLUMNS / 2
    axes.set_xticks(middles, [f"unit {unit + 1}" for unit in range(net.hidden)])
    axes.set_yticks([ROWS / 2, ROWS + 3.5], ["in", "out"])
    axes.set_title(title, size=10)
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return shown


def weights(nets: Mapping[str, Net]) -> bytes:
    with drawing(9, 1.8) as figure:
        for place, (title, net) in enumerate(nets.items(), start=1):
            draw_weights(figure.add_subplot(1, len(nets), place), net, title)
        return png(figure)


def decays(by_decay: Mapping[float, alvinn.Training]) -> bytes:
    with drawing(9, 3.2) as figure:
        left = figure.add_subplot(121, xlabel="epoch", ylabel="training TSS", yscale="log")
        right = figure.add_subplot(122, xlabel="epoch", ylabel="CV TSS", sharey=left)
        for decay, training in by_decay.items():
            epochs = range(1, len(training.tss) + 1)
            left.plot(epochs, training.tss, label=f"decay {decay:g}")
            right.plot(epochs, training.cv_tss)
        left.minorticks_off()
        left.yaxis.set_major_formatter("{x:g}")
        figure.legend(loc="outside upper center", ncols=len(by_decay))
        return png(figure)


def bump_matches(answers: alvinn.Answers, chosen: Mapping[str, int]) -> bytes:
    with drawing(9, 2.6) as figure:
        panels = figure.subplots(1, 2 * len(chosen), width_ratios=[1, 2] * len(chosen)).reshape(-1, 2)
        for (photo, plot), (name, number) in zip(panels, chosen.items(), strict=True):
            draw_roads(photo, answers.roads.images[[number]], [f"image {number + 1}"], {}, 1)
            plot.plot(OUTPUTS, answers.outputs[number], ".-", color=BLUE, label="the net's outputs")
            plot.plot(
                OUTPUTS,
                alvinn.gaussians(answers.directions[number]),
                "--",
                color=ORANGE,
                label="closest gaussian",
            )
            plot.axvline(answers.roads.positions[number], color=GREEN, label="right direction")
            plot.set(title=f"{name}: error {answers.oare[number]:.2f}", xlabel="output", ylim=(-1.1, 1.1))
        _legend_above(figure, plot)
        return png(figure)


def reliability(answers: alvinn.Answers) -> bytes:
    numbers = np.arange(1, len(answers.oare) + 1)
    with drawing(9, 4.4) as figure:
        upper, lower = figure.subplots(2, sharex=True)
        for axes, name, doubt, colour in [
            (upper, "OARE", answers.oare, BLUE),
            (lower, "IRRE", answers.irre, GREEN),
        ]:
            axes.plot(
                numbers, alvinn.normalised(answers.misses**2), "--", color=RED, label="squared steering error"
            )
            axes.plot(numbers, alvinn.normalised(doubt), color=colour, label=name)
            axes.set(ylabel="share of its largest", ylim=(0, 1.15))
            axes.legend(loc="lower left", bbox_to_anchor=(0, 0.97), ncols=2)
        for peak in alvinn.peaks(answers.oare):
            upper.text(peak + 1, alvinn.normalised(answers.oare)[peak] + 0.04, str(peak + 1), ha="center")
        lower.set_xlabel("CV image")
        return png(figure)


def shifted_roads(shifts: Sequence[int]) -> bytes:
    images = np.array([alvinn.trapezoid_road(shift) for shift in shifts])
    with drawing(9, 1.5) as figure:
        draw_roads(figure.add_subplot(), images, [f"shift {shift}" for shift in shifts], {}, len(shifts))
        return png(figure)


def sensitivity(probe: alvinn.Sensitivity, net: Net) -> bytes:
    with drawing(9, 3.4) as figure:
        left = figure.add_subplot(
            121, xlabel="shift of the road to the right, pixels", ylabel="hidden activation"
        )
        right = figure.add_subplot(122, xlabel=STEERING, ylabel="weight to that output")
        for unit in range(net.hidden):
            colour = COLOURS[unit % len(COLOURS)]
            left.plot(probe.shifts, probe.hidden[:, unit], color=colour, label=f"unit {unit + 1}")
            right.plot(OUTPUTS, net.w2[unit], color=colour)
        for axes in (left, right):
            axes.axhline(0, color=INK, lw=0.5)
        _legend_above(figure, left)
        return png(figure)


def _legend_above(figure: Figure, axes: Axes) -> None:
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper center", ncols=6)
