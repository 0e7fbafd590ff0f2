"""`bugbot race`: every net and driver file on the same unseen tracks."""

from pathlib import Path

import click

from .options import FILE, Between, echo_json, flag, json_option, seed_option, shown_option, speed_option
from .progress import progress_bar

_SECONDS = Between(0, min_open=True)  # a race has its own upper limit, and explains it


@click.command("race")
@click.argument("model_paths", metavar="M.json|DRIVER.py...", nargs=-1, required=True, type=FILE)
@click.option("--tracks", type=click.IntRange(1), metavar="N", help="How many tracks.  [default: 20]")
@shown_option("--seconds", _SECONDS, 60, "S", "Of each run.")
@speed_option(80)
@flag("--hard", "Narrower tracks with tighter bends.")
@flag("--cardboard", "Tracks of straight sheets, with square corners.")
@flag("--rough", "Robots with poorer motors and sensors.")
@click.option(
    "--world", "own", multiple=True, metavar="W", help="Race on this world, both ways. May be repeated."
)
@seed_option("Chooses other tracks and other noise.")
@click.option("--picture", type=FILE, metavar="P.png", help="Where to draw the paths.  [default: race.png]")
@json_option
def command(
    model_paths: tuple[Path, ...],
    tracks: int | None,
    seconds: float,
    speed: float,
    hard: bool,
    cardboard: bool,
    rough: bool,
    own: tuple[str, ...],
    seed: int,
    picture: Path | None,
    as_json: bool,
) -> None:
    """Race steering models, and Python files with a driver(frame), on tracks that they have not seen.

    A Python file can do anything that you can, so race only those that you trust.

    \b
    Examples:
      bugbot race mine.py ada.json --cardboard --rough
      bugbot race ada.json ben.json --tracks 50 --hard
    """
    from bugbot.league import choose_worlds, load_racers, run_league
    from bugbot.race.runs import count_frames

    from ..report.race_table import league_table

    count_frames(seconds)  # refuses too long a race before the wait for tracks
    models = load_racers(model_paths)
    if picture:
        from bugbot.pictures.runs import check_picture

        check_picture(picture)
    worlds = choose_worlds(tracks, hard, seed, own, cardboard=cardboard, rough=rough, entrants=len(models))
    with progress_bar() as show:
        league = run_league(models, worlds, seconds, speed, seed, show)

    if as_json:
        echo_json(league.summary())
    else:
        click.echo(league_table(league))
    if picture or not as_json:
        from ..report.race import save_picture

        click.echo(f"Saved {save_picture(league, picture)}", err=True)
