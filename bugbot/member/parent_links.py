"""A program's links to the robot that its parent process holds."""

import math
import threading
import time
from contextlib import suppress
from functools import partial

from bugbot.links import Link
from bugbot.member.child import Parent
from bugbot_firmware import messages
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_firmware.framing import Decoder

WIRE, END_RUN = "wire", "end run"  # a message to the parent; one that it may send in place of a reply
CONNECT = "connect"  # a live program has called connect(), with this address and seed

_ROUNDING = 1e-9
_MOST_AT_ONCE = 10  # answers at one moment, so that a loop of nothing but stop() still uses up time
_CLOCK_LOOK_SECONDS = 0.0001  # and likewise a loop that only looks at time.time()
_TURN_SECONDS = 0.004  # real ones, that a thread leaves to the others at each frame and as it sleeps
_NAP_SECONDS = 0.05  # of the robot's, by which a sleeper then moves the clock, if they did not


class RunEnded(BaseException):
    """The parent has seen enough of this run. `except Exception` does not catch that."""


class LiveLink(Link):
    """On the wall clock."""

    greeting_seconds = 20.0  # the parent may have to connect first

    def __init__(self, parent: Parent, address: str) -> None:
        self._parent, self.address = parent, address

    def asked_for(self, address: str | None, seed: int | None) -> None:
        self._parent.send((CONNECT, address, seed))

    def send(self, data: bytes) -> None:
        self._parent.send((WIRE, data))

    def receive(self, timeout: float) -> bytes:
        data = b""
        while more := self._parent.receive(0 if data else max(timeout, 0)):
            data += more
        return data

    def close(self) -> None:
        """The pipe stays open, for a later connect()."""


class LockStepLink(Link):
    """On the clock of the parent's simulator, which moves only as far as we ask.

    The robot speaks only at a new frame or when it is spoken to. Between those, time passes here alone.
    """

    poll_seconds = 0.002  # as for a simulator in this process

    def __init__(self, parent: Parent, address: str) -> None:
        self._parent, self.address = parent, address
        self._earlier_runs = self._now = 0.0  # seconds
        self.start_run()
        self._decoder = Decoder()
        self._lock = threading.RLock()
        self._woken = threading.Condition(self._lock)

    def start_run(self) -> None:
        """The parent has a new simulator."""
        self._earlier_runs += self._now
        self._now, self._frames = 0.0, 0
        self._unsent: list[tuple[float, bytes]] = []
        self._awaits_reply = self._has_ended = False
        self._asked_at_once = 0
        self._arrived = b""
        self._alarms: list[float] = []  # when each sleeping thread is due to wake

    def now(self) -> float:
        return self._now

    def send(self, data: bytes) -> None:
        with self._lock:
            self._unsent.append((self._now, data))
            # Most of all messages are a plain DRIVE, which gets no reply and so can wait for the next frame.
            self._awaits_reply |= any(each[0] != messages.DRIVE for each in self._decoder.feed(data))

    def receive(self, timeout: float) -> bytes:
        with self._lock:
            if self._awaits_reply:
                self._exchange()
                self._asked_at_once += 1
                if self._asked_at_once > _MOST_AT_ONCE:
                    self._pass(math.inf)
            if timeout > 0 and not self._arrived:
                self._pass(timeout)
            data, self._arrived = self._arrived, b""
            return data

    def close(self) -> None:
        with self._lock, suppress(RunEnded):
            self._exchange()

    def replace_the_time_module(self) -> None:
        """A program that sleeps or times itself then drives as it would on a real robot, but sooner."""
        vars(time)["sleep"] = self._sleep
        for name in ("time", "monotonic", "perf_counter"):
            vars(time)[name] = partial(self._read_clock, getattr(time, name)())

    def _read_clock(self, start: float) -> float:
        with self._lock:
            self._pass(_CLOCK_LOOK_SECONDS)
            return start + self._earlier_runs + self._now

    def _sleep(self, seconds: float) -> None:
        if not seconds >= 0:
            raise ValueError("sleep length must be non-negative")
        with self._lock:
            end = self._now + max(seconds, _CLOCK_LOOK_SECONDS)
            self._alarms.append(end)
            while (before := self._now) < end - _ROUNDING:
                if has_threads():
                    self._woken.wait(_TURN_SECONDS)
                if self._now == before:
                    self._pass(min(end - before, _NAP_SECONDS if has_threads() else math.inf), end)
            self._alarms.remove(end)
            self._woken.notify_all()

    def _pass(self, seconds: float, own_alarm: float = math.inf) -> None:
        """Let that long pass, but stop at the next frame. A thread that is due to wake then goes first."""
        next_frame_at = (self._frames + 1) / FRAME_RATE
        self._now, self._asked_at_once = min(self._now + seconds, next_frame_at), 0
        if self._now + _ROUNDING >= next_frame_at:
            self._now, self._frames = next_frame_at, self._frames + 1
            self._exchange()
            if has_threads():
                self._woken.wait(_TURN_SECONDS)
        if self._alarms and min(self._alarms) <= self._now < own_alarm - _ROUNDING:
            self._woken.notify_all()
            self._woken.wait(25 * _TURN_SECONDS)

    def _exchange(self) -> None:
        if not self._has_ended:
            self._parent.send((WIRE, *self._unsent, (self._now, b"")))
            reply = self._parent.receive()
            self._has_ended = reply == END_RUN
        if self._has_ended:
            raise RunEnded
        self._unsent, self._awaits_reply = [], False
        self._arrived += reply


def has_threads() -> bool:
    return threading.active_count() > 2  # the main one, and the one that listens to the parent
