"""Recordings of a drive: MCAP files with JSON messages, holding only what a real robot knows."""

import json
import logging
import math
import struct
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from io import BufferedReader
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from bugbot.data.recording import camera_channel
from bugbot.data.recording.cuts import read_cuts
from bugbot.errors import DataError
from bugbot.files import PathLike
from bugbot_firmware.dimensions import FIRST_READING, READINGS, ZONES
from bugbot_firmware.motion import spin_for
from bugbot_sim.camera import Image

VERSION = 1
MAX_SECONDS = 4 * 3600
MAX_FRAMES = 250_000  # those four hours, with room for a fast clock
MAX_BYTES = 500_000_000  # on disk, and again when unpacked
_LARGEST_CHUNK = 16_000_000  # bytes, unpacked; we write one a second, of some 20,000
_MOST_PACKING = 1000  # times; real frames shrink by about ten
_LONGEST_FRAME = 4000  # bytes of JSON; ten times what we write

MAGIC = b"\x89MCAP0\r\n"
FRAMES_TOPIC, DROPPED_TOPIC = "/frames", "/dropped"


def _number(meaning: str, kind: str = "number") -> dict[str, Any]:
    return {"type": kind, "description": meaning}


def _numbers(count: int, meaning: str, kind: str = "number") -> dict[str, Any]:
    return {**_number(meaning, "array"), "items": {"type": kind}, "minItems": count, "maxItems": count}


FIELDS = {
    FRAMES_TOPIC: {
        "time": _number("Seconds on the robot's clock"),
        "sequence": _number("The robot's count of frames; a jump means that some were lost", "integer"),
        "grid": _numbers(ZONES, "8x8 ranges in cm, row by row from the top; 400 is no return", "integer"),
        "heading": _number("The robot's own estimate, in degrees clockwise"),
        "position": _numbers(2, "The robot's own estimate of x and y, in cm"),
        "command": _numbers(3, "Forward, right and clockwise, in percent, as applied"),
    },
    DROPPED_TOPIC: {
        "start": _number("Frames from this time..."),
        "end": _number("...up to and including this time are not to be learnt from"),
    },
}


@dataclass(frozen=True)
class Recording:
    """A drive, with one row of each array for each frame."""

    source: str  # which robot, or the simulator
    time: NDArray[np.float64]
    sequence: NDArray[np.int64]
    grid: NDArray[np.float64]  # (frames, 64)
    heading: NDArray[np.float64]
    position: NDArray[np.float64]  # (frames, 2)
    command: NDArray[np.float64]  # (frames, 3): forward, right, clockwise
    kept: NDArray[np.bool_]  # False where the driver dropped a stretch
    pictures: Sequence[bytes] = ()  # one for each frame, or none; `image` unpacks one
    whole: bool = True  # False if the file is cut short or damaged after these frames

    def __len__(self) -> int:
        return len(self.time)

    def image(self, frame: int) -> Image:
        """What the camera saw in that frame: (48, 64, 3)."""
        if len(self.pictures) != len(self):
            raise DataError(
                "it does not have a picture for each frame. Record the drive again with --camera."
            )
        return camera_channel.decode(self.pictures[frame])

    @property
    def readings(self) -> NDArray[np.float64]:
        return self.grid[:, FIRST_READING : FIRST_READING + READINGS]

    @property
    def steering(self) -> NDArray[np.float64]:
        """From -1 to 1. NaN while the robot stands, spins, reverses or strafes."""
        fwd, lat, rot = self.command.T
        speed = np.where((fwd > 0) & (np.abs(lat) <= fwd / 10), fwd, np.nan)
        steering: NDArray[np.float64] = np.clip(rot / spin_for(1, speed), -1, 1)
        return steering

    @property
    def usable(self) -> NDArray[np.bool_]:
        """The frames that a steering net may learn from."""
        return self.kept & ~np.isnan(self.steering)


def is_recording(path: PathLike) -> bool:
    """True for a file that is named as MCAP or starts like it."""
    path = Path(path)
    if path.suffix.lower() == ".mcap":
        return True
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(MAGIC)) == MAGIC


def has_pictures(path: PathLike) -> bool:
    """True for a recording that was made with the camera. It reads only the start of the file."""
    from mcap.records import Channel, Message

    if not (Path(path).is_file() and is_recording(path)):
        return False
    with Path(path).open("rb") as file, suppress(*_damage()):  # `read_recording` says what is wrong
        for record in _records(Path(path), file):
            if isinstance(record, Channel) and record.topic == camera_channel.TOPIC:
                return True
            if isinstance(record, Message):
                break
    return False


