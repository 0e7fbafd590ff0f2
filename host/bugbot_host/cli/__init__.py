"""The `bugbot` command. Each subcommand has a module here that parses, calls the library and prints.

Those modules import the library inside their functions, so that `bugbot --help` is instant.
"""

import codecs
import errno
import importlib
import io
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import click

from bugbot.errors import OUT_OF_MEMORY, BugBotError
from bugbot.files import as_text, explain

# In the order of a club evening. Each name is a module here that defines `command`.
COMMANDS = (
    "demo", "studio", "run", "challenge", "mark", "collect", "record", "train", "predict", "evaluate",
    "drive", "race", "practice", "world", "alvinn", "export", "sim", "deploy", "doctor", "list", "stop",
    "serve",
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

    def make_context(self, *arguments: Any, **options: Any) -> click.Context:
        with _one_message():  # --help is printed from here
            return super().make_context(*arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        with _one_message():
            result = super().invoke(ctx)
            print(end="", flush=True)  # a full disk may show only now
            return result


@contextmanager
def _one_message() -> Iterator[None]:
    try:
        yield
    except (BugBotError, TimeoutError) as error:
        raise click.ClickException(str(error)) from error
    except MemoryError:
        raise click.ClickException(OUT_OF_MEMORY) from None
    except UnicodeEncodeError as error:
        raise click.ClickException(
            "A name has letters that this computer's locale lacks. Set PYTHONUTF8=1, or use a plain name."
        ) from error
    except OSError as error:
        if error.errno == errno.EPIPE:  # as after `| head`; click ends quietly
            raise
        try:
            print(end="", flush=True)
        except OSError:  # Python would try that again as it exits, and complain
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise click.ClickException(explain(error)) from error


def _spell_out(error: UnicodeError) -> tuple[bytes, int]:
    assert isinstance(error, UnicodeEncodeError)
    return as_text(error.object[error.start : error.end]).encode(), error.end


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
    codecs.register_error("bugbot", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # on Windows, output to a file is not UTF-8 unless told
            stream.reconfigure(encoding="utf-8", errors="bugbot")
