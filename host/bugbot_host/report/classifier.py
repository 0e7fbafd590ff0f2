"""What a report says about a classifier."""

from pathlib import Path

from bugbot.learn.classifier_training import ClassifierResult
from bugbot.pictures.nets import loss_curves

from . import page
from .page import Html


def save(result: ClassifierResult, path: Path, model_name: str) -> None:
    """The page that `train classifier --report` writes."""
    if result.held_out:
        scores = [
            page.score(f"{result.held_out.accuracy:.1%}", "right, on samples it had not seen"),
            page.score(f"{result.held_out.always_guess:.1%}", "by always guessing"),
            page.score(f"{result.nearest_neighbour:.1%}", "by copying the most similar sample"),
        ]
    else:
        scores = [page.score(f"{result.training_accuracy:.0%}", "right, on its own training samples")]
    model, plan = result.model, result.model.plan
    assert plan  # it has just been trained
    settings = (
        f"The net has {model.inputs} inputs, {plan.hidden} hidden units and {len(model.labels)} labels. It "
        f"trained on {sum(result.counts.values()):,} samples for {plan.epochs:,} epochs, at a rate of "
        f"{plan.rate:.2g}, with the scaling '{plan.scaling}'."
    )
    page.save(
        path,
        f"The classifier {model_name}",
        page.paragraph(settings),
        page.side_by_side(*scores),
        page.section("How well it learnt", *describe(result)),
    )


def describe(result: ClassifierResult) -> list[Html]:
    held_out = result.held_out
    curves = {"training samples": result.losses, "held-out samples": result.held_out_losses}
    charts = [
        page.picture(
            loss_curves(curves),
            "The loss says how wrong the net is. Training makes it fall; if the held-out line climbs again, "
            "the net has begun to learn its samples by heart.",
        )
    ]
    if held_out:
        summary = (
            f"On {held_out.rows} samples that it had not seen, the net was right {held_out.accuracy:.1%} "
            f"of the time. Always guessing the commonest label scores {held_out.always_guess:.1%}, and "
            f"copying the most similar sample {result.nearest_neighbour:.1%}."
        )
        charts.append(
            page.confusion_matrix(
                held_out.labels,
                held_out.confusion,
                "The confusion matrix. Right answers lie on the diagonal; any other number is one label "
                "mistaken for another.",
            )
        )
    else:
        summary = (
            f"The net is right {result.training_accuracy:.0%} of the time on the samples that it trained on. "
            "None were held out, so that says little about new ones."
        )
    recall = held_out.recall if held_out else {}
    rows = [
        (label, count, "-" if recall.get(label) is None else f"{recall[label]:.0%}")
        for label, count in result.counts.items()
    ]
    suspects = [f"{s.place} is labelled {s.label}, but looks like {s.looks_like}." for s in result.suspects]
    return [
        page.paragraph(summary),
        page.side_by_side(*charts),
        page.table(("Label", "Samples", "Recognised when held out"), rows),
        page.bullets([*result.advice, *suspects]),
        page.picture(*result.model.weights_picture()),
    ]
