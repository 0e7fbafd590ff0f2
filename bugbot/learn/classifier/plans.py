"""How a classifier is trained: the lesson's way, or the way that suits the data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn import scaling
from bugbot.learn.classifier.holdout import splits
from bugbot.learn.classifier.thresholds import stepped
from bugbot.learn.net import Array, Net, softmax_loss
from bugbot.learn.optimise import Adam, Descent, OnEpoch, train
from bugbot.learn.ranges import roughen, turn_grids
from bugbot.learn.rows import evenly
from bugbot.learn.scaling import Scaling
from bugbot_firmware.dimensions import NO_RETURN, READINGS, ZONES

# Each makes a scaling from some rows and their labels' numbers.
SCALINGS: dict[str, Callable[[Array, Array], Scaling]] = {
    "standard": lambda x, _: scaling.standard(x),
    "quantile": lambda x, _: scaling.quantile(x),
    "steps": stepped,
    "log": lambda x, _: scaling.logarithmic(x.shape[1], 4, _furthest(x)),
    "lesson": lambda x, _: scaling.fixed(x.shape[1], 30, 20),
    "hundredth": lambda x, _: scaling.fixed(x.shape[1], 0, 100),
    "none": lambda x, _: scaling.fixed(x.shape[1], 0, 1),
}
MOST_WEIGHTS = 1_000_000
SAMPLE_NUMBERS = 150_000  # scalings and trials look at no more of the data than this
ROUGH_NUMBERS = 12_000_000  # memory for roughened copies of the data, which epochs take in turn
MOST_STEPS = 12_000
FEWEST_FOR_TRIALS = 60


@dataclass(frozen=True)
class Plan:
    """Everything that decides how one net is trained."""

    hidden: int
    epochs: int
    batch: int
    rate: float
    scaling: str
    seed: int = 0
    lesson: bool = False  # the lesson's starting weights and plain descent, instead of Adam
    decay: float = 0.0
    sparsity: float = 0.0
    smoothing: float = 0.0
    rough_copies: int = 0  # with noise and dropped zones
    turned: bool = False  # those copies are mirrored and turned too

    def start(self, x: Array, classes: Array) -> tuple[Scaling, Net]:
        """The scaling for these rows, and an untrained net."""
        inputs, outputs = x.shape[1], int(classes.max()) + 1
        if (inputs + outputs) * self.hidden > MOST_WEIGHTS:
            raise ModelError(f"That net would have over {MOST_WEIGHTS:,} weights. Use fewer hidden units.")
        sample = _sample(x)
        scale = SCALINGS[self.scaling](x[sample], classes[sample])
        if not self.lesson:
            rng = np.random.default_rng(self.seed)
            net = Net.random(inputs, self.hidden, outputs, rng)
            net.b1[:] = rng.uniform(-1, 1, self.hidden)  # so that the units bend in different places
            return scale, net
        net = Net(inputs, self.hidden, outputs, np.float64)
        random = np.random.RandomState((self.seed + 1) % 2**32)  # the lesson's seed is 1, and our first is 0
        net.w1[:] = random.randn(*net.w1.shape) * 0.5
        net.w2[:] = random.randn(*net.w2.shape) * 0.5
        return scale, net

    def train(
        self, scale: Scaling, net: Net, x: Array, classes: Array, on_epoch: OnEpoch | None = None
    ) -> list[float]:
        rng = np.random.default_rng([self.seed, 1])
        # Small copies are quicker made in bulk.
        together = max(1, min(self.rough_copies, 2048 // len(x)))

        @cache
        def copies(_number: int) -> Array:
            rows = np.tile(x, (together, 1))
            return scale(roughen(turn_grids(rows, rng) if self.turned else rows, rng)).reshape(-1, *x.shape)

        def rough(epoch: int) -> Array:
            number, place = divmod(epoch % self.rough_copies, together)
            copy: Array = copies(number)[place]
            return copy

        adam = Adam(net, self.rate, self.decay, self.sparsity, self.smoothing)
        return train(
            Descent(net, self.rate) if self.lesson else adam,
            softmax_loss,
            rough if self.rough_copies else scale(x),
            classes,
            epochs=self.epochs,
            batch=self.batch,
            rng=rng,
            settle=not self.lesson,
            on_epoch=on_epoch,
        )


def lesson_plan(rows: int, given: dict[str, object]) -> Plan:
    """BugBotLab's lesson 8.4, but for the settings given."""
    plan = Plan(hidden=8, epochs=300, batch=rows, rate=0.5, scaling="lesson", lesson=True)
    return replace(plan, **given)  # type: ignore[arg-type]


