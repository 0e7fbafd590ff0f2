"""Reads users' files as rows for a trained model to answer."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bugbot.data.recording import is_recording, read_recording
from bugbot.data.table import read_for_model
from bugbot.errors import ModelError
from bugbot.learn.classifier import Classifier
from bugbot.learn.net import Array
from bugbot.learn.steering import Steering
from bugbot_firmware.dimensions import READINGS


def read_questions(
    model: Classifier | Steering, paths: Sequence[Path], label_column: str | None = None
) -> Array:
    """One row of inputs for each row of a table, and for each frame of a recording."""
    target = "steering" if model.kind == "steering" else "label"
    rows = []
    for path in paths:
        if not is_recording(path):
            rows.append(read_for_model(path, model.inputs, model.input_names, target, label_column).inputs)
        elif model.inputs == READINGS:
            rows.append(read_recording(path).readings)
        else:
            raise ModelError(
                f"{path} holds the robot's {READINGS} readings, but the model takes {model.inputs} inputs. "
                "Give it data like those that it was trained on."
            )
    return np.concatenate(rows)
