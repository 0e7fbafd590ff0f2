"""The laptop's half of the protocol: greeting, credit, requests, and knowing how old a report is.

There is no background thread. The robot is only heard while the program is inside one of these calls,
and it only sends what we gave it credit for. So a program that pauses comes back to a fresh frame.
"""

import json
import logging
import os
import struct
from collections.abc import Callable, Iterator
from contextlib import suppress
from copy import copy
from typing import Any

from bugbot.connection.frame import REPORT_SIZE, Frame, Origin, printable
from bugbot.errors import RobotBusyError, RobotConnectError, RobotSilentError
from bugbot.links import Link
from bugbot_firmware import messages, ticks
from bugbot_firmware.framing import Decoder

log = logging.getLogger("bugbot")

SILENCE_SECONDS = 2.0
_FRESH_SECONDS = 0.08  # a frame and a little
_RETRY_SECONDS = 0.1
_NOISY_RETRY_SECONDS = 0.02
_NOISY_SECONDS = 0.5  # how long one damaged frame makes us distrust the line
_LONGEST_LAG = 0.25
_SLEEP_SECONDS = 1.0  # no step of a wait takes this long while the laptop is awake
_HEADER = struct.Struct(messages.HEADER)
_PAYLOADS = {kind: struct.Struct(layout) for kind, layout in messages.PAYLOADS.items()}


