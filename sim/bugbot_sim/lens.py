"""The camera's fixed geometry: which way each pixel looks, and which pixel sees a given direction.

Seen from above, a direction or a place is `right + 1j * ahead` of the robot.
"""

import math
from functools import cache

import numpy as np

from bugbot_firmware.dimensions import CAMERA_COLUMNS, CAMERA_HEIGHT, CAMERA_ROWS, CAMERA_TILT, CAMERA_VIEW

from .geometry import Floats, Number, Points

FOCAL_LENGTH = CAMERA_COLUMNS / 2 / math.tan(math.radians(CAMERA_VIEW / 2))  # in pixels
HORIZON = 1000.0  # cm; ground further off than this is within a fifth of a pixel of the horizon
_COS, _SIN = math.cos(math.radians(CAMERA_TILT)), math.sin(math.radians(CAMERA_TILT))


@cache
def rays() -> tuple[Points, Floats]:
    """For each pixel, row by row: its direction as a step of 1 cm, and how far it falls in that step."""
    row, column = np.divmod(np.arange(CAMERA_ROWS * CAMERA_COLUMNS), CAMERA_COLUMNS)
    right, down = column - (CAMERA_COLUMNS - 1) / 2, row - (CAMERA_ROWS - 1) / 2
    level = right + 1j * (FOCAL_LENGTH * _COS - down * _SIN)
    return level / abs(level), (FOCAL_LENGTH * _SIN + down * _COS) / abs(level)


def ground_distance(fall: Floats) -> Floats:
    """How far from the camera's foot such rays meet flat ground; HORIZON for those that never do."""
    return CAMERA_HEIGHT / np.maximum(fall, CAMERA_HEIGHT / HORIZON)


def pixel_of(offset: Number, drop: Number) -> tuple[Number, Number]:
    """The row and column that see a point at that offset from the camera, and `drop` cm below it.

    They are not rounded, and may lie outside the image.
    """
    depth = np.maximum(offset.imag * _COS + drop * _SIN, 1e-6)
    down = drop * _COS - offset.imag * _SIN
    return (
        FOCAL_LENGTH * down / depth + (CAMERA_ROWS - 1) / 2,
        FOCAL_LENGTH * offset.real / depth + (CAMERA_COLUMNS - 1) / 2,
    )


def nearest_seen(right: Number) -> Number:
    """How far ahead of the camera the ground first comes into view, that far to one side."""
    bottom = CAMERA_HEIGHT / math.tan(math.atan2(_SIN, _COS) + math.atan(CAMERA_ROWS / 2 / FOCAL_LENGTH))
    depth = abs(right) * FOCAL_LENGTH / (CAMERA_COLUMNS / 2)
    return np.maximum(bottom, (depth - CAMERA_HEIGHT * _SIN) / _COS)
