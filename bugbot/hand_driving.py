"""A person at the controls: alone, or taking turns with a net. There is no terminal or browser in it."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress

from bugbot import pilot
from bugbot.data.recording_writer import RecordingWriter
from bugbot.frame import Frame
from bugbot.learn.classifier import Classifier
from bugbot.learn.online import OnlineLearner
from bugbot.learn.steering import Steering
from bugbot.robot import Robot

DROP_SECONDS = 5
KEY_STEERING = 0.7  # enough for the tightest bend of a hard track
ROLL_SECONDS = 0.7  # just longer than a held key waits before it starts to repeat

_TAP_SECONDS = 0.25
_REPEAT_SECONDS = 0.15  # presses this close together come from a key that is held
_STEERING = {"forward": 0.0, "left": -KEY_STEERING, "right": KEY_STEERING}
_CAREFUL_SPEED = 40  # for backing and spinning, when the robot cannot see where it is going


class Controls:
    """Turns presses into motion. A terminal never says that a key was let go, so each press runs out.

    A press of left or right turns for a moment, and then rolls on straight. Times are the robot's.
    """

    def __init__(self, robot: Robot, speed: float) -> None:
        self._robot, self._speed = robot, speed
        self._move, self._pressed_at, self._held = "stop", -math.inf, False
        self._moving = False

    def press(self, move: str, time: float) -> None:
        """`move` is one of `pilot.MOVES`, where left and right steer."""
        if time > self._pressed_at or move != self._move:
            self._held = move == self._move and time - self._pressed_at < _REPEAT_SECONDS
        self._move, self._pressed_at = move, time

    def apply(self, time: float) -> float | None:
        """Call for every frame. Gives the steering, or None unless the robot is told to drive forward."""
        age = time - self._pressed_at
        fresh = age < (_REPEAT_SECONDS if self._held else _TAP_SECONDS)
        if self._move in _STEERING and age < ROLL_SECONDS:
            steering = _STEERING[self._move] if fresh else 0.0
            self._robot.steer(steering, self._speed)
            self._moving = True
            return steering
        if self._move != "stop" and fresh:
            speed = min(self._speed, _CAREFUL_SPEED)
            self._robot.drive(*(share * speed for share in pilot.MOVES[self._move]), guarded=True)
            self._moving = True
        elif self._moving:
            self._robot.let_go()
            self._moving = False
        return None


class _ChangeOfDriver(Exception):
    """Ends the net's turn from inside `pilot.drive`."""


class SharedDrive:
    """The net drives until the person presses something, and again once they hand back.

    Only the person's driving is kept in `recording` or shown to `learner`: a net that learnt from
    itself would only grow surer of its mistakes. Call `press` and `hand_back` from `run`'s `on_frame`.
    """

    def __init__(
        self,
        robot: Robot,
        model: Steering | Classifier,
        speed: float,
        *,
        moves: Mapping[str, str] | None = None,
        onboard: bool = False,
        recording: RecordingWriter | None = None,
        learner: OnlineLearner | None = None,
    ) -> None:
        self.robot, self.recording, self.learner = robot, recording, learner
        self.person_drives = False
        self.gave_up: str | None = None  # why the net stopped, in words that follow "because"
        self.confidence = 0.0
        self.seconds = self.person_seconds = 0.0
        self._model = learner.model if learner else model
        self._speed, self._moves, self._onboard = speed, moves, onboard
        self._controls = Controls(robot, speed)
        self._time: float | None = None

    def press(self, move: str) -> None:
        """Take over, if the net was driving, and make that move."""
        self.person_drives = True
        self._controls.press(move, self._time or 0.0)

    def hand_back(self) -> None:
        self.person_drives, self.gave_up = False, None
        self._controls.press("stop", self._time or 0.0)

    def drop_last(self) -> None:
        """Keep the last few seconds out of the recording, and unlearn them."""
        if self.recording:
            self.recording.drop_last(DROP_SECONDS)
        if self.learner:
            self.learner.forget_since((self._time or 0.0) - DROP_SECONDS)

    def run(self, seconds: float, on_frame: Callable[[Frame], None]) -> None:
        """Take turns until the time is up, or `on_frame` raises. The motors are off afterwards."""
        with self.robot.ignoring_pauses():
            try:
                while self.seconds < seconds:
                    if self.person_drives:
                        self._persons_turn(seconds, on_frame)
                    elif self._nets_turn(seconds, on_frame) in ("time", "recording ended"):
                        return
            finally:
                self.robot.let_go()

    def _nets_turn(self, seconds: float, on_frame: Callable[[Frame], None]) -> str | None:
        def watch(frame: Frame, confidence: float) -> None:
            self._note(frame, by_person=False)
            self.confidence = confidence
            on_frame(frame)
            if self.person_drives:
                raise _ChangeOfDriver

        with suppress(_ChangeOfDriver):
            left = seconds - self.seconds
            result = pilot.drive(
                self.robot,
                self._model,
                left,
                self._speed,
                moves=self._moves,
                onboard=self._onboard,
                on_frame=watch,
            )
            if result.reason != "time":
                self.person_drives, self.gave_up = True, result.why
            return result.reason
        return None

    def _persons_turn(self, seconds: float, on_frame: Callable[[Frame], None]) -> None:
        # The net's turn ended with a stop, so none of these frames holds a command of the net's.
        for frame in self.robot.frames():
            self._note(frame, by_person=True)
            self.confidence = self._model.confidence(frame.readings)
            on_frame(frame)
            if not self.person_drives or self.seconds >= seconds:
                return
            steering = self._controls.apply(frame.time)
            if self.learner and steering is not None and frame.command[0] > 0:
                self.learner.watch(frame.time, frame.readings, steering)

    def _note(self, frame: Frame, by_person: bool) -> None:
        passed = 0.0 if self._time is None else frame.time - self._time
        self._time = frame.time
        self.seconds += passed
        self.person_seconds += passed * by_person
        if self.recording:
            self.recording.add(frame)
            if not by_person:
                self.recording.drop_last(0)
