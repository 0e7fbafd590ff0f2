"""What the one pipeline in steering_trainer.py gives to, and gets from, each way of teaching a net."""

from collections.abc import Sequence
from typing import NamedTuple

from bugbot.learn.model import BumpModel


class Options(NamedTuple):
    """Those that are left out are chosen from the data."""

    hidden: int | None
    epochs: int | None
    seed: int
    recipe: str


class Taught(NamedTuple):
    model: BumpModel
    views: int = 0  # how many examples were invented from a recording's path
    warnings: Sequence[str] = ()
