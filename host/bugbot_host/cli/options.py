"""Options and argument types that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import click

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
set_option = click.option(
    "--set",
    "mat_set",
    type=click.Choice(["train", "cv", "two-lane"], case_sensitive=False),
    help="Which images of a MAT file; train unless told.",
)


def robot_options(command: Command) -> Command:
    """Add --robot (passed as `address`) and --seed."""
    address = click.option(
        "--robot", "address", metavar="ADDRESS", help="Which robot: usb, sim, sim:track, tcp://..."
    )
    seed = click.option("--seed", type=SEED, metavar="N", help="Makes the simulator's noise repeat.")
    return address(seed(command))
