"""A net that drives from the firmware, while the laptop only keeps it going."""

from binascii import crc32
from typing import Any

from bugbot.connection.transfers import upload
from bugbot.pilot.driver import Decision, Driver, pace
from bugbot.robot import Robot
from bugbot_firmware import messages


class OnBoard(Driver):
    """`twin` is the same net on the laptop, which tells its confidence.

    With `paced`, the robot cannot work that out for itself, so we slow it when the net is in doubt.
    """

    def __init__(self, twin: Driver, packed: bytes, paced: bool = False) -> None:
        super().__init__(twin.speed)
        self.ends_at = twin.ends_at
        self._twin, self._packed, self._paced = twin, packed, paced
        self._checksum = crc32(packed)

    def start(self, robot: Robot) -> None:
        super().start(robot)
        upload(robot.connection, messages.NET, self._packed)

    def decide(self, frame: Any) -> Decision:
        confidence = self._twin.decide(frame).confidence
        return Decision(speed=self.speed * (pace(confidence) if self._paced else 1), confidence=confidence)

    def move(self, decision: Decision) -> None:
        self.robot.let_net_drive(self._checksum, decision.speed)
