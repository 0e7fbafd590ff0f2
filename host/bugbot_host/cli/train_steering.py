"""`bugbot train steering`"""

from pathlib import Path
from typing import Any

import click

from .options import echo_json, training_options
from .progress import progress_bar

_RECIPES = click.Choice(["default", "alvinn"])


@click.command("steering")
@training_options
@click.option("--recipe", type=_RECIPES, default="default", help="alvinn is for MAT files and tubs.")
def command(data: tuple[Path, ...], output: Path, as_json: bool, **settings: Any) -> None:
    """Teach a net to steer.

    It learns from recordings, tables with a steering column, MAT files or Donkey Car tubs.

    \b
    Example:
      bugbot train steering drive.mcap -o steering.json
    """
    from bugbot.learn.model_file import check_model_output
    from bugbot.learn.steering_trainer import train_steering

    check_model_output(output)
    with progress_bar() as show:
        result = train_steering(data, on_progress=show, **settings)
    result.model.save(output)
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        echo_json({**result.summary(), "model": str(output)})
        return
    views = f", and made {result.views} recovery views" if result.views else ""
    click.echo(f"Read {result.rows} examples{views}.")
    if result.left_out:
        click.echo(f"Frames left out (stops, spins, reversing and dropped stretches): {result.left_out}")
    click.echo(
        f"Mean error on {result.held_out} held-out examples: {result.error:.3f} "
        f"(always straight: {result.straight_error:.3f})"
    )
    click.echo(f"Saved {output}")
