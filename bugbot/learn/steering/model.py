"""A net that answers with a direction, and says how far to trust it."""

import copy
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.errors import ModelError
from bugbot.learn import bump, packing, scaling
from bugbot.learn.model import BumpModel
from bugbot.learn.net import Array, Loss, Net, squared_errors, squared_loss
from bugbot.learn.optimise import Adam, HeldOut, OnEpoch, measuring, train
from bugbot.learn.ranges import are_ranges
from bugbot.learn.rows import check_examples, evenly, mean_error, names_for
from bugbot.learn.scaling import Scaling
from bugbot.learn.steering.driver import RULES, RangeDriver
from bugbot.pilot import Driver
from bugbot.pilot.driver import OnBoard
from bugbot_firmware.dimensions import NO_RETURN, READINGS

_HIDDEN, _RATE = 64, 0.01
_STEPS, _LEAST_EPOCHS, _MOST_EPOCHS = 11_000, 10, 500
NEAREST = 6.0  # cm; all nearer ranges are alike to the net
_SAMPLE_NUMBERS, _LEAST_SAMPLE = 20_000 * READINGS, 1000
_MOST_COPIED = 4_000_000  # numbers; a larger table of inputs is not held twice


class Steering(BumpModel):
    """Learns a number, such as the steering, from any number of inputs.

        model = Steering().fit(readings, steering)
        model.predict(robot.readings()), model.confidence(robot.readings())

    The first 30 outputs make a bump at the answer, and the rest rebuild the inputs (see `bump`).
    Options that are left out are chosen from the data. NaN is a dropped reading.
    """

    scaling: Scaling

    def __init__(
        self, hidden: int | None = None, epochs: int | None = None, batch: int | None = None, seed: int = 0
    ) -> None:
        super().__init__(hidden=hidden, epochs=epochs, batch=batch, seed=seed)
        self.hidden, self.epochs, self.batch, self.seed = hidden, epochs, batch, seed

    def fit(
        self,
        X: ArrayLike,
        steering: ArrayLike,
        on_epoch: OnEpoch | None = None,
        input_names: Sequence[str] | None = None,
        *,
        held_out: HeldOut | None = None,
        scale: Scaling | None = None,
        nonsense: Array | None = None,
    ) -> "Steering":
        """Learn from rows of inputs, with an answer for each. If `on_epoch` raises, nothing changes.

        For the rows in `nonsense`, the net learns to make no bump, and so to have no confidence.
        """
        rows, targets = check_examples(X, steering)
        draft = copy.copy(self)
        draft.inputs, draft.input_names = rows.shape[1], names_for(rows, input_names)
        draft.low, draft.high = low, high = float(targets.min()), float(targets.max())
        draft.scaling = scale or _choose_scaling(rows)
        nearest = np.rint((targets - low) / (high - low) * (len(bump.CENTRES) - 1)).astype(int)
        x, answers = draft.scaling(rows), bump.templates().rows.take(nearest, axis=0)
        if nonsense is not None:
            x = np.concatenate([x, draft.scaling(nonsense)])
            answers = np.concatenate([answers, np.tile(bump.shrug(), (len(nonsense), 1))], dtype=np.float32)

        rng = np.random.default_rng(self.seed)
        batch = self.batch or int(np.clip(len(x) // 16, 16, 256))
        draft.net = Net.random(x.shape[1], self.hidden or _HIDDEN, bump.OUTPUTS + x.shape[1], rng)
        draft.net.w2 *= 0.1  # a bump is mostly zeros, so start quietly
        loss, wanted = _loss_and_targets(x, answers)
        draft.losses = train(
            Adam(draft.net, _RATE),
            loss,
            x,
            wanted,
            epochs=self.epochs or int(np.clip(_STEPS * batch // len(x), _LEAST_EPOCHS, _MOST_EPOCHS)),
            batch=batch,
            rng=rng,
            on_epoch=measuring(
                held_out, lambda some, truth: mean_error(draft.predict(some), truth), on_epoch
            ),
        )
        draft.trust = bump.Trust.from_familiar(*draft._look(evenly(rows, _enough(rows)))[1:])
        vars(self).update(vars(draft))
        return self

    def predict(self, X: ArrayLike) -> Any:
        """The answer, in the units that it was taught: a float for one row, an array for many."""
        rows = self._checked(X)
        best = bump.templates().closest(self._activity(rows)[1])
        return self._in_units(best if rows.ndim == 2 else int(best))

    def make_driver(self, speed: float, moves: Mapping[str, str], onboard: bool) -> Driver:
        self.check_fits_robot()
        self._refuse_moves(moves)
        driver = RangeDriver(self.answer, speed)
        return OnBoard(driver, self.pack()) if onboard else driver

    def pack(self) -> bytes:
        """The net and its driver's rules, as the firmware takes them."""
        return packing.pack_steering(self.net, self.scaling, self.low, self.high, self.trust, RULES)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"input_names": self.input_names, "scaling": self.scaling.to_dict()}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "Steering":
        model = cls()
        model._take_stored(stored)
        model.inputs, outputs = model.net.inputs, model.net.outputs
        if outputs != bump.OUTPUTS + model.inputs:
            raise ModelError(f"it has {outputs} outputs, where {bump.OUTPUTS + model.inputs} are needed")
        model.input_names = model._stored_names(stored)
        model.scaling = scaling.from_dict(stored["scaling"], model.inputs)
        return model

    def _activity(self, row: Array) -> tuple[Array, Array]:
        hidden, outputs = self.net.forward(self.scaling(row))
        return hidden, outputs[..., : bump.OUTPUTS]

    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        x = self.scaling(rows)
        _, outputs = self.net.forward(x)
        best, oare = bump.templates().match(outputs[:, : bump.OUTPUTS])
        irre = bump.rebuilding_error(x, outputs[:, bump.OUTPUTS :] / bump.rebuilding_gain(self.inputs))
        return self._in_units(best), oare, irre

    def _in_units(self, best: Any) -> Any:
        share = best / (len(bump.CENTRES) - 1)
        return self.low * (1 - share) + self.high * share


def _loss_and_targets(x: Array, answers: Array) -> tuple[Loss, Array]:
    """The loss and the targets that teach a net to give these answers, and to rebuild its inputs."""
    gain = bump.rebuilding_gain(x.shape[1])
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


def _choose_scaling(rows: Array) -> Scaling:
    if are_ranges(rows):
        return scaling.logarithmic(rows.shape[1], NEAREST, NO_RETURN)
    return scaling.standard(evenly(rows, _enough(rows)))
