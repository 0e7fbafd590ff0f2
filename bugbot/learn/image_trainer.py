"""From MAT files or Donkey Car tubs to a scored model: `bugbot train steering` for real images."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bugbot.data.table import each_once
from bugbot.data.tub import ANGLE
from bugbot.errors import DataError
from bugbot.learn.image_files import image_source, read_images
from bugbot.learn.image_steering import SOURCES, ImageSteering
from bugbot.learn.net import Array
from bugbot.learn.steering_score import LEAST_ROWS, ErrorCurve, OnError, SteeringResult, last_part
from bugbot.learn.training import OnEpoch


def train_on_images(
    paths: Sequence[Path], model: ImageSteering, on_epoch: OnEpoch | None, on_error: OnError | None
) -> SteeringResult:
    """Score a net on the last fifth of each file, then train again on every image.

    Of a MAT file only the training set is read, so its CV set stays a fair test.
    """
    files = each_once(paths)
    _check_kind(files, model.source)
    parts = [read_images(path) for path in files]
    rows = np.concatenate([part.rows for part in parts])
    steering = np.concatenate([part.steering for part in parts])
    bumps = [part.desired for part in parts if part.desired is not None]
    desired = np.concatenate(bumps) if len(bumps) == len(parts) else None
    held_out = np.concatenate([last_part(len(part.rows)) for part in parts])
    _check(steering, held_out, ", ".join(map(str, files)), "Positions" if model.source == "mat" else ANGLE)

    taught, curve = ~held_out, ErrorCurve(rows[held_out], steering[held_out], on_error)
    guesses = steering[taught][0]  # the best guess, if all the variety is in the held-out images
    if np.ptp(steering[taught]):
        taught_bumps = None if desired is None else desired[taught]
        model.fit(rows[taught], steering[taught], on_epoch, on_draft=curve, desired=taught_bumps)
        guesses = model.predict(rows[held_out])
    model.fit(rows, steering, on_epoch, desired=desired)

    straight = (model.low + model.high) / 2
    error, straight_error = (
        float(np.abs(steering[held_out] - guess).mean()) for guess in (guesses, straight)
    )
    no_better = "On the held-out images, the net is no better than always going straight. Add more data."
    return SteeringResult(
        model=model,
        losses=model.losses,
        errors=curve.errors,
        rows=len(rows),
        left_out=0,
        views=0,
        held_out=int(held_out.sum()),
        error=error,
        straight_error=straight_error,
        warnings=[no_better] if error >= straight_error else [],
    )


def _check_kind(files: list[Path], source: str) -> None:
    for path in files:
        if not path.exists():
            raise DataError(f"{path} does not exist. Check the name and the folder.")
        if image_source(path) != source:
            raise DataError(f"{path} cannot be mixed with {SOURCES[source]}. Train on one kind at a time.")


def _check(steering: Array, held_out: Array, files: str, name: str) -> None:
    if len(steering) < LEAST_ROWS or not held_out.any():
        raise DataError(
            f"{files}: there are too few images to learn from. Give {LEAST_ROWS} or more in a file."
        )
    if not np.ptp(steering):
        raise DataError(
            f"{files}: {name} is {steering[0]:g} for every image, so there is nothing to learn. "
            "Record some driving that steers left and right."
        )
