"""`bugbot train steering`"""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import Training, echo_json, report_path, training_options
from .progress import progress_bar

if TYPE_CHECKING:
    from bugbot.learn.steering_trainer import SteeringResult


@click.command("steering", cls=Training)
@training_options
@click.option(
    "--recipe",
    type=click.Choice(["default", "copy", "alvinn"]),
    default="default",
    help="copy learns only the recorded frames. alvinn is for MAT files and tubs.",
)
def command(data: tuple[Path, ...], output: Path, report: str | None, as_json: bool, **settings: Any) -> None:
    """Teach a net to steer.

    It learns from recordings, tables with a steering column, MAT files or Donkey Car tubs.

    \b
    Example:
      bugbot train steering drive.mcap -o steering.json --report
    """
    from bugbot.learn.model_file import check_model_output
    from bugbot.learn.steering_trainer import train_steering

    check_model_output(output)
    page = report_path(report, output)
    with progress_bar() as show:
        result = train_steering(data, on_progress=show, **settings)
    result.model.save(output)
    for warning in result.warnings:
        click.echo(f"Warning: {warning}", err=True)
    if as_json:
        echo_json({**result.summary(), "model": str(output)})
    else:
        _print_result(result)
        click.echo(f"Saved {output}")
    if page:
        from bugbot_host.report import steering

        steering.save(result, page, output.name)
        click.echo(f"Saved {page}. Open it in a browser.", err=True)


def _print_result(result: "SteeringResult") -> None:
    if result.trials:
        click.echo("Clean runs on simulated tracks that it has not seen:")
    for trial in result.trials:
        click.echo(f"  {trial.clean:2} of {len(trial.runs)}  {trial.tracks}")
    if result.line:
        click.echo(result.line_in_words)
    click.echo(
        f"Mean error on {result.held_out} held-out examples: {result.error:.3f} "
        f"(always straight: {result.straight_error:.3f})"
    )
    views = f", and made {result.views} recovery views" if result.views else ""
    click.echo(f"Read {result.rows} examples{views}.")
    if result.left_out:
        click.echo(f"Frames left out (stops, spins, reversing and dropped stretches): {result.left_out}")
