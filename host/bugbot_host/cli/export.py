"""`bugbot export`: a recording as a table."""

from pathlib import Path

import click

from .options import FILE
from .progress import progress_bar


@click.command("export")
@click.argument("recording", metavar="REC.mcap", type=FILE)
@click.argument("table", metavar="OUT.csv", type=FILE)
@click.option("--all", "every_frame", is_flag=True, help="Keep dropped frames, and those with no steering.")
def command(recording: Path, table: Path, every_frame: bool) -> None:
    """Turn a recording into a table.

    \b
    Example:
      bugbot export drive.mcap drive.csv
    """
    from bugbot.data.recording.export import export

    with progress_bar("Exporting"):
        rows, left_out = export(recording, table, every_frame)
    click.echo(f"Saved {rows} rows to {table}.")
    if left_out:
        click.echo(
            f"Frames left out, as dropped or with no steering: {left_out}. --all keeps them.", err=True
        )