def read_recording(path: PathLike) -> Recording:
    """Load a recording. One that is cut short or damaged gives the frames up to there, and a warning."""
    path = Path(path)
    if not path.is_file():
        raise DataError(f"{path} does not exist, or is a folder. Check the name.")
    _check_size(path, path.stat().st_size, 0)
    with path.open("rb") as file:
        if not MAGIC.startswith(file.read(len(MAGIC))):
            raise DataError(f"{path} is not an MCAP recording. Make one with: bugbot record")
        file.seek(0)
        about, messages, whole = _read_messages(path, file)

    if not whole and not messages[FRAMES_TOPIC]:
        raise DataError(f"{path} is cut short or damaged before its first frame. Record the drive again.")
    version = about.get("version", "")
    if version.isdecimal() and version != str(VERSION):
        raise DataError(
            f"{path} is a recording of version {version}, and this bugbot reads version {VERSION}. "
            "Update bugbot."
        )
    if version != str(VERSION) or not messages[FRAMES_TOPIC]:
        raise DataError(f"{path} is an MCAP file, but holds no BugBot drive. Make one with: bugbot record")

    frames = _decode(path, FRAMES_TOPIC, messages[FRAMES_TOPIC])
    dropped = _decode(path, DROPPED_TOPIC, messages[DROPPED_TOPIC])
    cut_starts, cut_ends = np.reshape(read_cuts(path), (-1, 2)).T
    # A frame is dropped when more stretches have started than have ended.
    started = np.searchsorted(np.sort([*dropped["start"], *cut_starts]), frames["time"], side="right")
    ended = np.searchsorted(np.sort([*dropped["end"], *cut_ends]), frames["time"], side="left")
    frames["sequence"] = frames["sequence"].astype(np.int64)
    pictures = messages[camera_channel.TOPIC][: len(started)]
    recording = Recording(
        about.get("source", ""), kept=started <= ended, pictures=pictures, whole=whole, **frames
    )
    if not whole:
        logging.getLogger("bugbot").warning(
            "%s is cut short or damaged. Using the %d frames before that point.", path, len(recording)
        )
    return recording


def _check_size(path: Path, size: int, messages: int) -> None:
    if size > MAX_BYTES or messages > MAX_FRAMES:
        raise DataError(
            f"{path} holds over {MAX_BYTES // 10**6} MB or {MAX_FRAMES:,} frames. Use shorter recordings."
        )


def _read_messages(path: Path, file: BufferedReader) -> tuple[dict[str, str], dict[str, list[bytes]], bool]:
    """Our metadata, the messages of each of our topics, and whether the file was whole."""
    from mcap.records import Channel, Message, Metadata

    about: dict[str, str] = {}
    messages: dict[str, list[bytes]] = {topic: [] for topic in (*FIELDS, camera_channel.TOPIC)}
    by_channel: dict[int, list[bytes]] = {}
    latest = math.inf
    try:
        for record in _records(path, file):
            if isinstance(record, Message):
                if record.channel_id in by_channel:
                    # Each is numbered by the frames before it. mcap skips a chunk that it cannot recognise.
                    if record.sequence > latest + 1:
                        return about, messages, False
                    latest = record.sequence
                    by_channel[record.channel_id].append(record.data)
                    _check_size(path, 0, len(by_channel[record.channel_id]))
            elif isinstance(record, Channel) and record.topic in messages:
                by_channel[record.id] = messages[record.topic]
            elif isinstance(record, Metadata) and record.name == "bugbot":
                about = record.metadata
    except DataError:
        raise
    except _damage():
        return about, messages, False
    return about, messages, True


def _damage() -> tuple[type[Exception], ...]:
    """What reading a damaged file can raise."""
    from mcap.exceptions import McapError
    from zstandard import ZstdError

    return McapError, ZstdError, struct.error, ValueError, OverflowError, MemoryError


def _records(path: Path, file: BufferedReader) -> Iterator[object]:
    # mcap's usual reader starts from the index at the file's end, which a cut file has lost.
    from mcap.records import Chunk
    from mcap.stream_reader import StreamReader, breakup_chunk
    from zstandard import frame_content_size

    unpacked = 0
    _check_not_blank(file, len(MAGIC))
    for record in StreamReader(file, emit_chunks=True, record_size_limit=_LARGEST_CHUNK).records:
        if isinstance(record, Chunk):
            # zstd believes the size in its own header, whatever the chunk claims.
            own_size = frame_content_size(record.data) if record.compression == "zstd" else 0
            size = max(record.uncompressed_size, own_size)
            unpacked += size
            _check_size(path, unpacked, 0)
            if size > min(_LARGEST_CHUNK, _MOST_PACKING * len(record.data)):
                raise ValueError("no drive makes such a chunk")
            yield from breakup_chunk(record, validate_crc=True)
        else:
            yield record
        _check_not_blank(file, 0)


def _check_not_blank(file: BufferedReader, ahead: int) -> None:
    """A power cut can leave a long run of zeros, which mcap would take for millions of empty records."""
    if file.peek(ahead + 1)[ahead : ahead + 1] == b"\0":
        raise ValueError("no record starts with a zero")


def _decode(path: Path, topic: str, messages: list[bytes]) -> dict[str, Any]:
    """One array for each field of a topic's messages."""
    shapes = {name: (field["minItems"],) if "items" in field else () for name, field in FIELDS[topic].items()}
    arrays = {name: np.empty((len(messages), *shape)) for name, shape in shapes.items()}
    name = "JSON"
    try:
        if max(map(len, messages), default=0) > _LONGEST_FRAME:
            raise ValueError(name)
        for start in range(0, len(messages), 1000):  # parsing many at once is faster; all at once is greedy
            batch = json.loads(b"[" + b",".join(messages[start : start + 1000]) + b"]")
            for name, array in arrays.items():
                values = np.array([message[name] for message in batch], dtype=float)
                if values.shape[1:] != shapes[name] or not np.all(np.abs(values) < 1e15):
                    raise ValueError(name)
                array[start : start + 1000] = values
    except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
        raise DataError(
            f"{path}: a message on {topic} has a missing or malformed '{name}'. Record the drive again."
        ) from error
    return arrays
