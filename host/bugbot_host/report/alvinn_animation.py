"""A film of the net learning: its outputs, its weights and its errors at each snapshot."""

import io

import numpy as np
from PIL import Image

from bugbot import alvinn
from bugbot.data.mat import POSITIONS, RoadSet
from bugbot.pictures.nets import epochs_of
from bugbot_sim.drawing import BLUE, BLUES, ORANGE, Box, Canvas, Line, Plot, span

from .alvinn_pictures import UNITS_ACROSS, draw_weights, spread_out, weights_height

_FRAME_MS, _LAST_FRAME_MS = 250, 2500
_MOST_IMAGES = 250
_WIDTH, _WEIGHTS_TOP = 920, 296
_WANTED, _OUTPUTS, _ERRORS = Box(30, 30, 250, 210), Box(312, 30, 250, 210), Box(630, 30, 270, 210)


def animation(training: alvinn.Training, roads: RoadSet) -> bytes:
    """A GIF that loops. It has room for one row of hidden units."""
    units = min(training.net.hidden, UNITS_ACROSS)
    height = _WEIGHTS_TOP + weights_height(units)
    chosen = np.array(spread_out(roads, _MOST_IMAGES))
    chosen = chosen[np.argsort(roads.positions[chosen])]
    curves = [(training.tss, Line(BLUE)), (training.cv_tss, Line(ORANGE))]
    limits = span(0, len(training.tss)), (0, span(0, training.tss, training.cv_tss)[1])

    # Draw what never changes once, and only the moving parts for each frame.
    still = Canvas(_WIDTH, height)
    for box, title in [(_WANTED, "the driver's bumps"), (_OUTPUTS, "the net's outputs")]:
        _draw_title(still, box, title)
        Plot(still, box.inset(bottom=-1), (0.5, POSITIONS + 0.5), (0, 1)).x_axis("output")
    still.text_upwards((14, _WANTED.at(0, 0.5)[1]), "images, sorted by direction")
    still.image(_WANTED, alvinn.desired_outputs(roads)[chosen], BLUES)
    axes = Plot(still, _ERRORS, *limits)
    axes.y_axis("", grid=False)
    axes.x_axis("epoch")
    still.legend(_ERRORS.at(0.7, 0), {"training error": curves[0][1], "test error": curves[1][1]}, across=1)

    frames = []
    for epoch, net in (training.snapshots or {len(training.tss): training.net}).items():
        canvas = Canvas(_WIDTH, height)
        canvas.paste(canvas.box, still)
        canvas.image(_OUTPUTS, alvinn.forward(net, roads.patterns[chosen])[1], BLUES)
        draw_weights(canvas, _WEIGHTS_TOP, net, units, "weights", scale_by=[net])
        _draw_title(canvas, _ERRORS, f"epoch {epoch}")
        for errors, style in curves:
            Plot(canvas, _ERRORS, *limits).draw(epochs_of(errors[:epoch]), errors[:epoch], style)
        frames.append(canvas.finished())
    return _gif(frames)


def _draw_title(canvas: Canvas, box: Box, title: str) -> None:
    x, y = box.at(0.5, 0)
    canvas.text((x, y - 15), title, size=17)


def _gif(frames: list[Image.Image]) -> bytes:
    palette = frames[-1].quantize(method=Image.Quantize.MAXCOVERAGE)  # one for all, so that nothing flickers
    first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    film, times = io.BytesIO(), [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(film, "GIF", save_all=True, append_images=rest, duration=times, loop=0, optimize=False)
    return film.getvalue()
