"""The one thread that talks to the robot. It never waits on the page, on training or on a long read.

The page must keep saying that a key is held, or that it is still watching the net. Silence stops the robot.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, NamedTuple

from bugbot import pilot
from bugbot.connecting import connect
from bugbot.data.recording import MAX_SECONDS
from bugbot.data.recording_writer import RecordingWriter
from bugbot.errors import BugBotError, RobotConnectError
from bugbot.frame import Frame
from bugbot.hand_driving import KEY_STEERING
from bugbot.learn.classifier import Classifier
from bugbot.learn.explaining import explain
from bugbot.learn.steering import Steering
from bugbot_firmware.dimensions import FRAME_RATE, READINGS

from . import views
from .folder import Folder
from .labelling import Labeller

_KEY_SECONDS = 0.2  # the page repeats a held key every 50 ms
_WATCHING_SECONDS = 1.0
_STALE_SECONDS = 0.5  # a net may not drive on a frame older than this
_STEP_SECONDS = 0.01
_RETRY_SECONDS = 0.5


class Stick(NamedTuple):
    """Where the keys or the gamepad point, each from -1 to 1, and the speed in percent."""

    ahead: float
    turn: float
    slide: float
    speed: float

    def as_call(self) -> tuple[str, tuple[float, ...]]:
        """The Robot method that this means, and its arguments."""
        if self.ahead > 0 and not self.slide:
            return "steer", (self.turn * KEY_STEERING, self.ahead * self.speed)
        return "drive", (self.ahead * self.speed, self.slide * self.speed, self.turn * self.speed / 2)

    def as_python(self) -> str:
        method, arguments = self.as_call()
        return f"robot.{method}({', '.join(f'{round(each, 2) + 0:g}' for each in arguments)})"


class _TurnOver(Exception):
    """Ends the net's turn from inside `pilot.drive`."""


