"""Driving by sight: it waits to see a road, and keeps count of how long it has been in doubt."""

from typing import Any

from bugbot.learn.retina import retina
from bugbot.pilot import Decision
from bugbot.pilot.driver import NetDriver, pace
from bugbot.robot import Robot
from bugbot.robot.camera import need_camera, take_image

_TOO_CLOSE_CM = 8  # it does not slow for walls, so it must stop sooner than a range net
PATIENCE = 1.0  # seconds of doubt before the road counts as lost
_REASSURANCE = 0.25  # seconds of doubt that a second of confidence takes away


class SightDriver(NetDriver):
    """`answer` gives the steering and the confidence for an image."""

    def start(self, robot: Robot) -> None:
        need_camera(robot.connection)
        super().start(robot)
        self._doubt, self._found_road = 0.0, False
        self._looked_at: float | None = None

    def decide(self, frame: Any) -> Decision:
        steering, confidence = self.answer(retina(take_image(self.robot.connection)))
        passed = 0.0 if self._looked_at is None else frame.time - self._looked_at
        self._looked_at = frame.time
        # One lucky frame must not wipe out the doubt, or a flickering confidence would never stop us.
        self._doubt = max(0.0, self._doubt + (passed if confidence < 0.5 else -passed * _REASSURANCE))
        self._found_road |= confidence >= 0.5
        reason = (
            "lost road" if self._doubt >= PATIENCE else "wall" if min(frame.readings) <= _TOO_CLOSE_CM else ""
        )
        speed = self.speed * float(pace(confidence)) * self._found_road
        return Decision(steering, speed, confidence=confidence, gave_up=reason)
