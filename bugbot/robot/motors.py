"""Sends motion commands at a pace that a small robot can take, and keeps them going while we wait."""

import logging
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import get_ident

from bugbot.connection import Connection
from bugbot.connection.frame import printable
from bugbot.errors import RobotConnectError
from bugbot.robot import advice, process
from bugbot.robot.access import Access
from bugbot_firmware import messages
from bugbot_firmware.safety import DEADMAN_MS

log = logging.getLogger("bugbot")

_DEADMAN_SECONDS = DEADMAN_MS / 1000
_REPEAT_SECONDS = 0.1
_SAME_COMMAND_SECONDS = 0.04
_NEW_COMMAND_SECONDS = 0.01
_HELD_UP_SECONDS = 0.3  # if one call takes this long, a silence is not the learner's doing
_ROUNDING_SECONDS = 0.002
_ONE_PERCENT = 100  # in a command

Command = tuple[int, ...]  # a message's kind, then its values


class Motors:
    """A command is only ever repeated from `keep_going`, so a program that hangs lets the robot stop."""

    def __init__(self, connection: Connection, access: Access) -> None:
        self.adviser = advice.Adviser()
        self._connection, self._access = connection, access
        self._command: Command | None = None
        self._ended: Command | None = None  # the last that the robot ended, which a loop may keep giving
        self._way: tuple[bool, ...] = ()
        self._sent_at = self._began_at = -math.inf  # the last command; the first that went this way
        self._unbroken_since = -math.inf  # a loop may keep changing its way, and still get somewhere
        self._gaps = 0  # the connection's count, when the last command was sent
        self._resumptions = 0  # and the process's
        self._by_learner = False  # and not by a driver, which watches the frames for itself
        self._open_ended = False  # a learner's command that is not part of a move
        self._waited = False
        self._looked = False  # at a sensor, since the last command
        self._fastest = 0  # of all commands so far, until one is clearly no fraction
        self._sender = 0  # a thread, as are those in the two sets
        self._in_move: set[int] = set()
        self._cut_short: set[int] = set()
        self._refusal = b""
        self.arm()
        connection.on_sleep = self._notice_sleep

    def arm(self) -> None:
        self.awaits_arming = False  # after a sleep on the move, or a Ctrl-C that the program ignored
        self._ctrl_c_count = process.ctrl_c_count

    def now(self) -> float:
        return self._connection.link.now()

    @property
    def lag(self) -> float:
        """Seconds from the robot making a report to our answer reaching it."""
        return self._connection.lag

    @property
    def is_running(self) -> bool:
        """Whether a command of ours may still be turning the motors."""
        return self._is_moving and self.now() - self._sent_at < _DEADMAN_SECONDS

    @property
    def _is_moving(self) -> bool:
        return self._command is not None and any(self._way)

    @property
    def in_use(self) -> bool:
        return self.is_running or bool(self._in_move)

    @property
    def was_cut_short(self) -> bool:
        """Whether another thread has ended this thread's move."""
        return get_ident() in self._cut_short

    @contextmanager
    def one_move(self) -> Iterator[Callable[[], bool]]:
        """The commands in this block make one move. Gives a way to ask if another thread has ended it."""
        thread = get_ident()
        is_outermost = thread not in self._in_move
        try:
            self._in_move.add(thread)
            yield lambda: self.was_cut_short
        finally:
            if is_outermost:
                self._in_move.discard(thread)
                self._cut_short.discard(thread)

    def send(self, kind: int, *values: int, by_learner: bool = False) -> bool:
        """Give a motion command. Returns False if the robot will not move."""
        self._end_if_barred()
        thread, command = get_ident(), (kind, *values)
        if thread in self._cut_short:
            return False
        is_part_of_move = thread in self._in_move
        accepted = self._pace(command, self.now(), is_part_of_move)
        self._sender, self._by_learner = thread, by_learner
        self._open_ended = by_learner and not is_part_of_move
        self._cut_others_short()
        return accepted

    def send_once(self, kind: int, *values: int) -> bool:
        """Give a command that moves something, and do not remember it. Call `refresh` first."""
        connection, frame = self._connection, self._connection.frame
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
            why = printable(reason)
            log.warning("The robot will not move: %s.", advice.REFUSALS.get(why, why))
        self._refusal = reason
        return status == messages.DONE

    def refresh(self, called_at: float, made_after: float = -math.inf) -> None:
        """Get a fresh report. If it shows that the robot has ended our motion, say why, and let it be."""
        self._connection.refresh(made_after)
        self._looked = True
        if (
            self._connection.gaps != self._gaps
            and self._is_moving
            and process.resumptions() != self._resumptions
        ):
            self._notice_sleep(self._sent_at)
        if self._command and self._connection.frame.stop_reason:
            self._notice_ending(called_at)

    def forget(self) -> None:
        """The robot is being stopped, so there is nothing to keep going."""
        self._command = None
        self._cut_others_short()

    def explain_last_command(self, what_came_next: str, too_soon: float) -> None:
        """Before a stop, tell a learner if their command has had no time to work, or ran out long ago."""
        if not (self._open_ended and self._is_moving):
            return
        connection, now = self._connection, self.now()
        if now - self._unbroken_since < too_soon and not self._waited and self._command != self._ended:
            is_along = any(self._way[:2])  # if not, they may be thinking of a turtle's right(90)
            self.adviser.say(advice.NO_TIME.format(what_came_next) if is_along else advice.NOT_AN_ANGLE)
        elif now - self._sent_at > _DEADMAN_SECONDS:
            with suppress(RobotConnectError):
                if connection.wait_until(lambda: connection.frame_made_at > now - _REPEAT_SECONDS, 0.2):
                    self._notice_ending(now)

    def explain_before_move(self, call: str) -> None:
        """A program that has looked at a sensor since its last command has chosen to change course."""
        if not self._looked and self._sender == get_ident():
            self.explain_last_command(f"{call} came", too_soon=0.02)

    def keep_going(self, seconds: float) -> bool:
        """Wait, repeating the current motion. Returns whether there still is one."""
        connection, link = self._connection, self._connection.link
        now = called_at = link.now()
        end = now + seconds
        while now < end - 1e-9:
            self._access.give_way()
            self._end_if_barred()
            self._waited = True
            if now - self._sent_at >= _REPEAT_SECONDS:
                self.refresh(called_at)
                self._drop_if_lapsed(called_at)
                if self._command:
                    self._pace(self._command, called_at, is_part_of_move=True)
            now = connection.listen(max(0.0, min(end - link.now(), _REPEAT_SECONDS / 2)))
        self._drop_if_lapsed(called_at)
        return bool(self._command) and not self.was_cut_short

    def _drop_if_lapsed(self, called_at: float) -> None:
        """A motion that the deadman has ended stays ended. In a sleep, only the robot's clock may run."""
        connection = self._connection
        if connection.frame.latched:
            self._command = None
        elif self.now() - self._sent_at >= _DEADMAN_SECONDS or connection.gaps != self._gaps:
            self._explain_deadman(called_at)
            self._command = None

    def _pace(self, command: Command, called_at: float, is_part_of_move: bool) -> bool:
        connection, link = self._connection, self._connection.link
        gaps = connection.gaps
        waited = (link.now() if is_part_of_move else called_at) - self._sent_at
        if command == self._command and waited < _SAME_COMMAND_SECONDS:
            connection.listen(link.poll_seconds)
            return True
        if waited < _NEW_COMMAND_SECONDS:
            connection.wait_until(lambda: False, _NEW_COMMAND_SECONDS - waited)
        self.refresh(called_at)  # the robot ignores a command that answers an old report
        way = _way_of(command)
        is_held = (is_part_of_move and connection.gaps != gaps) or (self.awaits_arming and any(way))
        accepted = not is_held and self.send_once(*command)
        self._sent_at, self._gaps, self._resumptions = link.now(), connection.gaps, process.resumptions()
        if not self._is_moving or (way != self._way and self._waited):
            self._unbroken_since = self._sent_at
        if way != self._way or not self._command:
            self._way, self._began_at, self._waited = way, self._sent_at, False
        self._command, self._looked = command if accepted else None, False
        if self._fastest <= _ONE_PERCENT:
            self._explain_fractions(command)
        return accepted

    def _explain_fractions(self, command: Command) -> None:
        """Other robots' libraries take speeds from 0 to 1."""
        speeds = command[1:4] if command[0] == messages.DRIVE else (_ONE_PERCENT + 1,)
        self._fastest = max(self._fastest, *map(abs, speeds))
        has_lasted = self._sent_at - self._began_at > _HELD_UP_SECONDS
        if self._fastest <= _ONE_PERCENT and self._is_moving and self._by_learner and has_lasted:
            self.adviser.say(advice.FRACTION)

    def _notice_ending(self, called_at: float) -> None:
        frame, made_at = self._connection.frame, self._connection.frame_made_at
        if not self._is_moving or made_at < self._began_at + _ROUNDING_SECONDS:
            return  # then the report tells of some earlier motion
        if frame.stop_reason in advice.ENDINGS:
            self.adviser.explain_ending(frame)
            self._ended, self._command = self._command, None
        elif frame.stop_reason == "deadman" and made_at > self._sent_at + _HELD_UP_SECONDS:
            self._explain_deadman(called_at)
            self._command = None

    def _explain_deadman(self, called_at: float) -> None:
        if self._open_ended and self._is_moving and not self.awaits_arming:
            now = self.now()
            held_up = now - called_at > _HELD_UP_SECONDS or now - self._sent_at < _HELD_UP_SECONDS
            self.adviser.say(advice.PAUSED if held_up else advice.DEADMAN)

    def _notice_sleep(self, since: float) -> None:
        """Otherwise the program's next line, or its loop, would set the robot off again on waking."""
        was_under_way = (any(self._way) or self._in_move) and since - self._sent_at < _DEADMAN_SECONDS
        if was_under_way and self._by_learner and not self.awaits_arming:
            self.awaits_arming = True
            log.warning("%s", advice.SLEPT)

    def _cut_others_short(self) -> None:
        if self._in_move:
            self._cut_short |= self._in_move - {get_ident()}

    def _end_if_barred(self) -> None:
        if self._ctrl_c_count != process.ctrl_c_count and process.ignores_ctrl_c():
            self._ctrl_c_count, self.awaits_arming = process.ctrl_c_count, True
            if self._is_moving:
                self.forget()
                self._connection.send(messages.STOP)
            self.adviser.say(advice.CTRL_C_IGNORED)
        if process.is_barred():
            if self._sender == get_ident():
                self._command = None
                self._connection.send(messages.STOP)
            raise SystemExit  # which ends a thread without a traceback


def _way_of(command: Command) -> tuple[bool, ...]:
    """Enough of a command to tell one kind of motion from another. For standing still, none is true."""
    if command[0] != messages.DRIVE:
        return (True,)
    _, fwd, lat, rot, _ = command
    return fwd > 0, fwd < 0, lat > 0, lat < 0, bool(rot and not (fwd or lat))
