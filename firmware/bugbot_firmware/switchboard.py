"""Who is connected, who may drive, and who is owed a report.

One caller at a time drives, by a lease. Any number watch. Nobody is sent more than they have asked
for, so a laptop that stops reading can never block the robot.
"""

import json
import struct

from . import messages, ticks
from .framing import Decoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

LEASE_MS = 2000


class Caller:
    """One stream of bytes, such as the USB port, and the session that is using it."""

    def __init__(
        self, write: "Callable[[bytes], object]", window: int, piece: int = messages.LARGEST_PIECE
    ) -> None:
        self.write = write
        self.piece = piece  # the most that it may fetch at once
        self.window = window  # how many unread reports this stream can hold without blocking
        self.decoder = Decoder()
        self.session: int | None = None
        self.name = b""
        self.last_number = 0
        self.heard_at = 0
        self.credit = 0
        self.clock_offset = 0  # their clock minus ours

    def send(self, kind: int, number: int, time: int, payload: bytes) -> None:
        if self.session is not None:
            their_time = ticks.later(time, self.clock_offset)
            self.write(messages.pack(kind, self.session, number, their_time, payload))

    def answer(self, flagged_kind: int, number: int, now: int, answer: bytes) -> None:
        """Answer a command, if it asked for that."""
        if flagged_kind & messages.PLEASE_ANSWER:
            self.send(messages.ANSWER, number, now, answer)


class Switchboard:
    """A subclass says what the robot is and carries out the commands that get through."""

    def __init__(self) -> None:
        self.callers: list[Caller] = []
        self.driver: Caller | None = None
        self._report = b""
        self._report_made_at = 0

    def describe(self) -> "dict[str, object]":
        """What the greeting says about the robot."""
        raise NotImplementedError

    def obey(self, caller: Caller, kind: int, number: int, payload: bytes, stamp: int, now: int) -> None:
        """Carry out a command, and give `caller.answer` the result, now or later."""
        raise NotImplementedError

    def driver_left(self, now: int) -> None:
        raise NotImplementedError

    def hear(self, caller: Caller, data: bytes, now: int) -> None:
        """Take bytes that arrived from `caller`."""
        for message in caller.decoder.feed(data):
            if len(message) >= messages.HEADER_SIZE:
                self._route(caller, message, now)

    def publish(self, report: bytes, now: int) -> None:
        """Send a report to everyone who has credit. The others miss it."""
        self._report = report
        self._report_made_at = now
        if self.driver and ticks.since(now, self.driver.heard_at) > LEASE_MS:
            self._end_lease(now)
        for caller in self.callers:
            self._send_report(caller)

    def hang_up(self, caller: Caller, now: int) -> None:
        """End the caller's session, and with it any motion that they started."""
        if caller is self.driver:
            self._end_lease(now)
        if caller.session is not None:
            self.callers.remove(caller)
        caller.session = None

    def _route(self, caller: Caller, message: bytes, now: int) -> None:
        flagged_kind, session, number, stamp = struct.unpack_from(messages.HEADER, message)
        kind = flagged_kind & ~messages.PLEASE_ANSWER
        payload = message[messages.HEADER_SIZE :]
        if kind >= messages.GREETING or len(payload) < messages.PAYLOAD_SIZES.get(kind, 0):
            return  # our own words echoed back, or nonsense
        if kind == messages.HELLO:
            self._greet(caller, session, number, payload, now)
        elif session != caller.session:
            if kind == messages.EMERGENCY_STOP:  # from anyone, even a stranger
                self.obey(caller, kind, number, payload, stamp, now)
            caller.write(messages.pack(messages.STRANGER, session, number, 0))
        elif number > caller.last_number or kind == messages.EMERGENCY_STOP:
            caller.last_number = max(number, caller.last_number)
            caller.heard_at = now
            if kind == messages.CREDIT:
                self._take_credit(caller, payload, stamp, now)
            elif kind == messages.BYE:
                self.hang_up(caller, now)
            elif kind >= messages.FIRST_FOR_DRIVER and self.driver and self.driver is not caller:
                caller.answer(flagged_kind, number, now, bytes([messages.BUSY]) + self.driver.name)
            else:
                if kind >= messages.FIRST_MOTION:
                    self.driver = caller
                self.obey(caller, flagged_kind, number, payload, stamp, now)

    def _greet(self, caller: Caller, session: int, number: int, payload: bytes, now: int) -> None:
        if session != caller.session:
            self.hang_up(caller, now)
            self.callers.append(caller)
            caller.session = session
            caller.name = payload[1 : 1 + messages.LONGEST_NAME]
            caller.last_number = number
            caller.credit = 0
        caller.heard_at = now
        greeting = self.describe()
        greeting["window"] = caller.window
        greeting.setdefault("piece", caller.piece)  # a bridge passes on its robot's
        caller.send(messages.GREETING, number, now, bytes([messages.VERSION]) + json.dumps(greeting).encode())

    def _take_credit(self, caller: Caller, payload: bytes, stamp: int, now: int) -> None:
        reports, their_time = struct.unpack_from(messages.PAYLOADS[messages.CREDIT], payload)
        caller.credit = min(reports, caller.window)
        caller.clock_offset = ticks.since(their_time, now)
        # The stamp tells which report they saw last. If they have missed the newest, they need not wait.
        if self._report and stamp != struct.unpack_from("<I", self._report)[0]:
            self._send_report(caller)

    def _send_report(self, caller: Caller) -> None:
        if not caller.credit:
            return
        caller.credit -= 1
        if self.driver is None:
            payload = bytes([messages.NOBODY_DRIVES]) + self._report
        elif self.driver is caller:
            payload = bytes([messages.YOU_DRIVE]) + self._report
        else:
            payload = bytes([messages.ANOTHER_DRIVES]) + self._report + self.driver.name
        caller.send(messages.REPORT, 0, self._report_made_at, payload)

    def _end_lease(self, now: int) -> None:
        self.driver = None
        self.driver_left(now)
