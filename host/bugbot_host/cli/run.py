"""`bugbot run`: a learner's program, on the robot of their choice."""

import os
import runpy
import sys
import traceback
from pathlib import Path

import click

from .options import robot_options


@click.command("run", context_settings={"ignore_unknown_options": True})
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED)
@robot_options
def command(script: Path, arguments: tuple[str, ...], address: str | None, seed: int | None) -> None:
    """Run a Python program. Its connect() gets the robot that you name here.

    \b
    Example:
      bugbot run square.py --robot sim:track --seed 1
    """
    if address:
        os.environ["BUGBOT_ROBOT"] = address
    if seed is not None:
        os.environ["BUGBOT_SEED"] = str(seed)
    sys.argv = [str(script), *arguments]
    sys.path.insert(0, str(script.resolve().parent))
    try:
        runpy.run_path(str(script), run_name="__main__")
    except Exception as error:
        raise click.ClickException(_explain(error, script)) from error


def _explain(error: Exception, script: Path) -> str:
    """The error, at the last line of the learner's own that led to it."""
    if isinstance(error, SyntaxError):
        place = f"{error.filename or script} line {error.lineno or 1}"
        return f"{place}: {type(error).__name__}: {error.msg}\n    {(error.text or '').strip()}"
    folder = script.resolve().parent
    steps = traceback.extract_tb(error.__traceback__)
    theirs = [
        step for step in steps if step.filename.endswith(script.name) or Path(step.filename).parent == folder
    ]
    if not theirs:
        return f"{script}: {error}"
    last = theirs[-1]
    return f"{last.filename} line {last.lineno}: {type(error).__name__}: {error}\n    {last.line}"
