"""The `bugbot` command. Each subcommand has a module here that parses, calls the library and prints.

Those modules import the library inside their functions, so that `bugbot --help` is instant.
"""

import importlib
import io
import logging
import os
import sys
from typing import Any

import click

from bugbot.errors import BugBotError

# In the order of a club evening. Each name is a module here that defines `command`.
COMMANDS = (
    "demo", "studio", "run", "collect", "record", "train", "predict", "evaluate", "drive", "race", "world",
    "alvinn", "export", "sim", "deploy", "doctor", "list", "stop", "serve",
)  # fmt: skip


class Commands(click.Group):
    """Finds the subcommands, and turns a user's mistake into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*COMMANDS]  # once it is imported, `list` here is the command's module

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (BugBotError, TimeoutError) as error:
            raise click.ClickException(str(error)) from error
        except OSError as error:
            if error.filename is None:
                raise
            fix = "Check the name, and that you may use that folder."
            if isinstance(error, PermissionError):  # which is all that Windows says of a file in use
                fix += " If the file is open in another program, such as Excel, close it there."
            raise click.ClickException(f"{error.filename}: {error.strerror}. {fix}") from error


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="bugbot")
def main() -> None:
    """Teach a BugBot to see and steer, on the bench or in the simulator.

    \b
    Example:
      bugbot demo
    """
    # Our nets are small, so numpy's threads only wait for each other, and for long on a busy laptop.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    logging.basicConfig(format="%(message)s")
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, output to a file is not UTF-8 unless told
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
