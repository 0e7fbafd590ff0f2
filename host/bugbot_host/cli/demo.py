"""`bugbot demo`: the whole job on the simulator."""

from pathlib import Path

import click

from bugbot.progress import Progress

from .options import FILE, seed_option
from .progress import progress_bar


@click.command("demo")
@click.option("--out", type=FILE, metavar="DIR", help="Where the files go. By default, a new demo-N folder.")
@seed_option("Another seed gives another net and track.", 1)
def command(out: Path | None, seed: int) -> None:
    """Do the whole job in the simulator.

    It collects, trains and drives, and writes a report with pictures.

    \b
    Example:
      bugbot demo --out first-try
    """
    from bugbot_host import demo

    with demo.own_folder(out) as folder, progress_bar() as show:
        print(f"The files go in {folder}. To repeat a step, run its command in a folder of your own.")
        result = demo.run(folder, seed, print, show)  # print, which the bar knows to stay below
        show(Progress("Drawing the report", 0, 1))
        from bugbot_host.report.demo import save

        save(result, folder / "report.html")
    click.echo(f"\nOpen {(folder / 'report.html').resolve()}")
