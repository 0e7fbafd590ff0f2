"""Hands over the robot's reports: fresh ones only, each range frame once, and an error if they stop."""

import logging
import math
from collections.abc import Iterator
from contextlib import suppress

from bugbot.connection import Connection
from bugbot.connection.connection import SILENCE_SECONDS
from bugbot.connection.frame import Frame, printable
from bugbot.errors import RecordingEndedError, RobotSilentError
from bugbot.robot.access import Access, exclusive
from bugbot.robot.motors import Motors

log = logging.getLogger("bugbot")

_STARTING_SECONDS = 25.0  # the sensor takes 10 s or more to start after the robot is switched on
_OLDEST_SECONDS = 0.29  # so that a program never acts on a reading from 300 ms ago
_LOOK_SECONDS = 0.1


class Senses:
    def __init__(self, connection: Connection, motors: Motors, access: Access) -> None:
        self._motors, self._access = motors, access
        self._connection, self._link = connection, connection.link
        self._changed_at = -math.inf
        self._last_sequence = 0
        self.handed_over = connection.frame  # the one that the program is working on
        self._warned_of_battery = False

    def expect_change(self) -> None:
        """We have just done something that the next `status` must show."""
        self._changed_at = self._link.now() + 0.001

    @exclusive
    def status(self) -> Frame:
        self._access.check_open()
        called_at = self._link.now()
        self._connection.listen(self._link.poll_seconds)
        self._motors.refresh(called_at, self._changed_at)
        self._check_not_played_out()
        return self._hand_over(self._connection.frame)

    def newest_frame(self) -> Frame:
        frame = self.status()
        return frame if self._is_fresh(frame) else self.next_frame()

    @exclusive
    def next_frame(self) -> Frame:
        self._access.check_open()
        called_at = self._link.now()
        self._connection.listen(0)
        self._motors.refresh(called_at)
        self._last_sequence = self._connection.frame.sequence
        return self.unseen_frame()

    @exclusive
    def unseen_frame(self) -> Frame:
        """The newest frame, once there is a fresh one that this has not given before."""
        self._access.check_open()
        connection, given = self._connection, self._last_sequence
        called_at = connection.listen(0)
        starting = not connection.frame.sequence and "range sensor" not in connection.frame.faults
        patience = _STARTING_SECONDS if starting else SILENCE_SECONDS - connection.frame.ranges_delay
        for _ in connection.countdown(max(patience, _LOOK_SECONDS)):
            if connection.frame.sequence <= given:
                connection.listen(_LOOK_SECONDS)
            self._motors.refresh(called_at)
            frame = connection.frame
            if frame.sequence > given and self._is_fresh(self._hand_over(frame)):
                self._last_sequence = frame.sequence
                return frame
            given = max(given, frame.sequence)
            self._check_not_played_out()
            self._access.give_way()
        raise RobotSilentError(
            "The range sensor has stopped sending. Switch the robot off and on, then run `bugbot doctor`."
        )

    def frames(self, seconds: float) -> Iterator[Frame]:
        # The time that the sensor takes to start is not part of `seconds`.
        first = None if self._connection.frame.sequence else self.next_frame()
        end = self.now() + seconds - 1e-6
        frame = first or self.next_frame()
        with suppress(RecordingEndedError):
            while True:
                yield frame
                if end < math.inf and self.now() >= end:
                    return
                frame = self.unseen_frame()

    @exclusive
    def now(self) -> float:
        return self._link.now()

    def _is_fresh(self, frame: Frame) -> bool:
        """A robot that stands still may be read over a slow link, but none from a sensor that has stalled."""
        if frame.age < _OLDEST_SECONDS:
            return frame.sequence > 0
        moving = self._motors.is_running or (frame.we_drive and any(frame.motors))
        return frame.sequence > 0 and frame.ranges_delay < _OLDEST_SECONDS and not moving

    def _check_not_played_out(self) -> None:
        if self._link.played_out:
            raise RecordingEndedError(
                f"{self._link.address} has played to its end. Connect again to start over, or use "
                "`for frame in robot.frames()`, which stops there."
            )

    def _hand_over(self, frame: Frame) -> Frame:
        self.handed_over = frame
        frame.age = max(0.0, self._link.now() - self._connection.frame_made_at) + frame.ranges_delay
        if frame.battery_low and not self._warned_of_battery:
            self._warned_of_battery = True
            name = printable(str(self._connection.greeting.get("name")))
            log.warning("%s's battery is low (%d%%). Charge it soon.", name, frame.battery)
        return frame
