"""`bugbot run`: a learner's program, on the robot of their choice."""

import difflib
import os
import re
import runpy
import sys
from itertools import takewhile
from pathlib import Path

import click

from .options import robot_options


class _Run(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """click would refuse a negative number too, which is a plain argument."""
        ours = [name for option in self.get_params(ctx) for name in option.opts if name.startswith("-")]
        for word in takewhile("--".__ne__, args):
            if re.match(r"-[^\d.]", word) and (name := word.partition("=")[0]) not in ours:
                near = difflib.get_close_matches(name, ours, 1, cutoff=0.75)  # the dashes always match
                guess = "".join(f"Did you mean {each}? " for each in near)
                raise click.UsageError(
                    f"No such option: {name}. {guess}If it is for your program, put it after --, "
                    f"as in: bugbot run PROGRAM.py -- {word}",
                    ctx,
                )
        return super().parse_args(ctx, args)


@click.command("run", cls=_Run, context_settings={"ignore_unknown_options": True})
@click.argument("script", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- ARGUMENTS]")
@robot_options
def command(script: Path, arguments: tuple[str, ...], address: str | None, seed: int | None) -> None:
    """Run a Python program. Its connect() gets the robot that you name here, whichever it asks for.

    \b
    Examples:
      bugbot run square.py --robot sim:track --seed 1
      bugbot run square.py --robot sim -- --side 30
    """
    from bugbot.challenges.judge import judging
    from bugbot.member.file import allow_neighbours, explain
    from bugbot.robot.connect import stop_after_error

    given = {"robot": address, "seed": seed}
    chosen = {name: str(value) for name, value in given.items() if value not in (None, "")}
    os.environ.update({f"BUGBOT_{name.upper()}": value for name, value in chosen.items()})
    os.environ["BUGBOT_OVERRULE"] = " ".join(chosen)
    sys.argv = [str(script), *arguments]
    allow_neighbours(script)
    try:
        with judging(click.echo):
            runpy.run_path(str(script), run_name="__main__")
    except Exception as error:
        stop_after_error()
        raise click.ClickException(explain(error, script)) from error
