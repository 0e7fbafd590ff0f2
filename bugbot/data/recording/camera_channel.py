"""Pictures in a recording: JPEG files, inside the JSON message that Foxglove and its kind can show."""

import base64
import io
import json
from typing import Any

import numpy as np

from bugbot.errors import DataError
from bugbot_firmware.dimensions import CAMERA_COLUMNS, CAMERA_ROWS
from bugbot_sim.camera import Image

TOPIC, SCHEMA_NAME = "/camera", "foxglove.CompressedImage"
FIELDS = {
    "timestamp": {"type": "object", "properties": {"sec": {"type": "integer"}, "nsec": {"type": "integer"}}},
    "frame_id": {"type": "string"},
    "data": {"type": "string", "contentEncoding": "base64"},
    "format": {"type": "string"},
}
MAX_SECONDS = 3600  # of a recording with pictures, which keeps it well inside the size that we read


def encode(image: Image, time: float) -> dict[str, Any]:
    import PIL.Image

    jpeg = io.BytesIO()
    PIL.Image.fromarray(image).save(jpeg, "JPEG", quality=90, optimize=True)
    seconds, nanoseconds = divmod(max(0, round(time * 1e9)), 10**9)
    return {
        "timestamp": {"sec": seconds, "nsec": nanoseconds},
        "frame_id": "camera",
        "data": base64.b64encode(jpeg.getvalue()).decode(),
        "format": "jpeg",
    }


def decode(message: bytes) -> Image:
    """Raises DataError unless the message holds a picture from our camera."""
    import PIL.Image

    try:
        with PIL.Image.open(
            io.BytesIO(base64.b64decode(json.loads(message)["data"])), formats=["JPEG"]
        ) as jpeg:
            if jpeg.size == (CAMERA_COLUMNS, CAMERA_ROWS):
                return np.asarray(jpeg.convert("RGB"))
    except (ValueError, KeyError, TypeError, OSError, RecursionError, PIL.Image.DecompressionBombError):
        pass
    raise DataError(
        f"a message on {TOPIC} is not a JPEG of {CAMERA_COLUMNS} by {CAMERA_ROWS}. Record the drive again."
    )
