"""Fetching a picture from the robot's camera."""

import numpy as np

from bugbot.connection import Connection
from bugbot.connection.hil import BenchConnection
from bugbot.connection.transfers import fetch
from bugbot.errors import NoCameraError
from bugbot.robot.arguments import number
from bugbot_firmware import messages
from bugbot_firmware.dimensions import CAMERA_COLUMNS, CAMERA_ROWS
from bugbot_sim.camera import Image


def need_camera(connection: Connection) -> None:
    """Raise NoCameraError unless the robot said that it has one."""
    if isinstance(connection, BenchConnection):
        raise NoCameraError("A bench test has no camera. Leave out --hil, and use --robot sim:road.")
    if not connection.can("camera"):
        raise NoCameraError(
            f"The robot at {connection.link.address} has no camera: only the simulator has one. "
            'Use --robot sim:road, or connect("sim:road").'
        )


def take_image(connection: Connection, width: int = CAMERA_COLUMNS, height: int = CAMERA_ROWS) -> Image:
    """An array (height, width, 3). Every size shows the same view."""
    width, height = _pixels("width", width, CAMERA_COLUMNS), _pixels("height", height, CAMERA_ROWS)
    need_camera(connection)
    data = fetch(connection, messages.CAMERA)
    if len(data) != CAMERA_ROWS * CAMERA_COLUMNS * 3:
        raise NoCameraError("The robot's camera sent a picture of another size. Update bugbot at both ends.")
    image = np.frombuffer(data, np.uint8).reshape(CAMERA_ROWS, CAMERA_COLUMNS, 3)
    if (height, width) == image.shape[:2]:
        return image
    import PIL.Image

    return np.asarray(PIL.Image.fromarray(image).resize((width, height), PIL.Image.Resampling.BOX))


def _pixels(name: str, value: int, most: int) -> int:
    count = number(f"camera_image(): {name}", value)
    if not (count.is_integer() and 1 <= count <= most):
        raise ValueError(
            f"{name} must be a whole number from 1 to {most}, not {value!r}. "
            f"The largest picture is camera_image({CAMERA_COLUMNS}, {CAMERA_ROWS})."
        )
    return int(count)