class Connection:
    """One session with a robot, over any link."""

    greeting: dict[str, Any]
    piece: int
    """The most bytes that the robot will send in one answer."""
    frame: Frame
    """The newest report, however old that is."""

    def __init__(self, link: Link, caller_name: str) -> None:
        self.link = link
        self.simulator = link.simulator
        self.origin = Origin()
        # For a bridge or a recording, which must miss nothing.
        self.on_report: tuple[Callable[[Frame], None], ...] = ()
        self.on_answer: Callable[[int, bytes], None] | None = None
        # Asked when this process is told that it is in its own way. True means that it has made room.
        self.make_room: Callable[[], bool] = lambda: False
        self.gaps = 0  # how often the robot's clock has shown a long silence, as when the laptop sleeps
        self.on_sleep: Callable[[float], None] = lambda since: None  # for a silence that surely was one
        self.rebooted = False  # since we connected, or since this was last cleared
        self.frame_made_at = -float("inf")  # on the link's clock
        self._caller_name = caller_name.encode()[: messages.LONGEST_NAME]
        self._decoder = Decoder()
        self._boot: int | None = None
        self._first_report = self._new_boot = True
        self._stamp = 0
        self._stamp_time = 0.0  # the same moment on clock()
        self._sequence_offset = 0
        self.lag = 0.0  # how old reports usually are when they arrive
        self._answer: tuple[int, bytes] = (0, b"")
        self._number = 0
        self._ask_again_at = 0.0
        self._noisy_until = -float("inf")
        self.start_again()
        with link.ignoring_pauses():
            self.started_at = link.now()
            if not self.wait_until(lambda: not self._first_report, link.greeting_seconds):
                raise RobotConnectError(link.explain_silence())

    def send(self, kind: int, *values: int, data: bytes = b"", flags: int = 0) -> None:
        """Send a message, without waiting to hear whether it arrived."""
        self.forward(kind | flags, self._stamp, _PAYLOADS[kind].pack(*values) + data)

    def forward(self, kind: int, stamp: int, payload: bytes) -> int:
        """Send a message that is already packed and stamped. Returns the number that it went with."""
        self._number += 1
        self.link.send(messages.pack(kind, self._session, self._number, stamp, payload))
        return self._number

    def start_again(self) -> None:
        """Say hello in a new session, which ends all that the old one started."""
        self._session = int.from_bytes(os.urandom(4)) >> 2  # 30 bits are a small int in MicroPython
        self._window = 0  # until we are greeted
        self._credit = 0
        self._ask_again_at = -float("inf")
        self._ask_for_reports(self.link.now())

    def close(self) -> None:
        with suppress(RobotConnectError):  # then the deadman does the stopping
            self.send(messages.BYE)
        self.link.close()

    def request(self, kind: int, *values: int, data: bytes = b"") -> tuple[int, bytes]:
        """Repeat a command until it is answered. Returns the answer's status and the rest of it."""
        first_number, gaps = self._number + 1, self.gaps

        def answered() -> bool:
            return self._answer[0] >= first_number and self._answer[1][0] != messages.LATE

        for seconds_left in self.countdown(SILENCE_SECONDS):
            if kind >= messages.FIRST_MOTION and (self.rebooted or self.gaps != gaps):
                return messages.REFUSED, b"reboot" if self.rebooted else b"paused"
            self.send(kind, *values, data=data, flags=messages.PLEASE_ANSWER)
            if self.wait_until(answered, _RETRY_SECONDS + self.lag):
                status, rest = self._answer[1][0], self._answer[1][1:]
                if status != messages.BUSY:
                    return status, rest
                if not (rest == self._caller_name and seconds_left > 1 and self.make_room()):
                    raise self._busy(rest)
                self.wait_until(lambda: False, _NOISY_RETRY_SECONDS)
                first_number = self._number + 1
        if self._answer[0] >= first_number:
            raise RobotConnectError(
                f"The link to {self.link.address} is too slow to drive safely: commands reach the robot "
                "too late. Move closer to the Wi-Fi, or use a cable."
            )
        raise self.silence()

    def refresh(self, made_after: float = -float("inf")) -> None:
        """Make sure that `frame` is as recent as this link allows, and newer than `made_after`."""
        oldest = max(made_after, self.link.now() - _FRESH_SECONDS - self.lag)
        if self.frame_made_at <= oldest and not self.wait_until(
            lambda: self.frame_made_at > oldest, SILENCE_SECONDS
        ):
            raise self.silence()

    def wait_until(self, done: Callable[[], bool], seconds: float) -> bool:
        """Listen until `done()`, or for `seconds` at most. Returns whether it is done."""
        for seconds_left in self.countdown(seconds):
            self.listen(min(seconds_left, _RETRY_SECONDS))
            if done():
                return True
        return False

    def countdown(self, seconds: float) -> Iterator[float]:
        """The seconds left, until there are none. Time for which we slept is not the robot's fault."""
        now = self.link.now()
        end = now + seconds
        while now < end:
            yield end - now
            before, now = now, self.link.now()
            if now - before > _SLEEP_SECONDS:
                end += now - before

    def listen(self, timeout: float) -> float:
        """Take in what the robot has sent, waiting up to `timeout` for it. Returns the time."""
        now = self.link.now()
        self._ask_for_reports(now)
        data = self.link.receive(min(timeout, self._ask_again_at - now))  # in time to ask again
        before, now = now, self.link.now()
        if now - before > SILENCE_SECONDS:
            self.on_sleep(before)
        if data:
            damaged = self._decoder.damaged
            for message in self._decoder.feed(data):
                if len(message) >= messages.HEADER_SIZE:
                    self._take(message, now)
            if self._decoder.damaged > damaged:  # that may have used up our credit
                self._ask_again_at = min(self._ask_again_at, now + 0.01)
                self._noisy_until = now + _NOISY_SECONDS
            self._ask_for_reports(now)
        return now

    def count_from(self, position: tuple[float, float], heading: float) -> None:
        """From now on, the robot's present pose reads as this."""
        self.origin = Origin.matching(self.frame.raw_pose, position, heading)
        self.frame = copy(self.frame)  # the learner may have kept the old one
        self.frame.measured_from(self.origin)

    def can(self, ability: str) -> bool:
        """Whether the robot said that it has an extra, such as "camera"."""
        abilities = self.greeting.get("can")
        return isinstance(abilities, list) and ability in abilities

    def silence(self) -> RobotSilentError:
        return RobotSilentError(
            f"The robot at {self.link.address} has not answered for {SILENCE_SECONDS:g} s, and stops by "
            "itself. Check its battery and its cable or Wi-Fi."
        )

    def _busy(self, driver: bytes) -> RobotBusyError:
        if driver == self._caller_name:
            return RobotBusyError(
                f"Another connection of this program, {printable(driver)}, is driving this robot. "
                "Call stop() on that one first."
            )
        return RobotBusyError(
            f"{printable(driver)} is driving this robot. You can watch it now, "
            "and drive when they have finished."
        )

    def _ask_for_reports(self, now: float) -> None:
        if now < self._ask_again_at and (self._credit * 2 > self._window or not self._window):
            return
        self._ask_again_at = now + _RETRY_SECONDS
        if self._window:
            if now < self._noisy_until:  # this may be damaged too, and then nothing would tell us
                self._ask_again_at = now + _NOISY_RETRY_SECONDS
            self._credit = self._window
            self.send(messages.CREDIT, self._window, ticks.from_seconds(now))
        else:
            self.send(messages.HELLO, messages.VERSION, data=self._caller_name)

    def _take(self, message: bytes, now: float) -> None:
        kind, session, number, our_time = _HEADER.unpack_from(message)
        if session != self._session:
            return  # meant for whoever had the port before us
        payload = message[messages.HEADER_SIZE :]
        if kind == messages.REPORT and self._window and len(payload) >= REPORT_SIZE:
            now_ms = round(now * 1000)
            self._take_report(payload, (now_ms - ticks.since(now_ms, our_time)) / 1000, now)
        elif kind == messages.ANSWER and payload and number <= self._number:
            self._answer = (number, payload)
            if self.on_answer:
                self.on_answer(number, payload)
        elif kind == messages.GREETING and not self._window:
            self._take_greeting(payload)
        elif kind == messages.STRANGER and self._window:
            self.start_again()

    def _take_greeting(self, payload: bytes) -> None:
        if payload[:1] != bytes([messages.VERSION]):
            raise RobotConnectError(
                f"The robot at {self.link.address} has firmware of another version. "
                "Plug it into this laptop and run `bugbot deploy`."
            )
        try:
            greeting = json.loads(payload[1:])
            window, boot = min(max(int(greeting["window"]), 1), 255), int(greeting["boot"])
            self.piece = min(max(int(greeting.get("piece", messages.USB_PIECE)), 1), messages.LARGEST_PIECE)
        except (ValueError, KeyError, TypeError, OverflowError):
            return  # not a greeting after all, so we go on saying hello
        self.greeting, self._window = greeting, window
        if self._boot is not None and boot != self._boot:
            self.rebooted = self._new_boot = True
            log.warning("The robot has restarted. It will not move for this program until you call arm().")
        self._boot = boot

    def _take_report(self, report: bytes, made_at: float, now: float) -> None:
        frame = Frame(report, self.origin)
        if not frame.is_finite:
            return  # a move that waits to reach a position of NaN would never end
        made_at = min(made_at, now + _FRESH_SECONDS)  # or one from the future would stay fresh until then
        if self._new_boot:
            self._count_on_from(frame, made_at)
        passed = ticks.since(frame.stamp, self._stamp) / 1000
        self.gaps += passed > SILENCE_SECONDS
        if passed - (made_at - self.frame_made_at) > SILENCE_SECONDS:  # our own clock stood still
            self.on_sleep(now)
        self._stamp_time += passed
        self._stamp = frame.stamp
        frame.time = self._stamp_time - frame.ranges_delay
        if frame.sequence:  # 0 means that the sensor has not started yet
            frame.sequence += self._sequence_offset
        if self.rebooted:
            frame.latched, frame.stop_reason = True, "reboot"
        self.frame = frame
        self.frame_made_at = made_at
        # Down at once but up slowly, so that a few stale reports do not pass for a slow link.
        self.lag = max(0.0, min(now - made_at, self.lag + 0.01, _LONGEST_LAG))
        self._credit -= 1
        self._ask_again_at = now + _RETRY_SECONDS
        for listener in self.on_report:
            listener(frame)

    def _count_on_from(self, frame: Frame, made_at: float) -> None:
        """The robot's counters start anywhere. Ours start at zero, and carry on through a reboot."""
        if self._first_report:
            self.started_at = min(made_at, self.link.now())
            self.origin = Origin.matching(frame.raw_pose, (0.0, 0.0), 0.0)
        else:
            self.origin = Origin.matching(frame.raw_pose, self.frame.position, self.frame.heading)
            self._sequence_offset = max(self._sequence_offset, self.frame.sequence)
        frame.measured_from(self.origin)
        self._stamp, self._stamp_time = frame.stamp, made_at - self.started_at
        self._first_report = self._new_boot = False
