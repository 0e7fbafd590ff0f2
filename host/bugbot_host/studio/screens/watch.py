"""The page of `bugbot run --watch`, which shows one program in place of the tabs."""

from typing import Any

from ..folder import Folder
from ..program_runner import Job
from ..robot_thread import RobotThread
from ..views import View
from . import Screen, Tell


class WatchScreen(Screen):
    """The first page to open starts the program, so that nobody misses the start."""

    ACTIONS = ("run_again",)

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell, job: Job) -> None:
        super().__init__(folder, robot_thread, tell)
        self._job, self._has_started = job, False

    def state(self) -> View:
        return {"watching": True}

    def greeting(self) -> list[tuple[str, Any]]:
        if not self._has_started:
            self._has_started = True
            self.run_again()
        return []

    def run_again(self) -> None:
        self.robot_thread.ask(self.robot_thread.program.start, self._job)