class Cockpit(threading.Thread):
    """Other threads use `ask`, which runs one of these methods in this thread."""

    def __init__(
        self, address: str | None, seed: int | None, folder: Folder, tell: Callable[[str, Any], None]
    ) -> None:
        super().__init__(daemon=True)
        self.robot = connect(address, seed, real_time=True)
        self.model: Classifier | Steering | None = None  # whose answer goes with each frame
        self.recording: RecordingWriter | None = None
        self.labeller = Labeller()
        self.lost = False
        self._address = self.robot.address if self.robot.simulator else address
        self._seed, self._folder, self._tell = seed, folder, tell
        self._asked: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._running = True
        self._stick: Stick | None = None
        self._net_speed: float | None = None
        self._heard_until = 0.0  # when the page's word for the stick or the net runs out
        self._owes_stop = False  # STOP was pressed, and the robot has not heard yet
        self._seen: Frame | None = None

    def ask(self, method: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = Future()
        self._asked.put((lambda: method(*arguments), future))
        return future

    def close(self) -> None:
        self._running = False
        self.join(3)

    def run(self) -> None:
        try:
            while self._running:
                self._take_a_turn()
        finally:
            self.robot.close()
            self.finish_recording()

    # What the page can ask for

    def hold(self, stick: Stick) -> None:
        if self._net_speed is not None and not self.recording:
            self.start_recording("corrections")
        self._stick, self._net_speed = stick, None
        self._heard_until = time.monotonic() + _KEY_SECONDS

    def let_go(self) -> None:
        """Stop whatever we were doing, without latching the robot."""
        if self._stick or self._net_speed is not None:
            self.robot.let_go()
        self._stick = self._net_speed = None

    def emergency_stop(self) -> None:
        self._stick = self._net_speed = None
        self._owes_stop = True
        if not self.lost:
            self.robot.emergency_stop()
            self._owes_stop = False

    def hand_over(self, speed: float) -> None:
        if not self.model:
            raise BugBotError("Choose a net first, or make one on the Train tab.")
        pilot.check_model(self.model)
        if self.lost or not (self._seen and self._seen.sequence and self._seen.age < _STALE_SECONDS):
            raise BugBotError("The net cannot drive, because the range sensor is sending nothing new.")
        self._stick, self._net_speed = None, speed
        self.still_watching(speed)

    def still_watching(self, speed: float) -> None:
        """Keeps a net going, at that speed. It never starts one."""
        if self._net_speed is not None:
            self._net_speed, self._heard_until = speed, time.monotonic() + _WATCHING_SECONDS

    def start_recording(self, stem: str = "drive") -> str:
        self.finish_recording()
        self.recording = RecordingWriter(self._folder.unused(stem, ".mcap"), self.robot.source)
        return self.recording.path.name

    def finish_recording(self) -> None:
        recording, self.recording = self.recording, None
        if recording:
            recording.close()
            self._tell("changed", None)

    def place(self, x: float, y: float) -> None:
        if simulator := self.robot.simulator:
            self.finish_recording()  # dead reckoning cannot follow a robot that is lifted
            with suppress(ValueError):  # dragged over a wall, so it stays on this side for now
                simulator.place(x, y, simulator.pose[2])

    def switch_to(self, address: str | None) -> None:
        robot = connect(address, self._seed, fall_back=False, real_time=True)
        self.let_go()
        self.finish_recording()
        self.robot.close()
        self.robot, self._address, self._seen, self.lost = robot, address, None, False
        self._tell("changed", None)

    # The loop

    def _take_a_turn(self) -> None:
        try:
            self._answer_requests()
            self.labeller.check_waiting()
            if self.lost or self.robot.connection.link.played_out:
                time.sleep(_RETRY_SECONDS)
                self.switch_to(self._address)
            elif self._owes_stop:
                self.emergency_stop()
            elif self._net_speed is not None and self.model:
                self._let_net_drive(self.model, self._net_speed)
            else:
                self._follow_stick()
                self.robot.connection.listen(_STEP_SECONDS)
                self._take_frame(self.robot.status(), by_net=False)
        except (BugBotError, OSError) as error:
            self.let_go()
            self.labeller.forget()
            self.finish_recording()
            if not self.lost:
                self._tell("notice", str(error))
            if isinstance(error, RobotConnectError) and not self.lost:
                self.lost = True
                self.robot.close()  # or its port would be busy when we try again
                self._tell("changed", None)

    def _answer_requests(self) -> None:
        while not self._asked.empty():
            call, future = self._asked.get()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(call())
                except Exception as error:
                    future.set_exception(error)
        if time.monotonic() > self._heard_until:
            self.let_go()

    def _follow_stick(self) -> None:
        if not self._stick:
            return
        method, arguments = self._stick.as_call()
        if method == "steer":
            self.robot.steer(*arguments)
        else:
            self.robot.drive(*arguments, guarded=True)

    def _let_net_drive(self, model: Classifier | Steering, speed: float) -> None:
        robot = self.robot

        def watch(frame: Frame, confidence: float) -> None:
            """Wait for the next frame here, and not in `pilot.drive`, so that STOP is always heard."""
            newest = frame
            while newest.sequence == frame.sequence:
                self._take_frame(newest, by_net=True)
                self._answer_requests()
                if (self._net_speed, self.model, self.robot) != (speed, model, robot) or not self._running:
                    raise _TurnOver
                if newest.age > _STALE_SECONDS:
                    raise BugBotError("The net stopped because its range sensor stalled.")
                robot.connection.listen(_STEP_SECONDS)
                newest = robot.status()

        with suppress(_TurnOver):
            result = pilot.drive(robot, model, MAX_SECONDS, speed, on_frame=watch)
            self._net_speed = None
            self._tell("notice", f"The net stopped because {result.why}.")

    def _take_frame(self, frame: Frame, by_net: bool) -> None:
        if frame is self._seen:
            return
        is_new_view = frame.sequence > (self._seen.sequence if self._seen else 0)
        self._seen = frame
        if is_new_view and self.recording:
            self.recording.add(frame)
            if by_net:  # a net that learnt from itself would only grow surer of its mistakes
                self.recording.drop_last(0)
        if is_new_view and self.labeller.offer(frame.readings):
            self._tell("sample", None)
        model, recording = self.model, self.recording
        view = views.frame_view(self.robot, frame)
        view["driver"] = frame.other_driver or ("the net" if by_net else "you" if self._stick else None)
        view["recording"] = recording and {
            "name": recording.path.name,
            "seconds": recording.frames // FRAME_RATE,
        }
        view["net"] = explain(model, frame.readings) if model and model.inputs == READINGS else None
        view["sentAt"] = time.time()
        self._tell("frame", view)
