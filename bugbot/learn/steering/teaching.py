"""What is particular to teaching a net the robot's own readings."""

from collections.abc import Iterator

import numpy as np

from bugbot.data.sheet import READING_NAMES
from bugbot.learn import bump, scaling
from bugbot.learn.data_set import DataSet, joined
from bugbot.learn.model import Options, Taught
from bugbot.learn.net import Array, squared_loss
from bugbot.learn.optimise import Adam, HeldOut, OnEpoch, learn_batch, measuring
from bugbot.learn.ranges import are_ranges
from bugbot.learn.rows import evenly, mean_error
from bugbot.learn.steering.member import fit_line, shares_of_say
from bugbot.learn.steering.memory import in_a_mirror
from bugbot.learn.steering.memory_model import MemorySteering
from bugbot.learn.steering.model import NEAREST, Steering
from bugbot.learn.steering.recovery import recovery_views
from bugbot.pilot.line import MIDDLE
from bugbot_firmware.dimensions import NO_RETURN, READINGS

_HIDDEN, _EPOCHS, _STEPS, _BATCH, _RATE, _DECAY = 64, 24, 500, 256, 0.01, 1e-5  # an epoch is that many steps
_ROBOTS_AN_EPOCH, _MOST_ROBOTS = 40, 1000
_OWN_SHARE = 0.04  # of the examples are the member's own frames
_FURTHEST = 85.0  # cm; anything further reads like a dropped zone, and matters little for steering
_NONSENSE = 0.08  # extra rows, as a share, on which the net learns to shrug
_BLOCKED = 28.0  # cm; a wall square across the way, and this near, is not a bend
_TURNING = 0.06  # steering beyond this counts as a turn


def teach_with_memory(
    data: list[DataSet], options: Options, on_epoch: OnEpoch, held_out: HeldOut | None
) -> Taught:
    """First from a careless teacher's driving, and then from the mistakes of the net so far (DAgger)."""
    rng, line, epochs = np.random.default_rng(options.seed), fit_line(data), options.epochs or _EPOCHS
    model = MemorySteering.untrained(
        _HIDDEN if options.hidden is None else options.hidden, options.epochs, rng
    )
    on_epoch = measuring(
        held_out, lambda rows, truth: mean_error(model.recall_steering(rows), truth), on_epoch
    )
    own_rows, own_steering = joined(data)
    x, centres, views = np.empty((0, model.net.inputs), np.float32), np.empty(0, int), 0
    for until in (epochs // 5, epochs):
        if until == len(model.losses):
            continue
        robots = min(_ROBOTS_AN_EPOCH * epochs, _MOST_ROBOTS)
        by_net = bool(model.losses)  # once it has learnt something
        seen, steering = recovery_views(model, line or MIDDLE, robots, by_net, rng)
        own = rng.choice(len(own_rows), round(_OWN_SHARE * len(seen)), p=shares_of_say(data))
        nonsense = model.net_inputs(_nonsense(round(_NONSENSE * 0.6 * len(seen)), rng))
        views += len(seen)
        x = np.concatenate([x, seen, model.inputs_of(own_rows[own]), nonsense])
        wanted = np.rint((np.concatenate([steering, own_steering[own]]) + 1) / 2 * (len(bump.CENTRES) - 1))
        centres = np.concatenate([centres, wanted.astype(int), np.full(len(nonsense), -1)])
        for loss in _learn(model, x, centres, until - len(model.losses), rng):
            model.losses.append(loss)
            on_epoch(len(model.losses), epochs, loss)
    model.learn_what_is_familiar(evenly(seen, 20_000))
    no_walls = (
        "The recordings show too little of the walls to tell your line, so the net keeps to the middle."
    )
    return Taught(model, views, [] if line else [no_walls], line, model.recall_steering)


def _learn(
    model: MemorySteering, x: Array, centres: Array, epochs: int, rng: np.random.Generator
) -> Iterator[float]:
    """Gives each epoch's loss. The rows with a centre of -1 are nonsense, to which the answer is a shrug."""
    adam, steps = Adam(model.net, decay=_DECAY), epochs * _STEPS
    answers = np.zeros((len(bump.CENTRES) + 1, model.net.outputs), np.float32)
    answers[:, : bump.OUTPUTS] = np.vstack([bump.templates(model.spread).rows, bump.shrug()])
    for epoch in range(epochs):
        total = 0.0
        for step, some in enumerate(rng.integers(len(x), size=(_STEPS, _BATCH)), epoch * _STEPS):
            adam.rate = _RATE * min(1, 1.5 * (1 - step / steps))  # it falls, so that the weights come to rest
            rows, wanted = x.take(some, axis=0), answers.take(centres.take(some), axis=0)
            wanted[:, bump.OUTPUTS :] = rows[:, :READINGS] * bump.rebuilding_gain(READINGS)
            total += learn_batch(adam, squared_loss, rows, wanted)
        yield total / _STEPS


def teach_rows(data: list[DataSet], options: Options, on_epoch: OnEpoch, held_out: HeldOut | None) -> Taught:
    """A net with no memory. A table of the robot's readings is learnt in a mirror too, unless only copied."""
    model = Steering(options.hidden, options.epochs, seed=options.seed)
    (rows, steering), names = joined(data), data[0].input_names
    looks_like_ours = names == list(READING_NAMES) and are_ranges(rows) and np.abs(steering).max() <= 1
    if not (looks_like_ours or any(each.recording for each in data)):
        return Taught(model.fit(rows, steering, on_epoch, names, held_out=held_out))
    scale, nonsense, warnings = scaling.logarithmic(READINGS, NEAREST, _FURTHEST), None, _one_sided(steering)
    if options.recipe != "copy":
        rows, steering = np.concatenate([rows, in_a_mirror(rows)]), np.concatenate([steering, -steering])
        nonsense = _nonsense(round(_NONSENSE * len(rows)), np.random.default_rng(options.seed))
    model.fit(rows, steering, on_epoch, names, held_out=held_out, scale=scale, nonsense=nonsense)
    return Taught(model, warnings=warnings)


def _nonsense(count: int, rng: np.random.Generator) -> Array:
    """Readings that no track gives: noise, a wall square across the way, or no wall anywhere."""
    furthest = np.exp(rng.uniform(np.log(NEAREST), np.log(NO_RETURN), (count, 1)))
    noise = rng.uniform(0, furthest, (count, READINGS))
    wall = rng.uniform(NEAREST, _BLOCKED, (count, 1)) * rng.normal(1, 0.03, (count, READINGS))
    kind = rng.random((count, 1))
    return np.select([kind < 0.07, kind < 0.3], [NO_RETURN, wall], noise)


def _one_sided(steering: Array) -> list[str]:
    left, right = int((steering < -_TURNING).sum()), int((steering > _TURNING).sum())
    if min(left, right) >= 0.05 * (left + right):
        return []
    return [
        f"The driving is one-sided: {max(left, right) / (left + right):.0%} of its turning is to the "
        f"{'left' if left > right else 'right'}. A recording in the other direction would help."
    ]
