"""Recording a drive, whoever does the driving."""

import logging
from collections.abc import Callable

from bugbot.camera import take_image
from bugbot.data.recording_writer import RecordingWriter
from bugbot.frame import Frame
from bugbot.robot import Robot


def record(
    robot: Robot, recording: RecordingWriter, seconds: float, on_frame: Callable[[Frame], object]
) -> None:
    """Save every frame for that long. `on_frame` may drive the robot, or raise to end the recording."""
    missed, last = 0, None
    with robot.ignoring_pauses():
        try:
            for frame in robot.frames(seconds):
                recording.add(frame, take_image(robot.connection) if recording.camera else None)
                missed += frame.sequence - last - 1 if last else 0
                last = frame.sequence
                on_frame(frame)
        finally:
            robot.let_go()
            if missed:
                logging.getLogger("bugbot").warning("%d frames did not arrive, and are not recorded.", missed)
