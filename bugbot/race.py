"""Trying a steering model on many tracks at once.

The physics, the sensor, the pilot's decisions and the firmware's control laws are those of `drive`.
Only the wire is skipped, so a hundred runs take about as long as a few.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot.arguments import number
from bugbot.errors import BugBotError, ModelError
from bugbot.learn.steering import Steering
from bugbot.pilot import check_model, decide
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED
from bugbot_firmware.motion import fit_motors, hold_heading, mix, spin_for
from bugbot_firmware.safety import wall_is_close
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import Floats
from bugbot_sim.track import Track
from bugbot_sim.world import World

CLEAN_SHARE = 650 / 960  # of the nominal distance: 650 cm in a minute at speed 80
MAX_SECONDS = 3600

_BATCH = 512  # robots at once; more take more memory, and are no faster
_BATCH_FRAMES = 2_000_000  # robots times frames held at once, at 18 bytes each
_SCORED_EVERY = 5  # frames: three times a second, or 7 cm at the most

OnProgress = Callable[[float], None]  # told the share that is done; it may raise, to cancel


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
    model: Steering,
    worlds: Sequence[World],
    seconds: float = 60,
    speed: float = 80,
    seed: int = 0,
    *,
    path_every: int = 1,
    on_progress: OnProgress | None = None,
) -> list[Run]:
    """Drive each world's track once. A run's noise depends only on the seed and its place in the list."""
    check_racer(model)
    frames, speed = count_frames(seconds), number("speed", speed, 0, 100)
    tracks = tracks_of(worlds)
    far_enough = CLEAN_SHARE * FULL_SPEED * speed / 100 * seconds
    size = min(_BATCH, _BATCH_FRAMES // frames)
    runs: list[Run] = []

    def on_frame(frame: int) -> None:
        if on_progress:
            on_progress((len(runs) + min(size, len(worlds) - len(runs)) * frame / frames) / len(worlds))

    for first in range(0, len(worlds), size):
        fleet = Fleet(worlds[first : first + size], seed, first)
        drives = zip(tracks[first:], *_drive(model, fleet, frames, speed, on_frame), strict=False)
        runs += [_score(*drive, far_enough, path_every) for drive in drives]
    return runs


def check_racer(model: object) -> Steering:
    """The model, if it can race. Otherwise a ModelError."""
    if not isinstance(model, Steering):
        raise ModelError("Only a steering model can race. Make one with `bugbot train steering`.")
    check_model(model)
    return model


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


def _drive(
    model: Steering, fleet: Fleet, frames: int, speed: float, on_frame: Callable[[int], None]
) -> tuple[Floats, NDArray[np.bool_], NDArray[np.bool_]]:
    """For each robot and frame: where it was, whether it touched a wall, and whether it had given up."""
    robots = len(fleet.worlds)
    paths = np.empty((frames, 2, robots))
    touching, stopped = np.zeros((2, frames, robots), bool)
    course, gave_up = fleet.gyro, np.zeros(robots, bool)
    for frame in range(frames):
        on_frame(frame)
        readings = fleet.readings()
        decision = decide(model, readings, speed)
        gave_up |= decision.dead_end | decision.wall | wall_is_close(readings.min(axis=1))
        paths[frame, 0], paths[frame, 1] = fleet.x, fleet.y
        touching[frame], stopped[frame] = fleet.touching, gave_up
        forward = decision.speed * ~gave_up
        fwd, lat, rot = fit_motors(forward, 0.0, spin_for(decision.steering, forward))
        rot, course = hold_heading(fwd, lat, rot, fleet.gyro, course)
        fleet.step(mix(fwd, lat, rot))
    return paths.transpose(2, 0, 1), touching.T, stopped.T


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
