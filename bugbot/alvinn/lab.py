"""The whole homework: each step called in turn. Copy `run_lab` to try your own changes."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from bugbot.alvinn.direction import desired_outputs, extract_direction
from bugbot.alvinn.probe import Sensitivity, sensitivity
from bugbot.alvinn.recipe import HOMEWORK, Recipe, Training, train
from bugbot.alvinn.reliability import Answers, answer
from bugbot.alvinn.sets import Sets
from bugbot.progress import OnProgress, unwatched

DECAYS = (0.0, 0.001, 0.01, 0.05)


@dataclass(frozen=True)
class Lab:
    """Every result. From `cv` on, they are those of the weights with the lowest CV TSS."""

    sets: Sets
    recipe: Recipe
    seed: int
    training: Training
    by_decay: dict[float, Training]
    cv: Answers
    sensitivity: Sensitivity
    two_lane: Answers

    @cached_property
    def train(self) -> Answers:
        """The net's answers to the images that it learnt from."""
        return answer(self.training.best_cv_net, self.sets.train, familiar=self.sets.train)

    def settings(self) -> dict[str, Any]:
        """What was asked for, with no result."""
        return {
            "data": str(self.sets.path or "simulator"),
            "seed": self.seed,
            "hidden": self.recipe.hidden,
            "decay": self.recipe.decay,
        }

    def figures(self) -> dict[str, Any]:
        """The numbers alone, ready for JSON."""
        first_direction, first_error = extract_direction(desired_outputs(self.sets.train)[0])
        return self.settings() | {
            "tss": self.training.tss[-1],
            "cv_tss": min(self.training.cv_tss),
            "best_cv_epoch": self.training.best_cv_epoch,
            "cv_error": self.cv.mean_error,
            "cv_median_error": self.cv.median_error,
            "oare_correlation": self.cv.oare_correlation,
            "irre_correlation": self.cv.irre_correlation,
            "two_lane_error": self.two_lane.mean_error,
            "two_lane_median_error": self.two_lane.median_error,
            "first_direction": float(first_direction),
            "first_error": float(first_error),
            "decays": [
                {"decay": decay, "tss": run.tss[-1], "cv_tss": min(run.cv_tss)}
                for decay, run in self.by_decay.items()
            ],
        }


def run_lab(
    sets: Sets,
    recipe: Recipe = HOMEWORK,
    *,
    seed: int = 0,
    on_progress: OnProgress = unwatched,
) -> Lab:
    training = train(sets.train, sets.cv, recipe, seed=seed, on_progress=on_progress)
    by_decay = {recipe.decay: training}
    for decay in set(DECAYS) - {recipe.decay}:  # from the same first weights, so only the decay differs
        by_decay[decay] = train(sets.train, sets.cv, replace(recipe, decay=decay), seed=seed)
    net = training.best_cv_net
    return Lab(
        sets,
        recipe,
        seed,
        training,
        dict(sorted(by_decay.items())),
        cv=answer(net, sets.cv, familiar=sets.train),
        sensitivity=sensitivity(net),
        two_lane=answer(net, sets.two_lane, familiar=sets.train),
    )
