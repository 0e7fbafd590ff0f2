"""`bugbot train steering`"""

import json
from pathlib import Path

import click

from .options import FILE, SEED, json_option
from .progress import progress_bar


@click.command("steering")
@click.argument("data", type=FILE, nargs=-1, required=True)
@click.option(
    "-o", "--output", "out", type=FILE, required=True, metavar="M.json", help="Where to save the model."
)
@click.option(
    "--recipe",
    type=click.Choice(["default", "alvinn"]),
    default="default",
    help="alvinn is the homework's way, for MAT files and tubs.",
)
@click.option("--hidden", type=click.IntRange(1), metavar="N", help="Hidden units.")
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="Passes over the data.")
@click.option("--seed", type=SEED, default=0, metavar="N", help="Another seed gives another net.")
@click.option("--label-column", metavar="NAME", help="A table's steering column, if it has another name.")
@json_option
def command(
    data: tuple[Path, ...],
    out: Path,
    recipe: str,
    hidden: int | None,
    epochs: int | None,
    seed: int,
    label_column: str | None,
    as_json: bool,
) -> None:
    """Teach a net to steer.

    It learns from recordings, tables with a steering column, MAT files or Donkey Car tubs.

    \b
    Example:
      bugbot train steering drive.mcap -o steering.json
    """
    from bugbot.learn.model_file import check_model_output
    from bugbot.learn.steering_trainer import train_steering

    check_model_output(out)
    with progress_bar() as show:
        result = train_steering(
            data,
            recipe=recipe,
            hidden=hidden,
            epochs=epochs,
            seed=seed,
            label_column=label_column,
            on_progress=show,
        )
    result.model.save(out)
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        click.echo(json.dumps({**result.summary(), "model": str(out)}))
        return
    views = f", and made {result.views} recovery views" if result.views else ""
    click.echo(f"Read {result.rows} examples{views}.")
    if result.left_out:
        click.echo(f"Frames left out (stops, spins, reversing and dropped stretches): {result.left_out}")
    click.echo(
        f"Mean error on {result.held_out} held-out examples: {result.error:.3f} "
        f"(always straight: {result.straight_error:.3f})"
    )
    click.echo(f"Saved {out}")
