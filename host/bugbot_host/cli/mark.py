"""`bugbot mark`: every member's program on the same challenge."""

from pathlib import Path

import click

from .options import FILE, echo_json, json_option, seed_option, shown_option
from .progress import progress_bar


@click.command("mark")
@click.argument("world", metavar="WORLD")
@click.argument("programs", metavar="P.py...", nargs=-1, required=True, type=FILE)
@shown_option("--runs", int, 5, "N", "For each program.")
@seed_option("Chooses other starts, layouts and noise.")
@click.option("--picture", type=FILE, metavar="P.png", help="Where to draw the runs.  [default: marks.png]")
@json_option
def command(
    world: str, programs: tuple[Path, ...], runs: int, seed: int, picture: Path | None, as_json: bool
) -> None:
    """Mark programs on a challenge, or on a world file with a [goal].

    A Python file can do anything that you can, so mark only those that you trust.

    \b
    Examples:
      bugbot mark parking ada.py ben.py
      bugbot mark garage.toml ada.py --runs 20
    """
    from bugbot.challenges.marking import mark
    from bugbot.pictures.runs import check_picture

    from ..report.marks import marks_table, save_picture

    if picture:
        check_picture(picture)
    with progress_bar() as show:
        sheet = mark(world, programs, runs, seed, show)
    if as_json:
        echo_json(sheet.summary())
    else:
        click.echo(marks_table(sheet))
    if picture or not as_json:
        click.echo(f"Saved {save_picture(sheet, picture)}", err=True)
