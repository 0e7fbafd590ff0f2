"""What all models have in common, and what all those that steer have."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from html import escape
from numbers import Integral
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from bugbot.errors import ModelError
from bugbot.files import PathLike
from bugbot.learn import bump, model_file
from bugbot.learn.history import History
from bugbot.learn.net import Array, Net
from bugbot.learn.rows import as_numbers
from bugbot.pictures import figure
from bugbot.pilot import Driver
from bugbot.pilot.line import DrivingLine
from bugbot_firmware.dimensions import READINGS

LIMITS = {"hidden": (1, 4096), "epochs": (1, 1_000_000), "batch": (1, 10**9), "seed": (0, 2**32 - 1)}


class Model(ABC):
    """A net, with all that it needs to answer rows of inputs."""

    kind: str
    source = "numbers"  # or the kind of images that it takes
    inputs = 0  # until it is trained
    input_names: list[str] | None = None
    net: Net
    history: History | None = None  # from `train_classifier` or `train_steering`; a bare `fit` has none

    def __init__(self, **settings: Any) -> None:
        for name, (low, high) in LIMITS.items():
            value = settings.get(name)
            if value is not None and not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ModelError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
        self.losses: list[float] = []  # one for each epoch

    @abstractmethod
    def predict(self, X: ArrayLike) -> Any:
        """The answer to one row, or an array of answers for many."""

    @abstractmethod
    def answer(self, X: ArrayLike) -> tuple[Any, Any]:
        """`predict` and `confidence` together."""

    @abstractmethod
    def explain(self, row: ArrayLike) -> dict[str, Any]:
        """The answer to one row, with the activity behind it, as plain lists for drawing."""

    @abstractmethod
    def make_driver(self, speed: float, moves: Mapping[str, str], onboard: bool) -> Driver:
        """A driver with a fresh memory, or a ModelError that says why this model cannot drive."""

    @abstractmethod
    def to_dict(self) -> dict[str, Any]: ...

    def confidence(self, X: ArrayLike) -> Any:
        """From 0 to 1. Under 0.5 the input is unlike those it learnt from, or the net is of two minds."""
        return self.answer(X)[1]

    def remembering(self, memory: Array) -> Self:
        """This model, answering as if its memory held that. Most have no memory, and so do not change."""
        return self

    def save(self, path: PathLike) -> Path | None:
        """Write the model as JSON. An older model of that name is kept, and this gives where."""
        history = {"history": self.history.to_dict()} if self.history else {}
        return model_file.save(self.to_dict() | history, path)

    def weights_picture(self) -> tuple[bytes, str]:
        """What it has learnt, as a PNG and a caption."""
        from bugbot.pictures.nets import hidden_weights

        self._check_trained()
        weights, columns, meaning = self._weights_to_show()
        caption = f"What each hidden unit looks for. Each box is one unit. {meaning} excites the unit"
        return hidden_weights(weights, columns), f"{caption} where it is red, and calms it where it is blue."

    def _weights_to_show(self) -> tuple[Array, int | None, str]:
        """A column for each unit; how many of its weights go across a box; and what a large input is."""
        return self.net.w1, None, "It has a square for each reading. A long reading"

    def _repr_html_(self) -> str | None:
        """How Jupyter shows it, once it is trained."""
        from bugbot.pictures.nets import loss_curves

        if not self.inputs:
            return None
        labels = getattr(self, "labels", None)
        job = f"tells apart {', '.join(map(str, labels))}" if labels else "steers"
        parts = [
            f"<p>This net {escape(job)}. It has {self.inputs} inputs and {self.net.hidden} hidden units.</p>",
            figure(*self.weights_picture()),
        ]
        if self.losses:  # a model's file does not keep them
            parts.append(figure(loss_curves({"training": self.losses}), "The loss says how wrong it was."))
        return "".join(parts)

    def check_fits_robot(self) -> None:
        if self.inputs != READINGS:
            raise ModelError(
                f"This model takes {self.inputs} inputs, but the robot gives {READINGS} readings, so it "
                "cannot drive. Train one on data from `bugbot record` or `bugbot collect`."
            )

    def _check_trained(self) -> None:
        if not self.inputs:
            raise ModelError("This model has not been trained yet. Call its fit(), or use bugbot.load.")

    def _checked(self, X: ArrayLike) -> Array:
        rows = as_numbers(X)
        if rows.shape[-1] != self.inputs:
            self._check_trained()
            raise ModelError(
                f"This model takes rows of {self.inputs} inputs, but was given {rows.shape[-1]}. "
                "Give it the same readings that it was trained on."
            )
        return rows

    def _stored_names(self, stored: dict[str, Any]) -> list[str] | None:
        names = stored["input_names"]
        if names is not None and (
            not isinstance(names, list) or list(map(type, names)) != [str] * self.inputs
        ):
            raise ModelError(f"its input names do not fit a net with {self.inputs} inputs")
        return names


class BumpModel(Model):
    """A model that steers: it answers with a bump somewhere from `low` to `high` (see `bump`)."""

    kind = "steering"
    spread = bump.SPREAD
    low: float
    high: float
    trust: bump.Trust

    @abstractmethod
    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        """Each row's answer, OARE and IRRE."""

    @abstractmethod
    def _activity(self, row: Array) -> tuple[Array, Array]:
        """The hidden units, and the outputs that make the bump."""

    def answer(self, X: ArrayLike) -> tuple[Any, Any]:
        rows = self._checked(X)
        steering, oare, irre = self._look(np.atleast_2d(rows))
        confidence = self.trust.confidence(oare, irre)
        return (steering.item(), confidence.item()) if rows.ndim == 1 else (steering, confidence)

    def explain(self, row: ArrayLike) -> dict[str, Any]:
        (answer, confidence), (hidden, outputs) = self.answer(row), self._activity(self._checked(row))
        best = bump.bumps(bump.CENTRES[bump.templates(self.spread).closest(outputs)], self.spread).round(3)
        lists = {"hidden": hidden.tolist(), "bump": outputs.tolist(), "best": best.tolist()}
        return {"answer": answer, "confidence": confidence, **lists}

    def to_dict(self) -> dict[str, Any]:
        self._check_trained()
        limits = {"range": [self.low, self.high], "trust": [self.trust.oare, self.trust.irre]}
        return {"kind": self.kind, **limits, "net": self.net.to_dict()}

    def check_fits_robot(self) -> None:
        if self.source == "numbers":
            super().check_fits_robot()
        if self.low < -1 or self.high > 1:
            raise ModelError(
                f"This model answers from {self.low:g} to {self.high:g}, but the robot steers from -1 to 1. "
                "Scale the steering column to that range, and train again."
            )

    def _take_stored(self, stored: dict[str, Any]) -> None:
        """The reverse of `to_dict`."""
        self.net = Net.from_dict(stored["net"])
        self.low, self.high = model_file.numbers(stored, "range", (2,)).tolist()
        limits = model_file.numbers(stored, "trust", (2,)).tolist()
        if self.low >= self.high or min(limits) < 1e-6:
            raise ModelError("its 'range' or its 'trust' is impossible")
        self.trust = bump.Trust(*limits)

    def _refuse_moves(self, moves: Mapping[str, str]) -> None:
        if moves:
            raise ModelError(
                "Moves are for a classifier's labels, and this is a steering model. Leave out --move."
            )


class Options(NamedTuple):
    """For teaching a net to steer. Those that are left out are chosen from the data."""

    hidden: int | None
    epochs: int | None
    seed: int
    recipe: str


class Taught(NamedTuple):
    model: BumpModel
    views: int = 0  # how many examples were invented
    warnings: Sequence[str] = ()
    line: DrivingLine | None = None  # the driver's own
    predict: Callable[[Array], Array] | None = None  # for the rows that it was taught from, if not its own
