"""Recordings of a drive: reading, writing, cutting and exporting them."""

from bugbot.data.recording.reader import Recording, has_pictures, is_recording, read_recording
from bugbot.data.recording.writer import RecordingWriter

__all__ = ["Recording", "RecordingWriter", "has_pictures", "is_recording", "read_recording"]
