"""`bugbot run`: a learner's program, on the robot of their choice."""

import difflib
import os
import re
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import Any

import click

from .options import FILE, SECONDS, flag, robot_options
from .studio import open_studio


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
@flag("--watch", "Show it in the browser, at the robot's own pace, with its prints and plots.")
@flag("--no-browser", "With --watch, only print the page's address.")
@click.option("--picture", type=FILE, metavar="P.png", help="Draw its path, its drawings and its plots.")
@click.option("--trace", type=FILE, metavar="T.csv", help="Write the simulated robot's true path.")
@click.option("--seconds", type=SECONDS, metavar="S", help="End it after that much robot time.")
@robot_options
def command(watch: bool, no_browser: bool, address: str | None, seed: int | None, **settings: Any) -> None:
    """Run a Python program. Its connect() gets the robot that you name here, whichever it asks for.

    \b
    Examples:
      bugbot run square.py --watch
      bugbot run square.py --robot sim:track --seed 1 --picture path.png
      bugbot run square.py --robot sim -- --side 30
    """
    from bugbot.programs.record import RunOptions

    options = RunOptions(**settings)
    options.check()
    if watch:
        from ..studio.program_runner import Job

        notice = "The program starts when that page opens. Ctrl-C ends this."
        job = Job(options, address or None, partial(click.echo, nl=False), seed)
        open_studio(0, no_browser, address, seed, notice, job)
        return
    from bugbot.programs.in_process import run_here

    given = {"robot": address, "seed": seed}
    chosen = {name: str(value) for name, value in given.items() if value not in (None, "")}
    os.environ.update({f"BUGBOT_{name.upper()}": value for name, value in chosen.items()})
    os.environ["BUGBOT_OVERRULE"] = " ".join(chosen)
    run_here(options, click.echo, partial(click.echo, err=True))
