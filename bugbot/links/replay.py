"""A recording that plays the part of a robot, through the real protocol. Commands move nothing."""

import struct
from pathlib import Path
from time import perf_counter, sleep

import numpy as np

from bugbot.data.recording import read_recording
from bugbot.errors import DataError, RobotConnectError
from bugbot.links import Link
from bugbot_firmware import messages, ticks
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, NO_RETURN, ZONES
from bugbot_firmware.motion import mix
from bugbot_firmware.state import State
from bugbot_firmware.switchboard import Caller, Switchboard

_WINDOW = 8
_LEAD_IN = 1  # the robot's clock at the start; a report stamped 0 would pass for one already seen
_FRAME_MS = round(1000 / FRAME_RATE)
_GAP_MS = (20, 1000)  # closer frames could be missed, and a longer gap would pass for a broken sensor


class _Player(Switchboard):
    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def describe(self) -> dict[str, object]:
        return {"name": self._name, "board": "replay", "can": [], "boot": 0}

    def obey(self, caller: Caller, kind: int, number: int, payload: bytes, stamp: int, now: int) -> None:
        if kind & ~messages.PLEASE_ANSWER in (messages.FETCH, messages.UPLOAD):
            caller.answer(kind, number, now, bytes([messages.REFUSED]) + b"it is only a recording")
        else:
            caller.answer(kind, number, now, bytes([messages.DONE]))

    def driver_left(self, now: int) -> None:
        """Nothing was moving."""


class ReplayLink(Link):
    """Time passes only while the program waits. With `real_time`, it runs on from the first such wait."""

    poll_seconds = 0.002  # so that a loop which only polls still gets somewhere

    def __init__(self, path: str, real_time: bool = False) -> None:
        if not path:
            raise RobotConnectError("Name the recording to play, such as replay:drive.mcap.")
        try:
            self._recording = recording = read_recording(path)
        except DataError as error:
            raise RobotConnectError(str(error)) from None
        self.address = f"replay:{path}"
        gaps = np.diff(np.round(recording.time * 1000), prepend=0)
        self._stamps = np.cumsum(np.clip(gaps, *_GAP_MS).astype(np.int64))
        counts = np.diff(recording.sequence, prepend=0)
        self._sequences = np.cumsum(np.where((counts > 0) & (recording.sequence < 2**30), counts, 1))
        self._real_time = real_time
        self._began: float | None = None
        self._now = 0.0
        self._played = 0
        self._arrived = bytearray()
        self._caller = Caller(self._arrived.extend, _WINDOW)
        self._player = _Player(f"replay:{Path(path).name[:30]}")
        # Connecting uses up one report, and counts from its pose. So that one comes before the recording.
        self._player.publish(_report([NO_RETURN] * ZONES, stamp=_LEAD_IN), _LEAD_IN)

    def send(self, data: bytes) -> None:
        self._player.hear(self._caller, data, self._milliseconds())

    def receive(self, timeout: float) -> bytes:
        if timeout > 0 and not self._arrived:
            until = min(self.now() + timeout, self._next_stamp() / 1000)
            if self._real_time:
                self._began = self._began or perf_counter()
                sleep(max(0.0, until - self._now))
            self._play_until(until)
        self.now()
        data = bytes(self._arrived)
        self._arrived.clear()
        return data

    def close(self) -> None:
        self._player.hang_up(self._caller, self._milliseconds())

    def now(self) -> float:
        if self._began is not None:
            self._play_until(perf_counter() - self._began)
        return self._now

    def _milliseconds(self) -> int:
        return ticks.later(_LEAD_IN, round(self._now * 1000))

    def _next_stamp(self) -> int:
        """After the end, the last frame is reported again and again, as by a robot whose sensor stopped."""
        row = min(self._played, len(self._stamps) - 1)
        return int(self._stamps[row]) + (self._played - row) * _FRAME_MS

    def _play_until(self, time: float) -> None:
        recording = self._recording
        while (stamp := self._next_stamp()) <= time * 1000 + 1e-6:
            self.played_out = self._played >= len(recording)
            row = min(self._played, len(recording) - 1)
            fwd, lat, rot = recording.command[row].clip(-100, 100).tolist()
            motors = [round(motor * 100) for motor in mix(fwd, lat, rot)]
            report = _report(
                recording.grid[row].clip(0, NO_RETURN).astype(int).tolist(),
                stamp=ticks.later(_LEAD_IN, stamp), sequence=int(self._sequences[row]) % 2**32,
                ranges_age=min(stamp - int(self._stamps[row]), 0xFFFF),
                heading=recording.heading[row], x=recording.position[row, 0], y=recording.position[row, 1],
                speed_right=lat * FULL_SPEED / 100, speed_ahead=fwd * FULL_SPEED / 100,
                forward=round(fwd * 100), right=round(lat * 100), clockwise=round(rot * 100),
                front_left=motors[0], front_right=motors[1], back_left=motors[2], back_right=motors[3],
            )  # fmt: skip
            self._player.publish(report, ticks.later(_LEAD_IN, stamp))
            self._played += 1
        self._now = max(self._now, time)


def _report(grid: list[int], **fields: float) -> bytes:
    """A recording holds no tilt, battery or faults, so those read as level, full and none."""
    usual = {"battery": 100, "flags": messages.DARK_FLOOR}  # nothing moves, so nothing looks for edges
    state = dict.fromkeys(State._fields, 0) | usual | fields
    return struct.pack(messages.STATE, *state.values()) + struct.pack(messages.RANGES, *grid)
