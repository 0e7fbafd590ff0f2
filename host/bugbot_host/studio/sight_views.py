"""The camera's pictures, and what a net makes of them, for the page."""

import base64

import numpy as np

from bugbot.errors import NoCameraError
from bugbot.learn.model import Model
from bugbot.learn.retina import retina
from bugbot.robot import Robot
from bugbot.robot.camera import need_camera
from bugbot_sim.camera import Image

from .views import View


def has_camera(robot: Robot) -> bool:
    try:
        need_camera(robot.connection)
    except NoCameraError:
        return False
    return True


def by_sight(model: Model | None) -> bool:
    return bool(model and model.source == "camera")


def picture_view(image: Image, model: Model | None) -> View:
    """For a net that steers by sight, also the small grey image that it is given, and its answer."""
    view: View = {"picture": _as_pixels(image)}
    if model and by_sight(model):
        seen = retina(image)
        view |= {"retina": _as_pixels(((seen + 1) * 127.5).astype(np.uint8)), "net": model.explain(seen)}
    return view


def _as_pixels(image: Image) -> View:
    """Red, green, blue and opacity, as a canvas takes them. The image may be grey."""
    height, width = image.shape[:2]
    pixels = np.full((height, width, 4), 255, np.uint8)
    pixels[..., :3] = np.atleast_3d(image)
    return {"width": width, "height": height, "pixels": base64.b64encode(pixels.tobytes()).decode()}
