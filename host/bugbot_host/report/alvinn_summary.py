"""The ALVINN lab in a few lines, for the top of the report and for the terminal."""

from bugbot import alvinn
from bugbot.alvinn import Lab


def source(lab: Lab) -> str:
    if lab.sets.path:
        return f"The images come from {lab.sets.path.name}."
    return "The images come from our simulator, so the figures differ from the homework's."


def headlines(lab: Lab) -> list[tuple[str, str]]:
    return [
        (f"{lab.training.tss[-1]:.2f}", "final training error (TSS)"),
        (f"{min(lab.training.cv_tss):.2f}", "lowest CV error (TSS)"),
        (f"{lab.cv.mean_error:.2f}", "mean miss on CV roads, in outputs"),
        (f"{lab.two_lane.mean_error:.2f}", "mean miss on two-lane roads"),
    ]


def notices(lab: Lab) -> list[str]:
    """A warning if the net did little better than one that ignores the images."""
    blind = float(alvinn.desired_outputs(lab.sets.train).var(axis=0).sum())
    if not 0 < blind < 2 * lab.training.tss[-1]:
        return []
    return [
        f"The net has not learnt these roads: always giving the average bump would score {blind:.2f}. "
        "Try less decay. With far more than 250 images, use fewer, or lower the rates in alvinn.Recipe."
    ]
