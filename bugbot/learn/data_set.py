"""The one reader that turns any of a user's files into rows for a net, with their answers."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bugbot.data import mat, tub
from bugbot.data.file_names import label_from_name
from bugbot.data.recording import Recording, has_pictures, is_recording, read_recording
from bugbot.data.sheet import READING_NAMES
from bugbot.data.table import Table, read_for_model, read_table
from bugbot.errors import DataError, ModelError
from bugbot.files import Paths, each_once
from bugbot.learn.model import BumpModel, Model
from bugbot.learn.net import Array
from bugbot.learn.retina import retina
from bugbot.learn.rows import evenly, straight_on
from bugbot_firmware.dimensions import FRAME_RATE, READINGS

IMAGE_SOURCES = {"camera": "camera images", "mat": "a MAT file", "tub": "a Donkey Car tub"}
_SOURCES = {"table": "a table", "recording": "a recording with no pictures", **IMAGE_SOURCES}
_MOST_PICTURES = 4000  # to train on, from one long drive or from many, so that memory stays modest


@dataclass(frozen=True)
class DataSet:
    """What one file holds. The arrays have an entry for each row."""

    path: Path
    source: str  # one of _SOURCES
    rows: Array
    answers: Array  # steering in the file's own units, or labels as it spells them
    places: Array  # the row's line in a table, its frame in a recording, or its image's number
    input_names: list[str] | None = None
    left_out: int = 0  # frames of stops, spins, reversing and dropped stretches
    recording: Recording | None = None
    desired: Array | None = None  # a MAT file's own bumps

    def __getitem__(self, some: slice) -> "DataSet":
        desired = None if self.desired is None else self.desired[some]
        return replace(
            self, rows=self.rows[some], answers=self.answers[some], places=self.places[some], desired=desired
        )


def joined(data: Sequence[DataSet]) -> tuple[Array, Array]:
    """All the rows, and all the answers."""
    return np.concatenate([each.rows for each in data]), np.concatenate([each.answers for each in data])


def straight(data: Sequence[DataSet]) -> float:
    """The answer that means straight on in these files."""
    if data[0].source == "mat":
        return (1 + mat.POSITIONS) / 2
    return straight_on(np.concatenate([each.answers for each in data]))


def source_of(path: Path) -> str:
    """The one place that tells the kinds of file apart."""
    if not path.exists():
        raise DataError(f"{path} does not exist. Check the name and the folder.")
    kinds = {"mat": mat.is_mat, "tub": tub.is_tub, "camera": has_pictures, "recording": is_recording}
    return next((source for source, is_one in kinds.items() if is_one(path)), "table")


def read_to_steer_by(paths: Paths, column: str | None = None, inputs: str | None = None) -> list[DataSet]:
    """Files to train a steering net on: tables and recordings in any mix, or images of one kind."""
    sources = {path: source_of(path) for path in each_once(paths)}
    images = next((source for source in sources.values() if source in IMAGE_SOURCES), None)
    for path, source in sources.items():
        if images and source != images:
            raise DataError(
                f"{path} is {_SOURCES[source]}, and cannot be mixed with {_SOURCES[images]}. "
                "Train on one kind at a time."
            )
    most = max(_MOST_PICTURES // len(sources), FRAME_RATE) if images else None
    data = [read_file(path, most=most) for path, source in sources.items() if source != "table"]
    if tables := [path for path, source in sources.items() if source == "table"]:
        table = read_table(tables, "steering", column, inputs=inputs)  # together, to line up their columns
        if data and (table.input_names != list(READING_NAMES) or np.abs(table.targets).max() > 1):
            raise DataError(
                f"{tables[0]} cannot be mixed with a recording, unless its inputs are r0 to r15 and its "
                "steering lies between -1 and 1. Train on one kind at a time."
            )
        data += _from_table(table)
    return long_enough(data, "of driving forward")


def long_enough(data: list[DataSet], of_what: str, least: int = FRAME_RATE) -> list[DataSet]:
    """Without the recordings that hold next to nothing, such as a takeover that never came."""
    kept = [each for each in data if not each.recording or len(each.rows) >= least]
    for each in data:
        if each.recording and len(each.rows) < least:
            too_short = f"{each.path} holds less than a second {of_what}"
            if not kept:
                raise DataError(f"{too_short}. Record two minutes of driving round a track.")
            logging.getLogger("bugbot").warning("%s, so it is left out.", too_short)
    return kept


def read_to_answer(
    model: Model,
    paths: Paths,
    column: str | None = None,
    mat_set: str | None = None,
    *,
    labelled: bool = False,
    labels_from_names: bool = False,
) -> list[DataSet]:
    """Files as a trained model takes them. With `labelled`, only the rows that have a right answer."""
    target = "steering" if isinstance(model, BumpModel) else "label"
    sources = {path: source_of(path) for path in each_once(paths)}
    for path, source in sources.items():
        if mat_set and source != "mat":
            raise DataError(
                f"--set chooses among the sets of a MAT file, but {path} is not one. Leave it out."
            )
    data: dict[Path, DataSet] = {}
    if tables := [path for path, source in sources.items() if source == "table"]:
        how = target, column, labels_from_names, labelled
        table = read_for_model(tables, model.inputs, model.input_names, *how)  # together, as in training
        data = {each.path: each for each in _from_table(table)}
    for path, source in sources.items():
        if source == "table":
            continue
        source = "recording" if source == "camera" and model.source != "camera" else source
        _check_fits(model, path, source)
        if labelled and target == "label" and not labels_from_names:
            raise DataError(
                f"{path} is a recording, which has no labels. Give samples from `bugbot collect`, or "
                "use --labels-from-names if it shows one label throughout."
            )
        data[path] = read_file(path, target if labelled else None, mat_set, source=source)
    return long_enough([data[path] for path in sources], "of driving forward", 1)


def _check_fits(model: Model, path: Path, source: str) -> None:
    fix = f"Make a model for it with `bugbot train steering {path} -o M.json`."
    if source == "recording":
        if model.inputs != READINGS:
            raise ModelError(
                f"{path} holds the robot's {READINGS} readings, but the model takes {model.inputs} inputs. "
                "Give it data like those that it was trained on."
            )
    elif model.source not in IMAGE_SOURCES:
        raise ModelError(
            f"{path} holds images, but this is a {model.kind} model for rows of {model.inputs} numbers. {fix}"
        )
    elif (model.source == "mat") != (source == "mat"):
        raise ModelError(
            f"{path} is {_SOURCES[source]}, but the model learnt from {_SOURCES[model.source]}, "
            f"where steering has other units. {fix}"
        )


def read_file(
    path: Path,
    target: str | None = "steering",
    mat_set: str | None = None,
    *,
    source: str | None = None,
    most: int | None = None,
) -> DataSet:
    """Anything but a table. With no `target`, every row is read, whether or not it has an answer."""
    source = source or source_of(path)
    if source in ("recording", "camera"):
        return _from_recording(path, source, target, most)
    answers, desired = None, None
    if source == "tub":
        records = tub.read_tub(path)
        answers = records.angles() if target else None
        rows = _retina_rows(records.pictures(), len(records.records))
    elif target:
        roads = mat.read_set(path, mat_set or "train")
        rows, answers, desired = roads.patterns, roads.positions, roads.desired
    else:
        rows = mat.read_patterns(path, mat_set or "train")
    answers = np.full(len(rows), np.nan) if answers is None else answers
    return DataSet(path, source, rows, answers, np.arange(len(rows)), desired=desired)


def _from_recording(path: Path, source: str, target: str | None, most: int | None) -> DataSet:
    recording = read_recording(path)
    wanted = {"steering": recording.usable, "label": recording.kept}.get(
        target or "", np.ones(len(recording))
    )
    frames = evenly(np.flatnonzero(wanted), most or len(recording))
    answers = np.full(len(frames), label_from_name(path)) if target == "label" else recording.steering[frames]
    try:
        rows = (
            _retina_rows(map(recording.image, frames), len(frames))
            if source == "camera"
            else recording.readings[frames]
        )
    except DataError as error:
        raise DataError(f"{path}: {error}") from None
    names = None if source == "camera" else list(READING_NAMES)
    return DataSet(path, source, rows, answers, frames, names, int(np.sum(wanted == 0)), recording)


def _from_table(table: Table) -> Iterator[DataSet]:
    start, answers = 0, np.array(table.targets)
    for path, count in Counter(table.files).items():
        some = slice(start, start := start + count)
        yield DataSet(path, "table", table.inputs[some], answers[some], table.lines[some], table.input_names)


def _retina_rows(pictures: Iterable[Array], count: int) -> Array:
    """The pictures are unpacked one at a time, since together they are large."""
    return np.fromiter(
        (mat.as_rows(retina(picture)) for picture in pictures), (np.float32, mat.PIXELS), count
    )
