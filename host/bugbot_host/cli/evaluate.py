"""`bugbot evaluate`: how a model does on data with the right answers."""

from pathlib import Path
from typing import Any

import click

from .options import FILE, echo_json, from_names_option, json_option, label_column_option, set_option
from .progress import progress_bar
from .train_classifier import confusion_table


@click.command("evaluate")
@click.argument("model_path", metavar="M.json", type=FILE)
@click.argument("data", nargs=-1, required=True, type=FILE)
@label_column_option
@from_names_option
@set_option
@json_option
def command(model_path: Path, data: tuple[Path, ...], as_json: bool, **reading: Any) -> None:
    """Score a model on data whose answers are known.

    That is labelled samples, a recording, a MAT file or a Donkey Car tub.

    For a fair score, give it data that it did not train on.

    \b
    Example:
      bugbot evaluate net.json new_samples.csv
    """
    from bugbot.learn.evaluation import SteeringEvaluation, evaluate
    from bugbot.learn.load import load

    with progress_bar("Scoring"):
        result = evaluate(load(model_path), data, **reading)
    if as_json:
        echo_json(result.to_dict())
        return
    if isinstance(result, SteeringEvaluation):
        click.echo(f"Mean error: {result.error:.3f} on {result.rows} rows")
        click.echo(f"  always straight ({result.straight:g}): {result.straight_error:.3f}")
        if result.left_out:
            click.echo(f"Frames left out (stops, spins, reversing and dropped stretches): {result.left_out}")
    else:
        click.echo(f"Accuracy: {result.score.accuracy:.1%} on {result.score.rows} rows")
        click.echo(f"  always guessing the commonest label: {result.score.always_guess:.1%}\n")
        click.echo(confusion_table(result.score) + "\n")
        for label, rows in result.unknown_labels.items():
            click.echo(f"The model has no label {label!r}. Rows with it, which count as wrong: {rows}")
    click.echo(f"Confidence was under 0.5 on {result.doubtful:.1%} of the rows.")
