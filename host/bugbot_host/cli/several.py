"""What the commands that take several robots share."""

import sys
from collections.abc import Callable, Sequence

import click

from .options import Command


def several_robots_options(command: Command) -> Command:
    """Add --robot (passed as `addresses`) and --all (as `all_on_usb`)."""
    meaning = "Which robot, such as usb:NAME or COM5. It may be repeated."
    addresses = click.option("--robot", "addresses", multiple=True, metavar="ADDRESS", help=meaning)
    every = click.option("--all", "all_on_usb", is_flag=True, help="Every robot on USB.")
    return addresses(every(command))


def is_several(addresses: Sequence[str], all_on_usb: bool) -> bool:
    return all_on_usb or len(addresses) > 1


def report_on_each(
    addresses: Sequence[str], all_on_usb: bool, job: Callable[[str], str], failure: str
) -> None:
    """Do the job for each robot, and print a line for each. Exits with 1 if any failed."""
    from bugbot.robot.connect import named_address
    from bugbot.robot.several import on_each

    if not (addresses or all_on_usb):
        addresses = [named_address(None)]
    is_alone, any_failed = not is_several(addresses, all_on_usb), False
    for address, text, failed in on_each(addresses, all_on_usb, job):
        if is_alone and failed:
            raise click.ClickException(text)
        line = f"{address}: {failure} {text}" if failed else f"{address}: {text}"
        click.echo(text if is_alone else line, err=failed)
        any_failed |= failed
    if any_failed:
        sys.exit(1)
