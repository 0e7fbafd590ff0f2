"""`bugbot collect`: labelled samples for a classifier."""

from functools import partial
from pathlib import Path

import click

from .options import FILE, robot_options
from .progress import progress_bar

COUNT = click.IntRange(1, 1_000_000)


@click.command("collect")
@click.argument("out", metavar="OUT.csv", type=FILE)
@click.option("--labels", metavar="A,B,C", help="The labels for keys 1, 2, 3... when collecting by hand.")
@click.option("--label", metavar="L", help="Save a burst of samples with this label.")
@click.option("--count", type=COUNT, default=30, show_default=True, metavar="N", help="Samples in a burst.")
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
    from bugbot import collecting
    from bugbot.connecting import connect, named_address
    from bugbot.data.samples import SampleWriter, check_label

    if sum(option is not None for option in (labels, label, auto)) > 1:
        raise click.UsageError("Give only one of --labels, --label and --auto.")
    if label is None and auto is None:
        _by_hand(out, labels, count, address, seed)
        return
    if label is not None:
        label = check_label(label)
    if auto:
        address = named_address(address) or "sim"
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
    _say_added(counts, out)


def _by_hand(out: Path, labels: str | None, burst: int, address: str | None, seed: int | None) -> None:
    from bugbot.collecting_by_hand import CollectingSession
    from bugbot.connecting import connect
    from bugbot.data.samples import SampleWriter, check_label
    from bugbot_host.terminal.collect import collect_by_keys
    from bugbot_host.terminal.keyboard import need_terminal

    names = [] if labels is None else [check_label(name) for name in labels.split(",")]
    need_terminal("Collecting by hand", "use --label L for a burst, or --auto N in the simulator")
    with (
        connect(address, seed, fall_back=False, real_time=True) as robot,
        SampleWriter(out, robot.source) as samples,
    ):
        session = CollectingSession(robot, samples, names)
        collect_by_keys(session, burst)
    _say_added(session.added, out)


def _say_added(counts: dict[str, int], out: Path) -> None:
    added = ", ".join(f"{count} {name}" for name, count in counts.items())
    click.echo(f"Added {added or 'nothing'} to {out}.")
