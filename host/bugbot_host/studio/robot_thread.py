"""The one thread that talks to the robot. It never waits on the page, on training or on a long read.

The page must keep saying that a key is held, or that it is still watching the net. Silence stops the robot.
"""

import math
import queue
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, RobotConnectError
from bugbot.hand_driving import SharedDrive
from bugbot.learn.model import Model
from bugbot.pilot import Decision
from bugbot.pilot.driver import WHY
from bugbot.robot.connect import connect
from bugbot.robot.truth import Truth
from bugbot_sim.world import World

from . import views
from .folder import Folder
from .labelling import Labeller
from .program_runner import Job, ProgramRunner
from .recorder import Recorder
from .sent_off import SentOff
from .sight_views import by_sight, has_camera, picture_view

_WATCHING_SECONDS = 1.0
_STALE_SECONDS = 0.5  # a net may not drive on a frame older than this
_STEP_SECONDS = 0.01
_RETRY_SECONDS = 0.5
_PASSING_REASONS = ("wall", "no mat", "blocked")  # the robot gives these until it is next told to move
_SHOWN_SECONDS = 3.0  # after the last push that met one


class Home(NamedTuple):
    """The robot that the studio was started on, if that is no simulator of its own."""

    name: str
    address: str
    asked_as: str | None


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
        self.program = ProgramRunner(self, folder, tell)
        self.world: World | None = None  # of our own simulator, or a shared one
        self.lost = False
        self.net_stopped: str | None = None  # why, in words that follow "because"
        self.recorder = Recorder(self.drive, folder, tell)
        self.sent_off = SentOff(tell)
        self.home = None if self.robot.simulator else Home(self.robot.name, self.robot.address, address)
        self.has_camera = has_camera(self.robot)
        self._pushed_at = -math.inf
        self._address = self.robot.address if self.robot.simulator else address
        self._seed, self._folder, self._tell = seed, folder, tell
        self._asked: queue.SimpleQueue[tuple[Callable[[], Any], Future[Any]]] = queue.SimpleQueue()
        self._running = True
        self._watched_until = 0.0  # when the page's word that it is watching the net runs out
        self._owes_stop = False  # STOP was pressed, and the robot has not heard yet
        self._stopped_boot: int | None = None  # the robot forgets an emergency stop when it boots again
        self.awaits_arming = False  # it was out of reach, and may be anywhere now
        self._seen: Frame | None = None
        self._ask_truth()

    def ask(self, method: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = Future()
        self._asked.put((lambda: method(*arguments), future))
        return future

    @property
    def address(self) -> str:
        """The robot's, as it would be typed in the folder."""
        return self._folder.shorten(self.robot.address)

    def close(self) -> None:
        self._running = False
        self.join(3)

    def run(self) -> None:
        try:
            while self._running:
                self._take_a_turn()
        finally:
            self.program.close()
            self.robot.close()
            self.finish_recording()

    # What the page can ask for

    def hold(self, ahead: float, turn: float, slide: float, speed: float) -> Decision:
        drive = self.drive
        self.call_off("you pressed a driving key")
        if self.lost or self.awaits_arming:  # the page says so already
            return Decision()
        self.program.stop()
        drive.take_over()  # first, as the recording may fail
        if not (self._seen and self._seen.latched):
            self.recorder.start_if_correcting()
        drive.set_speed(speed)
        return drive.controls.hold(ahead, turn, slide, self.robot.clock())

    def let_go(self, why: str | None = None) -> None:
        """Stop whatever we were doing, without latching the robot."""
        if self.drive.net:
            self.net_stopped = why
        self.drive.let_go()

    def emergency_stop(self) -> None:
        self._owes_stop = True
        self.let_go("STOP was pressed")
        try:
            if not self.lost:
                self.robot.emergency_stop()
                self.call_off("STOP was pressed")
                self._owes_stop, self._stopped_boot = False, self._boot
        finally:
            self.program.stop()

    def arm(self) -> None:
        if self.lost:
            raise BugBotError("The robot is not answering. Try again when it is back.")
        self.let_go()
        self.robot.arm()
        self.awaits_arming, self._stopped_boot = False, None

    def use_model(self, name: str | None, model: Model | None, why: str = "its file changed") -> None:
        """`why` is for a net that was driving."""
        self.net_stopped, self.recorder.correcting = None, False
        if self.drive.net and not name:
            why = f"{self.model_name} is no longer in the folder"
            self._tell("notice", f"The net stopped because {why}.")  # on whichever tab is open
        self.let_go(why)  # a net never starts to drive just by being chosen
        self.model_name, self.drive.model = name, model

    def hand_over(self, speed: float) -> None:
        if not self.drive.model:
            raise BugBotError("Choose a net first, or make one on the Train tab.")
        if by_sight(self.drive.model) and not self.has_camera:
            raise BugBotError("This net steers by sight, and this robot has no camera.")
        self.call_off("the net was set to drive from here")
        self._check_may_move()
        self.program.stop()
        self.drive.hand_back()
        self.net_stopped, self.recorder.correcting = None, True
        self.still_watching(speed)

    def run_program(self, job: Job) -> None:
        self.let_go("a program was run")
        self.call_off("a program was run")
        self.program.start(job)

    def still_watching(self, speed: float) -> None:
        """Keeps a net going, at that speed. It never starts one."""
        self.drive.set_speed(speed)
        self._watched_until = time.monotonic() + _WATCHING_SECONDS

    def finish_recording(self, why: str | None = None) -> None:
        self.recorder.finish(why)

    def send_off(self, seconds: float, speed: float) -> None:
        """The robot stands still while it takes the net, so a STOP loses nothing by waiting for this."""
        if not (self.drive.model and self.model_name):
            raise BugBotError("Choose a net first, or make one on the Train tab.")
        if self.sent_off.net is None:
            self._check_may_move()
            self.program.stop()
            self.let_go()
            self.finish_recording("the net was sent to the robot")
            self.recorder.correcting = False
            self.sent_off.send(self.robot, self.model_name, self.drive.model, seconds, speed)

    def call_off(self, why: str) -> None:
        """End any drive with no cable."""
        if not self.lost:
            self.sent_off.call_off(self.robot, why)

    def place(self, x: float, y: float) -> bool:
        """Gives False if it was dragged over a wall, and so stays on this side for now."""
        if not (simulator := self.robot.simulator):
            return False
        try:
            simulator.place(x, y, simulator.pose[2])
        except ValueError:
            return False
        self._pushed_at = -math.inf
        self.finish_recording("the robot was lifted")  # dead reckoning cannot follow that
        return True

    def switch_to(self, address: str | None, seed: int | None = None) -> None:
        robot = connect(address, self._seed if seed is None else seed, fall_back=False, real_time=True)
        self.let_go()
        self.call_off("the world changed")
        self.finish_recording("the world changed")
        self.recorder.correcting = False
        self.robot.close()
        self.awaits_arming = self.lost and robot.board != "replay"
        self.robot, self._address, self._seen, self.lost = robot, address, None, False
        self.has_camera = has_camera(robot)
        self.drive.start(robot)
        self._ask_truth()
        self._switch_camera()
        self._tell("changed", None)

    def go_home(self) -> None:
        """A key that was held for the simulator must not set a real robot off."""
        if self.home and self.robot.address != self.home.address:
            self.program.stop()
            self.let_go()  # first, as a robot that is away takes a while not to answer
            self.switch_to(self.home.asked_as)
            self.awaits_arming = self.robot.board != "replay"

    def _check_may_move(self) -> None:
        if self.lost or not (self._seen and self._seen.sequence and self._seen.age < _STALE_SECONDS):
            raise BugBotError("The net cannot drive, because the range sensor is sending nothing new.")
        if self.awaits_arming:
            raise BugBotError('The robot has been out of reach. Press "Let it move again" first.')
        if self._seen.latched:
            raise BugBotError('The robot is stopped. Press "Let it move again" first.')

    def _switch_camera(self) -> None:
        """Recordings have pictures only where there is a painted road to see."""
        is_painted = bool(self.world and self.world.track and not self.world.track.walls)
        self.recorder.keep_pictures(self.has_camera and is_painted)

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
                self.program.step()
                self.robot.connection.listen(0 if self.program.running else _STEP_SECONDS)
                self._follow(self.robot.status())
        except Exception as error:  # whatever fails, this thread must live, for STOP
            why = "the robot stopped answering" if isinstance(error, RobotConnectError) else "of a fault"
            self.let_go(why)
            self.program.stop(f"It was stopped because {why}.")
            self.labeller.forget()
            self.finish_recording(why)
            is_unplugged_to_go = isinstance(error, RobotConnectError) and self.sent_off.net is not None
            if not (self.lost or is_unplugged_to_go):
                self._tell("notice", self._folder.describe(_for_the_page(error)))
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
                    future.set_exception(_for_the_page(error))

    def _ask_truth(self) -> Truth | None:
        truth = self.robot.truth()
        if self.world is not (world := truth.world if truth else None):
            self.world = world
            self._switch_camera()
            self._tell("changed", None)
        return truth

    def _follow(self, frame: Frame) -> None:
        drive, is_new_view = self.drive, frame.sequence > (self._seen.sequence if self._seen else 0)
        if drive.net and time.monotonic() > self._watched_until:
            self.let_go("the page fell silent")
        if drive.net and frame.age > _STALE_SECONDS:
            self.let_go(WHY["sensor stalled"])
        if frame is not self._seen and not self.robot.connection.rebooted:  # anyone may stop it, or arm it
            self._stopped_boot = self._boot if frame.latched else None
        if is_new_view:
            drive.step(frame)
            if self.labeller.offer(frame):
                self._tell("sample", None)
        elif not drive.net:  # a key acts at once, and can back away even when the sensor has stalled
            drive.controls.apply(self.robot.clock())
        if drive.gave_up:
            self.net_stopped, drive.gave_up = drive.gave_up, None
        if drive.net or drive.controls.moving or frame.other_driver or self.program.running:
            self._pushed_at = time.monotonic()
        if frame is not self._seen:
            self._seen = frame
            self.sent_off.follow(self.robot)
            view = views.frame_view(drive, frame, self._ask_truth()) | {
                "netStopped": self.net_stopped,
                "correcting": self.recorder.correcting,
                "keepsPictures": self.recorder.with_pictures,
            }
            if self.recorder.with_pictures or (self.has_camera and by_sight(drive.model)):
                view |= picture_view(self.robot.frame_image(), drive.model)
            is_sent_off = self.sent_off.net is not None
            if is_sent_off and view["moving"]:
                view["driver"], self._pushed_at = "its own net", time.monotonic()
            if self.program.running:
                view["driver"] = frame.other_driver or "the program"
            if frame.stop_reason in _PASSING_REASONS and time.monotonic() > self._pushed_at + _SHOWN_SECONDS:
                view["stopReason"] = None
            if self.awaits_arming and not (frame.latched or is_sent_off):
                view |= {"latched": True, "stopReason": "reconnected"}
            self._tell("frame", view)


def _for_the_page(error: Exception) -> Exception:
    """A command has to be run again once the robot is back. The studio does not."""
    if isinstance(error, RobotConnectError):
        return RobotConnectError(str(error).replace(", and run this again", ""))
    return error
