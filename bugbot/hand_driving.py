"""A person at the controls: alone, or taking turns with a net. There is no terminal or browser in it."""

import math
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from bugbot import pilot
from bugbot.connection.frame import Frame
from bugbot.data.recording import RecordingWriter
from bugbot.learn.model import Model
from bugbot.learn.online import OnlineLearner
from bugbot.learn.steering.memory import WallMemory, nothing_remembered
from bugbot.pilot import Decision, Driver
from bugbot.pilot.driver import WHY, as_driver
from bugbot.robot import Robot
from bugbot_firmware.dimensions import READINGS

DROP_SECONDS = 5
KEY_STEERING = 0.7  # enough for the tightest bend of a hard track
ROLL_SECONDS = 0.7  # just longer than a held key waits before it starts to repeat
_TAP_SECONDS = 0.25
_REPEAT_SECONDS = 0.15  # presses this close together come from a key that is held
_HOLD_SECONDS = 0.2
_STEERING = {"forward": 0.0, "left": -KEY_STEERING, "right": KEY_STEERING}
_CAREFUL_SPEED = 40  # for backing and spinning, when the robot cannot see where it is going
_NETS_COMMAND_LASTS = 0.15  # seconds, in the frames after the person takes over
_FOR_EVER = 1e9


class Controls(Driver):
    """Turns presses into motion. Each runs out unless it is repeated. Times are the robot's."""

    ends_at = frozenset()  # the guard still holds, and a person can back away

    def __init__(self, robot: Robot, speed: float) -> None:
        super().__init__(speed)
        self.start(robot)
        self.moving = False
        self._wish = Decision()
        self._until = self._rolls_until = self._pressed_at = -math.inf
        self._move, self._held = "stop", False

    def press(self, move: str, time: float) -> None:
        """One of `MOVES`, from a terminal, which never says that a key was let go.

        Left and right steer for a moment, and then roll on straight.
        """
        if time > self._pressed_at or move != self._move:
            self._held = move == self._move and time - self._pressed_at < _REPEAT_SECONDS
        self._move, self._pressed_at = move, time
        self._until = time + (_REPEAT_SECONDS if self._held else _TAP_SECONDS)
        if move in _STEERING:
            self._wish, self._rolls_until = Decision(_STEERING[move], self.speed), time + ROLL_SECONDS
        else:
            self._wish, self._rolls_until = Decision.moving(move, min(self.speed, _CAREFUL_SPEED)), -math.inf

    def hold(self, ahead: float, turn: float, slide: float, time: float) -> Decision:
        """Where a stick or the held keys point, each from -1 to 1. Gives the motion that this means."""
        if ahead > 0 and not slide:
            self._wish = Decision(turn * KEY_STEERING, ahead * self.speed)
        else:
            self._wish = Decision(0.0, ahead * self.speed, slide * self.speed, turn * self.speed / 2)
        self._until, self._rolls_until = time + _HOLD_SECONDS, -math.inf
        return self._wish

    def let_go(self) -> None:
        self._until = self._rolls_until = -math.inf
        self.move(Decision())

    def apply(self, time: float) -> None:
        """Move as the controls stand at that time."""
        self.move(self._wish_at(time))

    def decide(self, frame: Any) -> Decision:
        return self._wish_at(frame.time)

    def move(self, decision: Decision) -> None:
        was_moving, self.moving = self.moving, any(decision.motion)
        if self.moving:
            super().move(decision)
        elif was_moving:
            self.robot.let_go()

    def _wish_at(self, time: float) -> Decision:
        return self._wish if time < self._until else Decision(speed=self.speed * (time < self._rolls_until))


