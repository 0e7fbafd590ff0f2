"""Driving by a classifier: each label is a move."""

from collections.abc import Callable, Mapping
from typing import Any

from bugbot.errors import ModelError
from bugbot.learn.rows import Label
from bugbot.pilot import Decision
from bugbot.pilot.driver import MOVES, NetDriver, pace

LESSON_MOVES = {
    "open": "forward",
    "gap-left": "curve-left",  # a strafe is blind, and can swap between the two gaps for ever
    "gap-right": "curve-right",
    "wall-ahead": "spin-right",
}


class LabelDriver(NetDriver):
    """`answer` gives the label and the confidence for some readings."""

    ends_at = NetDriver.ends_at - {"wall"}  # it may still turn or sidestep away from one

    def __init__(self, answer: Callable[[Any], Any], moves: Mapping[Label, str], speed: float) -> None:
        super().__init__(answer, speed)
        self._moves = moves

    def decide(self, frame: Any) -> Decision:
        label, confidence = self.answer(frame.readings)
        return Decision.moving(self._moves[label], self.speed * float(pace(confidence)), confidence)


def usual_move(label: Label) -> str | None:
    """The lesson's move for a label, or else the move of the same name."""
    name = str(label).casefold()
    return LESSON_MOVES.get(name, name if name in MOVES else None)


def choose_moves(known: list[Label], moves: Mapping[str, str]) -> dict[Label, str]:
    """A label's move is the one given, or else the usual one."""
    labels = {str(label).casefold(): label for label in known}
    chosen = {name: move for name in labels if (move := usual_move(name))}
    for label, move in moves.items():
        if label.casefold() not in labels:
            raise ModelError(f"This model has no label {label!r}. Its labels are: {', '.join(labels)}.")
        if move.casefold() not in MOVES:
            raise ModelError(f"There is no move {move!r}. The moves are: {', '.join(MOVES)}.")
        chosen[label.casefold()] = move.casefold()
    unknown = [label for label in labels if label not in chosen]
    if unknown:
        raise ModelError(
            f"There is no move for the label {', '.join(map(repr, unknown))}. Give each label one, such as "
            f"--move {unknown[0]}=forward. The moves are: {', '.join(MOVES)}."
        )
    return {label: chosen[str(label).casefold()] for label in known}
