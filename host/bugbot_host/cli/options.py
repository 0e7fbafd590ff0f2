"""Options and argument types that several commands share."""

import json
import math
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import click

from bugbot.files import as_text

Command = TypeVar("Command", bound=Callable[..., Any])


class Between(click.FloatRange):
    """A number within limits. click's own range lets `nan` through."""

    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not an ordinary number. Give one such as 50.", param, ctx)
        return number


FILE = click.Path(path_type=Path)
SEED = click.IntRange(0, 2**32 - 1)
SECONDS = Between(0, 24 * 3600, min_open=True)
SPEED = Between(0, min_open=True)  # over 100 is clamped, as everywhere

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead.")
noise_option = click.option("--seed", type=SEED, metavar="N", help="Makes the simulator's noise repeat.")
label_column_option = click.option(
    "--label-column",
    type=as_text,
    metavar="NAME",
    help="The column of answers, and so not an input: a name or a number.",
)
from_names_option = click.option(
    "--labels-from-names", is_flag=True, help="Label rows by file: rock2.csv is take 2 of rock."
)
set_option = click.option(
    "--set",
    "mat_set",
    type=click.Choice(["train", "cv", "two-lane"], case_sensitive=False),
    help="Which images of a MAT file; train unless told.",
)


def echo_json(result: object) -> None:
    """Print what --json asks for, in ASCII. A name that the locale lacks is spelt out first."""
    click.echo(json.dumps(json.loads(as_text(json.dumps(result, ensure_ascii=False)))))


def robot_options(command: Command) -> Command:
    """Add --robot (passed as `address`) and --seed."""
    address = click.option(
        "--robot", "address", metavar="ADDRESS", help="Which robot: usb, sim, sim:track, tcp://..."
    )
    return address(noise_option(command))


def seed_option(meaning: str, default: int = 0) -> Callable[[Command], Command]:
    return click.option("--seed", type=SEED, default=default, metavar="N", help=meaning)


def speed_option(default: float) -> Callable[[Command], Command]:
    return shown_option("--speed", SPEED, default, "P", "Percent of full speed.")


def shown_option(
    name: str, kind: Any, default: float, metavar: str, meaning: str
) -> Callable[[Command], Command]:
    """An option whose help shows its default."""
    return click.option(name, type=kind, default=default, show_default=True, metavar=metavar, help=meaning)


def flag(name: str, meaning: str) -> Callable[[Command], Command]:
    return click.option(name, is_flag=True, help=meaning)


class Training(click.Command):
    """--report needs no name, so click would take the data that follows it for the name of the page."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for place, (word, following) in enumerate(pairwise(args)):
            if word == "--report" and _is_data(Path(following)):
                args[place] = "--report="
        return super().parse_args(ctx, args)


def _is_data(path: Path) -> bool:
    from bugbot.data.tub import has_records

    return has_records(path) if path.is_dir() else path.suffix.lower() not in ("", ".html", ".htm")


def training_options(command: Command) -> Command:
    """What both kinds of net are trained with."""
    for option in reversed([
        click.argument("data", nargs=-1, required=True, type=FILE),
        click.option("-o", "--output", required=True, type=FILE, metavar="M.json", help="Where to save it."),
        click.option("--hidden", type=int, metavar="N", help="How many hidden units."),
        click.option("--epochs", type=int, metavar="N", help="How many passes over the data."),
        seed_option("Another seed gives another net."),
        label_column_option,
        click.option("--inputs", metavar="COLUMNS", help="Learn from just these, such as left,right or 2-5."),
        click.option(
            "--report", is_flag=False, flag_value="", metavar="[R.html]", help="Write a page about the net."
        ),
        json_option,
    ]):  # fmt: skip
        command = option(command)
    return command


def report_path(given: str | None, model: Path) -> Path | None:
    """Where --report writes, checked before the wait for training."""
    if given is None:
        return None
    from bugbot_host.report.page import check_report_output

    path = Path(given) if given else model.with_suffix(".html")
    if path.is_dir():
        path /= model.with_suffix(".html").name
    if path.resolve() == model.resolve():
        raise click.UsageError(f"The report would replace the model, {model}. Give --report another name.")
    check_report_output(path)
    return path