class SharedDrive(Driver):
    """The net, if there is one, drives until the person does something, and again once they hand back.

    Only the person's driving is kept in `recording` or shown to `learner`: a net that learnt from
    itself would only grow surer of its mistakes.
    """

    def __init__(
        self,
        robot: Robot,
        model: Model | Path | None,
        speed: float,
        *,
        moves: Mapping[str, str] | None = None,
        onboard: bool = False,
        recording: RecordingWriter | None = None,
        learner: OnlineLearner | None = None,
    ) -> None:
        super().__init__(speed)
        self._file = model if isinstance(model, Path) else None  # a member's, which takes the net's turns
        net = None if isinstance(model, Path) else model
        self.model = learner.model if learner else net
        self.controls, self.recording, self.learner = Controls(robot, speed), recording, learner
        self.net: Driver | None = None  # while it is the net's turn
        self.gave_up: str | None = None  # why the net stopped, in words that follow "because"
        self.confidence = 0.0
        self._walls, self.memory = WallMemory(), nothing_remembered()  # kept up whoever drives
        self.seconds = self.person_seconds = 0.0
        self._moves, self._onboard = moves, onboard
        self._limit = math.inf
        self._on_frame: Callable[[Frame], object] = lambda frame: None
        self.start(robot)
        self.hand_back()

    def start(self, robot: Robot) -> None:
        super().start(robot)
        self.controls.start(robot)
        self._time: float | None = None
        self._nets_until = -math.inf  # frames up to then may still hold a command of the net's

    @property
    def person_drives(self) -> bool:
        return self.net is None

    def set_speed(self, speed: float) -> None:
        for driver in filter(None, (self, self.controls, self.net)):
            driver.speed = speed

    def press(self, move: str) -> None:
        """Take over, if the net was driving, and make that move."""
        self.take_over()
        self.controls.press(move, self._time or 0.0)

    def take_over(self) -> None:
        """End the net's turn."""
        if self.net:
            net, self.net = self.net, None
            self._nets_until = (self._time or 0.0) + _NETS_COMMAND_LASTS
            with closing(net):
                self.robot.let_go()

    def let_go(self) -> None:
        """Stop, whoever's turn it was."""
        self.take_over()
        self.controls.let_go()

    def hand_back(self) -> None:
        """Give the net a turn, with a fresh memory."""
        if (self.model or self._file) and not self.net:
            net = as_driver(self.model or self._file, self.speed, self._moves, self._onboard)
            self.controls.let_go()
            net.start(self.robot)
            self.net, self.gave_up = net, None

    def drop_last(self) -> None:
        """Keep the last few seconds out of the recording, and unlearn them."""
        if self.recording:
            self.recording.drop_last(DROP_SECONDS)
        if self.learner:
            self.learner.forget_since((self._time or 0.0) - DROP_SECONDS)

    def run(self, seconds: float, on_frame: Callable[[Frame], object]) -> None:
        """Take turns until `self.seconds` gets that far. `on_frame` may `press`, `hand_back` or raise."""
        self._limit, self._on_frame = seconds, on_frame
        pilot.drive(self.robot, self, _FOR_EVER)

    def step(self, frame: Frame) -> Decision:
        self._note(frame)
        self._on_frame(frame)
        if self.seconds >= self._limit:
            return Decision(gave_up="time")
        decision = (self.net or self.controls).step(frame)
        if self.net:
            self.confidence = decision.confidence
            if decision.gave_up:
                self.gave_up = WHY[str(decision.gave_up)]
                self.take_over()
        else:
            self._watch_person(frame, decision)
        return decision._replace(gave_up="")

    def _watch_person(self, frame: Frame, decision: Decision) -> None:
        """The net's confidence tells the person when it is safe to hand back."""
        if self.model and self.model.inputs == READINGS:
            self.confidence = self.model.remembering(self.memory).confidence(frame.readings)
        if self.learner and decision.speed > 0 and frame.command[0] > 0:
            self.learner.watch(frame.time, frame.readings, decision.steering, self.memory)

    def _note(self, frame: Frame) -> None:
        passed = 0.0 if self._time is None else frame.time - self._time
        self._time = frame.time
        self.seconds += passed
        self.person_seconds += passed * self.person_drives
        if self.model:
            self.memory = self._walls.recall(frame)[0]
        if self.recording:
            self.recording.add(frame)
            if self.net or frame.time <= self._nets_until:
                self.recording.drop_last(0)
