"""A progress bar for long work. It goes to stderr, and only to a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# Told what is being done, how much of it is done, and how much there is.
Show = Callable[[str, float, float], None]


@contextmanager
def progress_bar(doing: str = "") -> Iterator[Show]:
    """Until it is first told how far the work is, the bar only pulses beside `doing`."""
    if not sys.stderr.isatty():
        yield lambda doing, done, total: None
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
        yield lambda doing, done, total: bar.update(task, description=doing, completed=done, total=total)
