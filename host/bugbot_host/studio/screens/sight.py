"""What Explain shows of a net that steers by sight, besides what comes with each frame."""

import base64

from ..views import View
from . import Screen
from .files import FilesScreen


class SightScreen(Screen):
    QUESTIONS = ("units_picture",)

    def __init__(self, files: FilesScreen) -> None:
        super().__init__(files.folder, files.robot_thread, files.tell)
        self._shelf = files.shelf

    def units_picture(self, name: str) -> View:
        png, caption = self._shelf.model(name).weights_picture()
        return {"picture": "data:image/png;base64," + base64.b64encode(png).decode(), "caption": caption}
