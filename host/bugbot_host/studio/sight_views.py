"""The camera's pictures, and what a net makes of them, for the page."""

import base64
import io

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
    view: View = {"picture": _as_address(image)}
    if model and by_sight(model):
        seen = retina(image)
        view |= {"retina": _as_address(((seen + 1) * 127.5).astype(np.uint8)), "net": model.explain(seen)}
    return view


def png_address(png: bytes) -> str:
    return "data:image/png;base64," + base64.b64encode(png).decode()


def _as_address(image: Image) -> str:
    import PIL.Image  # it is slow to import, and most evenings have no camera

    PIL.Image.fromarray(image).save(png := io.BytesIO(), "PNG", compress_level=0)
    return png_address(png.getvalue())
