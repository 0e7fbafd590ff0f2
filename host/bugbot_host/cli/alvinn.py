"""`bugbot alvinn`: the ALVINN homework, from the images to a report or a worksheet."""

import itertools
from pathlib import Path

import click

from bugbot.progress import Progress, unwatched

from .options import FILE, Between, echo_json, flag, json_option, seed_option, shown_option

MOST_HIDDEN = 32  # as many as the page can draw


@click.command("alvinn")
@click.argument("data", type=FILE, required=False, metavar="[DATA.mat]")
@click.option("--out", type=FILE, required=True, metavar="DIR", help="The folder for the page.")
@shown_option("--hidden", click.IntRange(1, MOST_HIDDEN), 4, "N", "How many hidden units.")
@seed_option("Another seed gives other first weights.")
@shown_option("--decay", Between(0, 1, max_open=True), 0.0, "D", "Weight decay. Try 0 to 0.05.")
@flag("--worksheet", "Write the questions, with no answers.")
@json_option
def command(
    data: Path | None, out: Path, hidden: int, seed: int, decay: float, worksheet: bool, as_json: bool
) -> None:
    """Do the ALVINN homework: steer from road images.

    DATA.mat is the homework's alvinn_data.mat. Without it, the roads come from the simulated camera.
    It writes DIR/report.html, or with --worksheet, DIR/worksheet.html.

    \b
    Examples:
      bugbot alvinn --out lab
      bugbot alvinn --hidden 12 --worksheet --out homework
    """
    from bugbot import alvinn
    from bugbot_host.report import alvinn as report
    from bugbot_host.report import alvinn_summary
    from bugbot_host.report.page import check_report_output

    epochs = itertools.count(1)

    def show(done: Progress) -> None:
        click.echo(f"epoch {next(epochs):3}  TSS {done.loss:7.3f}  CV TSS {done.held_out:7.3f}", err=as_json)

    form = "worksheet" if worksheet else "report"
    page = out / f"{form}.html"
    sets = alvinn.read_sets(data) if data else alvinn.simulated_sets()
    out.mkdir(parents=True, exist_ok=True)
    check_report_output(page)
    recipe = alvinn.Recipe(hidden=hidden, decay=decay)
    # The errors of each epoch would answer one of the worksheet's questions.
    lab = alvinn.run_lab(sets, recipe, seed=seed, on_progress=unwatched if worksheet else show)
    click.echo(f"Drawing the {form}...", err=True)
    report.save(lab, page, worksheet=worksheet)
    for notice in [] if worksheet else alvinn_summary.notices(lab):
        click.echo(notice, err=True)
    if as_json:
        echo_json((lab.settings() if worksheet else lab.figures()) | {form: str(page)})
        return
    click.echo(f"\n{alvinn_summary.source(lab)}")
    if worksheet:
        click.echo("To mark it, run the same command without --worksheet. Hand out only worksheet.html.")
    else:
        click.echo("Steering runs from 1 (hard left) to 30 (hard right). A miss is counted in those steps.")
        for figure, meaning in alvinn_summary.headlines(lab):
            click.echo(f"{figure:>6}  {meaning}")
    click.echo(f"Open {page.resolve()}")
