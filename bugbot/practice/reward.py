"""A reward says how good one step was. It is all that practice knows of what we want."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from bugbot.errors import BugBotError
from bugbot.files import PathLike
from bugbot.learn.net import Array
from bugbot.member.file import MemberFunction

_LARGEST = 1e12


class Step(NamedTuple):
    """What a robot has just done. A reward gets plain numbers; for a fleet, each part is an array."""

    progress: Any  # cm along the track in a frame
    offset: Any  # cm to the right of the middle
    touching: Any  # a wall
    steering: Any  # from -1 to 1
    speed: Any  # percent
    room: Any  # cm from its side to the nearest wall, up to 12

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"A step has {', '.join(self._fields)}, but no {name}")


def default_reward(step: Step) -> float:
    """Go far, and leave a little room, as a real robot is less exact than a simulated one."""
    if step.touching:
        return -30
    return float(step.progress - 0.25 * max(2 - step.room, 0))


class Reward:
    """Rewards a whole fleet, by a function or by the `reward(step)` in a member's file."""

    def __init__(self, given: Callable[[Step], Any] | PathLike | None = None) -> None:
        given = given or default_reward
        self._function = given if callable(given) else MemberFunction(given, "reward", "step")

    def __call__(self, steps: Step) -> Array:
        function = self._function
        each = list(map(Step._make, zip(*(part.tolist() for part in steps), strict=True)))
        answers = function.each(each) if isinstance(function, MemberFunction) else list(map(function, each))
        if set(map(type, answers)) <= {int, float, bool, np.float64} and all(
            abs(one) < _LARGEST for one in answers
        ):
            return np.array(answers, float)
        return np.array(list(map(self._checked, answers, each)))

    def _checked(self, answer: Any, step: Step) -> float:
        try:
            return _as_number(answer)
        except BugBotError as error:
            if not isinstance(self._function, MemberFunction):
                raise
            self._function.checked(_as_number, step)  # ask again, slowly, to find the line
            raise self._function.mistake(str(error)) from None  # it did not answer the same way twice


def _as_number(answer: Any) -> float:
    is_numpy = isinstance(answer, np.generic | np.ndarray) and answer.size == 1  # as np.where gives
    number = answer.item() if is_numpy else answer
    if isinstance(number, int | float) and abs(number) < _LARGEST:
        return float(number)
    raise BugBotError(
        f"The reward returned {answer!r:.60}. Return an ordinary number, whichever way each `if` goes."
    )
