"""From recordings made with the camera to a scored model that steers by sight."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bugbot.data.recording import Recording, has_pictures, read_recording
from bugbot.data.table import each_once
from bugbot.errors import DataError
from bugbot.learn.camera_views import Detour, ViewMaker, aim_points
from bugbot.learn.image_steering import ImageSteering
from bugbot.learn.net import Array
from bugbot.learn.retina import PIXELS, as_rows, retina
from bugbot.learn.samples import evenly
from bugbot.learn.steering_score import HELD_OUT, ErrorCurve, OnError, SteeringResult
from bugbot.learn.training import OnEpoch
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.camera import Image

_DETOURS, _VIEWS_EACH = 1000, 16
# Made-up views vary more than real pictures do, so the usual margin above them would let bare mat pass.
_STRICTER = 0.92
_MOST_FRAMES = 4000  # of one long drive or of many, so that memory stays modest


def train_by_sight(
    paths: Sequence[Path], model: ImageSteering, on_epoch: OnEpoch | None, on_error: OnError | None
) -> SteeringResult:
    """Learn from shifted views of most of each drive, and score on the real pictures of its last part."""
    taught, aims, unseen, steering, rows, left_out = [], [], [], [], 0, 0
    files = each_once(paths)
    most = max(1, _MOST_FRAMES // len(files))
    for path in files:
        recording = _read(path)
        usable = recording.kept & ~np.isnan(recording.steering)
        aimed_at = aim_points(recording.position, recording.heading, usable)
        (frames,) = np.nonzero(~np.isnan(aimed_at))
        if len(frames) < FRAME_RATE:
            raise DataError(
                f"{path} holds too little driving forward to learn from. Record two minutes along a road."
            )
        first, last = (evenly(part, most) for part in np.split(frames, [round(len(frames) * (1 - HELD_OUT))]))
        taught.append(_images(path, recording, first))
        aims.append(aimed_at[first])
        unseen.append(as_rows(retina(_images(path, recording, last))))
        steering.append(recording.steering[last])
        rows += len(frames)
        left_out += len(recording) - len(frames)

    views, labels = _views(np.concatenate(taught), np.concatenate(aims), np.random.default_rng(model.seed))
    exam, wanted = np.concatenate(unseen), np.concatenate(steering)
    curve = ErrorCurve(exam, wanted, on_error)
    model.fit(views, labels, on_epoch, on_draft=curve)
    model.trust = replace(model.trust, irre=model.trust.irre * _STRICTER)
    error = float(np.abs(model.predict(exam) - wanted).mean())
    return SteeringResult(
        model=model,
        losses=model.losses,
        errors=curve.errors,
        rows=rows,
        left_out=left_out,
        views=len(views),
        held_out=len(wanted),
        error=error,
        straight_error=float(np.abs(wanted).mean()),
        warnings=[],
    )


def retina_rows(path: Path, recording: Recording) -> Array:
    """A row of 960 inputs for each frame. The pictures are unpacked one at a time."""
    rows = (as_rows(retina(_images(path, recording, [frame])[0])) for frame in range(len(recording)))
    return np.fromiter(rows, (np.float32, PIXELS), len(recording))


def _views(images: Image, aims: Array, rng: np.random.Generator) -> tuple[Array, Array]:
    maker, steering = ViewMaker(images), []
    rows = np.empty((_DETOURS, _VIEWS_EACH, PIXELS), np.float32)
    for views in rows:
        chosen, detour = rng.integers(len(images), size=_VIEWS_EACH), Detour.random(rng)
        views[:] = as_rows(maker.views(chosen, detour, rng))
        steering.append(detour.steering(aims[chosen]))
    return rows.reshape(-1, PIXELS), np.concatenate(steering)


def _images(path: Path, recording: Recording, frames: Iterable[int]) -> Image:
    try:
        return np.array([recording.image(frame) for frame in frames])
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _read(path: Path) -> Recording:
    if path.exists() and not has_pictures(path):
        raise DataError(
            f"{path} has no pictures, so it cannot be mixed with a recording that has. "
            "Train on one kind at a time."
        )
    return read_recording(path)
