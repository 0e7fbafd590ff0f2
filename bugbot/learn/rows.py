"""Checks on the rows and answers that a learner hands to a net, and small sums over them."""

import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.cells import LONGEST_LABEL
from bugbot.errors import DataError
from bugbot.learn.net import Array

Label = str | int | float
MAX_LABELS = 256
LARGEST_READING = 1e15


def as_numbers(rows: ArrayLike) -> Array:
    """One row or many, as an array of numbers. None becomes NaN, a dropped reading."""
    try:
        x = np.asarray(rows)
    except ValueError:
        raise DataError("The rows differ in length. Give every row the same number of readings.") from None
    if x.dtype.kind not in "fiub":
        for value in x.flat:
            if value is not None and not isinstance(value, int | float | np.number):
                found = f"the text {str(value)[:40]!r}" if isinstance(value, str) else type(value).__name__
                raise DataError(f"Readings must be numbers, but these hold {found}. Give labels separately.")
        x = x.astype(float)
    if x.size == 0:
        raise DataError("There are no readings. Give at least one row of numbers.")
    if x.ndim not in (1, 2):
        raise DataError(f"Give one row of readings or a list of rows, not an array of shape {x.shape}.")
    return x


def training_rows(rows: ArrayLike) -> Array:
    """Many rows, as floats of a size that a net can learn from."""
    x = as_numbers(rows)
    if x.ndim == 1:
        raise DataError("Training needs a list of rows, such as [[12, 30], [45, 31]], but this is one row.")
    if x.dtype not in (np.float32, np.float64):
        x = x.astype(float)
    flat = x.ravel("K")
    if not np.vdot(flat, flat) < LARGEST_READING**2:  # one quick pass clears nearly every table
        for row, column in np.argwhere(np.abs(x) > LARGEST_READING)[:1]:
            raise DataError(
                f"Row {row + 1} has {x[row, column]:g} as reading {column + 1}, which is too large to learn "
                "from. Leave a dropped reading empty, or NaN."
            )
        if np.isnan(x).all():
            raise DataError("Every reading is missing. Check the sensor, and collect the samples again.")
    return x


def number_labels(labels: Iterable[Any], rows: int) -> tuple[list[Label], Array]:
    """The distinct labels in order, and each row's place among them."""
    if isinstance(labels, str) or not isinstance(labels, Iterable):
        raise DataError("Give a list of labels, one for each row.")
    given = labels.tolist() if isinstance(labels, np.ndarray) else list(labels)
    if len(given) != rows:
        raise DataError(f"There are {rows} rows but {len(given)} labels. Give one label for each row.")
    try:
        distinct = sorted(label.item() if isinstance(label, np.generic) else label for label in set(given))
    except TypeError:
        distinct = [None]
    if not all(map(is_label, distinct)):
        raise DataError(
            "Each row needs one label, and the labels must be all words or all numbers, "
            f"of up to {LONGEST_LABEL} characters."
        )
    if len(distinct) < 2:
        raise DataError(f"Every row has the label {distinct[0]!r}. Collect samples of at least two labels.")
    if len(distinct) > MAX_LABELS:
        raise DataError(
            f"There are {len(distinct)} different labels, over the limit of {MAX_LABELS}. "
            "Check that these are the labels, and not a reading."
        )
    place = {label: number for number, label in enumerate(distinct)}
    return distinct, np.fromiter(map(place.__getitem__, given), np.intp, rows)


def is_label(value: object) -> bool:
    if isinstance(value, str):  # an array of labels gives each as much room as the longest
        return len(value) <= LONGEST_LABEL and not re.search("[\ud800-\udfff]", value)  # those cannot print
    return isinstance(value, int) or (isinstance(value, float) and math.isfinite(value))


def evenly(rows: Array, most: int) -> Array:
    """At most `most` of these rows, evenly spread."""
    return rows if len(rows) <= most else rows[np.arange(most) * len(rows) // max(most, 1)]


def straight_on(steering: ArrayLike) -> float:
    """The answer that means straight on. In other units, such as a servo's 1000 to 2000, it is not 0."""
    values = np.asarray(steering, float)
    is_signed = values.min() <= 0 <= values.max() or np.abs(values).max() <= 1
    return 0.0 if is_signed else float(np.median(values))


def check_examples(X: ArrayLike, steering: ArrayLike) -> tuple[Array, Array]:
    """The inputs (rows, inputs) and the steering (rows) as arrays, if a net can learn from them."""
    rows, targets = training_rows(X), _as_steering(steering)
    if targets.shape not in ((len(rows),), (len(rows), 1)):
        raise DataError(
            f"There are {len(rows)} rows of inputs, but the steering has the shape {targets.shape}. "
            "Give one number for each row."
        )
    targets = targets.ravel()
    missing = ~(np.abs(targets) < LARGEST_READING)
    if missing.any():
        raise DataError(
            f"The steering is missing or infinite in row {missing.argmax() + 1}. Mend or remove that row."
        )
    if targets.min() == targets.max():
        raise DataError(
            f"The steering is {targets[0]:g} in every row, so there is nothing to learn. "
            "Add examples that steer left and right."
        )
    return rows, targets


def names_for(rows: Array, names: Sequence[str] | None) -> list[str] | None:
    if names is not None and len(names) != rows.shape[1]:
        raise DataError(f"There are {len(names)} input names for {rows.shape[1]} inputs. Name each once.")
    return None if names is None else [str(name) for name in names]


def mean_error(answers: ArrayLike, truth: Array) -> float:
    return float(np.abs(truth - np.asarray(answers)).mean())


def _as_steering(values: ArrayLike) -> Array:
    try:
        return as_numbers(values).astype(np.float64)
    except DataError:
        raise DataError("The steering must be one number for each row. For words, use Classifier.") from None
