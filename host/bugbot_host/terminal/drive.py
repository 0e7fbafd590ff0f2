"""The keys and the screens of `bugbot record` and `bugbot drive --keys`."""

from collections.abc import Callable, Mapping
from contextlib import nullcontext
from pathlib import Path

import click

from bugbot.connection.frame import Frame
from bugbot.data.recording import RecordingWriter
from bugbot.errors import BugBotError
from bugbot.files import check_output
from bugbot.hand_driving import DROP_SECONDS, SharedDrive
from bugbot.learn.model import Model
from bugbot.learn.online import OnlineLearner
from bugbot.pilot.loop import tracing
from bugbot.robot import Robot
from bugbot_host.terminal.screen import Screen

from . import keyboard
from .screen import MOVE_KEYS, Finished, open_screen

_HELP = (
    "Hold [up] to go. Tap or hold [left] or [right] to steer. Let go to stop.",
    "[space] stop now   [down] back   [,] [.] spin   [w a s d] work as arrows",
)
_MOVES = {**MOVE_KEYS, " ": "stop"}
_DROP_KEYS = ("x", "backspace")
_DROP_HELP = f"[x] drop the last {DROP_SECONDS} s   "


def record_by_keys(robot: Robot, recording: RecordingWriter, seconds: float, speed: float) -> None:
    """The clock starts at the first key that moves the robot."""
    drive = SharedDrive(robot, None, speed)
    with open_screen(robot) as screen:

        def on_frame(frame: Frame) -> None:
            title = f"Recording: {drive.seconds:.0f} of {seconds:g} s"
            if not drive.recording:
                title, drive.seconds = "Drive to start recording", 0.0
            if MOVE_KEYS.keys() & _obey_keys(drive, screen):
                drive.recording = recording
            screen.show(frame, title + _held_back(frame), *_HELP, f"{_DROP_HELP}[q] finish")

        drive.run(seconds, on_frame)


def join_in(
    connect: Callable[[], Robot],
    model: Model | Path,
    seconds: float,
    speed: float,
    moves: Mapping[str, str],
    onboard: bool,
    seed: int | None,
    *,
    trace: Path | None,
    record: Path | None,
    learnt: Path | None,
) -> None:
    """Take turns with a net, and say what came of it. With `learnt`, a copy learns and is saved there."""
    net = None if isinstance(model, Path) else model
    if learnt and not net:
        raise BugBotError(f"Only a net can learn, and {model} is a Python file. Leave out --learn.")
    learner = OnlineLearner(net, seed) if net and learnt else None
    camera = bool(net and net.source == "camera")
    outputs = [path.resolve() for path in (trace, record, learnt) if path]
    if len(set(outputs)) < len(outputs):
        raise BugBotError("Give --trace, --record and -o a different file each.")
    if record:
        check_output(record, "a recording")
    keyboard.need_terminal("Joining in", "leave out --keys, --record and --learn")
    with (
        connect() as robot,
        tracing(robot, trace),
        robot.open_recording(record, camera) if record else nullcontext() as recording,
    ):
        drive = SharedDrive(
            robot, model, speed, moves=moves, onboard=onboard, recording=recording, learner=learner
        )
        try:
            _take_turns(drive, seconds)
        finally:  # a lost link must not lose the lesson
            if learner and learner.steps and learnt:
                learner.model.save(learnt)
                click.echo(f"Learnt from {learner.steps} frames. Saved {learnt}")
    click.echo(f"Drove for {drive.seconds:.1f} s, with you in charge for {drive.person_seconds:.1f} s.")
    if learner and not learner.steps:
        click.echo("You did not drive for long enough to learn from, so no model was saved.")
    for path in (record, trace):
        if path and path.exists():
            click.echo(f"Saved {path}")


def _take_turns(drive: SharedDrive, seconds: float) -> None:
    with open_screen(drive.robot) as screen:

        def on_frame(frame: Frame) -> None:
            _obey_keys(drive, screen)
            who = "YOU are driving" if drive.person_drives else "The NET is driving"
            not_looking = drive.person_drives and drive.model and drive.model.source == "camera"
            status = f"The net's confidence {'was' if not_looking else 'is'} {drive.confidence:.2f}."
            if not drive.model:  # a member's file, which has no confidence
                who, status = who.replace("The NET", "The FILE"), ""
            if drive.learner:
                status += f" It has learnt from {drive.learner.steps} frames."
            if drive.gave_up:
                status += f" It stopped because {drive.gave_up}."
            swap = "[Enter] hand back to the net" if drive.person_drives else "Steer to take over"
            drop = _DROP_HELP if drive.recording or drive.learner else ""
            title = f"{who}: {drive.seconds:.0f} of {seconds:g} s{_held_back(frame)}"
            screen.show(frame, title, status, *_HELP, f"{swap}   {drop}[q] finish")

        drive.run(seconds, on_frame)


def _obey_keys(drive: SharedDrive, screen: Screen) -> list[str]:
    keys = [key.lower() for key in keyboard.pressed()]
    for key in keys:
        if key in _MOVES:
            drive.press(_MOVES[key])
        elif key == "enter":
            drive.hand_back()
        elif key in _DROP_KEYS and (drive.recording or drive.learner):
            drive.drop_last()
            screen.notice = f"Dropped the {DROP_SECONDS} s up to {drive.seconds:.0f} s."
        elif key == "q":
            raise Finished
    return keys


def _held_back(frame: Frame) -> str:
    return f", stopped: {frame.stop_reason}" if frame.stop_reason else ""
