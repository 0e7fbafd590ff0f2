"""A member's `driver(frame)`: what it is handed, what it may answer, and its process's side of a drive."""

import struct
from collections.abc import Callable
from functools import cached_property
from time import perf_counter
from typing import Any

from bugbot.errors import BugBotError
from bugbot.member.child import Parent, serve
from bugbot.member.file import MemberFunction
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FIRST_READING, FRAME_RATE, READINGS, ZONES

HUNG_SECONDS = 2  # over one frame
MOST_BEHIND = 60  # seconds that a driver may fall behind its frames, so that it cannot stall a race for hours
HUNG = (
    f"It took over {HUNG_SECONDS} s on one frame, so it has hung. driver(frame) must answer once and return. "
    "Do slow work, such as imports, at the top of the file."
)
_TOO_SLOW = f"It is too slow to drive a robot, which needs {FRAME_RATE} answers a second."

LOAD, LOOK, FORGET = "load", "look", "forget"  # what the process is asked to do
_GRID, _READINGS = struct.Struct(f"{ZONES}H"), struct.Struct(f"{READINGS}H")


class Frame:
    """The same in a race as on a robot. It holds only what a robot can sense."""

    def __init__(self, grid: bytes, heading: float, position: tuple[float, float], time: float) -> None:
        self._grid, self.heading, self.position, self.time = grid, heading, position, time
        self.readings = list(_READINGS.unpack_from(grid, 2 * FIRST_READING))

    @cached_property
    def grid(self) -> list[int]:
        return list(_GRID.unpack(self._grid))

    def __repr__(self) -> str:
        return f"Frame(time={self.time:.2f}, readings={self.readings})"

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(
            f"A driver's frame has readings, grid, heading, position and time, but no {name}."
        )


def read_answer(answer: Any, most_speed: float) -> tuple[float, float] | None:
    """A driver's answer as (steering, speed), each within its limits; or None if it gives up."""
    if answer is None:
        return None
    try:
        # scikit-learn and PyTorch answer with an array, even for one row.
        parts = answer.squeeze().tolist() if hasattr(answer, "squeeze") else answer
        steering, speed = parts if isinstance(parts, tuple | list) else (parts, most_speed)
        return number("steering", _plain(steering), -1, 1), number("speed", _plain(speed), 0, most_speed)
    except (TypeError, ValueError):
        raise BugBotError(
            f"The driver returned {answer!r:.60}. Return the steering as a number from -1 to 1, or "
            "(steering, speed), or None to give up."
        ) from None


def _plain(value: Any) -> Any:
    return value.item() if hasattr(value, "item") else value


class _Drives:
    """A race's drives take turns in this one process, so that a large library is imported only once."""

    def __init__(self, parent: Parent) -> None:
        self._parent = parent
        self._drives: list[MemberFunction] = []
        self._behind = 0.0  # seconds

    def serve(self) -> None:
        requests: dict[str, Callable[..., Any]] = {
            FORGET: self._drives.clear,
            LOAD: self._load,
            LOOK: self._look,
        }
        while True:
            request, *details = self._parent.receive()
            self._parent.send(requests[request](*details))

    def _load(self) -> None:
        with self._parent.watching_imports():
            self._drives.append(MemberFunction(self._parent.path, "driver", "frame"))

    def _look(
        self, speed: float, time: float, driving: list[int], grids: bytes, poses: list[Any]
    ) -> list[Any]:
        answers, self._speed = [], speed
        for robot in driving:
            heading, x, y = poses[robot]
            frame = Frame(grids[robot * _GRID.size : (robot + 1) * _GRID.size], heading, (x, y), time)
            self._asked_at = perf_counter()
            answers.append(self._drives[robot].checked(self._check, frame))
            self._parent.note_progress()
        return answers

    def _check(self, answer: Any) -> tuple[float, float] | None:
        """The parent may be busy with another entrant, so a late answer is timed here."""
        taken = perf_counter() - self._asked_at
        self._behind = max(0.0, self._behind + taken - 1 / FRAME_RATE)
        if taken >= HUNG_SECONDS or self._behind > MOST_BEHIND:
            raise BugBotError(HUNG if taken >= HUNG_SECONDS else _TOO_SLOW)
        return read_answer(answer, self._speed)


if __name__ == "__main__":
    serve(lambda parent: _Drives(parent).serve())
