"""A net that answers with a direction, and says how far to trust it."""

from collections.abc import Callable, Sequence
from functools import cache
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.data.columns import READING_NAMES
from bugbot.errors import DataError, ModelError
from bugbot.learn import bump, model_file, scaling
from bugbot.learn.classifier import LIMITS
from bugbot.learn.net import Array, Loss, Net, squared_errors, squared_loss
from bugbot.learn.ranges import are_ranges
from bugbot.learn.samples import LARGEST_READING, as_numbers, evenly, training_rows
from bugbot.learn.training import Adam, OnEpoch, train
from bugbot_firmware.dimensions import NO_RETURN, READINGS

OnDraft = Callable[[Callable[[Array], Array]], None]

ROBOT_INPUTS = list(READING_NAMES)
_HIDDEN, _RATE = 64, 0.01
_STEPS, _LEAST_EPOCHS, _MOST_EPOCHS = 11_000, 10, 500
_NEAR, _FAR = 6.0, 85.0  # cm; anything further reads like a dropped zone, and matters little for steering
_REBUILDING = 0.1  # scales the rebuilt inputs down, so that most of the net's effort goes to steering
_NONSENSE = 0.08  # extra rows, as a share, on which the net learns to shrug
_BLOCKED = 28.0  # cm; a wall square across the way, and this near, is not a bend
_SAMPLE_NUMBERS, _LEAST_SAMPLE = 20_000 * READINGS, 1000
_MOST_COPIED = 4_000_000  # numbers; a larger table of inputs is not held twice


