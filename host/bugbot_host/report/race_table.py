"""A league as text: the table, how to read it, which gaps mean nothing, and why entrants failed."""

import unicodedata

from bugbot.connection.frame import printable
from bugbot.files import as_text
from bugbot.league import League
from bugbot.race.runs import far_enough
from bugbot.race.standing import RANKING, Standing


def league_table(league: League) -> str:
    runs = len(league.worlds)
    rows = [_row("", "Clean", "Crashed", "Stopped", "Slow", "Distance", "Lap", "Offset", "Entrant")]
    rows += [
        _standing_row(place, each, runs) for place, each in zip(league.places, league.standings, strict=True)
    ]
    rows += [
        "",
        RANKING,
        f"Crashed: touched a wall. Stopped: gave up, or came too near one. "
        f"Slow: under {far_enough(league.seconds, league.speed):.0f} cm.",
    ]
    for each in league.standings:
        rows += [f"{shown_name(each.name)} {remark}" for remark in league.remarks(each)]
    if groups := _too_close(league):
        tracks = "1 track" if runs == 1 else f"{runs:,} tracks"
        rows.append(
            f"Within the noise on {tracks}: the gaps between places {groups}. More --tracks may tell."
        )
    if any(ahead.rank == behind.rank for ahead, behind in league.within_noise):
        rows.append("Entrants that share a place did equally well: any gap is within the noise.")
    for each in league.standings:
        if each.error:
            rows += ["", *map(shown_name, each.error.splitlines())]
    return "\n".join(rows)


def shown_name(name: str) -> str:
    """Safe for a terminal, and with each accent joined to its letter: macOS keeps them apart."""
    return unicodedata.normalize("NFC", printable(as_text(name)))


def _standing_row(place: int, each: Standing, runs: int) -> str:
    if each.error:
        return f"{place:2}. {'could not run: see below':^59}  {shown_name(each.name)}"
    counts = f"{each.clean}/{runs}", each.crashed, each.stopped, each.count("slow")
    lap = f"{each.lap_time:.1f} s" if each.lap_time else "-"
    figures = f"{round(each.distance)} cm", lap, f"{each.offset:.2f} cm"
    return _row(f"{place:2}.", *counts, *figures, shown_name(each.name))


def _row(*cells: object) -> str:
    return "{:3} {:>7} {:>8} {:>8} {:>5} {:>9} {:>8} {:>8}  {}".format(*cells)


def _too_close(league: League) -> str:
    places = {each.name: place for place, each in zip(league.places, league.standings, strict=True)}
    pairs = ((places[ahead.name], places[behind.name]) for ahead, behind in league.within_noise)
    return ", ".join(f"{ahead} and {behind}" for ahead, behind in pairs if ahead != behind)
