"""`bugbot collect`: labelled samples for a classifier."""

import itertools
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import click

from bugbot.progress import Progress

from .options import FILE, robot_options, shown_option
from .progress import progress_bar

COUNT = click.IntRange(1, 1_000_000)


@click.command("collect")
@click.argument("out", metavar="OUT.csv", type=FILE)
@click.option("--labels", metavar="A,B,C", help="The labels for keys 1, 2, 3... when collecting by hand.")
@click.option("--label", metavar="L", help="Save a burst of samples with this label.")
@shown_option("--count", COUNT, 30, "N", "Samples in a burst.")
@click.option("--auto", type=COUNT, metavar="N", help="Let the simulator place and label N samples.")
@robot_options
def command(
    out: Path,
    labels: str | None,
    label: str | None,
    count: int,
    auto: int | None,
    address: str | None,
    seed: int | None,
) -> None:
    """Add labelled samples to a CSV file.

    By hand with a key for each label, in a burst, or automatically.

    \b
    Examples:
      bugbot collect samples.csv --labels rock,paper,scissors
      bugbot collect samples.csv --auto 2000
      bugbot collect samples.csv --label open --count 30 --robot sim
    """
    from bugbot.collecting_by_hand import CollectingSession
    from bugbot.data.sample_lines import check_label
    from bugbot.data.samples import SampleWriter
    from bugbot.robot.collecting import collect_auto
    from bugbot.robot.connect import connect, named_address
    from bugbot_host.terminal.keyboard import need_terminal

    if sum(option is not None for option in (labels, label, auto)) > 1:
        raise click.UsageError("Give only one of --labels, --label and --auto.")
    by_hand = label is None and auto is None
    names = [] if labels is None else list(map(check_label, labels.split(",")))
    if label is not None:
        names = [check_label(label)]
    if by_hand:
        need_terminal("Collecting by hand", "use --label L for a burst, or --auto N in the simulator")
    elif auto:
        address = named_address(address) or "sim"
    with (
        connect(address, seed, fall_back=False, real_time=by_hand) as robot,
        ExitStack() as at_the_end,
        SampleWriter(out, robot.source) as samples,
    ):
        at_the_end.callback(lambda: _say_added(samples.added(), out))  # after Ctrl-C or a failure too
        session = CollectingSession(robot, samples, names)
        if by_hand:
            from bugbot_host.terminal.collect import collect_by_keys

            collect_by_keys(session, count)
            return
        with progress_bar() as show:
            if auto:
                collect_auto(robot, samples, auto, seed, show)
            else:
                saved = itertools.count(1)
                session.on_frame = lambda _: show(Progress("Collecting", next(saved), count))
                session.save(names[0], count)


def _say_added(counts: Mapping[str, int], out: Path) -> None:
    added = ", ".join(f"{rows} {name}" for name, rows in counts.items())
    click.echo(f"Added {added or 'nothing'} to {out}.")
