"""The picture of a league: each model's path on a few of the tracks, with the crashes marked."""

import math
import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from bugbot.connection.frame import printable
from bugbot.errors import BugBotError
from bugbot.files import as_text, check_output, free_name, write_whole
from bugbot.league import League
from bugbot.race import Run
from bugbot_sim.world import World

from .drawing import COLOURS, DASHED, DOTTED, INK, SOLID, Box, Canvas, Line, Mark
from .pictures import world_plot

_MOST_TRACKS = 12
_MOST_MODELS = 18  # six colours in three kinds of line
_WHOLE_WORLD_CM = 800
_WIDTH = 1200
_LINES = [Line(colour, dashes, 1.6) for dashes in (SOLID, DASHED, DOTTED) for colour in COLOURS]
_START, _CRASH, _GAVE_UP = (
    Mark("dot", "white", INK),
    Mark("cross", "white", INK, 7),
    Mark("square", "white", INK, 6),
)


def check_picture(path: Path) -> None:
    """Refuse a name that is taken, before the race and not after."""
    if path.suffix.lower() != ".png":
        raise BugBotError(f"Cannot write {path}. Give a name that ends in .png.")
    check_output(path, "a picture")


def save_picture(league: League, path: Path | None = None) -> Path:
    """Write a new file: `path`, or else the first of race.png, race-2.png... that is free."""
    picture, path = league_picture(league), path or free_name(Path("race.png"))
    check_picture(path)
    write_whole(path, picture)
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
    # The place tells models apart, even where the font cannot show their names.
    keys: dict[str, Line | Mark] = {
        f"{place + 1}. {_plain(standing.name)}": _LINES[place] for place, standing in enumerate(standings)
    }
    heading = "Models are numbered by their place in the table."
    if len(shown) < len(league.worlds):
        heading = f"{len(shown)} of {len(league.worlds):,} tracks, the most troublesome first. {heading}"

    footer = 24 * math.ceil(len(keys) / 4) + 44
    canvas = Canvas(_WIDTH, 36 + min(_WIDTH / across, 760) * 0.9 * down + footer)
    canvas.text((_WIDTH / 2, 18), heading, size=17)
    maps = canvas.box.inset(top=36, bottom=footer)
    for panel, track in zip(maps.grid(across, down), shown, strict=False):
        world = league.worlds[track]
        title = _plain(world.name) if world.name.isascii() else f"track {track + 1}: {_plain(world.name)}"
        runs = [standing.runs[track] for standing in standings]
        _draw_track(canvas, panel.inset(6, 6, 6, 6), title, world, runs)
    x, y = maps.at(0.5, 1)
    canvas.legend((x, y + 6), keys, across=4)
    canvas.legend((x, y + footer - 32), {"start": _START, "touched a wall": _CRASH, "gave up": _GAVE_UP})
    return canvas.png()


def _draw_track(canvas: Canvas, panel: Box, title: str, world: World, runs: Sequence[Run]) -> None:
    box, view = panel.inset(top=24), None
    own = Canvas(box.width, box.height)  # so that what is out of view is cut off
    if max(world.size) > _WHOLE_WORLD_CM:  # only the part that was driven
        driven = np.concatenate([run.path for run in runs])
        middle, reach = (driven.min(axis=0) + driven.max(axis=0)) / 2, np.ptp(driven, axis=0).max() / 2 + 40
        view = np.array([middle - reach, middle + reach])
    plot = world_plot(own, own.box.inset(2, 2, 2, 2), world, view)
    for run, line in zip(runs, _LINES, strict=False):
        plot.draw(run.path[:, 0], run.path[:, 1], line)
    plot.draw(world.start[0], world.start[1], _START)
    for run, line in zip(runs, _LINES, strict=False):
        if run.crash or run.stopped_at is not None:
            x, y = (run.crash or run.end)[:2]
            plot.draw(x, y, replace(_CRASH if run.crash else _GAVE_UP, fill=line.colour))
    canvas.paste(box, own)
    canvas.text((panel.at(0.5, 0)[0], panel.top + plot.box.top + 9), title, size=17)


def _plain(name: str) -> str:
    """A short name that the font can show: accents are dropped, and other signs beyond ASCII become "?"."""
    letters = unicodedata.normalize("NFKD", printable(as_text(name)))
    name = "".join(sign for sign in letters if not unicodedata.combining(sign))
    name = name.encode("ascii", "replace").decode()
    return name if len(name) <= 26 else "..." + name[-23:]
