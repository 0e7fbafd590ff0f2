"""Driving by the 16 readings: when a steering net slows, and when it gives up."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from bugbot.learn.net import Array, Net
from bugbot.pilot import Decision, Driver
from bugbot.pilot.driver import pace
from bugbot_firmware.dimensions import GRID_SIDE, NO_RETURN
from bugbot_firmware.pilot import DEAD_END_CM, WALL_CM, pace_for_room

if TYPE_CHECKING:  # a program on a real robot need not wait for the simulator
    from bugbot_sim.fleet import Fleet

_REASONS = np.array(["", "wall", "dead end", "dead end"])

# From a frame to a net's inputs, and the cm to the nearest thing that has left the view. A row a robot.
Look = Callable[[Any], tuple[Array, Any]]


class RangeModel(Protocol):
    nudger: Net | None

    def start_looking(self, robots: int) -> Look: ...

    def answer_inputs(self, x: Array) -> tuple[Array, Array]: ...

    def thoughts(self, x: Array) -> Array: ...


class RangeDriver(Driver):
    def __init__(self, model: RangeModel, speed: float) -> None:
        super().__init__(speed)
        self.model, self._look = model, model.start_looking(1)

    def start_fleet(self, fleet: "Fleet") -> None:
        self._look = self.model.start_looking(len(fleet.worlds))

    def decide(self, frame: Any) -> Decision:
        x, out_of_view = self._look(frame)
        (steering, confidence), (veer, hurry) = self.model.answer_inputs(x), self.nudges(x)
        answers = [(steering + veer).clip(-1, 1), confidence, out_of_view, hurry]
        if np.ndim(frame.readings) == 1:
            answers = [np.asarray(each).item() for each in answers]
        return within_the_rules(frame.readings, self.speed, *answers)

    def nudges(self, x: Array) -> Any:
        """What practice adds to the steering, and to the share of the speed."""
        nudger = self.model.nudger
        return nudger.forward(self.model.thoughts(x))[1].T if nudger else (0.0, 0.0)


def within_the_rules(
    readings: ArrayLike,
    speed: Any,
    steering: Any,
    confidence: Any = 1.0,
    out_of_view: Any = np.inf,
    hurry: Any = 0.0,
) -> Decision:
    # Of the two zones in each direction, the nearer counts: the other may have been dropped.
    rows = np.array(np.transpose(readings), float, order="C")
    room = np.fmin(np.fmin(rows[:GRID_SIDE], rows[GRID_SIDE:]), NO_RETURN)  # a dropped zone may come as NaN
    nearest, furthest = np.fmin(room.min(axis=0), out_of_view), room.max(axis=0)
    reason = (furthest <= DEAD_END_CM) * 2 + (nearest <= WALL_CM)
    speed = speed * pace(confidence) * pace_for_room(nearest, furthest, hurry) * (reason == 0)
    return Decision(steering, speed, confidence=confidence, gave_up=_REASONS[reason])
