"""The one thread that talks to the robot. It never waits on the page, on training or on a long read.

The page must keep saying that a key is held, or that it is still watching the net. Silence stops the robot.
"""

import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Any

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, RobotConnectError
from bugbot.hand_driving import SharedDrive
from bugbot.learn.model import Model
from bugbot.pilot import Decision
from bugbot.robot.connect import connect

from . import views
from .folder import Folder
from .labelling import Labeller

_WATCHING_SECONDS = 1.0
_STALE_SECONDS = 0.5  # a net may not drive on a frame older than this
_STEP_SECONDS = 0.01
_RETRY_SECONDS = 0.5


class RobotThread(threading.Thread):
    """Other threads use `ask`, which runs one of these methods in this thread."""

    def __init__(
        self, address: str | None, seed: int | None, folder: Folder, tell: Callable[[str, Any], None]
    ) -> None:
        super().__init__(daemon=True)
        self.robot = connect(address, seed, real_time=True)
        self.drive = SharedDrive(self.robot, None, 0)  # its model's answer goes with each frame
        self.labeller = Labeller()
        self.model_name: str | None = None
        self.lost = False
        self._address = self.robot.address if self.robot.simulator else address
        self._seed, self._folder, self._tell = seed, folder, tell
        self._asked: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._running = True
        self._watched_until = 0.0  # when the page's word that it is watching the net runs out
        self._owes_stop = False  # STOP was pressed, and the robot has not heard yet
        self._stopped_boot: int | None = None  # the robot forgets an emergency stop when it boots again
        self._awaits_arming = False  # it was out of reach, and may be anywhere now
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

    def hold(self, ahead: float, turn: float, slide: float, speed: float) -> Decision:
        drive = self.drive
        if self.lost or self._awaits_arming:  # the page says so already
            return Decision()
        is_correcting = drive.net and not drive.recording
        drive.take_over()  # first, as the recording may fail
        if is_correcting:
            self.start_recording("corrections")
        drive.set_speed(speed)
        return drive.controls.hold(ahead, turn, slide, self.robot.clock())

    def let_go(self) -> None:
        """Stop whatever we were doing, without latching the robot."""
        self.drive.let_go()

    def emergency_stop(self) -> None:
        self._owes_stop = True
        self.let_go()
        if not self.lost:
            self.robot.emergency_stop()
            self._owes_stop, self._stopped_boot = False, self._boot

    def arm(self) -> None:
        if self.lost:
            raise BugBotError("The robot is not answering. Try again when it is back.")
        self.let_go()
        self.robot.arm()
        self._awaits_arming, self._stopped_boot = False, None

    def use_model(self, name: str | None, model: Model | None) -> None:
        self.let_go()  # a net never starts to drive just by being chosen
        self.model_name, self.drive.model = name, model

    def hand_over(self, speed: float) -> None:
        if not self.drive.model:
            raise BugBotError("Choose a net first, or make one on the Train tab.")
        if self.lost or not (self._seen and self._seen.sequence and self._seen.age < _STALE_SECONDS):
            raise BugBotError("The net cannot drive, because the range sensor is sending nothing new.")
        if self._awaits_arming:
            raise BugBotError('The robot has been out of reach. Press "Let it move again" first.')
        self.drive.hand_back()
        self.still_watching(speed)

    def still_watching(self, speed: float) -> None:
        """Keeps a net going, at that speed. It never starts one."""
        self.drive.set_speed(speed)
        self._watched_until = time.monotonic() + _WATCHING_SECONDS

    def start_recording(self, stem: str = "drive") -> str:
        self.finish_recording()
        self.drive.recording = self.robot.open_recording(self._folder.unused(stem, ".mcap"))
        return self.drive.recording.path.name

    def finish_recording(self) -> None:
        recording, self.drive.recording = self.drive.recording, None
        if recording:
            try:
                recording.close()
            except (BugBotError, OSError) as error:
                self._tell("notice", self._folder.describe(error))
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
        self._awaits_arming = self.lost and robot.board != "replay"
        self.robot, self._address, self._seen, self.lost = robot, address, None, False
        self.drive.start(robot)
        self._tell("changed", None)

    # The loop

    @property
    def _boot(self) -> int:
        return int(self.robot.connection.greeting["boot"])

    def _take_a_turn(self) -> None:
        try:
            self._answer_requests()
            self.labeller.check_waiting()
            if self.lost or self.robot.connection.link.played_out:
                time.sleep(_RETRY_SECONDS)
                self.switch_to(self._address)
            elif self._owes_stop or self._stopped_boot not in (None, self._boot):
                self.emergency_stop()
            else:
                self.robot.connection.listen(_STEP_SECONDS)
                self._follow(self.robot.status())
        except Exception as error:  # whatever fails, this thread must live, for STOP
            self.let_go()
            self.labeller.forget()
            self.finish_recording()
            if not self.lost:
                self._tell("notice", self._folder.describe(error))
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

    def _follow(self, frame: Frame) -> None:
        drive, is_new_view = self.drive, frame.sequence > (self._seen.sequence if self._seen else 0)
        if drive.net and time.monotonic() > self._watched_until:
            self.let_go()
        if drive.net and frame.age > _STALE_SECONDS:
            raise BugBotError("The net stopped because its range sensor stalled.")
        if frame is not self._seen and not self.robot.connection.rebooted:  # anyone may stop it, or arm it
            self._stopped_boot = self._boot if frame.latched else None
        if is_new_view:
            drive.step(frame)
            if self.labeller.offer(frame):
                self._tell("sample", None)
        elif not drive.net:  # a key acts at once, and can back away even when the sensor has stalled
            drive.controls.apply(self.robot.clock())
        if drive.gave_up:
            self._tell("notice", f"The net stopped because {drive.gave_up}.")
            drive.gave_up = None
        if frame is not self._seen:
            self._seen = frame
            view = views.frame_view(drive, frame)
            if self._awaits_arming and not frame.latched:
                view |= {"latched": True, "stopReason": "reconnected"}
            self._tell("frame", view)
