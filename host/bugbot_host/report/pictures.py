"""The pictures in reports, each as PNG bytes. The colours are ones that colour-blind eyes tell apart."""

import io
import math
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.rcsetup import cycler
from matplotlib.ticker import MaxNLocator

from bugbot.learn.net import Array
from bugbot_firmware.dimensions import GRID_SIDE, READINGS
from bugbot_sim.world import World

BLUE, ORANGE, GREEN, RED, INK = "#0072b2", "#e69f00", "#009e73", "#d55e00", "#1d2733"
COLOURS = (BLUE, ORANGE, GREEN, "#cc79a7", "#56b4e9", RED)
_MOST_UNITS_SHOWN = 64
_LONGEST_LABEL = 20


@contextmanager
def drawing(width: float, height: float) -> Iterator[Figure]:
    """A figure of that many inches, in our style."""
    style = {
        "text.parse_math": False,  # a label with two dollar signs is not a formula
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.prop_cycle": cycler(color=COLOURS),
        "legend.frameon": False,
    }
    with matplotlib.rc_context(style), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.filterwarnings("ignore", "Glyph")  # the page's own text still shows such a label
        yield Figure(figsize=(width, height), dpi=110, layout="constrained")


def png(figure: Figure) -> bytes:
    image = io.BytesIO()
    figure.savefig(image, format="png")
    return image.getvalue()


def loss_curves(curves: Mapping[str, Sequence[float]]) -> bytes:
    """One line for each named list of losses, with its lowest point ringed."""
    with drawing(4.8, 3.6) as figure:
        axes = figure.add_subplot(xlabel="epoch", ylabel="loss (lower is better)")
        for name, losses in curves.items():
            if len(losses):
                (line,) = axes.plot(range(1, len(losses) + 1), losses, label=name)
                best = int(np.argmin(losses))
                axes.plot(
                    best + 1, losses[best], "o", color=line.get_color(), fillstyle="none", clip_on=False
                )
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.legend()
        return png(figure)


def confusion_matrix(labels: Sequence[str], counts: Sequence[Sequence[int]]) -> bytes:
    table = np.array(counts)
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), 1)
    names = [label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "…" for label in labels]
    side = float(np.clip(0.35 * len(labels), 3.6, 12))
    with drawing(side + 1.2, side) as figure:
        axes = figure.add_subplot(xlabel="The net said", ylabel="It really was")
        axes.imshow(shares, cmap="Blues", vmin=0, vmax=1)
        axes.set_xticks(range(len(names)), names, rotation=30, ha="right")
        axes.set_yticks(range(len(names)), names)
        for row, column in zip(*table.nonzero(), strict=True):
            colour = "white" if shares[row, column] > 0.5 else INK
            axes.text(column, row, str(table[row, column]), ha="center", va="center", color=colour)
        return png(figure)


def hidden_weights(weights: Array) -> bytes:
    """Each hidden unit's (inputs, hidden) weights, laid out as the sensor's zones where they fit those."""
    inputs = len(weights)
    columns = GRID_SIDE if inputs in (READINGS, GRID_SIDE**2) else min(inputs, 32)
    rows = math.ceil(inputs / columns)
    units = weights.T[:_MOST_UNITS_SHOWN]
    across = min(len(units), 8 if len(units) > 8 else 4)
    down = math.ceil(len(units) / across)
    # One image with gaps in it draws far faster than a plot for each unit.
    sheet = np.full((down, rows + 1, across, columns + 1), np.nan)
    for number, unit in enumerate(units):
        padded = np.append(unit, np.full(rows * columns - inputs, np.nan))
        sheet[number // across, :rows, number % across, :columns] = padded.reshape(rows, columns)
    image = sheet.reshape(down * (rows + 1), -1)[:-1, :-1]
    limit = float(np.quantile(np.abs(units), 0.98)) or 1.0
    with drawing(9, float(np.clip(8 * image.shape[0] / image.shape[1] + 0.2, 1.6, 9))) as figure:
        axes = figure.add_subplot()
        shown = axes.imshow(image, cmap="RdBu_r", vmin=-limit, vmax=limit, interpolation="nearest")
        for number in range(len(units)):
            corner = (number % across * (columns + 1) - 0.5, number // across * (rows + 1) - 0.5)
            axes.add_patch(Rectangle(corner, columns, rows, fill=False, color="#99a3af", clip_on=False))
        axes.set_axis_off()
        figure.colorbar(shown, label="weight", aspect=10, pad=0.02)
        return png(figure)


def draw_world(axes: Axes, world: World) -> None:
    """Walls, boxes and the track's centre line, seen from above."""
    axes.add_collection(LineCollection(list(world.walls.reshape(-1, 2, 2)), colors=INK, linewidths=1.2))
    for left, right, near, far in world.box_bounds:
        axes.add_patch(Rectangle((left, near), right - left, far - near, color="#c5ccd6"))
    if world.track:
        axes.plot(*np.vstack([world.track.centre, world.track.centre[:1]]).T, ":", color="#99a3af", lw=1)
    axes.set(xlim=(-1, world.size[0] + 1), ylim=(-1, world.size[1] + 1), aspect="equal")
    axes.spines[:].set_visible(False)


def path_on_map(world: World, path: Array, touching: Array) -> bytes:
    """`path` is (frames, 2), and `touching` says in which frames the robot met a wall."""
    with drawing(4.8, 4.8) as figure:
        axes = figure.add_subplot(xlabel="cm")
        draw_world(axes, world)
        axes.plot(*path.T, color=BLUE, lw=1.6, label="the path")
        axes.plot(*path[0], "o", color=GREEN, label="start")
        if touching.any():
            axes.plot(*path[touching].T, "x", color=RED, label="touched a wall")
        figure.legend(loc="outside upper center", ncols=3)
        return png(figure)
