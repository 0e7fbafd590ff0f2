"""Opens a model of any kind."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from bugbot.errors import ModelError
from bugbot.files import PathLike
from bugbot.learn.classifier import Classifier
from bugbot.learn.history import read_history
from bugbot.learn.model_file import KINDS, RETRAIN, VERSION, read
from bugbot.learn.steering import Steering
from bugbot.learn.steering.memory_model import MemorySteering
from bugbot.pilot.driver_process import check_driver_file, is_driver_file

if TYPE_CHECKING:
    from bugbot.learn.image_steering import ImageSteering


def load(path: PathLike, kind: str | None = None) -> Classifier | Steering | ImageSteering:
    """Read a saved Classifier or Steering. With `kind`, refuse the other."""
    stored = read(Path(path))
    if stored["version"] > VERSION:
        raise ModelError(
            f"{path} is a version {stored['version']} model, from a newer bugbot; this one reads version "
            f"{VERSION}. Update bugbot, or train the model again."
        )
    if stored["kind"] not in ((kind,) if kind else KINDS):
        raise ModelError(
            f"{path} is a model of the kind {stored['kind'][:40]!r}, but this needs a "
            f"{kind or ' or '.join(KINDS)} model. {RETRAIN}"
        )
    try:
        model = _class_of(stored).from_dict(stored)
        model.history = read_history(stored.get("history"))
        return model
    except KeyError as error:
        fault = f"it has no {error}"
    except ModelError as error:
        fault = str(error)
    except (TypeError, ValueError, OverflowError):
        fault = "one of its parts holds the wrong sort of value"
    raise ModelError(f"{path} is damaged: {fault}. Copy it again, or train the model again.")


def _class_of(stored: dict[str, Any]) -> type[Classifier | Steering | ImageSteering]:
    if stored["kind"] == "classifier":
        return Classifier
    if "memory" in stored:
        return MemorySteering
    if "images" in stored:
        from bugbot.learn.image_steering import ImageSteering  # slow to import, and few programs need it

        return ImageSteering
    return Steering


def load_driver(path: PathLike) -> Classifier | Steering | ImageSteering | Path:
    """What a file holds to drive with: a model, or for a member's .py file its path. That is not run yet."""
    return check_driver_file(path) if is_driver_file(path) else load(path)
