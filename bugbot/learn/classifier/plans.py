"""How a classifier is trained: the lesson's way, or the way that suits the data."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from bugbot.errors import ModelError
from bugbot.learn import scaling
from bugbot.learn.classifier import grids
from bugbot.learn.classifier.holdout import splits
from bugbot.learn.classifier.thresholds import stepped
from bugbot.learn.net import Array, Net, softmax_loss
from bugbot.learn.optimise import Adam, Descent, OnEpoch, train
from bugbot.learn.ranges import roughen
from bugbot.learn.rows import evenly
from bugbot.learn.scaling import Scaling
from bugbot_firmware.dimensions import NO_RETURN, READINGS, ZONES

# Each makes a scaling from some rows and their labels' numbers.
SCALINGS: dict[str, Callable[[Array, Array], Scaling]] = {
    "standard": lambda x, _: scaling.standard(x),
    "quantile": lambda x, _: scaling.quantile(x),
    "blend": lambda x, _: scaling.blend(x),
    "shared": lambda x, _: scaling.shared(x),
    "steps": stepped,
    "log": lambda x, _: scaling.logarithmic(x.shape[1], 4, _furthest(x)),
    "lesson": lambda x, _: scaling.fixed(x.shape[1], 30, 20),
    "hundredth": lambda x, _: scaling.fixed(x.shape[1], 0, 100),
    "none": lambda x, _: scaling.fixed(x.shape[1], 0, 1),
}
MOST_WEIGHTS = 1_000_000
SAMPLE_NUMBERS = 150_000  # scalings look at no more of the data than this
TRIAL_NUMBERS = 500_000  # and trials at no more than this
ROUGH_NUMBERS = 12_000_000  # memory for roughened copies of the data, which epochs take in turn
MOST_STEPS = 12_000
TRIAL_STEPS = 400
SHORT_TRIAL_STEPS = 150  # a few rows are soon learnt
FEW_ROWS = 60
FEW_INPUTS = 4  # with no more than this, each is probably needed
TRUSTS = (1.0, 0.5, 0.25, 0.1, 0.02, 0.0)  # the last is always guessing, which is only for comparison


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
    views: str | None = None  # of 8x8 grids, in each copy: shifted, or mirrored as well
    swapped: float = 0.0  # the share of readings that each epoch takes from other rows
    trust: float = 1.0  # in what the net learnt; the rest goes to how common each label is

    def start(self, x: Array, classes: Array) -> tuple[Scaling, Net]:
        """The scaling for these rows, and an untrained net."""
        inputs, outputs = x.shape[1], int(classes.max()) + 1
        if (inputs + outputs) * self.hidden > MOST_WEIGHTS:
            raise ModelError(f"That net would have over {MOST_WEIGHTS:,} weights. Use fewer hidden units.")
        sample = _sample(x, SAMPLE_NUMBERS)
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
        scaled = scale(x[:0] if self.rough_copies else x)
        # Small copies are quicker made in bulk.
        together = max(1, min(self.rough_copies, 2048 // len(x)))

        @cache
        def copies(_number: int) -> Array:
            rows = np.tile(x, (together, 1))
            return scale(roughen(rows, rng)).reshape(-1, *x.shape)

        def inputs(epoch: int) -> Array:
            rows = scaled
            if self.rough_copies:
                number, place = divmod(epoch % self.rough_copies, together)
                rows = copies(number)[place]
            if self.swapped:
                rows = _swap(rows, self.swapped, rng)
            # Zones can trade places after scaling, since plans with views scale them all alike.
            return grids.vary(rows, self.views, rng) if self.views else rows

        adam = Adam(net, self.rate, self.decay, self.sparsity, self.smoothing)
        losses = train(
            Descent(net, self.rate) if self.lesson else adam,
            softmax_loss,
            inputs if self.rough_copies or self.views or self.swapped else scaled,
            classes,
            epochs=self.epochs,
            batch=self.batch,
            rng=rng,
            settle=not self.lesson,
            on_epoch=on_epoch,
        )
        if self.trust < 1:
            net.w2 *= self.trust
            net.b2[:] = _tempered(net.b2, classes, self.trust)
        return losses


def lesson_plan(rows: int, given: dict[str, object]) -> Plan:
    """BugBotLab's lesson 8.4, but for the settings given."""
    plan = Plan(hidden=8, epochs=300, batch=rows, rate=0.5, scaling="lesson", lesson=True)
    return replace(plan, **given)  # type: ignore[arg-type]


