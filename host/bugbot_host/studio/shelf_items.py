"""What the shelf says of one file. Each has a `name`, a `kind`, `canDrive`, and a `problem` or None."""

import math
import os
import symtable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from bugbot.data.recording import read_recording
from bugbot.data.recording.cuts import read_cuts
from bugbot.data.recording.reader import MAGIC
from bugbot.data.sources import Source, fingerprint
from bugbot.errors import DataError, ModelError
from bugbot.learn.data_set import IMAGE_SOURCES
from bugbot.learn.history import History
from bugbot.learn.load import load
from bugbot.learn.model import Model
from bugbot.programs import editing
from bugbot_firmware.dimensions import FRAME_RATE, READINGS

from .sight_views import by_sight
from .views import View

_LARGEST_PROGRAM = 1_000_000  # bytes
_FUNCTIONS = ("driver", "reward")


@dataclass(frozen=True)
class Item:
    about: View
    model: Model | None = None
    source: Source | None = None  # of a file that a net may have learnt from
    expires: float = math.inf  # when to read it again, even if it has not changed


def net_item(path: Path) -> Item:
    model = load(path)
    problem, history = _problem_with(model), model.history or History([])
    about = {"kind": model.kind, "problem": problem, "canDrive": not problem and _can_drive(model)}
    about |= {"canRace": model.kind == "steering" and not problem, "camera": by_sight(model)}
    return Item(about | {"score": _score(history), "since": history.since}, model)


def _problem_with(model: Model) -> str | None:
    if model.source in IMAGE_SOURCES and not by_sight(model):
        return f"This net learnt from {IMAGE_SOURCES[model.source]}, and needs images that the robot lacks."
    if model.inputs != READINGS and not by_sight(model):
        return (
            f"This net learnt from a table of {model.inputs} inputs, but the robot gives {READINGS} readings."
        )
    try:
        model.check_fits_robot()
    except ModelError as error:
        return str(error)
    return None


def _can_drive(model: Model) -> bool:
    """A classifier needs a move for each label."""
    try:
        model.make_driver(0, {}, False)
    except ModelError:
        return False
    return True


def _score(history: History) -> str | None:
    scores, trials = history.scores, history.trials
    if trials:
        return f"{sum(trials.values()) / len(trials):.0%} clean runs"
    if "accuracy" in scores:
        return f"{scores['accuracy']:.0%} right"
    if "training_accuracy" in scores:
        return f"{scores['training_accuracy']:.0%} right on its own samples"
    return f"{scores['error']:.2f} off the driver's steering" if "error" in scores else None


def recording_item(path: Path) -> Item:
    source, recording = fingerprint(path), read_recording(path)
    usable = int(recording.usable.sum())
    unfit = "has less than a second of driving forward" if usable < FRAME_RATE else None
    about = {
        "seconds": round(len(recording) / FRAME_RATE, 1),
        "frames": len(recording),
        "usable": usable,
        "cuts": len(set(read_cuts(path))),
        "cutShort": not recording.whole,
        "camera": bool(recording.pictures),
        "unfit": unfit,  # why no net can learn from it here
    }
    return Item(about, source=source)


def is_finished(recording: Path) -> bool:
    with recording.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - len(MAGIC), 1))
        return file.read() == MAGIC


def program_item(path: Path) -> Item:
    """It is parsed, and never run."""
    if path.stat().st_size > _LARGEST_PROGRAM:
        raise DataError(f"{path} is over {_LARGEST_PROGRAM // 10**6} MB, which is too long for a program.")
    about: View = {}
    with suppress(DataError):  # then it can race, but cannot be edited here
        text = editing.read_program(path)
        about = {"stamp": editing.stamp(text), "world": editing.simulated_world(text)}
    try:
        names = symtable.symtable(path.read_bytes(), path.name, "exec").get_symbols()  # type: ignore[arg-type]
    except SyntaxError as error:
        return Item(about | {"problem": f"{path.name} line {error.lineno or 1} has a mistake: {error.msg}."})
    except (ValueError, RecursionError, MemoryError):
        raise DataError(f"{path} cannot be read as a program. Save it as plain text, in UTF-8.") from None
    defined = {name.get_name() for name in names if name.is_assigned() or name.is_imported()}
    defines = [name for name in _FUNCTIONS if name in defined]
    return Item(about | {"defines": defines, "canDrive": "driver" in defined})


def table_item(path: Path) -> Item:
    return Item({}, source=fingerprint(path, every_mark=True))
