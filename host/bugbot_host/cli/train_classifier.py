"""`bugbot train classifier`"""

import shutil
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from .options import Between, Training, echo_json, from_names_option, report_path, training_options
from .progress import progress_bar

if TYPE_CHECKING:
    from bugbot.learn.classifier_training import ClassifierResult, Score

_WIDEST = 100  # characters of a table, unless the terminal has room for more


@click.command("classifier", cls=Training)
@training_options
@from_names_option
@click.option("--recipe", type=click.Choice(["default", "lesson"]), help="lesson repeats lesson 8.4 exactly.")
@click.option("--rate", type=Between(0, min_open=True), help="The learning rate: how big each step is.")
@click.option(
    "--scaling",
    metavar="NAME",
    help="standard, quantile, blend, shared, steps, log, lesson, hundredth or none.",
)
def command(
    data: tuple[Path, ...],
    output: Path,
    report: str | None,
    label_column: str | None,
    labels_from_names: bool,
    inputs: str | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Teach a net to name what it sees.

    It is scored on samples that it has not seen.

    Settings that you leave out are chosen from the data.

    \b
    Example:
      bugbot train classifier samples.csv -o net.json
    """
    from bugbot.data.table import read_table
    from bugbot.learn.classifier_training import train_classifier
    from bugbot.learn.model_file import check_model_output

    check_model_output(output)
    page = report_path(report, output)
    table = read_table(list(data), "label", label_column, labels_from_names, inputs)
    with progress_bar() as show:
        result = train_classifier(table, show, **settings)
    result.model.keep_moves_of(output)
    result.model.save(output)
    if as_json:
        echo_json({**result.to_dict(), "model": str(output)})
    elif result.model.recipe == "lesson":
        _print_lesson(result)
    else:
        _print_result(result)
    click.echo(f"Saved {output}, trained on all {len(table.targets)} rows.", err=True)
    if page:
        from bugbot_host.report import classifier

        classifier.save(result, page, output.name)
        click.echo(f"Saved {page}. Open it in a browser.", err=True)


def _print_lesson(result: "ClassifierResult") -> None:
    for epoch, loss in enumerate(result.losses, 1):
        if epoch % 50 == 0 or epoch == len(result.losses):
            click.echo(f"epoch {epoch}: loss {loss:.3f}")
    click.echo(f"accuracy: {result.training_accuracy:.0%}")
    click.echo("That is on its own training rows. Leave out --recipe for a score on rows it has not seen.")


def _print_result(result: "ClassifierResult") -> None:
    if result.held_out:
        held_out = result.held_out
        click.echo(f"Held-out accuracy: {held_out.accuracy:.1%}")
        click.echo(f"  always guessing the commonest label: {held_out.always_guess:.1%}")
        click.echo(f"  nearest neighbour: {result.nearest_neighbour:.1%}")
        click.echo(f"Scored on {held_out.rows} rows, with whole {result.held_out_by} held out in turn.\n")
        click.echo(confusion_table(held_out))
    else:
        click.echo("No held-out score: there are too few different rows to hold any out.")
    if result.suspects:
        click.echo("\nThese rows may be mislabelled:")
    for suspect in result.suspects:
        click.echo(f"  {suspect.place}: labelled {suspect.label}, but looks like {suspect.looks_like}")
    if result.advice:
        click.echo("\n" + "\n".join(result.advice))


def confusion_table(score: "Score") -> str:
    """The confusion matrix as text, with each label's count and recall. One too wide becomes a list."""
    matrix = [["It really was", *score.labels, "rows", "recall"]]
    mistakes = [["It really was", "rows", "recall", "most often taken for"]]
    for label, counts in zip(score.labels, score.confusion, strict=True):
        recall = score.recall[label]
        totals = [str(sum(counts)), "-" if recall is None else f"{recall:.0%}"]
        matrix.append([label, *map(str, counts), *totals])
        others = [each for each in zip(counts, score.labels, strict=True) if each[1] != label]
        times, other = max(others, default=(0, ""))
        mistakes.append([_short(label), *totals, f"{_short(other)} ({times})" if times else "-"])
    lines = _aligned(matrix)
    if len(lines[0]) > max(_WIDEST, shutil.get_terminal_size().columns):
        return "\n".join(_aligned(mistakes))
    return "\n".join([" " * (max(len(row[0]) for row in matrix) + 2) + "The net said", *lines])


def _aligned(rows: list[list[str]]) -> list[str]:
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows]


def _short(label: str) -> str:
    return label if len(label) <= 32 else f"{label[:14]}...{label[-15:]}"
