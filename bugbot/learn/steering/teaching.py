"""What is particular to teaching a net the robot's own readings: mirror images, recovery views, nonsense."""

import numpy as np

from bugbot.data.sheet import READING_NAMES
from bugbot.learn import scaling
from bugbot.learn.data_set import DataSet, joined
from bugbot.learn.model import Options, Taught
from bugbot.learn.net import Array
from bugbot.learn.optimise import HeldOut, OnEpoch
from bugbot.learn.ranges import are_ranges
from bugbot.learn.steering.lane import trace_lane
from bugbot.learn.steering.model import NEAREST, Steering
from bugbot.learn.steering.recovery import recovery_views
from bugbot_firmware.dimensions import GRID_SIDE, NO_RETURN, READINGS

_VIEWS_PER_FRAME, _LEAST_VIEWS, _MOST_VIEWS = 40, 20_000, 100_000
_FURTHEST = 85.0  # cm; anything further reads like a dropped zone, and matters little for steering
_NONSENSE = 0.08  # extra rows, as a share, on which the net learns to shrug
_BLOCKED = 28.0  # cm; a wall square across the way, and this near, is not a bend
_TURNING = 0.06  # steering beyond this counts as a turn


def teach_ranges(
    data: list[DataSet], options: Options, on_epoch: OnEpoch, held_out: HeldOut | None
) -> Taught:
    model = Steering(options.hidden, options.epochs, seed=options.seed)
    (rows, steering), names = joined(data), data[0].input_names
    looks_like_ours = names == list(READING_NAMES) and are_ranges(rows) and np.abs(steering).max() <= 1
    if not (looks_like_ours or any(each.recording for each in data)):
        return Taught(model.fit(rows, steering, on_epoch, names, held_out=held_out))

    rng, views, warnings = np.random.default_rng(options.seed), 0, _one_sided(steering)
    drives = [
        (each.recording.position[each.places], each.recording.heading[each.places], each.rows)
        for each in data
        if each.recording
    ]
    if drives:
        count = int(np.clip(_VIEWS_PER_FRAME * len(rows), _LEAST_VIEWS, _MOST_VIEWS))
        seen, wanted = recovery_views(trace_lane(drives), count, rng)
        rows, steering, views = np.concatenate([rows, seen]), np.concatenate([steering, wanted]), len(seen)
        if not views:
            warnings.append(
                "No stretch of driving is long enough to make recovery views from, so this net may not "
                "recover from a mistake. Record two minutes, with few spins and little reversing."
            )
    rows, steering = with_mirror_images(rows, steering)
    scale, nonsense = (
        scaling.logarithmic(READINGS, NEAREST, _FURTHEST),
        _nonsense(round(_NONSENSE * len(rows)), rng),
    )
    model.fit(rows, steering, on_epoch, names, held_out=held_out, scale=scale, nonsense=nonsense)
    return Taught(model, views, warnings)


def with_mirror_images(readings: Array, steering: Array) -> tuple[Array, Array]:
    """Add each example as seen in a mirror: both rows of readings reversed, and left for right."""
    mirrored = readings.reshape(len(readings), 2, GRID_SIDE)[:, :, ::-1].reshape(readings.shape)
    return np.concatenate([readings, mirrored]), np.concatenate([steering, -steering])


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
        f"{'left' if left > right else 'right'}. Mirror images make up for much of that, but a recording "
        "in the other direction would help."
    ]
