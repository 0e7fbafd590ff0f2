"""`bugbot collect`: labelled samples for a classifier."""

import os
from functools import partial
from pathlib import Path

import click

from .options import FILE, robot_options
from .progress import progress_bar

COUNT = click.IntRange(1, 1_000_000)


@click.command("collect")
@click.argument("out", metavar="OUT.csv", type=FILE)
@click.option("--label", metavar="L", help="Save a burst of samples with this label.")
@click.option("--count", type=COUNT, default=30, show_default=True, metavar="N", help="Samples in a burst.")
@click.option("--auto", type=COUNT, metavar="N", help="Let the simulator place and label N samples.")
@robot_options
def command(
    out: Path, label: str | None, count: int, auto: int | None, address: str | None, seed: int | None
) -> None:
    """Add labelled samples to a CSV file.

    \b
    Examples:
      bugbot collect samples.csv --auto 2000
      bugbot collect samples.csv --label open --count 30 --robot sim
    """
    from bugbot import collecting
    from bugbot.connecting import connect
    from bugbot.data.samples import SampleWriter, check_label

    if (label is None) == (auto is None):
        raise click.UsageError("Give either --label or --auto.")
    if label is not None:
        label = check_label(label)
    if auto:
        address = address or os.environ.get("BUGBOT_ROBOT") or "sim"
    with (
        connect(address, seed, fall_back=False) as robot,
        SampleWriter(out, robot.source) as samples,
        progress_bar() as show,
    ):
        if auto:
            counts = dict(collecting.collect_auto(robot, samples, auto, seed, partial(show, "Collecting")))
        elif label:
            collecting.collect_burst(robot, samples, label, count, partial(show, "Collecting"))
            counts = {label: count}
    click.echo(f"Added {', '.join(f'{count} {name}' for name, count in counts.items())} to {out}.")
