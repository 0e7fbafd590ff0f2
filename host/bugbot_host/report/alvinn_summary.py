"""The ALVINN lab in a few lines, for the top of the report and for the terminal."""

from bugbot import alvinn
from bugbot.alvinn import Lab
from bugbot.learn.vision import homework


def source(lab: Lab) -> str:
    if lab.sets.path:
        return f"The images come from {lab.sets.path.name}."
    return "No file of real roads was given, so the images come from our simulator's camera."


def named_sets(lab: Lab) -> dict[str, alvinn.Answers]:
    return {"training": lab.train, "test": lab.cv, "two-lane": lab.two_lane}


def headlines(lab: Lab) -> list[tuple[str, str]]:
    """Medians, which the last section judges by too. A few forks can swamp a mean."""
    return [
        (f"{answers.median_error:.1f}", f"typical miss on {name} roads")
        for name, answers in named_sets(lab).items()
    ]


def notices(lab: Lab) -> list[str]:
    """A warning if the net did little better than one that ignores the images."""
    blind, error = float(alvinn.desired_outputs(lab.sets.train).var(axis=0).sum()), lab.training.tss[-1]
    if not 0 < blind < 2 * error:
        return []
    cures = {
        "more hidden units": lab.recipe.hidden < homework.HIDDEN,
        "less decay": lab.recipe.decay > 0,
        "fewer images, or lower rates in alvinn.Recipe": len(lab.sets.train.patterns) > homework.IMAGES,
    }
    advice = ", or ".join(cure for cure, may_help in cures.items() if may_help) or "another seed"
    return [
        f"The net has not learnt these roads well. Its training error is {error:.2f}, and a net that never "
        f"looked at the images could score {blind:.2f}. Try {advice}."
    ]
