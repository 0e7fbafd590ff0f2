"""What the Race screen draws, as JSON."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from bugbot.league import League
from bugbot.race.runs import Run, far_enough
from bugbot.race.standing import RANKING
from bugbot_firmware.dimensions import FRAME_RATE

from .views import View, world_view

_POINT_SECONDS = 0.2  # between the points of a path; the page moves smoothly from one to the next


def league_view(league: League) -> View:
    """The table, with no paths."""
    badges = initials(each.name for each in league.standings)
    close = {behind.name for _, behind in league.within_noise}
    rows = [
        each.summary()
        | {
            "place": place,
            "initials": badges[each.name],
            "outcomes": [run.outcome for run in each.runs],
            "worst": each.worst,
            "closeBehind": each.name in close,
            "remarks": league.remarks(each),
        }
        for place, each in zip(league.places, league.standings, strict=True)
    ]
    enough = round(far_enough(league.seconds, league.speed))
    return {
        "rows": rows,
        "tracks": len(league.worlds),
        "ranking": RANKING,
        "farEnough": enough,
        "seed": league.seed,
    }


def track_view(league: League, track: int, picked: str | None) -> View:
    """Everyone's run on one track, which is drawn as the `picked` entrant met it. Times are in seconds."""
    world = next((each.worlds for each in league.standings if each.name == picked), league.worlds)[track]
    every = max(round(_POINT_SECONDS / league.path_seconds), 1)
    runs = {each.name: _run_view(each.runs[track], every) for each in league.standings if not each.error}
    watched = [runs[picked]] if picked in runs else runs.values()
    stops = [run["stop"]["time"] + 1 if run["stop"] else league.seconds for run in watched]
    return {
        "world": world_view(world),
        "start": world.start[:2],
        "step": every * league.path_seconds,
        "seconds": min(max(stops, default=0), league.seconds),
        "runs": runs,
    }


def _run_view(run: Run, every: int) -> View:
    stop = None if run.stopped_at is None else {"time": run.stopped_at / FRAME_RATE, "place": run.end}
    return {
        "points": np.column_stack([run.path, run.covered])[::every].round(1).tolist(),  # x, y, cm so far
        "touches": [{"time": frame / FRAME_RATE, "place": place} for frame, place in run.touches],
        "stop": stop,
    }


def initials(names: Iterable[str]) -> dict[str, str]:
    """A few letters for each file's name, all different: there are too few colours to go round."""
    chosen: dict[str, str] = {}
    for name in sorted(names):
        chosen[name] = next(each for each in _abbreviations(name) if each not in chosen.values())
    return chosen


def _abbreviations(name: str) -> Iterator[str]:
    stem = unicodedata.normalize("NFC", Path(name).stem).upper()
    first, *others = re.findall(r"[^\W\d_]+|\d+", stem) or ["?"]
    endings = [word[-2:] if word.isdigit() else word[0] for word in reversed(others)]
    for ending in itertools.chain(endings, first[1:] or [""], itertools.count(2)):
        yield f"{first[0]}{ending}"
