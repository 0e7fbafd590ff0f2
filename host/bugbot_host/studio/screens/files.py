"""The Files screen: the shelf, which every other screen reads too."""

from ..folder import Folder
from ..robot_thread import RobotThread
from ..shelf import Shelf
from ..views import View
from . import Screen, Tell


class FilesScreen(Screen):
    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self.shelf = Shelf(folder, lambda: tell("changed", None))
        self._seen: list[View] = []

    def state(self) -> View:
        return {"shelf": self.shelf.entries()}

    def has_changed(self) -> bool:
        before, self._seen = self._seen, self.shelf.entries()
        return before != self._seen
