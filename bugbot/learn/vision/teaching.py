"""What is particular to teaching a net real images, and the robot's own camera."""

from dataclasses import replace

import numpy as np

from bugbot.data.mat import PIXELS, as_rows
from bugbot.errors import DataError
from bugbot.learn.data_set import DataSet, joined
from bugbot.learn.image_steering import ImageSteering
from bugbot.learn.model import Options, Taught
from bugbot.learn.net import Array
from bugbot.learn.optimise import HeldOut, OnEpoch
from bugbot.learn.vision.camera_views import Detour, ViewMaker, aim_points
from bugbot_sim.camera import Image

_DETOURS, _VIEWS_EACH = 1000, 16
# Made-up views vary more than real pictures do, so the usual margin above them would let bare mat pass.
_STRICTER = 0.92


def teach_images(
    data: list[DataSet], options: Options, on_epoch: OnEpoch, held_out: HeldOut | None
) -> Taught:
    """Of a MAT file only the training set is read, so its CV set stays a fair test."""
    bumps = [each.desired for each in data if each.desired is not None]
    desired = np.concatenate(bumps) if len(bumps) == len(data) else None
    model = ImageSteering(*options, source=data[0].source)
    return Taught(model.fit(*joined(data), on_epoch, held_out=held_out, desired=desired))


def teach_camera(
    data: list[DataSet], options: Options, on_epoch: OnEpoch, held_out: HeldOut | None
) -> Taught:
    """The net learns only from shifted views. Their labels are exact, so it needs no sliding of its own."""
    images: list[Image] = []
    aims = []
    for each in data:
        assert each.recording
        aimed_at = aim_points(each.recording.position, each.recording.heading, each.recording.usable)
        frames = each.places[~np.isnan(aimed_at[each.places])]
        if not len(frames):
            raise DataError(
                f"{each.path} holds too little driving forward to learn from. Record two minutes."
            )
        images += map(each.recording.image, frames)
        aims.append(aimed_at[frames])
    views, steering = _views(np.array(images), np.concatenate(aims), np.random.default_rng(options.seed))
    model = ImageSteering(*options, slide=0).fit(views, steering, on_epoch, held_out=held_out)
    model.trust = replace(model.trust, irre=model.trust.irre * _STRICTER)
    return Taught(model, len(views))


def _views(images: Image, aims: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    maker, steering = ViewMaker(images), []
    rows = np.empty((_DETOURS, _VIEWS_EACH, PIXELS), np.float32)
    for views in rows:
        chosen, detour = rng.integers(len(images), size=_VIEWS_EACH), Detour.random(rng)
        views[:] = as_rows(maker.views(chosen, detour, rng))
        steering.append(detour.steering(aims[chosen]))
    return rows.reshape(-1, PIXELS), np.concatenate(steering)
