"""Hands over the robot's reports: fresh ones only, each range frame once, and an error if they stop."""

import logging
import math

from bugbot.connection import Connection
from bugbot.connection.connection import SILENCE_SECONDS
from bugbot.connection.frame import Frame
from bugbot.errors import RecordingEndedError, RobotSilentError

log = logging.getLogger("bugbot")

_STARTING_SECONDS = 25.0  # the sensor takes 10 s or more to start after the robot is switched on


class Senses:
    def __init__(self, connection: Connection) -> None:
        self._connection, self._link = connection, connection.link
        self._changed_at = -math.inf
        self._last_sequence = 0
        self._warned_of_battery = False

    def expect_change(self) -> None:
        """We have just done something that the next `status` must show."""
        self._changed_at = self._link.now() + 0.001

    def status(self) -> Frame:
        self._connection.listen(self._link.poll_seconds)
        self._connection.refresh(self._changed_at)
        self._check_not_played_out()
        return self._hand_over(self._connection.frame)

    def next_frame(self) -> Frame:
        self._connection.listen(0)
        self._connection.refresh()
        self._last_sequence = self._connection.frame.sequence
        return self.unseen_frame()

    def unseen_frame(self) -> Frame:
        """The newest frame, once there is one that this has not given before."""
        connection = self._connection
        connection.listen(0)
        starting = not connection.frame.sequence and "range sensor" not in connection.frame.faults
        patience = _STARTING_SECONDS if starting else SILENCE_SECONDS - connection.frame.ranges_delay
        give_up_at = self._link.now() + patience
        while True:
            connection.refresh()
            if connection.frame.sequence > self._last_sequence:
                self._last_sequence = connection.frame.sequence
                return self._hand_over(connection.frame)
            self._check_not_played_out()
            if connection.listen(0.1) > give_up_at and connection.frame.sequence <= self._last_sequence:
                raise RobotSilentError(
                    "The range sensor has stopped sending. "
                    "Switch the robot off and on, then run `bugbot doctor`."
                )

    def _check_not_played_out(self) -> None:
        if self._link.played_out:
            raise RecordingEndedError(
                f"{self._link.address} has played to its end. Connect again to start over, or use "
                "`for frame in robot.frames()`, which stops there."
            )

    def _hand_over(self, frame: Frame) -> Frame:
        frame.age = max(0.0, self._link.now() - self._connection.frame_made_at) + frame.ranges_delay
        if frame.battery_low and not self._warned_of_battery:
            self._warned_of_battery = True
            log.warning("The robot's battery is low (%d%%). Charge it soon.", frame.battery)
        return frame
