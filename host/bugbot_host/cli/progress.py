"""A progress bar for long work. It goes to stderr, and only to a terminal."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from bugbot.progress import OnProgress, unwatched


@contextmanager
def progress_bar(doing: str = "") -> Iterator[OnProgress]:
    """Until it is first told how far the work is, the bar only pulses beside `doing`."""
    if not sys.stderr.isatty():
        yield unwatched
        return
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn

    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn()
    with Progress(
        *columns,
        console=console,
        transient=True,
        disable=not console.is_terminal,
        redirect_stdout=sys.stdout.isatty(),  # results that go to a file must still get there
    ) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done: bar.update(task, description=done.doing, completed=done, total=1)
