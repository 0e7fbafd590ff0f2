"""The one pipeline behind `bugbot train steering`: read, hold out, teach and score."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from bugbot.data.sources import Source, fingerprint
from bugbot.data.tub import ANGLE
from bugbot.errors import DataError
from bugbot.files import Paths, each_once
from bugbot.learn.data_set import IMAGE_SOURCES, DataSet, joined, long_enough, read_to_steer_by, straight
from bugbot.learn.history import History, learning_curve
from bugbot.learn.model import BumpModel, Options
from bugbot.learn.optimise import HeldOut, telling
from bugbot.learn.rows import evenly, mean_error
from bugbot.learn.steering.member import with_memory
from bugbot.learn.steering.teaching import teach_rows, teach_with_memory
from bugbot.learn.steering.trials import Trial, try_out
from bugbot.learn.vision.teaching import teach_camera, teach_images
from bugbot.pilot.line import DrivingLine
from bugbot.progress import OnProgress, unwatched

HELD_OUT = 0.2  # from the end of each file; neighbouring frames are near copies, so a shuffle would flatter
LEAST_ROWS = 10
_WATCHED_ROWS = 1000  # of the held-out, scored after every epoch
_TEACHING = {"camera": teach_camera, "mat": teach_images, "tub": teach_images}  # or else teach_rows


@dataclass(frozen=True)
class SteeringResult:
    """Errors are mean distances from the driver's own steering, on the held-out rows."""

    model: BumpModel
    losses: list[float]  # one an epoch
    errors: list[float]  # one for each epoch of the training that was scored
    rows: int  # usable ones, the held-out among them
    left_out: int  # frames of stops, spins, reversing and dropped stretches
    views: int  # recovery views, the mirrored ones among them
    held_out: int
    error: float
    straight_error: float  # of always going straight
    warnings: list[str]
    line: DrivingLine | None  # the driver's own, for a net with memory
    trials: list[Trial]  # on simulated tracks that it has not seen, for a net that can drive them

    @property
    def line_in_words(self) -> str | None:
        return self.line and f"Its driver {self.line.in_words()}, and the net was taught that line."

    def summary(self) -> dict[str, Any]:
        """Everything but the model, ready for JSON."""
        plain = {name: value for name, value in vars(self).items() if name != "model"}
        clean = {trial.tracks: trial.clean / len(trial.runs) for trial in self.trials}
        line = {"line": self.line and self.line._asdict(), "line_in_words": self.line_in_words}
        return {"kind": self.model.kind, **plain, **line, "trials": clean}


def train_steering(
    paths: Paths,
    *,
    recipe: str = "default",
    hidden: int | None = None,
    epochs: int | None = None,
    seed: int = 0,
    label_column: str | None = None,
    inputs: str | None = None,
    on_progress: OnProgress = unwatched,
) -> SteeringResult:
    """Train on recordings (.mcap) and tables with a steering column, in any mix; or on images.

    Images come from MAT files, Donkey Car tubs or recordings made with the camera, one kind at a time.
    A net that learnt from invented views is the very one that was scored. Any other needs every row
    that it can get, so it is trained once more after scoring.
    """
    sources = {path: fingerprint(path) for path in each_once(paths)}  # first, in case they change meanwhile
    data = read_to_steer_by(sources, label_column, inputs)
    _check(data, recipe)
    teach, options = _TEACHING.get(data[0].source, teach_rows), Options(hidden, epochs, seed, recipe)
    counts = {"rows": sum(len(each.rows) for each in data), "left_out": sum(each.left_out for each in data)}
    if recipe == "default" and any(each.source == "recording" for each in data):
        data = long_enough(list(map(with_memory, data)), "of steady driving, clear of the walls")
        teach = teach_with_memory
    ends = [round(len(each.rows) * (1 - HELD_OUT)) for each in data]
    learnt = [each[:end] for each, end in zip(data, ends, strict=True)]
    rows, steering = joined([each[end:] for each, end in zip(data, ends, strict=True)])
    if not len(rows):
        raise DataError(
            f"{data[0].path} and the other files are each too short to score a net on. Join them."
        )

    curve = HeldOut(evenly(rows, _WATCHED_ROWS), evenly(steering, _WATCHED_ROWS))
    taught, guesses = None, learnt[0].answers[0]  # the best guess, if all the variety is held out
    if any(np.any(each.answers != guesses) for each in learnt):
        taught = teach(learnt, options, telling(on_progress, "Training", curve), curve)
        guesses = (taught.predict or taught.model.predict)(rows)
    if not taught or not taught.views:
        taught = teach(data, options, telling(on_progress, "Training on every row"), None)

    error, straight_error = mean_error(guesses, steering), mean_error(straight(data), steering)
    trials, warnings = try_out(taught.model, seed, on_progress), list(taught.warnings)
    if error >= straight_error and not (trials and taught.views):  # or its trials are the better guide
        warnings.append(
            "On the held-out rows, the net is no better than always going straight. Add more data."
        )
    if recipe == "copy" and any(trial.clean < len(trial.runs) / 2 for trial in trials):
        warnings.append("A copy has no memory for corners, and never saw how to get out of trouble.")
    result = SteeringResult(
        model=taught.model,
        losses=taught.model.losses,
        errors=curve.errors,
        **counts,
        line=taught.line,
        trials=trials,
        views=taught.views,
        held_out=len(rows),
        error=error,
        straight_error=straight_error,
        warnings=warnings,
    )
    result.model.history = _history(result, [sources[each.path] for each in data])
    return result


def _history(result: SteeringResult, sources: list[Source]) -> History:
    return History(
        sources,
        scores={"error": result.error, "straight_error": result.straight_error},
        trials=result.summary()["trials"],
        notes=[note for note in (result.line_in_words, *result.warnings) if note],
        curve=learning_curve(result.losses, result.errors),
    )


def _check(data: list[DataSet], recipe: str) -> None:
    files, source = ", ".join(str(each.path) for each in data), data[0].source
    if recipe == "copy" and source in IMAGE_SOURCES:
        raise DataError(
            f"{data[0].path} holds images, and --recipe copy is for range readings. Leave it out."
        )
    if recipe not in ("default", "copy") and source not in IMAGE_SOURCES:
        raise DataError(f"{data[0].path} holds no images, so its recipe is default or copy.")
    steering = np.concatenate([each.answers for each in data])
    if not np.ptp(steering):
        name = {"mat": "Positions", "tub": ANGLE}.get(source, "the steering")
        raise DataError(
            f"{files}: {name} is {steering[0]:g} in every row, so there is nothing to learn. "
            "Record some driving that steers left and right."
        )
    if len(steering) < LEAST_ROWS:
        raise DataError(
            f"{files}: {len(steering)} rows are too few to learn from. Give {LEAST_ROWS} or more."
        )
