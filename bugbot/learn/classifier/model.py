"""A net that names what it sees, and says how far to trust it."""

import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from numbers import Real
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.errors import ModelError
from bugbot.files import PathLike
from bugbot.learn import model_file, packing, scaling
from bugbot.learn.classifier import plans
from bugbot.learn.classifier.driver import LabelDriver, choose_moves
from bugbot.learn.classifier.novelty import Familiar
from bugbot.learn.model import Model
from bugbot.learn.net import Array, Net, softmax, softmax_loss
from bugbot.learn.optimise import HeldOut, OnEpoch, diverged, measuring
from bugbot.learn.ranges import are_ranges, are_unnamed
from bugbot.learn.rows import Label, evenly, is_label, names_for, number_labels, training_rows
from bugbot.learn.scaling import Scaling
from bugbot.pilot import Driver
from bugbot.pilot.driver import MOVES, OnBoard
from bugbot_firmware.dimensions import NO_RETURN, READINGS


class Classifier(Model):
    """Learns to give rows of readings a label.

        model = Classifier().fit([[50, 52], [9, 10]], ["open", "wall"])
        model.predict([11, 12])     # "wall"

    Settings left out are chosen from the data. `recipe="lesson"` starts from the lesson's instead.
    `scaling` is one of standard, quantile, blend, shared, steps, log, lesson, hundredth or none.
    """

    kind = "classifier"
    _labels: list[Label]
    scaling: Scaling
    familiar: Familiar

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
        given = dict(hidden=hidden, epochs=epochs, batch=batch, seed=seed, rate=rate, scaling=scaling)  # noqa: C408
        super().__init__(**given)
        self.settings: dict[str, Any] = {name: value for name, value in given.items() if value is not None}
        self.recipe = recipe or "default"
        _check_settings(self.settings, self.recipe)
        self.moves: dict[str, str] = {}  # by label; they are saved with the net
        self.plan: plans.Plan | None = None  # the settings that the last `fit` used

    @property
    def labels(self) -> list[Label]:
        self._check_trained()
        return list(self._labels)

    def fit(
        self,
        X: ArrayLike,
        labels: Iterable[Any],
        on_epoch: OnEpoch | None = None,
        *,
        input_names: Sequence[str] | None = None,
        held_out: HeldOut | None = None,
    ) -> "Classifier":
        """Learn from rows of readings and a label for each. NaN is a dropped reading.

        `on_epoch(epoch, epochs, loss)` follows the training; if it raises, the model stays as it was.
        """
        x, draft = training_rows(X), copy.copy(self)
        draft._labels, classes = number_labels(labels, len(x))
        draft.moves = {label: move for label, move in self.moves.items() if label in map(str, draft._labels)}
        draft.inputs, draft.input_names = x.shape[1], names_for(x, input_names)
        ranges = are_ranges(evenly(x, 256), draft.input_names)
        if ranges and draft.inputs == READINGS and are_unnamed(draft.input_names) and self.recipe != "lesson":
            ranges = plans.suits_ranges(x, classes, self.settings)
        if ranges:
            x = np.fmin(x, NO_RETURN)
        if self.recipe == "lesson":
            draft.plan = plan = plans.lesson_plan(len(x), self.settings)
        else:
            draft.plan = plan = plans.default_plan(x, classes, ranges, self.settings)
        draft.scaling, draft.net = plan.start(x, classes)
        draft.familiar = Familiar.fit(x, classes, ranges)
        draft.losses = plan.train(
            draft.scaling, draft.net, x, classes, measuring(held_out, draft._loss, on_epoch)
        )
        if "rate" in self.settings and _never_settled(draft.losses, len(draft._labels)):
            raise diverged(plan.rate)
        vars(self).update(vars(draft), history=None)
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The label of one row, or an array of labels for many."""
        return self._label(self._forward(self._checked(X))[1])

    def probabilities(self, X: ArrayLike) -> Array:
        """The net's share for each of `labels`. Unlike `confidence`, it does not notice unfamiliar input."""
        return softmax(self._forward(self._checked(X))[1].astype(float))

    def answer(self, X: ArrayLike) -> tuple[Any, Any]:
        x = self._checked(X)
        shares = self.probabilities(x)
        confidence = shares.max(axis=-1) * self.familiar(np.atleast_2d(x))
        return self._label(shares), confidence if x.ndim == 2 else float(confidence[0])

    def explain(self, row: ArrayLike) -> dict[str, Any]:
        (answer, confidence), (hidden, _) = self.answer(row), self._forward(self._checked(row))
        lists = {"hidden": hidden.tolist(), "shares": self.probabilities(row).round(3).tolist()}
        return {"answer": answer, "confidence": confidence, "labels": self.labels, **lists}

    def keep_moves_of(self, older: PathLike) -> None:
        """Take the moves that were chosen for the net in that file, if there is one, for the same labels."""
        with suppress(ModelError):
            moves = model_file.read(Path(older)).get("moves")
            if isinstance(moves, dict):
                self.moves = {
                    each: moves[each] for each in map(str, self.labels) if moves.get(each) in [*MOVES]
                }

    def make_driver(self, speed: float, moves: Mapping[str, str], onboard: bool) -> Driver:
        self.check_fits_robot()
        driver = LabelDriver(self.answer, choose_moves(self.labels, {**self.moves, **moves}), speed)
        # Its confidence needs its examples, which stay here.
        return OnBoard(driver, self.pack(moves), paced=True) if onboard else driver

    def pack(self, moves: Mapping[str, str] | None = None) -> bytes:
        """The net and its moves, as the firmware takes them."""
        chosen = choose_moves(self.labels, {**self.moves, **(moves or {})}).values()
        return packing.pack_classifier(self.net, self.scaling, [MOVES[move] for move in chosen])

    def to_dict(self) -> dict[str, Any]:
        self._check_trained()
        return {
            "kind": self.kind,
            "recipe": self.recipe,
            "labels": self.labels,
            "input_names": self.input_names and list(self.input_names),
            "ranges": self.familiar.ranges,
            "scaling": self.scaling.to_dict(),
            "net": self.net.to_dict(),
            "familiar": self.familiar.to_dict(),
            **({"moves": self.moves} if self.moves else {}),
        }

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Classifier":
        model, net, labels = cls(recipe=stored["recipe"]), Net.from_dict(stored["net"]), stored["labels"]
        if not isinstance(labels, list) or not all(map(is_label, labels)):
            raise ModelError("its labels are not a list of words or numbers")
        if not len(labels) == len(set(labels)) == net.outputs:
            raise ModelError(f"it has {len(set(labels))} labels for a net with {net.outputs} outputs")
        model.net, model.inputs, model._labels = net, net.inputs, labels
        model.input_names = model._stored_names(stored)
        model.scaling = scaling.from_dict(stored["scaling"], net.inputs)
        model.familiar = Familiar.from_dict(stored["familiar"], net.inputs, bool(stored["ranges"]))
        model.moves = dict(stored.get("moves", {}))
        if not all(label in map(str, labels) and move in MOVES for label, move in model.moves.items()):
            raise ModelError("its moves do not fit its labels")
        return model

    def _forward(self, x: Array) -> tuple[Array, Array]:
        if self.familiar.ranges and isinstance(self.scaling, scaling.Line):
            x = np.fmin(x, float(NO_RETURN))  # a dropped range is no return; a curve sees to that itself
        return self.net.forward(self.scaling(x))

    def _label(self, outputs: Array) -> Any:
        best = outputs.argmax(-1)
        return np.array(self._labels)[best] if best.ndim else self._labels[best]

    def _loss(self, x: Array, labels: Array) -> float:
        return softmax_loss(self._forward(x)[1], np.searchsorted(self.labels, labels))[0]


def _never_settled(losses: list[float], labels: int) -> bool:
    """Whether the loss ended far above a blind guess's, and not just for want of epochs."""
    end = float(np.mean(losses[-max(len(losses) // 10, 1) :]))
    return end > 2 * math.log(labels) and (end > losses[0] or end > 5 * math.log(labels))


def _check_settings(settings: dict[str, Any], recipe: str) -> None:
    rate = settings.get("rate", 1)
    if not isinstance(rate, Real) or not 0 < float(rate) < math.inf:
        raise ModelError(f"rate must be a number above 0, such as 0.01, not {rate!r}.")
    if settings.get("scaling", "none") not in tuple(plans.SCALINGS):
        raise ModelError(f"There is no scaling {settings['scaling']!r}. Use {', '.join(plans.SCALINGS)}.")
    if recipe not in ("default", "lesson"):
        raise ModelError(f"There is no recipe {recipe!r}. Use default or lesson.")
