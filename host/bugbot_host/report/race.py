"""The picture of a league: each entrant's paths, with each touch and stop marked."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bugbot.files import free_name, write_whole
from bugbot.league import League
from bugbot.learn.net import Array
from bugbot.pictures.runs import check_picture
from bugbot.race import Run
from bugbot_sim.drawing import COLOURS, DASHED, DOTTED, GREY, INK, SOLID, Box, Canvas, Line, Mark
from bugbot_sim.world import World
from bugbot_sim.world_map import world_plot

from .race_table import shown_name

_MOST_TRACKS = 20
_WHOLE_WORLD_CM = 800
_WIDTH = 1200
_KEYS_ACROSS, _LONGEST_NAME = 3, 34
_WAYS = [(16, 0), (-16, 0), (0, -14), (0, 14), (13, -13), (-13, 13), (13, 13), (-13, -13)]  # pixels
_DASHES = (SOLID, DASHED, DOTTED, (14, 4), (4, 8))
_LINES = [Line(colour, dashes, 1.6) for dashes in _DASHES for colour in COLOURS]
_START, _SLOW = Mark("dot", "white", INK), Mark("dot", GREY, INK, 4)
_TOUCH, _STOP = Mark("cross", "white", INK, 7), Mark("square", "white", INK, 5)
_MARKS = {
    "start": _START,
    "touched a wall, or left the paint": _TOUCH,
    "stopped": _STOP,
    "too slow, and ended here": _SLOW,
}


def save_picture(league: League, path: Path | None = None) -> Path:
    return save_as_new(league_picture(league), path, "race.png")


def save_as_new(picture: bytes, path: Path | None, usual_name: str) -> Path:
    """Write a new file: `path`, or else the first that is free of race.png, race-2.png or the like."""
    path = path or free_name(Path(usual_name))
    check_picture(path)
    write_whole(path, picture)
    return path


def league_picture(league: League) -> bytes:
    """Tracks with crashes come first, then those with other runs that were not clean."""
    raced = [standing for standing in league.standings if not standing.error]
    standings = raced[: len(_LINES)]

    def trouble(track: int) -> tuple[int, int]:
        runs = [standing.runs[track] for standing in standings]
        return sum(run.outcome == "crashed" for run in runs), sum(not run.clean for run in runs)

    shown = sorted(range(len(league.worlds)), key=trouble, reverse=True)[:_MOST_TRACKS]
    across = min(len(shown), 4 if len(shown) > 4 else 2)
    down = math.ceil(len(shown) / across)
    keys: dict[str, Line | Mark] = {
        f"{place + 1}. {short_name(standing.name)}": _LINES[place] for place, standing in enumerate(standings)
    }
    heading = "Entrants are numbered by their place in the table." if raced else "No entrant could run."
    if len(standings) < len(raced):
        heading = f"The first {len(standings)} entrants, numbered by their place in the table."
    if len(shown) < len(league.worlds):
        heading = f"{len(shown)} of {len(league.worlds):,} tracks, the most troublesome first. {heading}"

    footer = 24 * math.ceil(len(keys) / _KEYS_ACROSS) + 44
    canvas = Canvas(_WIDTH, 36 + min(_WIDTH / across, 760) * 0.9 * down + footer)
    canvas.text((_WIDTH / 2, 18), heading, size=17)
    maps = canvas.box.inset(top=36, bottom=footer)
    for panel, track in zip(maps.grid(across, down), shown, strict=False):
        runs = [standing.runs[track] for standing in standings]
        _draw_track(canvas, panel.inset(6, 6, 6, 6), league.worlds[track], runs)
    x, y = maps.at(0.5, 1)
    canvas.legend((x, y + 6), keys, across=_KEYS_ACROSS)
    canvas.legend((x, y + footer - 32), _MARKS)
    return canvas.png()


def _draw_track(canvas: Canvas, panel: Box, world: World, runs: Sequence[Run]) -> None:
    box, view = panel.inset(top=24), None
    own = Canvas(box.width, box.height)  # so that what is out of view is cut off
    if runs and max(world.size) > _WHOLE_WORLD_CM:  # only the part that was driven
        driven = np.concatenate([run.path for run in runs])
        middle, reach = (driven.min(axis=0) + driven.max(axis=0)) / 2, np.ptp(driven, axis=0).max() / 2 + 40
        view = np.array([middle - reach, middle + reach])
    plot = world_plot(own, own.box.inset(2, 2, 2, 2), world, view)
    if world.track and not world.track.walls:
        ends = world.track.edges[:, :4].reshape(-1, 2, 2)
        own.lines(plot.at(ends[..., 0], ends[..., 1]), Line(GREY, width=1.6))
    for run, line in zip(runs, _LINES, strict=False):
        plot.draw(run.path[:, 0], run.path[:, 1], line)
    plot.draw(world.start[0], world.start[1], _START)
    taken: list[Array] = []
    firsts: dict[int, Array] = {}
    for place, (run, line) in enumerate(zip(runs, _LINES, strict=False), 1):
        marks = [(where, _TOUCH) for _, where in run.touches]
        if run.stopped_at is not None or run.outcome == "slow":
            marks.append((run.end, _SLOW if run.stopped_at is None else _STOP))
        for (x, y), mark in marks:
            plot.draw(x, y, replace(mark, fill=line.colour))
            taken.append(plot.at(x, y))
            firsts.setdefault(place, taken[-1])
    for place, first in firsts.items():  # colours repeat, so each entrant's first mark has its number
        taken.append(_beside(first, taken))
        own.text((taken[-1][0], taken[-1][1]), str(place), size=12)
    canvas.paste(box, own)
    canvas.text((panel.at(0.5, 0)[0], panel.top + plot.box.top + 9), short_name(world.name), size=17)


def _beside(mark: Array, taken: Sequence[Array]) -> Array:
    """A place for a number near that mark, clear of the other marks and numbers."""
    places: list[Array] = [mark + reach * np.array(way) for reach in (1, 2, 3) for way in _WAYS]
    clear = (place for place in places if all(abs(place - other).max() >= 13 for other in taken))
    return next(clear, places[0])


def short_name(name: str) -> str:
    name = shown_name(name)
    return name if len(name) <= _LONGEST_NAME else "..." + name[3 - _LONGEST_NAME :]
