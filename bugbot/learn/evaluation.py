"""The work behind `bugbot evaluate`: how a trained model does on data with the right answers."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.data.cells import match_labels, unify_labels
from bugbot.errors import DataError
from bugbot.learn.classifier import Classifier
from bugbot.learn.classifier_training import Score, score
from bugbot.learn.data_set import joined, read_to_answer, straight
from bugbot.learn.model import Model
from bugbot.learn.rows import mean_error
from bugbot.learn.steering import Steering
from bugbot.learn.steering.member import memory_in
from bugbot.learn.steering.memory_model import MemorySteering


@dataclass(frozen=True)
class ClassifierEvaluation:
    score: Score
    unknown_labels: dict[str, int]  # the rows of each label that the model lacks; they count as wrong
    doubtful: float  # the share of rows with a confidence under 0.5

    def to_dict(self) -> dict[str, Any]:
        plain = asdict(self)
        return {"kind": Classifier.kind, **plain.pop("score"), **plain}


@dataclass(frozen=True)
class SteeringEvaluation:
    rows: int
    left_out: int  # frames of stops, spins, reversing and dropped stretches
    error: float  # the mean distance from the right answer
    straight: float  # the answer that means straight on
    straight_error: float  # of always giving that answer
    doubtful: float

    def to_dict(self) -> dict[str, Any]:
        return {"kind": Steering.kind, **asdict(self)}


def evaluate(
    model: Model,
    paths: Sequence[Path],
    label_column: str | None = None,
    labels_from_names: bool = False,
    mat_set: str | None = None,
) -> ClassifierEvaluation | SteeringEvaluation:
    """Score a model on tables, recordings or images, beside the best that needs no net."""
    data = read_to_answer(
        model, paths, label_column, mat_set, labelled=True, labels_from_names=labels_from_names
    )
    rows, wanted = joined(data)
    if isinstance(model, MemorySteering):
        model = model.remembering(np.concatenate(list(map(memory_in, data))))
    answers, confidence = model.answer(rows)
    doubtful = float(np.mean(confidence < 0.5))
    if not isinstance(model, Classifier):
        errors = mean_error(answers, wanted), straight(data), mean_error(straight(data), wanted)
        return SteeringEvaluation(len(rows), sum(each.left_out for each in data), *errors, doubtful)
    labels = [str(label) for label in model.labels]
    truth = unify_labels(wanted.tolist())
    known = match_labels(set(truth), labels)
    if not known:
        raise DataError(
            f"{paths[0]} has labels such as {truth[0]!r}, and none that the model knows, such as "
            f"{labels[0]!r}. Check that this is the right model, or name the column with --label-column."
        )
    unknown = Counter(label for label in truth if label not in known)
    known_truth = [known.get(label, label) for label in truth]
    return ClassifierEvaluation(
        score(known_truth, list(map(str, answers.tolist()))), dict(unknown.most_common()), doubtful
    )