def suits_ranges(x: Array, classes: Array, given: dict[str, object]) -> bool:
    """For 16 unnamed columns that look like the robot's: false if its recipe makes twice the mistakes."""
    if len(x) < FEW_ROWS or not _may_search(given) or np.any(x == NO_RETURN):
        return True
    sized = {"hidden": 32, "batch": 128, **given, "epochs": 1}
    ours, plain = (default_plan(x, classes, ranges, sized) for ranges in (True, False))
    tried, tested = _misses([replace(ours, rough_copies=60), plain], x, classes)
    misses = tried[:, 0]
    return not (misses[0] > max(2 * misses[1], tested / 5) and _is_clear(*misses))


def default_plan(x: Array, classes: Array, ranges: bool, given: dict[str, object]) -> Plan:
    """The settings given, and the rest chosen from the data."""
    rows, inputs = x.shape
    plan = Plan(
        hidden=64 if READINGS < inputs <= 500 else 32,  # with yet more inputs, 64 would be slow
        epochs=0,
        batch=128 if rows < 20_000 else 256,
        rate=min(0.02, 0.1 / math.sqrt(inputs)),
        scaling="log" if ranges and inputs == READINGS else "standard",
        decay=min(0.1 / rows, 1e-4 if ranges else 1e-3),  # noise already keeps a net on ranges smooth
    )
    plan = replace(plan, **given)  # type: ignore[arg-type]
    may_search = _may_search(given)
    if "epochs" not in given:
        plan = _lasting(plan, rows, min(max(rows // 2, 3000 if ranges else 1000), MOST_STEPS))
    if ranges:
        most = max(1, ROUGH_NUMBERS // x.size)
        plan = replace(plan, rough_copies=most if may_search else min(most, 1 + plan.epochs // 11))
    if not may_search or (ranges and inputs == READINGS):
        return plan
    if rows < FEW_ROWS and (ranges or inputs <= FEW_INPUTS):
        return plan
    return _best(_rivals(plan, x, given), x, classes)


def _rivals(plain: Plan, x: Array, given: dict[str, object]) -> list[Plan]:
    """The plans worth a trial, with those that carry over best to new takes first."""
    rows, inputs = x.shape
    longer = _lasting(plain, rows, min(max(rows // 2, 3000), MOST_STEPS))
    names = ("shared", "blend") if _in_one_unit(x) else ("blend",)
    plans = []
    if rows >= FEW_ROWS and inputs == ZONES and given.get("scaling", "shared") == "shared":
        wider = replace(longer, hidden=128, scaling="shared", sparsity=0.002)  # there is far more to learn
        plans += [replace(wider, views=views) for views in grids.VIEWS]
    if plain.rough_copies:
        plans.append(plain)
    elif rows < FEW_ROWS:
        # So few rows are soon learnt by heart, from whichever inputs happen to fit them.
        plans += [replace(plain, scaling=name, sparsity=0.01, swapped=0.2) for name in names]
    else:
        # A net that must pay for each input that it uses cannot learn a take by heart.
        price = float(np.clip(0.6 / math.sqrt(rows), 0.01, 0.025))  # fewer rows fit more inputs by chance
        plans += [replace(plain, scaling=name, sparsity=price) for name in names]
        # A smooth net is slower to learn, but draws round borders well.
        plans.append(replace(longer, smoothing=min(0.01, 10 / rows)))
        plans.append(replace(plain, scaling="steps", decay=0.0))
    return list(dict.fromkeys(replace(plan, **given) for plan in plans))  # type: ignore[arg-type]


def _in_one_unit(x: Array) -> bool:
    """Whether most inputs cover a fair part of all the readings' range, as one sensor's beams do."""
    line = scaling.standard(x[_sample(x, SAMPLE_NUMBERS)])
    overall = math.sqrt(np.mean(line.spread**2) + line.centre.var())
    return bool(np.quantile(line.spread, 0.25) > overall / 10)


def _may_search(given: dict[str, object]) -> bool:
    """Whoever fixes the whole size of the job wants just that job done, with no trials."""
    return not {"hidden", "epochs", "batch"} <= given.keys()


def _best(plans: list[Plan], x: Array, classes: Array) -> Plan:
    """The first plan that is within luck of the best. If it hardly beats guessing, it is trusted less."""
    misses, _ = _misses(plans, x, classes)
    counted = misses[:, 0] * [_handicap(plan) for plan in plans]
    luck = max(math.sqrt(counted.min()), 2)
    best = np.argmax(counted <= counted.min() + luck)
    by_trust, guessing = misses[best, :-1], misses[best, -1]
    if by_trust[0] <= guessing - math.sqrt(guessing):
        return plans[best]
    return replace(plans[best], trust=TRUSTS[by_trust.argmin()])


def _handicap(plan: Plan) -> float:
    """A trial's rows are all much alike. On a new take, mirroring does better than there, and steps worse."""
    if plan.views == "mirrored":
        return 0.85
    return 1.25 if plan.scaling == "steps" else 1


def _misses(plans: list[Plan], x: Array, classes: Array) -> tuple[Array, int]:
    """Train each plan briefly, and test it on blocks of unseen rows.

    Gives the mistakes as (plans, trusts), and how many rows were tested.
    """
    sample = _sample(x, TRIAL_NUMBERS)
    x, classes = x[sample], classes[sample]
    misses, rows_tested = np.zeros((len(plans), len(TRUSTS))), 0
    for learnt, tested in splits(x, classes, np.zeros(len(x), int), 3):
        for number, plan in enumerate(plans):
            steps = SHORT_TRIAL_STEPS if plan.swapped else TRIAL_STEPS * (2 if plan.views else 1)
            copies = min(plan.rough_copies, 60, math.ceil(TRIAL_NUMBERS / x.size))
            trial = _lasting(replace(plan, rough_copies=copies), len(learnt), steps)
            scale, net = trial.start(x[learnt], classes[learnt])
            trial.train(scale, net, x[learnt], classes[learnt])
            outputs = net.forward(scale(x[tested]))[1]
            answers = [_tempered(outputs, classes[learnt], trust).argmax(axis=1) for trust in TRUSTS]
            misses[number] += np.sum(answers != classes[tested], axis=1)
        rows_tested += len(tested)
        best, *others = np.sort(misses[:, 0])
        if others and others[0] > 2 * best and _is_clear(others[0], best):
            break
    return misses, rows_tested


def _swap(x: Array, share: float, rng: np.random.Generator) -> Array:
    """Each row with some of its readings taken from another row: that share of them, on average."""
    chosen = rng.random(x.shape, np.float32) < rng.uniform(0, 2 * share, (len(x), 1))
    return np.where(chosen, rng.permutation(x), x)


def _tempered(outputs: Array, classes: Array, trust: float) -> Array:
    """Move a net's outputs towards those of one that knows only how common each label is."""
    tempered: Array = trust * outputs + (1 - trust) * np.log((np.bincount(classes) + 1) / len(classes))
    return tempered


def _is_clear(more: float, fewer: float) -> bool:
    """Whether two counts of mistakes differ by more than luck would give."""
    return more - fewer > 3 * math.sqrt(more + fewer)


def _furthest(x: Array) -> float:
    """Where a log scale ends: only just past every wall, as a dropped zone is put there too."""
    return float(np.clip(1.25 * x.max(initial=0, where=x < NO_RETURN), 120, NO_RETURN))


def _lasting(plan: Plan, rows: int, steps: int) -> Plan:
    return replace(plan, epochs=math.ceil(steps / math.ceil(rows / plan.batch)))


def _sample(x: Array, numbers: int) -> Array:
    return evenly(np.arange(len(x)), min(max(numbers // x.shape[1], 256), 6000))
