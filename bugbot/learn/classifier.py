"""A net that names what it sees, and says how far to trust it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.errors import DataError, ModelError
from bugbot.learn import model_file, recipes, samples, scaling
from bugbot.learn.net import Array, Net, softmax, softmax_loss
from bugbot.learn.novelty import Familiar
from bugbot.learn.ranges import are_ranges
from bugbot.learn.samples import Label
from bugbot.learn.training import OnEpoch, diverged
from bugbot_firmware.dimensions import NO_RETURN

LIMITS = {"hidden": (1, 4096), "epochs": (1, 1_000_000), "batch": (1, 10**9), "seed": (0, 2**32 - 1)}


@dataclass(frozen=True)
class Trained:
    """All that training leaves behind, and a model file keeps."""

    labels: list[Label]
    scale: scaling.Scaling
    net: Net
    familiar: Familiar


class Classifier:
    """Learns to give rows of readings a label.

        model = Classifier().fit([[50, 52], [9, 10]], ["open", "wall"])
        model.predict([11, 12])     # "wall"

    Settings left out are chosen from the data. `recipe="lesson"` starts from the lesson's instead.
    `scaling` is one of standard, quantile, steps, log, lesson, hundredth or none.
    """

    kind = "classifier"

    def __init__(
        self,
        hidden: int | None = None,
        epochs: int | None = None,
        batch: int | None = None,
        seed: int = 0,
        rate: float | None = None,
        scaling: str | None = None,
        recipe: str | None = None,
    ) -> None:
        settings = {"hidden": hidden, "epochs": epochs, "batch": batch, "seed": seed}
        settings_given = {**settings, "rate": rate, "scaling": scaling}
        self.settings: dict[str, Any] = {k: v for k, v in settings_given.items() if v is not None}
        self.recipe = recipe or "default"
        _check_settings(self.settings, self.recipe)
        self.input_names: list[str] | None = None
        self.plan: recipes.Plan | None = None  # the settings that the last `fit` used
        self.losses: list[float] = []  # one for each epoch
        self.held_out_losses: list[float] = []
        self._trained: Trained | None = None

    def fit(
        self,
        X: ArrayLike,
        labels: Iterable[Any],
        on_epoch: OnEpoch | None = None,
        *,
        input_names: Sequence[str] | None = None,
        held_out: tuple[Array, Array] | None = None,
        on_held_out: Callable[[float], None] | None = None,
    ) -> "Classifier":
        """Learn from rows of readings and a label for each. NaN is a dropped reading.

        `on_epoch(epoch, epochs, loss)` follows the training; if it raises, the model stays as it was.
        `held_out` is (rows, labels) never to learn from, but to measure each epoch, in `held_out_losses`.
        `on_held_out` is told each of those as it comes, just before `on_epoch`.
        """
        x = samples.training_rows(X)
        names, right = samples.number_labels(labels, len(x))
        if input_names is not None and len(input_names) != x.shape[1]:
            raise DataError(f"There are {x.shape[1]} inputs but {len(input_names)} names. Name each input.")
        ranges = are_ranges(samples.evenly(x, 256))
        if ranges:
            x = np.fmin(x, NO_RETURN)
        if self.recipe == "lesson":
            plan = recipes.lesson_plan(len(x), self.settings)
        else:
            plan = recipes.default_plan(x, right, ranges, self.settings)
        scale, net = plan.start(x, right)
        trained = Trained(names, scale, net, Familiar.fit(x, right, ranges))
        held_out_losses: list[float] = []
        if held_out is not None:
            on_epoch = _measuring(trained, *held_out, held_out_losses, on_held_out, on_epoch)
        losses = plan.train(scale, net, x, right, on_epoch)
        if "rate" in self.settings and _never_settled(losses, len(names)):
            raise diverged(plan.rate)
        self._trained, self.plan, self.losses, self.held_out_losses = trained, plan, losses, held_out_losses
        self.input_names = None if input_names is None else [str(name) for name in input_names]
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The label of one row, or an array of labels for many."""
        trained = self.trained
        best = _outputs(trained, samples.as_numbers(X)).argmax(-1)
        return np.array(trained.labels)[best] if best.ndim else trained.labels[best]

    def probabilities(self, X: ArrayLike) -> Array:
        """The net's share for each of `labels`. Unlike `confidence`, it does not notice unfamiliar input."""
        return softmax(_outputs(self.trained, samples.as_numbers(X)).astype(float))

    def confidence(self, X: ArrayLike) -> Any:
        """0 to 1: low when the net is torn between labels, or the row is unlike any that it learnt from."""
        x = samples.as_numbers(X)
        confidence = self.probabilities(x).max(axis=-1) * self.trained.familiar(np.atleast_2d(x))
        return confidence if x.ndim == 2 else float(confidence[0])

    @property
    def trained(self) -> Trained:
        if self._trained is None:
            raise ModelError("This Classifier is not trained yet. Call fit(X, labels), or use bugbot.load.")
        return self._trained

    @property
    def labels(self) -> list[Label]:
        return list(self.trained.labels)

    @property
    def inputs(self) -> int:
        return self.trained.net.inputs

    @property
    def net(self) -> Net:
        return self.trained.net

    def save(self, path: model_file.PathLike) -> None:
        """Write the model as JSON. It replaces an older model, but never any other file."""
        model_file.save(self.to_dict(), path)

    def to_dict(self) -> dict[str, Any]:
        trained = self.trained
        return {
            "kind": self.kind,
            "recipe": self.recipe,
            "labels": self.labels,
            "input_names": self.input_names and list(self.input_names),
            "ranges": trained.familiar.ranges,
            "scaling": trained.scale.to_dict(),
            "net": trained.net.to_dict(),
            "familiar": trained.familiar.to_dict(),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Classifier":
        net, labels, names = Net.from_dict(stored["net"]), stored["labels"], stored["input_names"]
        if not isinstance(labels, list) or not all(map(samples.is_label, labels)):
            raise ModelError("its labels are not a list of words or numbers")
        if not len(labels) == len(set(labels)) == net.outputs:
            raise ModelError(f"it has {len(set(labels))} labels for a net with {net.outputs} outputs")
        if names is not None and (not isinstance(names, list) or len(names) != net.inputs):
            raise ModelError(f"its input names do not fit a net with {net.inputs} inputs")
        model = cls(recipe=stored["recipe"])
        familiar = Familiar.from_dict(stored["familiar"], net.inputs, bool(stored["ranges"]))
        model._trained = Trained(labels, scaling.from_dict(stored["scaling"], net.inputs), net, familiar)
        model.input_names = names and [str(name) for name in names]
        return model


def _outputs(trained: Trained, x: Array) -> Array:
    if x.shape[-1] != trained.net.inputs:
        raise ModelError(
            f"This model takes {trained.net.inputs} readings a row, but was given {x.shape[-1]}. "
            "Give it the same inputs that it was trained on."
        )
    if trained.familiar.ranges and isinstance(trained.scale, scaling.Line):
        x = np.fmin(x, float(NO_RETURN))  # a dropped range is no return; a curve sees to that itself
    return trained.net.forward(trained.scale(x))[1]


def _measuring(
    trained: Trained,
    x: Array,
    labels: Array,
    losses: list[float],
    tell: Callable[[float], None] | None,
    then: OnEpoch | None,
) -> OnEpoch:
    """An on_epoch that adds the loss on these rows to `losses`."""
    known = np.isin(labels, trained.labels)
    x, right = samples.as_numbers(x)[known], np.searchsorted(trained.labels, np.asarray(labels)[known])

    def measure(epoch: int, epochs: int, loss: float) -> None:
        if len(right):
            losses.append(softmax_loss(_outputs(trained, x), right)[0])
            if tell:
                tell(losses[-1])
        if then:
            then(epoch, epochs, loss)

    return measure


def _never_settled(losses: list[float], labels: int) -> bool:
    """Whether the loss ended far above a blind guess's, and not just for want of epochs."""
    end = float(np.mean(losses[-max(len(losses) // 10, 1) :]))
    return end > 2 * math.log(labels) and (end > losses[0] or end > 5 * math.log(labels))


def _check_settings(settings: dict[str, Any], recipe: str) -> None:
    for name, (low, high) in LIMITS.items():
        value = settings.get(name, low)
        if not isinstance(value, Integral) or not low <= int(value) <= high:
            raise ModelError(f"{name} must be a whole number from {low} to {high:,}, not {value!r}.")
    rate = settings.get("rate", 1)
    if not isinstance(rate, Real) or not 0 < float(rate) < math.inf:
        raise ModelError(f"rate must be a number above 0, such as 0.01, not {rate!r}.")
    if settings.get("scaling", "none") not in tuple(recipes.SCALINGS):
        raise ModelError(f"There is no scaling {settings['scaling']!r}. Use {', '.join(recipes.SCALINGS)}.")
    if recipe not in ("default", "lesson"):
        raise ModelError(f"There is no recipe {recipe!r}. Use default or lesson.")
