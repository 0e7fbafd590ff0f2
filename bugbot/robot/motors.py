"""Sends motion commands at a pace that a small robot can take, and keeps them going while we wait."""

import logging
import math

from bugbot.connection import Connection
from bugbot.connection.frame import printable
from bugbot_firmware import messages
from bugbot_firmware.safety import DEADMAN_MS

log = logging.getLogger("bugbot")

_REPEAT_SECONDS = 0.1
_SAME_COMMAND_SECONDS = 0.04
_NEW_COMMAND_SECONDS = 0.01
_ADVICE = {
    "emergency stop": "its emergency stop was pressed. Call arm() when it is safe to go on",
    "reboot": "it has restarted. Call arm() when it is safe to go on",
    "another net": "someone has given it another net. Start again",
    "low battery": "its battery is flat. Charge it",
    "motor fault": "its motor chip does not answer. Run `bugbot doctor`",
}


class Motors:
    """A command is only ever repeated from `keep_going`, so a program that hangs lets the robot stop."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._command: tuple[int, ...] | None = None  # a message's kind, then its values
        self._sent_at = -math.inf
        self._refusal = b""

    def now(self) -> float:
        return self._connection.link.now()

    @property
    def lag(self) -> float:
        """Seconds from the robot making a report to our answer reaching it."""
        return self._connection.lag

    def send(self, kind: int, *values: int) -> bool:
        """Give a motion command. Returns False if the robot will not move."""
        connection, link = self._connection, self._connection.link
        command = (kind, *values)
        waited = link.now() - self._sent_at
        if command == self._command and waited < _SAME_COMMAND_SECONDS:
            connection.listen(link.poll_seconds)
            return True
        if waited < _NEW_COMMAND_SECONDS:
            connection.wait_until(lambda: False, _NEW_COMMAND_SECONDS - waited)
        accepted = self.send_once(kind, *values)
        self._command = command if accepted else None
        self._sent_at = link.now()
        return accepted

    def send_once(self, kind: int, *values: int) -> bool:
        """Give a command that moves something, and do not remember it."""
        connection = self._connection
        connection.refresh()  # the robot ignores a command that answers an old report
        frame = connection.frame
        if (
            self._command
            and frame.we_drive
            and not (frame.stop_reason or frame.latched)
            and kind == self._command[0]
        ):
            connection.send(kind, *values)
            return True
        # We have no reason to think that it will obey, so we ask.
        status, reason = connection.request(kind, *values)
        if status == messages.REFUSED and reason != self._refusal:
            log.warning("The robot will not move: %s.", _ADVICE.get(printable(reason), printable(reason)))
        self._refusal = reason
        return status == messages.DONE

    def forget(self) -> None:
        """The robot is being stopped, so there is nothing to keep going."""
        self._command = None

    def keep_going(self, seconds: float) -> bool:
        """Wait, repeating the current motion. Returns whether there still is one."""
        connection, link = self._connection, self._connection.link
        now = link.now()
        end = now + seconds
        while now < end - 1e-9:
            if now - self._sent_at >= _REPEAT_SECONDS:
                connection.refresh()
                # A motion that the deadman has ended stays ended.
                if link.now() - self._sent_at >= DEADMAN_MS / 1000 or connection.frame.latched:
                    self._command = None
                if self._command:
                    self.send(*self._command)
            now = connection.listen(max(0.0, min(end - link.now(), _REPEAT_SECONDS / 2)))
        return bool(self._command)
