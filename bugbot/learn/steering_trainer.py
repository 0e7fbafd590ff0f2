"""From recordings and tables to a scored steering model: the work behind `bugbot train steering`."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from bugbot.data.recording import has_pictures, is_recording, read_recording
from bugbot.data.table import read_table
from bugbot.errors import DataError
from bugbot.learn.camera_trainer import train_by_sight
from bugbot.learn.image_files import image_source
from bugbot.learn.image_steering import ImageSteering
from bugbot.learn.image_trainer import train_on_images
from bugbot.learn.lane import trace_lane
from bugbot.learn.model_file import PathLike
from bugbot.learn.net import Array
from bugbot.learn.recovery import recovery_views
from bugbot.learn.steering import ROBOT_INPUTS, Steering, are_robot_readings, check_examples, straight_on
from bugbot.learn.steering_score import LEAST_ROWS, ErrorCurve, OnError, SteeringResult, last_part
from bugbot.learn.training import OnEpoch
from bugbot_firmware.dimensions import FRAME_RATE, GRID_SIDE

_VIEWS_PER_FRAME, _LEAST_VIEWS, _MOST_VIEWS = 40, 20_000, 100_000
_TURNING = 0.06  # steering beyond this counts as a turn


@dataclass(frozen=True)
class _Examples:
    inputs: Array
    steering: Array
    held_out: Array  # true for the rows that score the model
    names: list[str] | None
    left_out: int = 0
    drive: tuple[Array, Array, Array] | None = None  # for `trace_lane`, without the held-out frames


def train_steering(
    paths: Sequence[PathLike],
    *,
    recipe: str = "default",
    hidden: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    label_column: str | None = None,
    on_epoch: OnEpoch | None = None,
    on_error: OnError | None = None,
) -> SteeringResult:
    """Train on recordings (.mcap) and tables with a steering column, in any mix; or on images.

    Images come from MAT files, Donkey Car tubs or recordings made with the camera, one kind at a time.
    From recordings, the model is the very one that was scored. Tables alone are quick to learn and often
    small, so their model is trained once more after scoring, on every row; `on_epoch` then starts again.
    `on_error` is told each of the result's `errors` as it comes, just before `on_epoch`.
    """
    files = [Path(path) for path in paths]
    if not files:
        raise DataError("There is nothing to learn from. Name a recording or a table.")
    new_model = partial(ImageSteering, hidden, epochs, seed, recipe)
    if kind := next(filter(None, map(image_source, files)), None):
        return train_on_images(files, new_model(source=kind), on_epoch, on_error)
    if any(map(has_pictures, files)):
        # Its views are already shifted, with exact labels, so the net needs no sliding of its own.
        return train_by_sight(files, new_model(slide=0), on_epoch, on_error)
    if recipe != "default" and files[0].exists():
        raise DataError(f"{files[0]} holds no images, so it needs the default recipe. Leave out --recipe.")
    model = Steering(hidden=hidden, epochs=epochs, seed=seed)
    sources = _read(files, label_column)
    names = sources[0].names
    inputs = np.concatenate([source.inputs for source in sources])
    steering = np.concatenate([source.steering for source in sources])
    held_out = np.concatenate([source.held_out for source in sources])
    _check(inputs, steering, ", ".join(map(str, paths)))
    from_robot = are_robot_readings(inputs, names) and np.abs(steering).max() <= 1
    warnings = _one_sided(steering) if from_robot else []

    curve = ErrorCurve(inputs[held_out], steering[held_out], on_error)

    def fit(x: Array, y: Array, scored: bool) -> None:
        examples = with_mirror_images(x, y) if from_robot else (x, y)
        model.fit(*examples, on_epoch, names, curve if scored else None)

    x, y, views = inputs[~held_out], steering[~held_out], 0
    drives = [source.drive for source in sources if source.drive]
    if drives:
        count = int(np.clip(_VIEWS_PER_FRAME * len(x), _LEAST_VIEWS, _MOST_VIEWS))
        view_x, view_y = recovery_views(trace_lane(drives), count, np.random.default_rng(seed))
        x, y, views = np.concatenate([x, view_x]), np.concatenate([y, view_y]), len(view_y)
        if not views:
            warnings.append(
                "No stretch of driving is long enough to make recovery views from, so this net may not "
                "recover from a mistake. Record two minutes, with few spins and little reversing."
            )
    if y.min() == y.max():  # all the variety is in the held-out rows, so the best guess is that one value
        guesses = y[0]
    else:
        fit(x, y, scored=True)
        guesses = model.predict(inputs[held_out])
    if not views:
        fit(inputs, steering, scored=False)

    straight = 0.0 if from_robot else straight_on(steering)
    error, straight_error = (
        float(np.abs(steering[held_out] - guess).mean()) for guess in (guesses, straight)
    )
    if error >= straight_error and not views:
        warnings.append(
            "On the held-out rows, the net is no better than always going straight. Add more data."
        )
    left_out = sum(source.left_out for source in sources)
    return SteeringResult(
        model,
        model.losses,
        curve.errors,
        len(steering),
        left_out,
        views,
        int(held_out.sum()),
        error,
        straight_error,
        warnings,
    )


def with_mirror_images(readings: Array, steering: Array) -> tuple[Array, Array]:
    """Add each example as seen in a mirror: both rows of readings reversed, and left for right."""
    mirrored = readings.reshape(len(readings), 2, GRID_SIDE)[:, :, ::-1].reshape(readings.shape)
    return np.concatenate([readings, mirrored]), np.concatenate([steering, -steering])


def _read(paths: list[Path], label_column: str | None) -> list[_Examples]:
    sources = [_from_recording(path) for path in paths if is_recording(path)]
    tables = [path for path in paths if not is_recording(path)]
    if tables:
        table = read_table(tables, target="steering", column=label_column)
        steering, names = table.targets, table.input_names
        if sources and (names != ROBOT_INPUTS or np.abs(steering).max() > 1):
            raise DataError(
                f"{tables[0]} cannot be mixed with a recording, unless its inputs are r0 to r15 and its "
                "steering lies between -1 and 1. Train on one kind at a time."
            )
        sources.append(_Examples(table.inputs, steering, last_part(len(steering)), names))
    return sources


def _from_recording(path: Path) -> _Examples:
    recording = read_recording(path)
    usable = recording.kept & ~np.isnan(recording.steering)
    if usable.sum() < FRAME_RATE:
        raise DataError(
            f"{path} holds less than a second of driving forward, so it shows no steering to learn. "
            "Record two minutes of driving round a track."
        )
    readings, held_out = recording.readings[usable], last_part(int(usable.sum()))
    drive = recording.position[usable][~held_out], recording.heading[usable][~held_out], readings[~held_out]
    steering = recording.steering[usable]
    return _Examples(readings, steering, held_out, ROBOT_INPUTS, int((~usable).sum()), drive)


def _check(inputs: Array, steering: Array, files: str) -> None:
    try:
        check_examples(inputs, steering)
    except DataError as error:
        raise DataError(f"{files}: {error}") from None
    if len(steering) < LEAST_ROWS:
        raise DataError(
            f"{files}: {len(steering)} rows are too few to learn from. Give {LEAST_ROWS} or more."
        )


def _one_sided(steering: Array) -> list[str]:
    left, right = int((steering < -_TURNING).sum()), int((steering > _TURNING).sum())
    if min(left, right) >= 0.05 * (left + right):
        return []
    return [
        f"The driving is one-sided: {max(left, right) / (left + right):.0%} of its turning is to the "
        f"{'left' if left > right else 'right'}. Mirror images make up for much of that, but a recording "
        "in the other direction would help."
    ]
