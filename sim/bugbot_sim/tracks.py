"""Makes tracks: a seeded one for every number, and the built-in one to practise on.

A track starts as a circle whose radius is rippled by a few waves. It is then scaled until its
tightest bend has the radius that we want.
"""

from dataclasses import dataclass, replace

import numpy as np

from .geometry import Floats, Number, Points, as_pairs
from .sheets import Sheets
from .track import Track
from .world import World

__all__ = ["HARD", "ORDINARY", "Track", "generate_track", "painted", "practice_track"]


@dataclass(frozen=True)
class Difficulty:
    """The ranges, in cm, that a track's measurements are drawn from."""

    width: tuple[float, float]
    tightest_bend: tuple[float, float]
    length: tuple[float, float]


ORDINARY = Difficulty(width=(26, 36), tightest_bend=(22, 35), length=(500, 880))
HARD = Difficulty(width=(20, 26), tightest_bend=(14, 18), length=(400, 880))

_SAMPLES = 240
_WAVE_COUNTS = np.array([2, 3, 4, 5, 6])  # how many times each wave fits round the circle
_STRONGEST_WAVES = np.array([0.40, 0.28, 0.16, 0.08, 0.04])  # as shares of the radius
_SHAPES_PER_TRY = 16
_LEAST_COUNTER_TURN = np.radians(60)  # how far a lap must turn against its own direction
_CORNER_CUT = 0.15  # cm that a straight piece of the centre line may stray from the true curve
_MARGIN = 10.0  # cm between the track and the arena's walls
_LEAST_GAP = 4.0  # cm between the walls of two stretches that pass each other


def generate_track(seed: int, hard: bool = False) -> World:
    """The track with this number. It bends both ways, and is driven clockwise half of the time."""
    level = HARD if hard else ORDINARY
    random = np.random.default_rng([int(seed) % 2**128, int(hard)])
    width, tightest_bend = random.uniform(*level.width), random.uniform(*level.tightest_bend)
    while True:
        strengths, phases = random.random((2, _SHAPES_PER_TRY, len(_WAVE_COUNTS)))
        shapes = _rippled_circles(strengths * _STRONGEST_WAVES, phases)
        steps, turns = _steps_and_turns(shapes)
        lengths = steps.sum(axis=1) * (abs(turns) / steps).max(axis=1) * tightest_bend
        counter_turns = np.maximum(-turns, 0).sum(axis=1)
        fits = (level.length[0] < lengths) & (lengths < level.length[1])
        for shape in shapes[fits & (counter_turns > _LEAST_COUNTER_TURN)]:
            centre = centre_line(shape, tightest_bend)
            if _keeps_apart(centre, width):
                mirrored = centre.conjugate() if random.random() < 0.5 else centre
                return world_round(mirrored, width, f"{'hard' if hard else 'track'}-{seed}")


def practice_track() -> World:
    """The built-in `track`. Its last two waves are stronger than any that `generate_track` draws."""
    strengths, phases = np.array([[0.07, 0.05, 0.14, 0.09, 0.05]]), np.array([[0.7, 0.9, 0.4, 0.5, 0.1]])
    return world_round(centre_line(_rippled_circles(strengths, phases)[0], 24.0), 30.0, "track")


def painted(world: World, name: str) -> World:
    """The same world with its track painted on the mat, in place of its walls."""
    track = world.track and Track(
        world.track.centre, world.track.widths, walls=False, sheets=world.track.sheets
    )
    return replace(world, name=name, track=track)


def _rippled_circles(strengths: Floats, phases: Floats) -> Points:
    """One anticlockwise loop for each row of wave strengths and phases (in whole turns)."""
    circle = np.exp(2j * np.pi * np.arange(_SAMPLES) / _SAMPLES)
    ripples = (strengths * np.exp(2j * np.pi * phases)) @ circle ** _WAVE_COUNTS[:, None]
    return np.asarray((1 + ripples.real) * circle)


def _steps_and_turns(loops: Points) -> tuple[Floats, Floats]:
    """The length of each step round a loop, and the turn to the left before it, in radians."""
    spans = np.diff(np.concatenate([loops[..., -1:], loops, loops[..., :1]], axis=-1))
    return abs(spans[..., 1:]), np.angle(spans[..., 1:] * spans[..., :-1].conjugate())


def centre_line(shape: Points, tightest_bend: float) -> Points:
    """Scale a shape, and keep many of its points in the bends but few on the straights."""
    steps, turns = _steps_and_turns(shape)
    scale = (abs(turns) / steps).max() * tightest_bend
    radii = scale * steps / np.maximum(abs(turns), scale * steps / 120)
    points_needed = np.concatenate([[0], np.cumsum(scale * steps / np.sqrt(8 * _CORNER_CUT * radii))])
    wanted = np.linspace(0, points_needed[-1], int(points_needed[-1]) + 1, endpoint=False)
    centre = np.interp(wanted, points_needed, np.append(shape, shape[0])).astype(complex)
    return np.asarray(centre * tightest_bend / Track(as_pairs(centre), 0).tightest_bend)


def _keeps_apart(centre: Points, width: float) -> bool:
    """Whether stretches that are far apart along the track also stay clear of each other."""
    along = np.cumsum(abs(centre - np.roll(centre, 1)))
    apart = abs(along[:, None] - along)
    far_along = np.minimum(apart, along[-1] - apart) > 2 * width
    return bool(abs(centre[:, None] - centre)[far_along].min() > width + _LEAST_GAP)


def world_round(centre: Points, width: Number, name: str, sheets: Sheets | None = None) -> World:
    """A world that just holds a track with this centre line."""
    pairs = as_pairs(centre)
    border = np.max(width) / 2 + _MARGIN
    pairs += border - pairs.min(axis=0)
    across, deep = np.ceil(pairs.max(axis=0) + border).tolist()
    track = Track(pairs, width, sheets=sheets, may_overlap=False)
    return World(name, (across, deep), track.start, track=track)
