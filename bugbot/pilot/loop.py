"""The loop that runs a driver on a robot. The firmware's guard watches over every move."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, RobotBusyError, RobotConnectError
from bugbot.files import PathLike
from bugbot.pilot.driver import SETTLING, WHY, as_driver
from bugbot.robot import Robot
from bugbot.robot.arguments import number


@dataclass(frozen=True)
class DriveResult:
    seconds: float
    reason: str  # one of WHY's
    confidence: float  # the mean
    doubtful: float  # the share of frames with a confidence under 0.5

    @property
    def why(self) -> str:
        """The reason, in words that follow "because"."""
        return WHY[self.reason]


def drive(
    robot: Robot,
    model: Any,
    seconds: float = 30,
    speed: float = 50,
    *,
    moves: Mapping[str, str] | None = None,
    trace: PathLike | None = None,
    onboard: bool = False,
    on_frame: Callable[[Frame, float], object] | None = None,
) -> DriveResult:
    """Let a model, a function, a .py file or a Driver drive, until the time is up or it has to stop.

    A function is given each frame, and returns the steering, or (steering, speed), or None to give up.
    `speed` is used if it names none, and is the most that it may ask for.
    `moves` gives a classifier's labels their MOVES. `trace` names a CSV for the simulator's truth.
    With `onboard` the net runs in the firmware, and we only keep it going and watch.
    `on_frame` is told each frame and the driver's confidence. The motors are off afterwards.
    """
    driver, seconds = as_driver(model, speed, moves, onboard), number("seconds", seconds, 0)
    frames, began, ended, confidence, doubtful = 0, 0.0, 0.0, 0.0, 0
    with robot.ignoring_pauses(), closing(driver):
        driver.start(robot)
        with tracing(robot, trace), robot.one_move() as was_stopped:
            try:
                for frames, frame in enumerate(robot.frames(seconds), 1):
                    decision = driver.step(frame)
                    if was_stopped() and "stopped" in driver.ends_at and not decision.gave_up:
                        decision = decision._replace(gave_up="stopped")
                    began = frame.time if frames == 1 else began
                    ended = max(began, ended) if decision.gave_up == "paused" else frame.time
                    confidence += float(decision.confidence)
                    doubtful += bool(decision.confidence < 0.5)
                    if decision.gave_up:
                        break
                    if on_frame:
                        on_frame(frame, decision.confidence)
            finally:
                # With the link gone, the deadman does the stopping. Another's drive is not ours to stop.
                with suppress(RobotConnectError, RobotBusyError):
                    robot.stop()
            ran_out = "recording ended" if robot.connection.link.played_out else "time"
            robot.wait(SETTLING)  # so that a trace shows where it came to rest
    return DriveResult(
        ended - began, str(decision.gave_up or ran_out), confidence / frames, doubtful / frames
    )


def tracing(robot: Robot, trace: PathLike | None) -> AbstractContextManager[None]:
    """A block during which the simulator's truth goes to that CSV, if one is named."""
    if trace is None:
        return nullcontext()
    if robot.simulator is None:
        raise BugBotError(
            f"Only a simulator of your own gives a trace of where the robot really is, and {robot.address} "
            "is not one. Leave out --trace, or use --robot sim:track."
        )
    return robot.simulator.tracing(Path(trace))
