"""`bugbot train`: one subcommand for each kind of net."""

import click

from . import train_classifier, train_steering


@click.group("train", commands={"classifier": train_classifier.command, "steering": train_steering.command})
def command() -> None:
    """Train a classifier or a steering net.

    \b
    Example:
      bugbot train classifier samples.csv -o classifier.json
    """
