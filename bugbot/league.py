"""Several drivers on the same tracks, with the same noise, ranked: the work behind `bugbot race`."""

import logging
import math
import os
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any

from bugbot.errors import BugBotError, ModelError, WorldFileError
from bugbot.files import Paths, each_once
from bugbot.learn.load import load_driver
from bugbot.pilot.driver import Driver, as_driver
from bugbot.pilot.driver_process import is_driver_file
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.race.heat import run_heat
from bugbot.race.runs import count_frames, tracks_of
from bugbot.race.standing import Standing
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.errors import WorldError
from bugbot_sim.geometry import heading_of
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

TRACKS = 20
MAX_TRACKS = 10_000
MAX_RUNS = 200_000  # entrants times tracks
_FIRST_TRACK = 1_000_000  # far from the numbers that people type to record on
_START_EVERY, _MOST_STARTS = 1000, 10  # cm; and for each direction
_HEAT_ENTRANTS, _HEAT_ROBOTS = 6, 240  # at once; each entrant may be a process with PyTorch in it
_PATH_POINTS = 1_000_000  # kept for a whole league, at 24 bytes each


@dataclass(frozen=True)
class League:
    standings: list[Standing]  # the best first
    worlds: Sequence[World]
    seconds: float
    speed: float
    seed: int
    path_seconds: float  # between the points of a run's path

    @property
    def within_noise(self) -> list[tuple[Standing, Standing]]:
        """The neighbours in the table who might change places on other tracks."""
        raced = [standing for standing in self.standings if not standing.error]
        return [(ahead, behind) for ahead, behind in pairwise(raced) if not ahead.surely_beats(behind)]

    @property
    def places(self) -> list[int]:
        """Each standing's, from 1. Those that did just as well share one."""
        ranks = [standing.rank for standing in self.standings]
        return [bisect_left(ranks, rank) + 1 for rank in ranks]

    def remarks(self, standing: Standing) -> list[str]:
        """What its figures do not tell, as sentences that follow its name."""
        remarks = []
        if list(standing.worlds) != list(self.worlds):
            remarks.append("drove the tracks as painted roads. Leaving the paint is a crash.")
        if standing.never_moved and is_driver_file(standing.name):
            remarks.append("gave up at once on every track. Does its driver(frame) lack a return?")
        return remarks

    def summary(self) -> dict[str, Any]:
        """Everything but the runs, ready for JSON."""
        return {
            "tracks": len(self.worlds),
            "seconds": self.seconds,
            "speed": self.speed,
            "seed": self.seed,
            "models": [standing.summary() for standing in self.standings],
            "within_noise": [[ahead.name, behind.name] for ahead, behind in self.within_noise],
        }


def load_racers(paths: Paths) -> dict[str, Any]:
    """Each entrant by its file's name, as it was given: a model, or the path of a .py file, which is not run.

    A folder stands for the models in it. A damaged file gives its error, for the league to list. A missing
    file is refused, as is a field in which nobody can race.
    """
    racers: dict[str, Any] = {}
    for path in each_once(file for given in each_once(paths) for file in _files_in(given)):
        try:
            racers[str(path)] = load_driver(path)
        except BugBotError as error:
            if not os.path.lexists(path):
                raise
            racers[str(path)] = error
    _drivers(racers, 0)
    return racers


def choose_worlds(
    tracks: int | None = None,
    hard: bool = False,
    seed: int = 0,
    own: Sequence[str | Path] = (),
    *,
    cardboard: bool = False,
    rough: bool = False,
    entrants: int = 1,
) -> list[World]:
    """Your `own` worlds in both directions, then generated tracks: none beside your own, unless asked for.

    Making tracks is slow, so a league that would be too large for that many `entrants` is refused first.
    """
    if hard and cardboard:
        raise BugBotError("Hard tracks and cardboard ones are different kinds. Choose one for each race.")
    if tracks is None:
        tracks = TRACKS if hard or cardboard or not own else 0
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
    for each in range(first, first + tracks):
        worlds.append(cardboard_track(each) if cardboard else generate_track(each, hard))
    return [replace(world, rough=True) for world in worlds] if rough else worlds


def run_league(
    models: Mapping[str, Any],
    worlds: Sequence[World],
    seconds: float = 60,
    speed: float = 80,
    seed: int = 0,
    on_progress: OnProgress = unwatched,
) -> League:
    """Race every model or .py file on every world. One that fails loses all of its own runs.

    `on_progress` is told the share that is done, and may raise.
    """
    runs = _count_runs(len(models), len(tracks_of(worlds)))
    every = math.ceil(runs * count_frames(seconds) / _PATH_POINTS)
    drivers, errors = _drivers(models, speed)
    standings = [Standing.failed(name, worlds, error) for name, error in errors.items()]
    size, names = min(max(_HEAT_ROBOTS // len(worlds), 1), _HEAT_ENTRANTS), list(drivers)
    for first in range(0, len(names), size):
        heat = {name: drivers[name] for name in names[first : first + size]}

        def report(share: float, done: int = first, racing: int = len(heat)) -> None:
            on_progress(Progress("Racing", done + share * racing, len(names)))

        standings += run_heat(heat, worlds, seconds, seed, every, report)
    on_progress(Progress("Racing", 1, 1))
    standings.sort(key=lambda standing: standing.rank)
    return League(standings, worlds, seconds, number("speed", speed, 0, 100), seed, every / FRAME_RATE)


def _files_in(path: Path) -> list[Path]:
    """Python runs only when someone names it, so a folder's is left out."""
    if not path.is_dir():
        return [path]
    files = sorted(file for file in path.iterdir() if file.is_file() and not file.name.startswith("."))
    advice = f"A .py file races only if you name it, as in {path / '*.py'}"
    if not (models := [file for file in files if file.suffix.lower() == ".json"]):
        raise ModelError(f"{path} is a folder with no .json model in it. {advice}")
    if any(file.suffix.lower() == ".py" for file in files):
        logging.getLogger("bugbot").warning("Only the models in %s were entered. %s", path, advice)
    return models


def _drivers(models: Mapping[str, Any], speed: float) -> tuple[dict[str, Driver], dict[str, BugBotError]]:
    """The drivers of those that can race, and why the others cannot. If none can, that is raised."""
    drivers, errors = {}, {}
    for name, model in models.items():
        if isinstance(model, BugBotError):
            errors[name] = model
            continue
        try:
            if getattr(model, "kind", None) == "classifier":
                raise ModelError("a classifier cannot race. Only a net that steers can.")
            driver = as_driver(model, speed)
            driver.check_can_race()
            drivers[name] = driver
        except BugBotError as error:
            errors[name] = ModelError(f"{name}: {error}")
    if not drivers:
        raise ModelError("\n".join(map(str, errors.values())))
    return drivers, errors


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
