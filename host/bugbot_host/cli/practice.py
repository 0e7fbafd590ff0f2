"""`bugbot practice`: a net gets better by trial and error."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import FILE, echo_json, json_option, seed_option, shown_option, speed_option
from .progress import progress_bar

if TYPE_CHECKING:
    from bugbot.practice import PracticeResult
    from bugbot.practice.session import Check


@click.command("practice")
@click.argument("model_path", metavar="M.json", type=FILE)
@click.option("-o", "--output", required=True, type=FILE, metavar="N.json", help="Where to save the new net.")
@click.option("--reward", type=FILE, metavar="R.py", help="A file with your own reward(step).")
@click.option("--world", "worlds", multiple=True, metavar="W", help="Practise on this. May be repeated.")
@speed_option(100)
@shown_option("--rounds", int, 12, "N", "Each takes a few seconds.")
@seed_option("Chooses other tracks and other tries.")
@json_option
def command(
    model_path: Path,
    output: Path,
    reward: Path | None,
    worlds: tuple[str, ...],
    speed: float,
    rounds: int,
    seed: int,
    as_json: bool,
) -> None:
    """Improve a copy of a steering net by trial and error, in the simulator.

    Ctrl-C ends it early, and keeps the best net so far.

    \b
    Example:
      bugbot practice steering.json -o faster.json
    """
    from bugbot.learn.load import load
    from bugbot.learn.model_file import check_model_output
    from bugbot.practice.session import RewardError, practise

    model = load(model_path)
    check_model_output(output)
    prints = sys.stderr if as_json else sys.stdout  # a reward's
    try:
        with _no_robot(), redirect_stdout(prints), progress_bar() as show:
            result = practise(
                model, reward, worlds, speed, seed, rounds, on_progress=show, on_check=_print_check
            )
    except RewardError as error:
        if not error.best:
            raise
        error.best.model.save(output)
        raise click.ClickException(f"{error}\nThe best net from before that is kept as {output}.") from error
    result.model.save(output)
    if as_json:
        echo_json({**result.summary(), "model": str(output)})
        return
    if result.before:
        _print_table(result)
    elif result.improved:
        click.echo("Stopped before the last trial. This net did best in the checks above.")
    click.echo(f"Saved {output}" if result.improved else f"{result.why_unchanged} {output} is a plain copy.")


@contextmanager
def _no_robot() -> Iterator[None]:
    """A reward runs in this process, and a connect() in its file must not reach the robot on USB."""
    before = os.environ.get("BUGBOT_NO_ROBOT", "")
    os.environ["BUGBOT_NO_ROBOT"] = "1"
    try:
        yield
    finally:
        os.environ["BUGBOT_NO_ROBOT"] = before


def _print_check(check: "Check") -> None:
    runs = sum(len(trial.runs) for trial in check.trials)
    if check.rounds:
        when = f"Round {check.rounds:2}"
    else:
        when = "With the corners learnt" if check.changed else "At the start"
    print(f"{when}: reward {check.reward:.3f}, {check.clean} of {runs} runs clean", file=sys.stderr)


def _print_table(result: "PracticeResult") -> None:
    click.echo(f"{'Before -> after':26}{'Reward':>18}{'cm a minute':>15}{'cm to the right':>17}  Clean runs")
    for before, after in zip(result.before, result.after, strict=True):
        cells = (
            f"{getattr(before, name):{form}} -> {getattr(after, name):{form}}".rjust(width)
            for name, form, width in (("reward", ".2f", 18), ("distance", ".0f", 15), ("side", "z.1f", 17))
        )
        click.echo(
            f"{before.tracks:26}{''.join(cells)}  {before.clean} -> {after.clean} of {len(after.runs)}"
        )
