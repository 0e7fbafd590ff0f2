"""A film of the net learning: its outputs, its weights and its errors at each snapshot."""

import io

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from PIL import Image  # comes with matplotlib

from bugbot import alvinn
from bugbot.data.mat import DIRECTIONS, RoadSet

from .alvinn_pictures import draw_weights, spread_out, weight_sheet
from .pictures import drawing

_FRAME_MS, _LAST_FRAME_MS = 250, 2500
_MOST_IMAGES = 250


def animation(training: alvinn.Training, roads: RoadSet) -> bytes:
    """A GIF that loops."""
    chosen = np.array(spread_out(roads, _MOST_IMAGES))
    chosen = chosen[np.argsort(roads.positions[chosen])]
    desired, epochs = alvinn.desired_outputs(roads)[chosen], np.arange(1, len(training.tss) + 1)
    with drawing(8.4, 5.2) as figure:
        panels = figure.subplot_mosaic([["wanted", "outputs", "errors"], ["weights"] * 3])
        for name, title in [("wanted", "the bumps that we want"), ("outputs", "the net's outputs")]:
            extent = (0.5, DIRECTIONS + 0.5, len(chosen), 0)
            outputs = panels[name].imshow(
                desired, cmap="Blues", vmin=-1, vmax=1, aspect="auto", extent=extent, interpolation="nearest"
            )
            panels[name].set(title=title, xlabel="output", yticks=[])
        panels["wanted"].set_ylabel("images, sorted by direction")
        weights = draw_weights(panels["weights"], training.net, "weights (red is positive, blue negative)")
        (tss,) = panels["errors"].plot(epochs, training.tss, label="TSS")
        (cv_tss,) = panels["errors"].plot(epochs[: len(training.cv_tss)], training.cv_tss, label="CV TSS")
        panels["errors"].set(xlabel="epoch", ylim=(0, None))
        panels["errors"].legend(loc="upper right")
        clock = panels["errors"].set_title("epoch")

        # Draw what never changes once, and only the moving parts for each frame.
        moving = (outputs, weights, tss, cv_tss, clock)
        for part in moving:
            part.set_animated(True)
        clock.set_text(" ")
        canvas = FigureCanvasAgg(figure)
        canvas.draw()  # type: ignore[no-untyped-call]
        still = canvas.copy_from_bbox(figure.bbox)  # type: ignore[no-untyped-call]
        frames = []
        for epoch, net in (training.snapshots or {len(epochs): training.net}).items():
            outputs.set_data(alvinn.forward(net, roads.patterns[chosen])[1])
            weights.set_data(weight_sheet(net))
            for line, errors in [(tss, training.tss[:epoch]), (cv_tss, training.cv_tss[:epoch])]:
                line.set_data(epochs[: len(errors)], errors)
            clock.set_text(f"epoch {epoch}")
            canvas.restore_region(still)  # type: ignore[no-untyped-call]
            for part in moving:
                figure.draw_artist(part)
            frames.append(Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB"))  # type: ignore[no-untyped-call]
    return _gif(frames)


def _gif(frames: list[Image.Image]) -> bytes:
    palette = frames[-1].quantize(method=Image.Quantize.MAXCOVERAGE)  # one for all, so that nothing flickers
    first, *rest = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    film, times = io.BytesIO(), [_FRAME_MS] * len(rest) + [_LAST_FRAME_MS]
    first.save(film, "GIF", save_all=True, append_images=rest, duration=times, loop=0, optimize=False)
    return film.getvalue()
