"""What the page can ask for, by screen. Each action calls the library, and shows the same in the footer."""

from collections.abc import Callable
from typing import Any

from ..folder import Folder
from ..footer import Footer
from ..robot_thread import RobotThread
from ..views import View

Tell = Callable[[str, Any], None]  # sends news of some kind to every page


class Screen:
    ACTIONS: tuple[str, ...] = ()  # the methods that the page may call. The new state follows each
    QUESTIONS: tuple[str, ...] = ()  # and those that change nothing

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        self.folder, self.robot_thread, self.tell = folder, robot_thread, tell
        self.footer = Footer(tell)

    def state(self) -> View:
        """Its share of the state that every page is sent."""
        return {}

    def greeting(self) -> list[tuple[str, Any]]:
        """News that a page which has just opened has missed."""
        return []

    def has_changed(self) -> bool:
        """Asked about once a second: whether another program has changed what it shows."""
        return False

    def tell_of_job(self, what: str, news: Any) -> None:
        """For a Worker, whose failures are in the library's words."""
        self.tell(what, news | {"why": self.folder.shorten(news["why"])} if what == "failed" else news)

    def on_stop(self) -> None:
        """STOP was pressed. End a program, a marking or a practice, without waiting."""

    def close(self) -> None:
        """The studio is ending."""
