"""The keys and the screens of `bugbot record` and `bugbot drive --keys`."""

from bugbot.data.recording_writer import RecordingWriter
from bugbot.frame import Frame
from bugbot.hand_driving import DROP_SECONDS, Controls, SharedDrive
from bugbot.recorder import record
from bugbot.robot import Robot

from . import keyboard
from .screen import MOVE_KEYS, Finished, open_screen

_HELP = (
    "Hold [up] to go. Tap or hold [left] or [right] to steer. Let go to stop.",
    "[space] stop now   [down] back   [,] [.] spin   [w a s d] work as arrows",
)
_MOVES = {**MOVE_KEYS, " ": "stop"}
_DROP_KEYS = ("x", "backspace")
_DROP_HELP = f"[x] drop the last {DROP_SECONDS} s   "
_DROPPED = f"Dropped the {DROP_SECONDS} s up to {{:.0f}} s."


def record_by_keys(robot: Robot, recording: RecordingWriter, seconds: float, speed: float) -> None:
    """The clock starts at the first key that moves the robot."""
    controls = Controls(robot, speed)
    with open_screen(robot) as screen:

        def on_frame(frame: Frame, elapsed: float | None) -> bool:
            keys = [key.lower() for key in keyboard.pressed()]
            for key in keys:
                if key in _MOVES:
                    controls.press(_MOVES[key], frame.time)
                elif key in _DROP_KEYS and elapsed is not None:
                    recording.drop_last(DROP_SECONDS)
                    screen.notice = _DROPPED.format(elapsed)
                elif key == "q":
                    raise Finished
            controls.apply(frame.time)
            title = (
                "Drive to start recording"
                if elapsed is None
                else f"Recording: {elapsed:.0f} of {seconds:g} s"
            )
            screen.show(frame, title + _held_back(frame), *_HELP, f"{_DROP_HELP}[q] finish")
            return any(key in MOVE_KEYS for key in keys)

        start = next(frame.time for frame in robot.frames() if on_frame(frame, None))
        record(robot, recording, seconds, lambda frame: on_frame(frame, frame.time - start))


def drive_with_keys(drive: SharedDrive, seconds: float) -> None:
    can_drop = bool(drive.recording or drive.learner)
    with open_screen(drive.robot) as screen:

        def on_frame(frame: Frame) -> None:
            for key in map(str.lower, keyboard.pressed()):
                if key in _MOVES:
                    drive.press(_MOVES[key])
                elif key == "enter":
                    drive.hand_back()
                elif key in _DROP_KEYS and can_drop:
                    drive.drop_last()
                    screen.notice = _DROPPED.format(drive.seconds)
                elif key == "q":
                    raise Finished
            who = "YOU are driving" if drive.person_drives else "The NET is driving"
            status = f"The net's confidence is {drive.confidence:.2f}."
            if drive.learner:
                status += f" It has learnt from {drive.learner.steps} frames."
            if drive.gave_up:
                status += f" It stopped because {drive.gave_up}."
            swap = "[Enter] hand back to the net" if drive.person_drives else "Steer to take over"
            title = f"{who}: {drive.seconds:.0f} of {seconds:g} s{_held_back(frame)}"
            screen.show(frame, title, status, *_HELP, f"{swap}   {_DROP_HELP * can_drop}[q] finish")

        drive.run(seconds, on_frame)


def _held_back(frame: Frame) -> str:
    return f", stopped: {frame.stop_reason}" if frame.stop_reason else ""
