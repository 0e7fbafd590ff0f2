"""`bugbot alvinn`: the ALVINN homework, from the images to a report."""

import itertools
from pathlib import Path

import click

from bugbot.progress import Progress

from .options import FILE, Between, echo_json, json_option, seed_option, shown_option


@click.command("alvinn")
@click.argument("data", type=FILE, required=False, metavar="[DATA.mat]")
@click.option("--out", type=FILE, required=True, metavar="DIR", help="The folder for report.html.")
@seed_option("Another seed gives other first weights.")
@shown_option("--decay", Between(0, 1, max_open=True), 0.0, "D", "Weight decay. Try 0 to 0.05.")
@json_option
def command(data: Path | None, out: Path, seed: int, decay: float, as_json: bool) -> None:
    """Do the ALVINN homework: steer from road images.

    DATA.mat is the homework's alvinn_data.mat. Without it, the simulator draws the roads.

    \b
    Example:
      bugbot alvinn --out lab
    """
    from bugbot import alvinn
    from bugbot_host.report import alvinn as report
    from bugbot_host.report import alvinn_summary
    from bugbot_host.report.page import check_report_output

    epochs = itertools.count(1)

    def show(done: Progress) -> None:
        click.echo(f"epoch {next(epochs):3}  TSS {done.loss:7.3f}  CV TSS {done.held_out:7.3f}", err=as_json)

    page = out / "report.html"
    sets = alvinn.read_sets(data) if data else alvinn.simulated_sets()
    out.mkdir(parents=True, exist_ok=True)
    check_report_output(page)
    lab = alvinn.run_lab(sets, alvinn.Recipe(decay=decay), seed=seed, on_progress=show)
    click.echo("Drawing the report...", err=True)
    report.save(lab, page)
    for notice in alvinn_summary.notices(lab):
        click.echo(notice, err=True)
    if as_json:
        echo_json(lab.figures() | {"report": str(page)})
    else:
        click.echo(f"\n{alvinn_summary.source(lab)}")
        for figure, meaning in alvinn_summary.headlines(lab):
            click.echo(f"{figure:>6}  {meaning}")
        click.echo(f"Open {page.resolve()}")