class Steering:
    """Learns a number, such as the steering, from any number of inputs.

        model = Steering().fit(readings, steering)
        model.predict(robot.readings()), model.confidence(robot.readings())

    The first 30 outputs make a bump at the answer, and the rest rebuild the inputs (see `bump`).
    Options that are left out are chosen from the data. NaN is a dropped reading.
    """

    kind = "steering"

    def __init__(
        self, hidden: int | None = None, epochs: int | None = None, batch: int | None = None, seed: int = 0
    ) -> None:
        for name, value in {"hidden": hidden, "epochs": epochs, "batch": batch, "seed": seed}.items():
            low, high = LIMITS[name]
            if value is not None and not (isinstance(value, Integral) and low <= int(value) <= high):
                raise ModelError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
        self.hidden, self.epochs, self.batch, self.seed = hidden, epochs, batch, seed
        self.inputs = 0  # until it is trained
        self.input_names: list[str] | None = None
        self.losses: list[float] = []

    def fit(
        self,
        X: ArrayLike,
        steering: ArrayLike,
        on_epoch: OnEpoch | None = None,
        input_names: Sequence[str] | None = None,
        on_draft: OnDraft | None = None,
    ) -> "Steering":
        """Learn from rows of inputs, with an answer for each. Name the robot's readings r0 to r15.

        After each epoch, `on_draft` is given a function that answers rows as the net then stands.
        """
        rows, targets = check_examples(X, steering)
        names = None if input_names is None else list(input_names)
        if names is not None and len(names) != rows.shape[1]:
            raise DataError(f"There are {len(names)} input names for {rows.shape[1]} inputs. Name each once.")
        low, high = float(targets.min()), float(targets.max())
        nearest = np.rint((targets - low) / (high - low) * (len(bump.CENTRES) - 1)).astype(int)
        rng = np.random.default_rng(self.seed)
        scale = _choose_scaling(rows, names)
        x, answers = scale(rows), _templates().take(nearest, axis=0)
        if are_robot_readings(rows, names):
            nonsense = scale(_nonsense(round(_NONSENSE * len(x)), rng))
            x = np.concatenate([x, nonsense])
            answers = np.concatenate([answers, np.tile(bump.shrug(), (len(nonsense), 1))], dtype=np.float32)

        batch = self.batch or int(np.clip(len(x) // 16, 16, 256))
        epochs = self.epochs or int(np.clip(_STEPS * batch // len(x), _LEAST_EPOCHS, _MOST_EPOCHS))
        net = Net.random(x.shape[1], self.hidden or _HIDDEN, bump.OUTPUTS + x.shape[1], rng)
        net.w2 *= 0.1  # a bump is mostly zeros, so start quietly
        draft = Steering()  # a cancelled training must leave this model as it was
        draft._adopt(net, scale, low, high, names)
        loss, wanted = _loss_and_targets(x, answers)
        self.losses = train(
            Adam(net, _RATE),
            loss,
            x,
            wanted,
            epochs=epochs,
            batch=batch,
            rng=rng,
            on_epoch=after_each_epoch(on_epoch, on_draft, draft._steering),
        )
        self._adopt(net, scale, low, high, names)
        _, oare, irre = self._look(evenly(rows, _enough(rows)))
        self.trust = bump.Trust.from_familiar(oare, irre)
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The answer, in the units that it was taught: a float for one row, an array for many."""
        return self._steering(self._checked(X))

    def confidence(self, X: ArrayLike) -> Any:
        """From 0 to 1. Under 0.5 the input is unlike those it learnt from, or the net is of two minds."""
        return self.answer(X)[1]

    def answer(self, X: ArrayLike) -> tuple[Any, Any]:
        """`predict` and `confidence`, from one pass through the net."""
        rows = self._checked(X)
        steering, oare, irre = self._look(np.atleast_2d(rows))
        confidence = self.trust.confidence(oare, irre)
        return (steering.item(), confidence.item()) if rows.ndim == 1 else (steering, confidence)

    def save(self, path: model_file.PathLike) -> None:
        model_file.save(self.to_dict(), path)

    def to_dict(self) -> dict[str, Any]:
        self._check_trained()
        return {
            "kind": self.kind,
            "input_names": self.input_names,
            "scaling": self.scaling.to_dict(),
            "range": [self.low, self.high],
            "trust": [self.trust.oare, self.trust.irre],
            "net": self.net.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Steering":
        net, names = Net.from_dict(stored["net"]), stored["input_names"]
        low, high = model_file.numbers(stored, "range", (2,)).tolist()
        limits = model_file.numbers(stored, "trust", (2,)).tolist()
        if net.outputs != bump.OUTPUTS + net.inputs:
            raise ModelError(f"it has {net.outputs} outputs, where {bump.OUTPUTS + net.inputs} are needed")
        if low >= high or min(limits) < 1e-6:
            raise ModelError("its 'range' or its 'trust' is impossible")
        if names is not None and (
            not isinstance(names, list) or list(map(type, names)) != [str] * net.inputs
        ):
            raise ModelError(f"'input_names' is not a list of {net.inputs} names")
        model = cls()
        model._adopt(net, scaling.from_dict(stored["scaling"], net.inputs), low, high, names)
        model.trust = bump.Trust(*limits)
        return model

    def _adopt(
        self, net: Net, scale: scaling.Scaling, low: float, high: float, names: list[str] | None
    ) -> None:
        self.net, self.scaling, self.low, self.high = net, scale, low, high
        self.inputs, self.input_names = net.inputs, names
        self._templates = bump.Templates(_templates())
        self._answers = np.linspace(low, high, len(bump.CENTRES))

    def _checked(self, X: ArrayLike) -> Array:
        self._check_trained()
        rows = as_numbers(X)
        if rows.shape[-1] != self.inputs:
            raise ModelError(
                f"This model takes rows of {self.inputs} inputs, but was given {rows.shape[-1]}. "
                "Give it the same readings that it was trained on."
            )
        return rows

    def _steering(self, rows: Array) -> Any:
        _, outputs = self.net.forward(self.scaling(rows))
        best = self._templates.closest(outputs[..., : bump.OUTPUTS])
        return self._answers[best] if rows.ndim == 2 else self._answers.item(best)

    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        """Each row's answer, OARE and IRRE."""
        x = self.scaling(rows)
        _, outputs = self.net.forward(x)
        best, oare = self._templates.match(outputs[:, : bump.OUTPUTS])
        irre = bump.rebuilding_error(x, outputs[:, bump.OUTPUTS :] / rebuilding_gain(self.inputs))
        return self._answers[best], oare, irre

    def _check_trained(self) -> None:
        if not self.inputs:
            raise ModelError("This model has not been trained yet. Call fit(X, steering) first.")


def after_each_epoch(
    on_epoch: OnEpoch | None, on_draft: OnDraft | None, answer: Callable[[Array], Array]
) -> OnEpoch:
    """One listener that hands `answer` to `on_draft`, and then tells `on_epoch`."""

    def tell(epoch: int, epochs: int, loss: float) -> None:
        if on_draft:
            on_draft(answer)
        if on_epoch:
            on_epoch(epoch, epochs, loss)

    return tell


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


def are_robot_readings(rows: Array, names: list[str] | None) -> bool:
    """Whether these are known to be the robot's 16 readings: by their names, and by their look."""
    return names == ROBOT_INPUTS and are_ranges(rows)


def _loss_and_targets(x: Array, answers: Array) -> tuple[Loss, Array]:
    """The loss and the targets that teach a net to give these answers, and to rebuild its inputs."""
    gain = rebuilding_gain(x.shape[1])
    if x.size <= _MOST_COPIED:
        return squared_loss, np.hstack([answers, x * gain])

    def loss(outputs: Array, rows: Array) -> tuple[float, Array]:
        rebuilt = x.take(rows, axis=0)
        rebuilt *= gain
        outputs[:, : bump.OUTPUTS] -= answers.take(rows, axis=0)
        outputs[:, bump.OUTPUTS :] -= rebuilt
        return squared_errors(outputs)

    return loss, np.arange(len(x))


def _enough(rows: Array) -> int:
    """How many of these rows are enough to measure their spread, or the net's usual errors."""
    return max(_SAMPLE_NUMBERS // rows.shape[1], _LEAST_SAMPLE)


def _choose_scaling(rows: Array, names: list[str] | None) -> scaling.Scaling:
    if not are_ranges(rows):
        return scaling.standard(evenly(rows, _enough(rows)))
    far = _FAR if are_robot_readings(rows, names) else NO_RETURN
    return scaling.logarithmic(rows.shape[1], _NEAR, far)


def _nonsense(count: int, rng: np.random.Generator) -> Array:
    """Readings that no track gives: noise, a wall square across the way, or no wall anywhere."""
    furthest = np.exp(rng.uniform(np.log(_NEAR), np.log(NO_RETURN), (count, 1)))
    noise = rng.uniform(0, furthest, (count, READINGS))
    wall = rng.uniform(_NEAR, _BLOCKED, (count, 1)) * rng.normal(1, 0.03, (count, READINGS))
    kind = rng.random((count, 1))
    return np.select([kind < 0.07, kind < 0.3], [NO_RETURN, wall], noise)


@cache
def _templates() -> Array:
    return bump.bumps(bump.CENTRES).astype(np.float32)


def rebuilding_gain(inputs: int) -> float:
    """However many inputs there are, rebuilding them takes the same share of the loss."""
    return float(_REBUILDING * np.sqrt(READINGS / inputs))


def _as_steering(values: ArrayLike) -> Array:
    try:
        return as_numbers(values).astype(np.float64)
    except DataError:
        raise DataError("The steering must be one number for each row. For words, use Classifier.") from None
