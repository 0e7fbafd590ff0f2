"""Trying a driver on many tracks at once, and scoring each run."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.errors import BugBotError
from bugbot.pilot.driver import Driver, as_driver
from bugbot.pilot.fleet import drive_fleet
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, RADIUS
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import Floats
from bugbot_sim.track import Track
from bugbot_sim.world import World

CLEAN_SHARE = 650 / 960  # of the nominal distance: 650 cm in a minute at speed 80
MAX_SECONDS = 3600

# A run has exactly one outcome: the last of these that is true of it.
OUTCOMES = (
    "clean",
    "slow",  # it did not get far enough
    "stopped",  # its driver gave up, or the guard stopped it at a wall
    "crashed",  # it touched a wall, or left a painted road
    "failed",  # its driver could not run
)

_BATCH_FRAMES = 2_000_000  # robots times frames held at once, at 18 bytes each
_SCORED_EVERY = 5  # frames: three times a second, or 7 cm at the most
_MOST_TOUCHES = 100  # kept for one run

Place = tuple[float, float]


@dataclass(frozen=True)
class Run:
    """One robot's drive on one track. Distances are in cm."""

    outcome: str  # one of OUTCOMES
    distance: float  # along the track
    offset: float  # mean distance from the centre line, while it drove
    path: Floats  # x and y in every `path_every`th frame
    covered: Floats  # the distance so far, at each point of the path
    end: Place
    touches: Sequence[tuple[int, Place]] = ()  # the frame and the place in which each began
    stopped_at: int | None = None  # the frame in which it was stopped; it came to rest at `end`
    lap_time: float | None = None  # mean seconds for its whole laps, if it finished any

    @classmethod
    def failed(cls, world: World) -> "Run":
        """For a driver that could not run."""
        return cls("failed", 0.0, 0.0, np.array([world.start[:2]]), np.zeros(1), world.start[:2])

    @property
    def clean(self) -> bool:
        return self.outcome == "clean"

    @property
    def first_contact(self) -> int | None:
        """The frame of its first touch."""
        return self.touches[0][0] if self.touches else None

    @property
    def crash(self) -> Place | None:
        """The place of its first touch."""
        return self.touches[0][1] if self.touches else None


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
    """Let a model, a .py file or a Driver drive each world's track once.

    A run's noise depends only on the seed and its place in the list. A file may raise MemberFileError.
    """
    driver = as_driver(model, speed)
    own = list(map(driver.race_world, worlds))
    return race_teams(driver, [own], seconds, seed, path_every, on_progress or unwatched)[0]


def race_teams(
    driver: Driver,
    teams: Sequence[Sequence[World]],
    seconds: float,
    seed: int,
    path_every: int,
    on_progress: OnProgress,
) -> list[list[Run]]:
    """`race` for several lists of worlds at once, all of one length. Each list meets the same noise."""
    frames, least = count_frames(seconds), far_enough(seconds, driver.speed)
    tracks = [tracks_of(worlds) for worlds in teams]
    size, total = min(driver.fleet_size, _BATCH_FRAMES // frames // len(teams)), len(teams[0])
    runs: list[list[Run]] = [[] for _ in teams]
    with closing(driver):
        for first in range(0, total, size):
            count = min(size, total - first)
            batch = [world for worlds in teams for world in worlds[first : first + count]]
            fleet = Fleet(batch, seed, first, len(teams))
            paths = np.empty((frames, len(batch), 2))
            touching, stopped = np.zeros((2, frames, len(batch)), bool)
            for frame, robots in enumerate(drive_fleet(fleet, driver, frames)):
                on_progress(Progress("Racing", first + count * frame / frames, total))
                paths[frame, :, 0], paths[frame, :, 1] = fleet.x, fleet.y
                touching[frame], stopped[frame] = fleet.touching, robots.stopped
            for robot, drive in enumerate(zip(paths.swapaxes(0, 1), touching.T, stopped.T, strict=True)):
                team, place = divmod(robot, count)
                runs[team].append(_score(tracks[team][first + place], *drive, least, path_every))
    return runs


def far_enough(seconds: float, speed: float) -> float:
    """The cm that a clean run must cover."""
    return CLEAN_SHARE * FULL_SPEED * speed / 100 * seconds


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
    touching: NDArray[np.bool_],
    stops: NDArray[np.bool_],
    least: float,
    path_every: int,
) -> Run:
    stopped_at = int(stops.argmax()) if stops.any() else None
    scored = np.append(np.arange(0, len(path) - 1, _SCORED_EVERY), len(path) - 1)
    along, offsets = track.locate(*path[scored].T)
    steps = (np.diff(along) + track.length / 2) % track.length - track.length / 2
    # Where a track crosses itself, the nearest piece may be the other road. That leap is not driving.
    covered = np.append(0, np.cumsum(steps * (abs(steps) < 2 * track.width + FULL_SPEED)))
    if not track.walls:  # the edge of the paint stands in for them
        touching = touching | np.repeat(abs(offsets) > track.width / 2, _SCORED_EVERY)[: len(path)]
    touches = _touches(path, touching)
    outcome = "clean" if covered[-1] >= least else "slow"
    return Run(
        "crashed" if touches else outcome if stopped_at is None else "stopped",
        float(covered[-1]),
        float(abs(offsets if stopped_at is None else offsets[scored <= stopped_at]).mean()),
        path[::path_every].copy(),
        np.interp(np.arange(0, len(path), path_every), scored, covered),
        _place(path[-1]),
        touches,
        stopped_at,
        _lap_time(np.maximum.accumulate(covered), scored / FRAME_RATE, track.length),
    )


def _touches(path: Floats, touching: NDArray[np.bool_]) -> list[tuple[int, Place]]:
    """A robot that scrapes along a wall touches it again and again. Those in one place count as one."""
    touches: list[tuple[int, Place]] = []
    for frame in np.flatnonzero(touching & ~np.append(False, touching[:-1])).tolist():
        if not touches or np.hypot(*(path[frame] - touches[-1][1])) > 2 * RADIUS:
            touches.append((frame, _place(path[frame])))
    return touches[:_MOST_TOUCHES]


def _lap_time(furthest: Floats, times: Floats, length: float) -> float | None:
    laps = furthest[-1] // length
    return float(np.interp(laps * length, furthest, times) / laps) if laps else None


def _place(row: Floats) -> Place:
    return float(row[0]), float(row[1])
