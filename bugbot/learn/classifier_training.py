"""The whole job of `bugbot train classifier`: score fairly, find what is wrong with the data, then train."""

import math
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from bugbot.data.columns import list_names
from bugbot.data.table import Table
from bugbot.learn import scaling
from bugbot.learn.classifier import Classifier, holdout
from bugbot.learn.history import Example, History, learning_curve
from bugbot.learn.net import Array
from bugbot.learn.optimise import HeldOut, telling
from bugbot.learn.rows import evenly, number_labels, training_rows
from bugbot.progress import OnProgress, unwatched
from bugbot_firmware.dimensions import READINGS

FOLDS = 3
ENOUGH_ROWS = 20
GOOD_RECALL = 0.8
MOST_SUSPECTS = 10
MOST_ADVISED = 8  # labels that get a line of their own
NEIGHBOURS = 5
MOST_COMPARED = 2000  # rows a fold that nearest neighbour is scored on
_MOST_LABELS_STORED = 30  # in the confusion matrix that a model's file holds
_EXAMPLES_A_CELL = 12


@dataclass(frozen=True)
class Score:
    """How answers compare with the true labels."""

    labels: list[str]
    confusion: list[list[int]]  # [true label][the net's answer]
    rows: int
    accuracy: float
    always_guess: float  # the accuracy of always giving the commonest label
    recall: dict[str, float | None]  # the share of each label's rows that it got right


@dataclass(frozen=True)
class Suspect:
    """A row whose label both the net and the most similar rows disagree with."""

    row: int
    place: str
    label: str
    looks_like: str


@dataclass(frozen=True)
class ClassifierResult:
    model: Classifier  # trained on every row
    counts: dict[str, int]
    training_accuracy: float
    held_out: Score | None  # None for the lesson's recipe, or with too few distinct rows to hold any out
    held_out_by: str  # "takes" or "blocks"
    nearest_neighbour: float | None
    losses: list[float]  # by epoch, of the same net as held_out_losses where there are any
    held_out_losses: list[float]
    held_out_answers: list[str | None]  # for each row, from a net that never saw it
    suspects: list[Suspect]
    advice: list[str]

    def to_dict(self) -> dict[str, Any]:
        """Plain data for JSON. `accuracy` is the held-out one, except for the lesson's recipe."""
        plain = {
            name: value
            for name, value in vars(self).items()
            if name not in ("model", "held_out", "held_out_answers")
        }
        own_rows = self.model.recipe == "lesson"
        return {
            "kind": self.model.kind,
            "recipe": self.model.recipe,
            "labels": self.model.labels,
            "rows": sum(self.counts.values()),
            "accuracy": self.training_accuracy if own_rows else self.held_out and self.held_out.accuracy,
            "scored_on": "training rows" if own_rows else f"held-out {self.held_out_by}",
            "held_out": self.held_out and asdict(self.held_out),
            "settings": self.model.plan and asdict(self.model.plan),
            **plain,
            "suspects": [asdict(suspect) for suspect in self.suspects],
        }


def score(truth: Any, answers: Any) -> Score:
    """Compare two equally long lists of labels."""
    labels, numbers = np.unique(np.concatenate([truth, answers]).astype(str), return_inverse=True)
    confusion = np.zeros((len(labels), len(labels)), int)
    np.add.at(confusion, (numbers[: len(truth)], numbers[len(truth) :]), 1)
    totals, hits = confusion.sum(axis=1).tolist(), confusion.diagonal().tolist()
    recall = {k: h / n if n else None for k, h, n in zip(labels.tolist(), hits, totals, strict=True)}
    rows = len(truth)
    return Score(labels.tolist(), confusion.tolist(), rows, sum(hits) / rows, max(totals) / rows, recall)


def train_classifier(
    table: Table, on_progress: OnProgress | None = None, **settings: Any
) -> ClassifierResult:
    """Train a Classifier(**settings) on the whole table, and find how it does on rows that it has not seen.

    For that, each third of the table is answered by a net that was set up and trained without it.
    """
    model, on_progress = Classifier(**settings), on_progress or unwatched
    x = training_rows(table.inputs)
    labels, classes = number_labels(table.targets, len(x))
    names = np.array(labels, object)

    answers, doubt = np.full(len(x), -1), np.zeros(len(x))
    neighbour_hits: list[bool] = []
    curves: tuple[list[float], list[float]] | None = None
    folds = [] if model.recipe == "lesson" else list(holdout.splits(x, classes, table.takes, FOLDS))
    for number, (learnt, tested) in enumerate(folds, 1):
        # The first net's two curves are kept. It cannot be scored on a label that it never learnt.
        watched = evenly(tested[np.isin(classes[tested], classes[learnt])], 256 if number == 1 else 0)
        curve = HeldOut(x[watched], classes[watched])
        on_epoch = telling(on_progress, f"Testing, {number} of {len(folds)}", curve)
        trial = Classifier(**settings)
        trial.fit(x[learnt], classes[learnt], on_epoch, input_names=table.input_names, held_out=curve)
        curves = curves or (trial.losses, curve.errors)
        answers[tested] = trial.predict(x[tested])
        compared = evenly(tested, MOST_COMPARED)
        neighbour_hits += (
            classes[learnt[_nearest(x[learnt], x[compared], 1)[:, 0]]] == classes[compared]
        ).tolist()
        wrong = tested[(answers[tested] != classes[tested]) & np.isin(classes[tested], trial.labels)]
        doubt[wrong] = _doubt(trial, x[wrong], x[learnt], classes[learnt])

    model.fit(x, table.targets, telling(on_progress, "Training on every row"), input_names=table.input_names)
    scored = answers >= 0
    held_out = score(names[classes[scored]], names[answers[scored]]) if folds else None
    counts = dict(zip(map(str, labels), np.bincount(classes).tolist(), strict=True))
    takes = holdout.takes_per_label(classes, table.takes)
    result = ClassifierResult(
        model=model,
        counts=counts,
        training_accuracy=float(np.mean(model.predict(x) == names[classes])),
        held_out=held_out,
        held_out_by="takes" if takes.min() > 1 else "blocks",
        nearest_neighbour=float(np.mean(neighbour_hits)) if folds else None,
        losses=curves[0] if curves else model.losses,
        held_out_losses=curves[1] if curves else [],
        held_out_answers=np.where(scored, names[answers], np.array(None)).tolist(),
        suspects=[
            Suspect(row, table.place(row), names[classes[row]], names[answers[row]])
            for row in _suspects(classes, answers, doubt)
        ],
        advice=[] if model.recipe == "lesson" else _advice(model, counts, takes, held_out),
    )
    model.history = _history(result, table)
    return result


