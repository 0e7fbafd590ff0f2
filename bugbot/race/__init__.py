"""Trying a driver on many simulated tracks, and making tracks to try it on."""

from bugbot.race.runs import Run, race

__all__ = ["Run", "race"]