def suits_ranges(x: Array, classes: Array, given: dict[str, object]) -> bool:
    """For 16 unnamed columns that look like the robot's: false if its recipe makes twice the mistakes."""
    if len(x) < FEWEST_FOR_TRIALS or not _may_search(given) or np.any(x == NO_RETURN):
        return True
    sized = {"hidden": 32, "batch": 128, **given, "epochs": 1}
    ours, plain = (default_plan(x, classes, ranges, sized) for ranges in (True, False))
    misses, tested = _misses([replace(ours, rough_copies=60), plain], x, classes, steps=400)
    return not (misses[0] > max(2 * misses[1], tested / 5) and _is_clear(*misses))


def default_plan(x: Array, classes: Array, ranges: bool, given: dict[str, object]) -> Plan:
    """The settings given, and the rest chosen from the data."""
    rows, inputs = x.shape
    plan = Plan(
        hidden=64 if inputs == ZONES and ranges else 32,
        epochs=0,
        batch=128 if rows < 20_000 else 256,
        rate=min(0.02, 0.1 / math.sqrt(inputs)),
        scaling="log" if ranges and inputs == READINGS else "standard",
        decay=min(0.1 / rows, 1e-4 if ranges else 1e-3),  # noise already keeps a net on ranges smooth
    )
    plan = replace(plan, **given)  # type: ignore[arg-type]
    may_search = _may_search(given)

    def lasting(plan: Plan, steps: int) -> Plan:
        return plan if "epochs" in given else _lasting(plan, rows, steps)

    plan = lasting(plan, min(max(rows // 2, 3000 if ranges else 1000), MOST_STEPS))
    if ranges:
        most = max(1, ROUGH_NUMBERS // x.size)
        plan = replace(plan, rough_copies=most if may_search else min(most, 1 + plan.epochs // 11))
    if not may_search or rows < FEWEST_FOR_TRIALS:
        return plan
    if ranges and inputs == READINGS:
        return plan
    if ranges:
        # Turning helps only if the labels survive it, and leaves far more to learn.
        return _best([plan, lasting(replace(plan, turned=True), MOST_STEPS)], x, classes, steps=1500)
    rivals = [replace(plan, scaling="quantile", sparsity=0.003), replace(plan, scaling="steps", decay=0.0)]
    if "scaling" in given:
        rivals = [replace(plan, sparsity=0.003)]
    # A smooth net is slower to learn, but less fooled by noise. It comes first, so it wins a tie.
    smooth = lasting(replace(plan, smoothing=min(0.01, 10 / rows)), min(max(rows // 2, 3000), MOST_STEPS))
    return _best([smooth, plan, *rivals], x, classes, steps=400)


def _may_search(given: dict[str, object]) -> bool:
    """Whoever fixes the whole size of the job wants just that job done, with no trials."""
    return not {"hidden", "epochs", "batch"} <= given.keys()


def _best(plans: list[Plan], x: Array, classes: Array, steps: int) -> Plan:
    return plans[_misses(plans, x, classes, steps)[0].argmin()]


def _misses(plans: list[Plan], x: Array, classes: Array, steps: int) -> tuple[Array, int]:
    """Train each plan briefly. Gives their mistakes on blocks of unseen rows, and how many those are."""
    sample = _sample(x)
    x, classes = x[sample], classes[sample]
    misses, rows_tested = np.zeros(len(plans)), 0
    for learnt, tested in splits(x, classes, np.zeros(len(x), int), 3):
        for number, plan in enumerate(plans):
            trial = _lasting(replace(plan, rough_copies=min(plan.rough_copies, 60)), len(learnt), steps)
            scale, net = trial.start(x[learnt], classes[learnt])
            trial.train(scale, net, x[learnt], classes[learnt])
            misses[number] += np.sum(net.forward(scale(x[tested]))[1].argmax(axis=1) != classes[tested])
        rows_tested += len(tested)
        best, second = np.sort(misses)[:2]
        if rows_tested >= 1000 or _is_clear(second, best):
            break
    return misses, rows_tested


def _is_clear(more: float, fewer: float) -> bool:
    """Whether two counts of mistakes differ by more than luck would give."""
    return more - fewer > 3 * math.sqrt(more + fewer)


def _furthest(x: Array) -> float:
    """Where a log scale ends: only just past every wall, as a dropped zone is put there too."""
    return float(np.clip(1.25 * x.max(initial=0, where=x < NO_RETURN), 120, NO_RETURN))


def _lasting(plan: Plan, rows: int, steps: int) -> Plan:
    return replace(plan, epochs=math.ceil(steps / math.ceil(rows / plan.batch)))


def _sample(x: Array) -> Array:
    return evenly(np.arange(len(x)), min(max(SAMPLE_NUMBERS // x.shape[1], 256), 6000))
