"""Several models on the same tracks, with the same noise, ranked: the work behind `bugbot race`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from bugbot.errors import BugBotError, ModelError, WorldFileError
from bugbot.files import Paths, each_once
from bugbot.learn.load import load
from bugbot.learn.model import Model
from bugbot.learn.steering import Steering
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.race import Run, race
from bugbot.race.runs import count_frames, tracks_of
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.errors import WorldError
from bugbot_sim.geometry import heading_of
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

TRACKS = 20
MAX_TRACKS = 10_000
MAX_RUNS = 200_000  # models times tracks
_FIRST_TRACK = 1_000_000  # far from the numbers that people type to record on
_START_EVERY, _MOST_STARTS = 1000, 10  # cm; and for each direction
_PATH_POINTS = 1_000_000  # kept for a whole league, at 16 bytes each


@dataclass(frozen=True)
class Standing:
    """One model's results, with a run for each of the league's worlds."""

    name: str
    runs: list[Run]

    @property
    def clean(self) -> int:
        return sum(run.clean for run in self.runs)

    @property
    def crashed(self) -> int:
        return sum(run.crash is not None for run in self.runs)

    @property
    def stopped(self) -> int:
        """Runs in which the pilot gave up without touching anything."""
        return sum(run.crash is None and run.stopped_at is not None for run in self.runs)

    @property
    def distance(self) -> float:
        return fmean(run.distance for run in self.runs)

    @property
    def offset(self) -> float:
        return fmean(run.offset for run in self.runs)


@dataclass(frozen=True)
class League:
    standings: list[Standing]  # most clean runs first; then the furthest, to the cm; then the most central
    worlds: Sequence[World]
    seconds: float
    speed: float
    seed: int
    path_seconds: float  # between the points of a run's path

    def summary(self) -> dict[str, Any]:
        """Everything but the paths, ready for JSON."""
        return {
            "tracks": len(self.worlds),
            "seconds": self.seconds,
            "speed": self.speed,
            "seed": self.seed,
            "models": [self._figures(standing) for standing in self.standings],
        }

    def _figures(self, standing: Standing) -> dict[str, Any]:
        figures = ("name", "clean", "crashed", "stopped", "distance", "offset")
        failed = [world.name for world, run in zip(self.worlds, standing.runs, strict=True) if not run.clean]
        return {figure: getattr(standing, figure) for figure in figures} | {"not_clean": failed}


def load_racers(paths: Paths) -> dict[str, Model]:
    """Each model by its file's name, as it was given. One that cannot race is an error."""
    return {str(path): _checked(str(path), load(path)) for path in each_once(paths)}


def choose_worlds(
    tracks: int | None = None,
    hard: bool = False,
    seed: int = 0,
    own: Sequence[str | Path] = (),
    *,
    entrants: int = 1,
) -> list[World]:
    """Your `own` worlds in both directions, then generated tracks: none beside your own, unless asked for.

    Making tracks is slow, so a league that would be too large for that many `entrants` is refused first.
    """
    if tracks is None:
        tracks = TRACKS if hard or not own else 0
    if not 0 <= tracks <= MAX_TRACKS:
        raise BugBotError(f"A race has up to {MAX_TRACKS:,} tracks, not {tracks:,}.")
    worlds = []
    for name in own:
        try:
            world = load_world(name)
            worlds += _starts(world) + _starts(replace(world.reversed(), name=f"{world.name}, reversed"))
        except WorldError as error:
            raise WorldFileError(str(error)) from None
    _count_runs(entrants, len(worlds) + tracks)
    first = _FIRST_TRACK + seed * MAX_TRACKS
    return worlds + [generate_track(first + index, hard) for index in range(tracks)]


def run_league(
    models: Mapping[str, Model],
    worlds: Sequence[World],
    seconds: float = 60,
    speed: float = 80,
    seed: int = 0,
    on_progress: OnProgress = unwatched,
) -> League:
    """Race every model on every world. `on_progress` is told the share that is done, and may raise."""
    for name, model in models.items():
        _checked(name, model)
    runs = _count_runs(len(models), len(tracks_of(worlds)))
    every = math.ceil(runs * count_frames(seconds) / _PATH_POINTS)
    standings: list[Standing] = []

    def report(share: float) -> None:
        on_progress(Progress("Racing", len(standings) + share, len(models)))

    for name, model in models.items():
        standings.append(
            Standing(name, race(model, worlds, seconds, speed, seed, path_every=every, on_progress=report))
        )
    report(0)
    standings.sort(key=lambda standing: (-standing.clean, -round(standing.distance), standing.offset))
    return League(standings, worlds, seconds, number("speed", speed, 0, 100), seed, every / FRAME_RATE)


def _count_runs(models: int, worlds: int) -> int:
    if not 0 < (runs := models * worlds) <= MAX_RUNS:
        raise BugBotError(
            f"A league has 1 to {MAX_RUNS:,} runs, not {runs:,}. Change the models or the tracks."
        )
    return runs


def _starts(world: World) -> list[World]:
    """A run sees little of a long circuit, so one with nothing standing on it gets starts all round."""
    (track,) = tracks_of([world])
    count = 1 if world.boxes or world.thin_walls else min(int(track.length // _START_EVERY), _MOST_STARTS)
    worlds = [world]
    for start in range(1, count):
        along = track.length * start / count
        here, ahead = (complex(*track.point_at(distance)) for distance in (along, along + 1))
        pose = here.real, here.imag, heading_of(ahead - here)
        worlds.append(replace(world, name=f"{world.name} at {along / 100:.0f} m", start=pose))
    return worlds


def _checked(name: str, model: Model) -> Model:
    try:
        if not isinstance(model, Steering):
            raise ModelError(
                "Only a steering model for the 16 readings can race. Make one with `bugbot train steering`."
            )
        model.check_fits_robot()
    except ModelError as error:
        raise ModelError(f"{name}: {error}") from None
    return model
