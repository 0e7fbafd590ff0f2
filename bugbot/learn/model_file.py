"""Models as JSON files: plain data, so that a model from a friend is safe to open."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import ModelError
from bugbot.files import (
    PathLike,
    check_output,
    check_writable,
    explain,
    lock_for,
    write_keeping_old,
    write_whole,
)

VERSION = 2  # which adds memory and practice. Other models are saved as version 1, for older bugbots
KINDS = ("classifier", "steering")
MAX_MEGABYTES = 32
_MOST_LISTS = 1_000_000  # an empty one takes three bytes in a file, but sixty in memory
RETRAIN = "Make a model with `bugbot train`."


def save(stored: dict[str, Any], path: PathLike) -> Path | None:
    """Write a model's `to_dict()`, which names its `kind`. Gives where the model that it replaced is kept."""
    check_model_output(path)
    text = json.dumps({"version": 1, **stored}, allow_nan=False) + "\n"
    if len(text) > MAX_MEGABYTES * 2**20:
        raise ModelError(f"This model is over the limit of {MAX_MEGABYTES} MB. Use fewer hidden units.")
    try:
        return write_keeping_old(Path(path), text.encode())
    except OSError as error:
        raise ModelError(f"Cannot write {explain(error)}") from error


def amend(path: Path, **parts: Any) -> None:
    """Change parts of a saved model that leave its net as it is, so that no older copy need be kept."""
    with lock_for(path):
        write_whole(path, (json.dumps(read(path) | parts) + "\n").encode())


def check_model_output(path: PathLike) -> None:
    """Refuse a place where a model cannot go, or where it would replace anything but a model."""
    check_output(Path(path), "a model", _is_model, ModelError)
    try:
        check_writable(Path(path))
    except OSError as error:
        raise ModelError(f"Cannot write {explain(error)}") from error


def _is_model(path: Path) -> bool:
    try:
        return read(path)["kind"] in KINDS
    except ModelError:
        return False


def numbers(
    stored: dict[str, Any], name: str, shape: tuple[int | None, ...], largest: float = 1e30
) -> NDArray[np.float64]:
    """stored[name] as an array of finite numbers. None in `shape` allows any length above 0."""
    # As objects, since one long text among numbers would make numpy give them all that much room.
    array = np.array(stored[name], object)
    kinds = set(map(type, array.ravel()))
    if list in kinds:
        raise ModelError(f"{name!r} has the wrong shape: its rows differ in length")
    if not kinds <= {int, float} or not (np.abs(array.astype(float)) < largest).all():
        raise ModelError(f"{name!r} holds NaN, or something else that is not an ordinary number")
    fits = array.ndim == len(shape) and all(
        wanted in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    )
    if not fits or array.size == 0:
        needed = " x ".join("N" if length is None else str(length) for length in shape) or "one number"
        found = " x ".join(map(str, array.shape)) or "one number"
        raise ModelError(f"{name!r} has the wrong shape: {found}, where {needed} is needed")
    return array.astype(np.float64)


def read(path: Path) -> dict[str, Any]:
    """The JSON object in a model file of any version."""
    if not path.is_file():
        problem = "is not a file" if path.exists() else "does not exist"
        raise ModelError(f"The model {path} {problem}. Check the name. {RETRAIN}")
    if path.stat().st_size > MAX_MEGABYTES * 2**20:
        raise ModelError(f"{path} is too large to be a model: the limit is {MAX_MEGABYTES} MB. {RETRAIN}")
    try:
        content = path.read_bytes()
        if content.count(b"[") + content.count(b"{") > _MOST_LISTS:
            raise RecursionError
        stored = json.loads(content)
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check that you may open it.") from error
    except RecursionError:
        raise ModelError(f"{path} is nested too deeply or widely to be a model. {RETRAIN}") from None
    except ValueError as error:
        if isinstance(error, json.JSONDecodeError) and error.doc.lstrip().startswith("{"):
            raise ModelError(
                f"{path} is cut short or damaged, at line {error.lineno}, column {error.colno}. "
                "Copy it again, or train the model again."
            ) from None
        raise ModelError(f"{path} is not a model, since it is not JSON. {RETRAIN}") from None
    if not isinstance(stored, dict) or type(stored.get("version")) is not int or stored["version"] < 1:
        raise ModelError(f"{path} is JSON, but not a model: it has no version number. {RETRAIN}")
    stored["kind"] = str(stored.get("kind", "unknown"))
    return stored
