"""Pomerleau and Touretzky's ALVINN homework, as steps that you can call one at a time."""

from bugbot.alvinn.direction import desired_outputs, extract_direction, gaussians
from bugbot.alvinn.lab import Lab, run_lab
from bugbot.alvinn.probe import Sensitivity, sensitivity, trapezoid_road
from bugbot.alvinn.recipe import Recipe, Training, forward, train, tss
from bugbot.alvinn.reliability import Answers, answer, normalised, peaks, rebuild
from bugbot.alvinn.sets import Sets, read_sets, repeats, simulated_sets

__all__ = [
    "Answers",
    "Lab",
    "Recipe",
    "Sensitivity",
    "Sets",
    "Training",
    "answer",
    "desired_outputs",
    "extract_direction",
    "forward",
    "gaussians",
    "normalised",
    "peaks",
    "read_sets",
    "rebuild",
    "repeats",
    "run_lab",
    "sensitivity",
    "simulated_sets",
    "train",
    "trapezoid_road",
    "tss",
]
