"""Writes a recording, in the format that reader.py defines and reads."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Self

from bugbot.data.recording import camera_channel
from bugbot.data.recording.reader import DROPPED_TOPIC, FIELDS, FRAMES_TOPIC, MAGIC, MAX_FRAMES, VERSION
from bugbot.errors import DataError
from bugbot.files import PathLike, appending, as_text, check_output, explain, set_aside_old_cuts, unused_name
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.camera import Image


class RecordingWriter:
    """Writes a new recording. Use it in a `with` block; a kill loses at most the last second.

    `camera` takes a picture to keep with each frame. If the disk fills, any call raises DataError,
    which says what was saved; `frames` and `path` are then those of the saved part. A file that is
    moved or deleted meanwhile is saved again by `close`.
    """

    def __init__(self, path: PathLike, source: str, *, camera: Callable[[], Image] | None = None) -> None:
        from mcap.writer import Writer

        self.path = Path(path)
        self.frames = 0
        self._camera = camera
        self._latest = self._flushed = 0.0
        self._first_sequence = self._last_sequence = 0
        self._saved_bytes = self._saved_frames = 0
        check_output(self.path, "a recording")
        set_aside_old_cuts(self.path)
        self._file = self.path.open("x+b")
        self._made_at, self._made = self.path.absolute(), os.fstat(self._file.fileno())
        self._writer = Writer(self._file)
        self._channels: dict[str, int] = {}
        with self._writing():
            self._writer.start()
            self._writer.add_metadata("bugbot", {"version": str(VERSION), "source": as_text(source)})
        for topic, fields in FIELDS.items():
            self._register(topic, f"bugbot.{topic[1:]}", fields)
        if camera:
            self._register(camera_channel.TOPIC, camera_channel.SCHEMA_NAME, camera_channel.FIELDS)
        self._flush()  # so that a disk that is full already is found before the drive

    def add(self, frame: Any) -> None:
        """`frame` is a robot's Frame, or anything else with the fields that are recorded."""
        most = (camera_channel.MAX_SECONDS + 1) * FRAME_RATE if self._camera else MAX_FRAMES
        if self.frames >= most:
            raise DataError(f"{self.path} is full at {most:,} frames. Carry on in a new recording.")
        self._latest = round(frame.time, 4)
        message = {
            "time": self._latest,
            "sequence": int(frame.sequence),
            "grid": list(map(int, frame.grid)),
            "heading": round(frame.heading, 2),
            "position": [round(value, 2) for value in frame.position],
            "command": [round(value, 2) for value in frame.command],
        }
        if self._camera:  # first, so that a file cut short has no frame without its image
            self._write(camera_channel.TOPIC, camera_channel.encode(self._camera(), self._latest))
        self._write(FRAMES_TOPIC, message)
        self._first_sequence, self._last_sequence = self._first_sequence or frame.sequence, frame.sequence
        self.frames += 1
        if self.frames == 1 or abs(self._latest - self._flushed) >= 1 - 1.5 / FRAME_RATE:
            self._flush()

    def drop_last(self, seconds: float) -> None:
        """Mark the last few seconds as a mistake. They stay in the file, with `kept` false."""
        self._write(DROPPED_TOPIC, {"start": self._latest - seconds, "end": self._latest})
        self._flush()

    def close(self) -> None:
        """Finish the file. One without frames is removed, so that its name can be used again."""
        if self._file.closed:
            return
        self._flush()
        with self._writing():
            self._writer.finish()  # type: ignore[no-untyped-call]
            self._file.flush()
        if self.frames and not self._is_in_place():
            self._save_again()
        with self._writing():
            self._file.close()
        if not self.frames:
            if self._is_in_place():
                self._made_at.unlink()
        elif (missed := self._last_sequence - self._first_sequence + 1 - self.frames) > 0:
            logging.getLogger("bugbot").warning("%d frames did not arrive, and are not recorded.", missed)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _is_in_place(self) -> bool:
        with suppress(OSError):
            return os.path.samestat(self._made, self._made_at.stat())
        return False

    def _save_again(self) -> None:
        """A file that has lost its name can still be read for as long as we hold it open."""
        gone, is_taken = f"{self.path} was moved or deleted during the drive", os.path.lexists(self._made_at)
        again = unused_name(self._made_at) if is_taken else self._made_at
        try:
            with self._file, again.open("xb") as copy:
                self._file.seek(0)
                shutil.copyfileobj(self._file, copy)
        except OSError as error:
            self.frames = 0
            raise DataError(f"{gone}, and could not be saved again. {explain(error)}") from error
        self.path = self.path.with_name(again.name)
        if is_taken:
            raise DataError(f"{gone}, and another file has its name. The drive is saved as {self.path}.")
        logging.getLogger("bugbot").warning("%s, so it has been saved again.", gone)

    def _register(self, topic: str, name: str, fields: Mapping[str, Any]) -> None:
        schema = json.dumps({"type": "object", "properties": fields, "required": list(fields)})
        schema_id = self._writer.register_schema(name, "jsonschema", schema.encode())
        self._channels[topic] = self._writer.register_channel(topic, "json", schema_id)

    def _write(self, topic: str, message: dict[str, Any]) -> None:
        stamp = max(0, round(self._latest * 1e9))
        data = json.dumps(message, separators=(",", ":")).encode()
        with self._writing():
            self._writer.add_message(self._channels[topic], stamp, data, stamp, self.frames)

    def _flush(self) -> None:
        with self._writing():
            self._writer.flush()  # type: ignore[no-untyped-call]
        self._flushed, self._saved_bytes, self._saved_frames = self._latest, self._file.tell(), self.frames

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            error.filename = str(self.path)
            self._keep_what_was_saved()
            kept = f"The first {self.frames} frames are in {self.path}."
            raise DataError(f"{explain(error)} {kept if self.frames else 'Nothing was recorded.'}") from error

    def _keep_what_was_saved(self) -> None:
        """Leave the name free for another try. A step may fail, but a file that is cut short still loads."""
        from mcap.data_stream import RecordBuilder
        from mcap.records import DataEnd, Footer

        self.frames = self._saved_frames
        with suppress(OSError):
            self._file.close()
        if not self._is_in_place():  # whatever has its name now is not ours to cut
            self.frames = 0
            return
        with suppress(OSError):
            if not self.frames:
                self.path.unlink()
                return
            os.truncate(self.path, self._saved_bytes)
            self.path = self.path.rename(unused_name(self.path.with_stem(f"{self.path.stem}-unfinished")))
            ending: Any = RecordBuilder()  # the shortest that MCAP allows: it has no index
            DataEnd(0).write(ending)
            Footer(0, 0, 0).write(ending)
            with appending(self.path, ending.end() + MAGIC):
                pass
