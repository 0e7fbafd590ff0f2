"""Pictures of runs, frames and nets, for notebooks, commands and reports. Each is PNG bytes.

The modules here need Pillow, which is slow to load, so a robot or a model imports them only to be shown.
"""

import base64
from html import escape
from typing import NamedTuple

Point = tuple[float, float]


class Layer(NamedTuple):
    """What one `draw()` has put on the map."""

    points: list[Point]
    colour: str  # as #rrggbb
    style: str
    size: float | None  # cm


def figure(image: bytes, caption: str, image_type: str = "png") -> str:
    """HTML that holds the picture itself. The caption stays text."""
    source = f"data:image/{image_type};base64,{base64.b64encode(image).decode()}"
    title = escape(caption.split(". ")[0])
    return f'<figure><img src="{source}" alt="{title}"><figcaption>{escape(caption)}</figcaption></figure>'
