"""Reads users' files as rows for a trained model to answer, with or without the right answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.data.recording import has_pictures, is_recording, read_recording
from bugbot.data.table import each_once, label_from_name, read_for_model
from bugbot.errors import DataError, ModelError
from bugbot.learn.camera_trainer import retina_rows
from bugbot.learn.classifier import Classifier
from bugbot.learn.image_files import image_source, read_images
from bugbot.learn.image_steering import SOURCES, ImageSteering
from bugbot.learn.net import Array
from bugbot.learn.steering import Steering
from bugbot_firmware.dimensions import READINGS


@dataclass(frozen=True)
class Marked:
    """Rows of inputs, and the right answer to each."""

    inputs: Array
    targets: list[Any]  # labels as the files spell them, or steering
    left_out: int = 0  # frames of a recording that show no steering


def read_questions(
    model: Classifier | Steering,
    paths: Sequence[Path],
    label_column: str | None = None,
    mat_set: str | None = None,
) -> Array:
    """One row of inputs for each row of a table, frame of a recording, or image."""
    return np.concatenate(
        [_read(model, path, label_column, labelled=False, mat_set=mat_set).inputs for path in paths]
    )


def read_marked(
    model: Classifier | Steering,
    paths: Sequence[Path],
    label_column: str | None = None,
    labels_from_names: bool = False,
    mat_set: str | None = None,
) -> Marked:
    """The rows that have a right answer: all of a table's, and a recording's frames of driving forward."""
    parts = [
        _read(model, path, label_column, labels_from_names, mat_set=mat_set) for path in each_once(paths)
    ]
    return Marked(
        np.concatenate([part.inputs for part in parts]),
        [target for part in parts for target in part.targets],
        sum(part.left_out for part in parts),
    )


def _read(
    model: Classifier | Steering,
    path: Path,
    column: str | None,
    from_names: bool = False,
    labelled: bool = True,
    mat_set: str | None = None,
) -> Marked:
    """The one place that tells the kinds of file apart."""
    source = image_source(path)
    if mat_set and source != "mat" and path.exists():
        raise DataError(f"--set chooses among the sets of a MAT file, but {path} is not one. Leave it out.")
    if source:
        return _from_images(model, path, source, mat_set, labelled)
    if is_recording(path):
        return _from_recording(model, path, from_names, labelled)
    target = "steering" if model.kind == "steering" else "label"
    table = read_for_model(path, model.inputs, model.input_names, target, column, from_names, labelled)
    return Marked(table.inputs, list(table.targets))


def _from_images(
    model: Classifier | Steering, path: Path, source: str, mat_set: str | None, labelled: bool
) -> Marked:
    fix = f"Make a model for it with `bugbot train steering {path} -o M.json`."
    if not isinstance(model, ImageSteering):
        raise ModelError(
            f"{path} holds images, but this is a {model.kind} model for rows of {model.inputs} numbers. {fix}"
        )
    if (model.source == "mat") != (source == "mat"):
        raise ModelError(
            f"{path} is {SOURCES[source]}, but the model learnt from {SOURCES[model.source]}, "
            f"where steering has other units. {fix}"
        )
    images = read_images(path, mat_set, labelled)
    return Marked(images.rows, images.steering.tolist())


def _from_recording(model: Classifier | Steering, path: Path, from_names: bool, labelled: bool) -> Marked:
    by_sight = isinstance(model, ImageSteering) and model.source == "camera" and has_pictures(path)
    if model.inputs != READINGS and not by_sight:
        raise ModelError(
            f"{path} holds the robot's {READINGS} readings, but the model takes {model.inputs} inputs. "
            "Give it data like those that it was trained on."
        )
    recording = read_recording(path)
    rows = retina_rows(path, recording) if by_sight else recording.readings
    if not labelled:
        return Marked(rows, [])
    if model.kind == "steering":
        usable = recording.kept & ~np.isnan(recording.steering)
        targets = recording.steering[usable].tolist()
    elif from_names:
        usable = recording.kept
        targets = [label_from_name(path)] * int(usable.sum())
    else:
        raise DataError(
            f"{path} is a recording, which has no labels. Give samples from `bugbot collect`, or "
            "use --labels-from-names if it shows one label throughout."
        )
    if not targets:
        raise DataError(f"{path} has no frames to score. Record the robot driving forward.")
    return Marked(rows[usable], targets, int((~usable).sum()))
