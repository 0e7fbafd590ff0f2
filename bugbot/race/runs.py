"""Trying a driver on many tracks at once, and scoring each run."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import BugBotError
from bugbot.pilot.driver import as_driver
from bugbot.pilot.fleet import drive_fleet
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import Floats
from bugbot_sim.track import Track
from bugbot_sim.world import World

CLEAN_SHARE = 650 / 960  # of the nominal distance: 650 cm in a minute at speed 80
MAX_SECONDS = 3600

_BATCH = 512  # robots at once; more take more memory, and are no faster
_BATCH_FRAMES = 2_000_000  # robots times frames held at once, at 18 bytes each
_SCORED_EVERY = 5  # frames: three times a second, or 7 cm at the most


@dataclass(frozen=True)
class Run:
    """One robot's drive on one track. Distances are in cm."""

    clean: bool  # it touched no wall, and got far enough
    distance: float  # along the track
    offset: float  # mean distance from the centre line, while it drove
    path: Floats  # x and y in every `path_every`th frame
    first_contact: int | None  # the frame in which it first touched a wall
    stopped_at: int | None  # the frame in which the pilot gave up, before a wall or at a dead end
    crash: tuple[float, float] | None  # where that first contact was
    end: tuple[float, float]


def race(
    model: Any,
    worlds: Sequence[World],
    seconds: float = 60,
    speed: float = 80,
    seed: int = 0,
    *,
    path_every: int = 1,
    on_progress: OnProgress | None = None,
) -> list[Run]:
    """Drive each world's track once. A run's noise depends only on the seed and its place in the list."""
    driver, frames, tracks = as_driver(model, speed), count_frames(seconds), tracks_of(worlds)
    far_enough = CLEAN_SHARE * FULL_SPEED * driver.speed / 100 * seconds
    size = min(_BATCH, _BATCH_FRAMES // frames)
    runs: list[Run] = []
    for first in range(0, len(worlds), size):
        fleet = Fleet(worlds[first : first + size], seed, first)
        count = len(fleet.worlds)
        paths = np.empty((frames, 2, count))
        touching, stopped = np.zeros((2, frames, count), bool)
        for frame, robots in enumerate(drive_fleet(fleet, driver, frames)):
            (on_progress or unwatched)(Progress("Racing", first + count * frame / frames, len(worlds)))
            paths[frame, 0], paths[frame, 1] = fleet.x, fleet.y
            touching[frame], stopped[frame] = fleet.touching, robots.stopped
        drives = zip(tracks[first:], paths.transpose(2, 0, 1), touching.T, stopped.T, strict=False)
        runs += [_score(*drive, far_enough, path_every) for drive in drives]
    return runs


def count_frames(seconds: float) -> int:
    if number("seconds", seconds, 0) > MAX_SECONDS:
        raise BugBotError(f"A race lasts at most {MAX_SECONDS:,} seconds. Use more tracks instead.")
    return round(max(seconds, 0) * FRAME_RATE) + 1


def tracks_of(worlds: Sequence[World]) -> list[Track]:
    if not worlds:
        raise BugBotError("A race needs at least one world.")
    for world in worlds:
        if world.track is None:
            raise BugBotError(
                f"The world {world.name} has no [track] to measure the distance along. "
                "Add one, or make a world with `bugbot world`."
            )
    return [world.track for world in worlds if world.track]


def _score(
    track: Track,
    path: Floats,
    touches: NDArray[np.bool_],
    stops: NDArray[np.bool_],
    far_enough: float,
    path_every: int,
) -> Run:
    contact, stopped_at = _first(touches), _first(stops)
    scored = np.append(np.arange(0, len(path) - 1, _SCORED_EVERY), len(path) - 1)
    along, offsets = track.locate(*path[scored].T)
    steps = (np.diff(along) + track.length / 2) % track.length - track.length / 2
    # Where a track crosses itself, the nearest piece may be the other road. That leap is not driving.
    distance = float(steps[abs(steps) < 2 * track.width + FULL_SPEED].sum())
    offset = float(abs(offsets if stopped_at is None else offsets[scored <= stopped_at]).mean())
    clean = contact is None and distance >= far_enough
    crash = None if contact is None else _place(path[contact])
    return Run(
        clean, distance, offset, path[::path_every].copy(), contact, stopped_at, crash, _place(path[-1])
    )


def _place(row: Floats) -> tuple[float, float]:
    return float(row[0]), float(row[1])


def _first(flags: NDArray[np.bool_]) -> int | None:
    return int(flags.argmax()) if flags.any() else None
