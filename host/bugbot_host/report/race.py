"""The picture of a league: each model's path on a few of the tracks, with the crashes marked."""

import math
import os
from itertools import count
from pathlib import Path

import numpy as np
from matplotlib.lines import Line2D

from bugbot.errors import BugBotError
from bugbot.frame import printable
from bugbot.league import League

from .pictures import COLOURS, INK, draw_world, drawing, png

_MOST_TRACKS = 12
_MOST_MODELS = 18  # six colours in three kinds of line
_WHOLE_WORLD_CM = 800
_LINES = ("-", "--", ":")


def check_picture(path: Path) -> None:
    """Refuse a name that is taken, before the race and not after."""
    if os.path.lexists(path):
        raise BugBotError(f"{path} already exists, and a picture never replaces a file. Choose another name.")
    if path.suffix.lower() != ".png" or not path.parent.is_dir():
        raise BugBotError(f"Cannot write {path}. Give a name that ends in .png, in a folder that exists.")


def save_picture(league: League, path: Path | None = None) -> Path:
    """Write a new file: `path`, or else the first of race.png, race-2.png... that is free."""
    names = (Path("race.png" if number == 1 else f"race-{number}.png") for number in count(1))
    path = path or next(name for name in names if not os.path.lexists(name))
    picture = league_picture(league)
    with path.open("xb") as file:
        file.write(picture)
    return path


def league_picture(league: League) -> bytes:
    """Tracks with crashes come first, then those with other runs that were not clean."""
    standings = league.standings[:_MOST_MODELS]

    def trouble(track: int) -> tuple[int, int]:
        runs = [standing.runs[track] for standing in standings]
        return sum(run.crash is not None for run in runs), sum(not run.clean for run in runs)

    shown = sorted(range(len(league.worlds)), key=trouble, reverse=True)[:_MOST_TRACKS]
    across = min(len(shown), 4 if len(shown) > 4 else 2)
    down = math.ceil(len(shown) / across)
    key = [
        Line2D([], [], color=COLOURS[place % len(COLOURS)], ls=_LINES[place // len(COLOURS)])
        for place in range(len(standings))
    ]
    with drawing(11, min(11 / across, 7) * down * 0.9 + 1) as figure:
        for panel, track in enumerate(shown, 1):
            world = league.worlds[track]
            axes = figure.add_subplot(down, across, panel, title=_short(world.name))
            draw_world(axes, world)
            axes.set_axis_off()
            for standing, line in zip(standings, key, strict=True):
                run, colour = standing.runs[track], line.get_color()
                axes.plot(*run.path.T, color=colour, ls=line.get_linestyle(), lw=1.1)
                if run.crash or run.stopped_at is not None:
                    mark = "X" if run.crash else "s"
                    axes.plot(*(run.crash or run.end), mark, color=colour, mec=INK, ms=10, zorder=4)
            if max(world.size) > _WHOLE_WORLD_CM:  # only the part that was driven
                driven = np.concatenate([standing.runs[track].path for standing in standings])
                x, y = (driven.min(axis=0) + driven.max(axis=0)) / 2
                reach = np.ptp(driven, axis=0).max() / 2 + 40
                axes.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach))
            axes.plot(*world.start[:2], "o", color="white", mec=INK, zorder=3)
        marks = {"start": "o", "touched a wall": "X", "gave up": "s"}
        key += [Line2D([], [], ls="", marker=mark, color="white", mec=INK, ms=9) for mark in marks.values()]
        names = [f"{place}. {_short(standing.name)}" for place, standing in enumerate(standings, 1)]
        figure.legend(key, [*names, *marks], loc="outside lower center", ncols=4)
        if len(shown) < len(league.worlds):
            figure.suptitle(f"{len(shown)} of {len(league.worlds):,} tracks, the most troublesome first")
        return png(figure)


def _short(name: str) -> str:
    return printable(name if len(name) <= 26 else "…" + name[-25:])
