"""What the commands that take several robots share."""

import sys
from collections.abc import Callable, Sequence

import click

from .options import SEED, Command


def several_robots_options(command: Command) -> Command:
    """Add --robot (passed as `addresses`), --all (as `all_on_usb`) and --seed."""
    addresses = click.option(
        "--robot", "addresses", multiple=True, metavar="ADDRESS", help="Which robot. It may be repeated."
    )
    every = click.option("--all", "all_on_usb", is_flag=True, help="Every robot on USB.")
    seed = click.option("--seed", type=SEED, metavar="N", help="Makes the simulator's noise repeat.")
    return addresses(every(seed(command)))


def report_on_each(
    addresses: Sequence[str], all_on_usb: bool, job: Callable[[str], str], failure: str
) -> None:
    """Do the job for each robot, and print a line for each. Exits with 1 if any failed."""
    from bugbot.robot.connect import named_address
    from bugbot.robot.several import on_each

    if not (addresses or all_on_usb):
        addresses = [named_address(None)]
    is_alone, any_failed = len(addresses) == 1 and not all_on_usb, False
    for address, text, failed in on_each(addresses, all_on_usb, job):
        if is_alone and failed:
            raise click.ClickException(text)
        line = f"{address}: {failure} {text}" if failed else f"{address}: {text}"
        click.echo(text if is_alone else line, err=failed)
        any_failed |= failed
    if any_failed:
        sys.exit(1)
