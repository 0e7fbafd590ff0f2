"""A net that answers with a direction, and says how far to trust it."""

import copy
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from bugbot.errors import ModelError
from bugbot.learn import bump, packing, scaling
from bugbot.learn.model import BumpModel
from bugbot.learn.net import Array, Net
from bugbot.learn.optimise import HeldOut, OnEpoch, measuring
from bugbot.learn.ranges import are_ranges
from bugbot.learn.rows import check_examples, evenly, mean_error, names_for
from bugbot.learn.scaling import Scaling
from bugbot.learn.steering import plans
from bugbot.learn.steering.driver import Look, RangeDriver
from bugbot.pilot import Driver
from bugbot.pilot.driver import OnBoard
from bugbot_firmware.dimensions import NO_RETURN, READINGS
from bugbot_firmware.integer_net import NUDGER_HIDDEN

_HIDDEN = 64
NEAREST = 6.0  # cm; all nearer ranges are alike to the net
_SAMPLE_NUMBERS, _LEAST_SAMPLE = 20_000 * READINGS, 1000


class Steering(BumpModel):
    """Learns a number, such as the steering, from any number of inputs.

        model = Steering().fit(readings, steering)
        model.predict(robot.readings()), model.confidence(robot.readings())

    The first 30 outputs make a bump at the answer, and the rest rebuild the inputs (see `bump`).
    Options that are left out are chosen from the data. NaN is a dropped reading.
    """

    scaling: Scaling

    nudger: Net | None = None  # from practice: a second net, that adjusts this one's driving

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
        A caller that gives those, or a `scale`, knows its data. Any other table is first tested for how
        much a net may learn from it, and sets its trust on rows that the net has not yet seen.
        """
        rows, targets = check_examples(X, steering)
        draft = copy.copy(self)
        draft.nudger = None
        draft.inputs, draft.input_names = rows.shape[1], names_for(rows, input_names)
        draft.low, draft.high = low, high = float(targets.min()), float(targets.max())
        ranges = scale is None and are_ranges(rows, draft.input_names)
        draft.scaling = scale or _choose_scaling(rows, ranges)
        x, shares = draft.scaling(rows), (targets - low) / (high - low)
        is_unknown = scale is None and nonsense is None

        examples = len(x) + (0 if nonsense is None else len(nonsense))
        plan = plans.Plan(self.hidden or _HIDDEN, self.batch or int(np.clip(examples // 16, 16, 256)))
        # Whoever fixes the whole size of the job wants just that job done, with no trials.
        # Nor do our own ranges get any: the plan that copies a jerky driver most closely drives worse.
        if is_unknown and not ranges and not (self.hidden and self.epochs and self.batch):
            plan = plans.best_plan(plan, x, shares, self.epochs, np.random.default_rng([self.seed, 1]))
        bumps = plan.bumps(x, shares)
        if nonsense is not None:
            x = np.concatenate([x, draft.scaling(nonsense)])
            bumps = np.concatenate([bumps, np.tile(bump.shrug(), (len(nonsense), 1))], dtype=np.float32)

        epochs = self.epochs or plan.epochs(examples)
        unseen = plans.held_back(len(x) if is_unknown and epochs > 1 else 0)
        on_epoch = measuring(held_out, lambda some, truth: mean_error(draft.predict(some), truth), on_epoch)
        draft._learn(plan, rows, x, bumps, unseen, epochs, on_epoch)
        vars(self).update(vars(draft), history=None)
        return self

    def _learn(
        self, plan: plans.Plan, rows: Array, x: Array, bumps: Array, unseen: Array, epochs: int, tell: OnEpoch
    ) -> None:
        """Train, and draw the lines of trust. The `unseen` rows help with those, and only then are learnt."""
        rng = np.random.default_rng(self.seed)
        self.net = plan.start(self.inputs, rng)
        first, seen = epochs - math.ceil(epochs / 8) * bool(len(unseen)), len(x) - len(unseen)
        # They change places with the last rows, so that a large table need not be copied.
        early, late = unseen[unseen < seen], np.setdiff1d(np.arange(seen, len(x)), unseen, True)
        for each in (x, bumps):
            each[early], each[late] = each[late], each[early]

        def after(done: int) -> OnEpoch:
            return lambda epoch, _, loss: tell(done + epoch, epochs, loss)

        self.losses, trusts = plan.train(self.net, x[:seen], bumps[:seen], first, rng, after(0)), []
        if len(unseen):
            trusts.append(bump.Trust.from_familiar(*self._look(rows[unseen])[1:]))
            self.losses += plan.train(self.net, x, bumps, epochs - first, rng, after(first), plans.RATE / 5)
        trusts.append(bump.Trust.from_familiar(*self._look(evenly(rows, _enough(rows)))[1:]))
        self.trust = bump.Trust(max(each.oare for each in trusts), max(each.irre for each in trusts))

    def predict(self, X: ArrayLike) -> Any:
        """The answer, in the units that it was taught: a float for one row, an array for many."""
        rows = self._checked(X)
        best = bump.templates(self.spread).closest(self._activity(rows)[1])
        return self._in_units(best if rows.ndim == 2 else int(best))

    def make_driver(self, speed: float, moves: Mapping[str, str], onboard: bool) -> Driver:
        self.check_fits_robot()
        self._refuse_moves(moves)
        driver = RangeDriver(self, speed)
        return OnBoard(driver, self.pack()) if onboard else driver

    def start_looking(self, robots: int) -> Look:
        """Each call starts a fresh memory, if this kind of net has one."""
        return lambda frame: (self.net_inputs(np.atleast_2d(self._checked(frame.readings))), np.inf)

    def driver(self, speed: float = 80) -> Callable[[Any], tuple[float, float] | None]:
        """A function from each frame to (steering, speed), or None to give up. Its memory starts empty."""
        driver = self.make_driver(speed, {}, False)

        def decide(frame: Any) -> tuple[float, float] | None:
            decision = driver.decide(frame)
            return None if decision.gave_up else (float(decision.steering), float(decision.speed))

        return decide

    def pack(self) -> bytes:
        """The net and its driver's rules, as the firmware takes them."""
        limits = self.low, self.high, self.trust, self.spread
        return packing.pack_steering(self.net, self.nudger, self.scaling, *limits)

    def net_inputs(self, rows: Array, memory: Array | None = None) -> Array:
        """What the net itself is given. This kind has no use for a memory."""
        return self.scaling(rows)

    def answer_inputs(self, x: Array) -> tuple[Array, Array]:
        """The steering and the confidence for rows that `net_inputs` has made."""
        steering, oare, irre = self._judge(x)
        return steering, self.trust.confidence(oare, irre)

    def thoughts(self, x: Array) -> Array:
        """What a nudger is given: the net's inputs, and then its hidden units."""
        return np.hstack([x, np.tanh(x @ self.net.w1 + self.net.b1)])

    def to_dict(self) -> dict[str, Any]:
        stored = super().to_dict() | {"input_names": self.input_names, "scaling": self.scaling.to_dict()}
        return stored | {"version": 2, "nudger": self.nudger.to_dict()} if self.nudger else stored

    def _take_stored(self, stored: dict[str, Any]) -> None:
        super()._take_stored(stored)
        if "nudger" in stored:
            nudger = self.nudger = Net.from_dict(stored["nudger"])
            if (*nudger.w1.shape, nudger.outputs) != (sum(self.net.w1.shape), NUDGER_HIDDEN, 2):
                raise ModelError("its nudger does not fit its net")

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
        hidden, outputs = self.net.forward(self.net_inputs(row))
        return hidden, outputs[..., : bump.OUTPUTS]

    def _look(self, rows: Array) -> tuple[Array, Array, Array]:
        return self._judge(self.net_inputs(rows))

    def _judge(self, x: Array) -> tuple[Array, Array, Array]:
        _, outputs = self.net.forward(x)
        best, oare = bump.templates(self.spread).match(outputs[:, : bump.OUTPUTS])
        irre = bump.rebuilding_error(
            x[:, : self.inputs], outputs[:, bump.OUTPUTS :] / bump.rebuilding_gain(self.inputs)
        )
        return self._in_units(best), oare, irre

    def _in_units(self, best: Any) -> Any:
        share = best / (len(bump.CENTRES) - 1)
        return self.low * (1 - share) + self.high * share


def _enough(rows: Array) -> int:
    """How many of these rows are enough to measure their spread, or the net's usual errors."""
    return max(_SAMPLE_NUMBERS // rows.shape[1], _LEAST_SAMPLE)


def _choose_scaling(rows: Array, ranges: bool) -> Scaling:
    if ranges:
        return scaling.logarithmic(rows.shape[1], NEAREST, NO_RETURN)
    return scaling.standard(evenly(rows, _enough(rows)))
