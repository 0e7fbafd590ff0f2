"""`bugbot run`: a learner's program, on the robot of their choice."""

import difflib
import io
import os
import re
import runpy
import sys
import traceback
from collections.abc import Sequence
from contextlib import redirect_stderr
from importlib.machinery import ModuleSpec, PathFinder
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
    from bugbot.robot.connect import stop_after_error

    given = {"robot": address, "seed": seed}
    chosen = {name: str(value) for name, value in given.items() if value not in (None, "")}
    os.environ.update({f"BUGBOT_{name.upper()}": value for name, value in chosen.items()})
    os.environ["BUGBOT_OVERRULE"] = " ".join(chosen)
    sys.argv = [str(script), *arguments]
    folder = script.resolve().parent
    sys.path.append(str(folder))
    sys.meta_path.insert(sys.meta_path.index(PathFinder), _Neighbours(folder))
    try:
        runpy.run_path(str(script), run_name="__main__")
    except Exception as error:
        stop_after_error()
        raise click.ClickException(_explain(error, script) + _advise_renaming(error, folder)) from error


class _Neighbours:
    """The learner's files import each other first, as in Python. But their random.py never hides ours."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        files = (frame.f_code.co_filename for frame, _ in traceback.walk_stack(sys._getframe(1)))
        importer = next((file for file in files if not file.startswith("<")), "")
        if path is not None or Path(importer).resolve().parent != self._folder:
            return None
        spec = PathFinder.find_spec(name, [str(self._folder)])
        return spec if spec and spec.loader else None  # a plain folder hides nothing


def _advise_renaming(error: Exception, folder: Path) -> str:
    """For each of the learner's files that has the name of a library that the error speaks of."""
    elsewhere = [each for each in sys.path if Path(each).resolve() != folder]
    return "".join(
        f"\nYour {file.name} has the name of one of Python's libraries. Rename it my_{file.name}."
        for file in folder.glob("*.py")
        if repr(file.stem) in str(error)
        and (spec := PathFinder.find_spec(file.stem, elsewhere))
        and spec.loader
    )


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
    what = f"{type(error).__name__}: {error}{_suggestion(error)}"
    return f"{last.filename} line {last.lineno}: {what}\n    {last.line}"


def _suggestion(error: Exception) -> str:
    """Python 3.11 gives its "Did you mean" only when it prints a traceback itself."""
    with redirect_stderr(io.StringIO()) as printed:
        sys.__excepthook__(type(error), error, error.__traceback__)
    found = re.search(r"\. Did you (mean|forget).*$", printed.getvalue())
    return found[0] if found and found[0] not in str(error) else ""
