"""Starts and ends the studio's recordings, and says what became of the last. Use it in the robot's thread."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from bugbot.errors import BugBotError
from bugbot.hand_driving import SharedDrive
from bugbot_firmware.dimensions import FRAME_RATE

from .folder import Folder


class Recorder:
    def __init__(self, drive: SharedDrive, folder: Folder, tell: Callable[[str, Any], None]) -> None:
        self.correcting = False  # a net has had a turn, so the person's driving is recorded
        self.with_pictures = False
        self._drive, self._folder, self._tell = drive, folder, tell
        self._outcome: tuple[str | None, Path | None] = None, None  # in words; and the file, if it was kept

    @property
    def outcome(self) -> str | None:
        """Any thread may ask. A file that has gone since is no longer called kept."""
        words, kept = self._outcome
        return None if kept and not kept.exists() else words

    def start(self, stem: str = "drive") -> None:
        if not self._drive.recording:
            path = self._folder.unused(stem, ".mcap")
            self._drive.recording = self._drive.robot.open_recording(path, self.with_pictures)
            self._outcome = None, None
            self._tell("changed", None)

    def start_if_correcting(self) -> None:
        if self.correcting:
            self.correcting = False  # if it fails; or every key would, and nobody could drive
            self.start("corrections")
            self.correcting = True

    def keep_pictures(self, wanted: bool) -> None:
        """A recording has a picture with every frame, or with none."""
        if wanted != self.with_pictures:
            self.finish("the camera was switched " + ("on" if wanted else "off"))
            self.with_pictures = wanted

    def finish(self, why: str | None = None) -> None:
        """`why` is for a recording that nobody asked to end."""
        recording, self._drive.recording = self._drive.recording, None
        if not recording:
            return
        self.correcting &= bool(why or self._drive.net)
        ended = f"The recording ended because {why}. " if why else ""
        try:
            recording.close()
            kept = f"{recording.path.name} is kept, and has {recording.frames // FRAME_RATE} s."
            self._outcome = (
                (ended + kept, recording.path)
                if recording.frames
                else (ended + "Nothing was recorded.", None)
            )
        except (BugBotError, OSError) as error:
            self._outcome = self._folder.describe(error), None
            self._tell("notice", self.outcome)
        self._tell("changed", None)
