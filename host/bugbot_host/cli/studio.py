"""`bugbot studio`: the whole evening in one browser page."""

import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from .options import flag, robot_options

if TYPE_CHECKING:
    from ..studio.program_runner import Job


@click.command("studio")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="By default, any free one."
)
@flag("--no-browser", "Only print the address.")
@robot_options
def command(port: int, no_browser: bool, address: str | None, seed: int | None) -> None:
    """See, drive, label, train and race in the browser. Files go in the current folder.

    \b
    Example:
      bugbot studio --robot sim:track
    """
    open_studio(port, no_browser, address, seed, f"Working in {Path.cwd()}. Ctrl-C ends the studio.")


def open_studio(
    port: int,
    no_browser: bool,
    address: str | None,
    seed: int | None,
    notice: str,
    watched: "Job | None" = None,
) -> None:
    """Until Ctrl-C."""
    import webbrowser

    from ..studio.server import listen, serve
    from ..studio.session import Session

    def on_ready(page: str, once: str) -> None:
        click.echo(page)
        click.echo(notice, err=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(once,), daemon=True).start()

    with (
        listen(port) as listener,
        closing(Session(address, seed, Path.cwd(), watched)) as session,
        suppress(KeyboardInterrupt),
    ):
        serve(listener, session, on_ready)
