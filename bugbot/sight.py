"""Steering by sight: what the pilot needs from a model that takes the camera's pictures."""

from bugbot.camera import need_camera, take_image
from bugbot.errors import ModelError
from bugbot.learn.image_steering import SOURCES, ImageSteering
from bugbot.learn.retina import retina
from bugbot.robot import Robot

PATIENCE = 1.0  # seconds of doubt before the road counts as lost
_REASSURANCE = 0.25  # seconds of doubt that a second of confidence takes away


def check_source(model: ImageSteering) -> None:
    """Raise ModelError unless the model's pictures and steering are this robot's."""
    if model.source != "camera":
        raise ModelError(
            f"This model learnt from {SOURCES[model.source]}, so it knows another vehicle's camera and "
            "steers in its units. It cannot drive a BugBot. Train one on `bugbot record --camera`."
        )


class Sight:
    """Looks at the road once a frame, and keeps count of how long it has been in doubt."""

    def __init__(self, robot: Robot, model: ImageSteering) -> None:
        need_camera(robot.connection)
        self._robot, self._model = robot, model
        self._doubt = 0.0
        self._looked_at: float | None = None
        self.found_road = False

    @property
    def lost(self) -> bool:
        return self._doubt >= PATIENCE

    def look(self, time: float) -> tuple[float, float]:
        """The steering and the confidence."""
        steering, confidence = self._model.answer(retina(take_image(self._robot.connection)))
        passed = 0.0 if self._looked_at is None else time - self._looked_at
        self._looked_at = time
        # One lucky frame must not wipe out the doubt, or a flickering confidence would never stop us.
        self._doubt = max(0.0, self._doubt + (passed if confidence < 0.5 else -passed * _REASSURANCE))
        self.found_road |= confidence >= 0.5
        return steering, confidence
