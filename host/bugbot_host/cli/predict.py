"""`bugbot predict`: a model's answer for each row of a file."""

import csv
import sys
from pathlib import Path

import click

from .options import FILE, label_column_option, set_option
from .progress import progress_bar


@click.command("predict")
@click.argument("model_path", metavar="M.json", type=FILE)
@click.argument("data", nargs=-1, required=True, type=FILE)
@label_column_option
@set_option
def command(model_path: Path, data: tuple[Path, ...], label_column: str | None, mat_set: str | None) -> None:
    """Print a model's answers, as CSV.

    There is a prediction and a confidence for each table row, recorded frame or image.

    \b
    Example:
      bugbot predict net.json samples.csv
    """
    from bugbot.data.cells import protect
    from bugbot.learn.data_set import joined, read_to_answer
    from bugbot.learn.load import load

    model = load(model_path)
    with progress_bar("Reading"):
        rows, _ = joined(read_to_answer(model, data, label_column, mat_set))
    answers, confidence = (part.tolist() for part in model.answer(rows))
    cells = [f"{answer:.6g}" if model.kind == "steering" else protect(str(answer)) for answer in answers]
    output = csv.writer(sys.stdout, lineterminator="\n")
    output.writerow(["prediction", "confidence"])
    output.writerows(zip(cells, (f"{value:.3f}" for value in confidence), strict=True))