def _history(result: ClassifierResult, table: Table) -> History:
    def examples(rows: list[int]) -> list[Example]:
        """Only the robot's readings can be shown, and another table's rows may be very long."""
        return [_example(table, row, answers[row]) for row in rows if result.model.inputs == READINGS]

    held_out, answers = result.held_out, result.held_out_answers
    scores = {"training_accuracy": result.training_accuracy}
    if held_out:
        scores |= {"accuracy": held_out.accuracy, "always_guess": held_out.always_guess}
        scores["nearest_neighbour"] = result.nearest_neighbour or 0
    matrix = held_out if held_out and len(held_out.labels) <= _MOST_LABELS_STORED else None
    in_cell, shown = Counter[tuple[Any, str | None]](), []
    for row, cell in enumerate(zip(table.targets, answers, strict=True) if matrix else ()):
        if cell[1] is not None and in_cell[cell] < _EXAMPLES_A_CELL:
            in_cell[cell] += 1
            shown.append(row)
    return History(
        list(table.sources),
        scores=scores,
        notes=result.advice,
        curve=learning_curve(result.losses, result.held_out_losses),
        labels=matrix.labels if matrix else [],
        confusion=matrix.confusion if matrix else [],
        examples=examples(shown),
        suspects=examples([suspect.row for suspect in result.suspects]),
    )


def _example(table: Table, row: int, answer: object) -> Example:
    readings = [reading if math.isfinite(reading) else None for reading in table.inputs[row].tolist()]
    return Example(row, readings, str(table.targets[row]), str(answer))


def _nearest(known: Array, asked: Array, count: int) -> Array:
    """For each asked row, the numbers of the `count` closest known rows, in no order."""
    line = scaling.standard(evenly(known, 2000))
    known, asked = line(known), line(asked)
    half_sizes = np.vecdot(known, known) / 2
    found = []
    for chunk in np.array_split(asked, min(len(asked), 1 + len(asked) * len(known) // 500_000)):
        apart = half_sizes - chunk @ known.T
        closest = apart.argmin(axis=1)[:, None] if count == 1 else apart.argpartition(count - 1)
        found.append(closest[:, :count].copy())
    return np.concatenate(found)


def _doubt(trial: Classifier, missed: Array, known: Array, known_labels: Array) -> Array:
    """For rows that a net missed: its confidence, where the most similar known rows agree with it; else 0."""
    doubt = np.zeros(len(missed))
    if len(missed) and len(known) > NEIGHBOURS:
        confidence = trial.confidence(missed)
        surest = np.argsort(-confidence, kind="stable")[:200]
        votes = known_labels[_nearest(known, missed[surest], NEIGHBOURS)]
        agreed = surest[(votes == trial.predict(missed[surest])[:, None]).sum(axis=1) >= NEIGHBOURS - 1]
        doubt[agreed] = confidence[agreed]
    return doubt


def _suspects(classes: Array, answers: Array, doubt: Array) -> list[int]:
    """The most doubtful rows. An answer that is often wrong elsewhere is no evidence against a label."""
    trusted = [label for label in np.unique(answers) if np.mean(classes[answers == label] == label) >= 0.75]
    rows = np.flatnonzero((doubt > 0.7) & np.isin(answers, trusted))
    return sorted(rows[np.argsort(-doubt[rows], kind="stable")][:MOST_SUSPECTS].tolist())


def _advice(model: Classifier, counts: dict[str, int], takes: Array, held_out: Score | None) -> list[str]:
    advice = []
    most = max(counts.values())
    for label, count in sorted(counts.items(), key=lambda each: each[1]):
        recall = held_out.recall.get(label) if held_out else None
        if count < ENOUGH_ROWS:
            advice.append(f"{label} needs more samples: it has {count}. Aim for {ENOUGH_ROWS} or more.")
        elif count * 10 < most:
            advice.append(f"{label} needs more samples: it has {count}, where another label has {most}.")
        elif recall is not None and recall < GOOD_RECALL:
            advice.append(
                f"{label} needs more samples, and more varied: {recall:.0%} of them were recognised."
            )
    if len(advice) > MOST_ADVISED + 1:
        advice[MOST_ADVISED:] = [f"So do {len(advice) - MOST_ADVISED} more labels."]
    if held_out and held_out.accuracy <= held_out.always_guess:
        advice.append("The net does no better than always guessing. Can the sensor tell these labels apart?")
    if model.plan and model.plan.trust < 1:
        advice.append("The net hardly beat guessing in its trials, so it leans towards the commonest labels.")
    if held_out and takes.min() == 1:
        alone = [label for label, count in zip(counts, takes, strict=True) if count == 1]
        which = "Each label has" if len(alone) == len(counts) else f"{list_names(alone)}: each has"
        advice.append(f"{which} only one take, so the score may flatter. Collect another, from a new place.")
    return advice
