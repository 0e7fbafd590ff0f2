"""The Label screen: the samples, and mending them."""

from pathlib import Path

from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.samples import SampleWriter
from bugbot.errors import BugBotError, DataError

from .. import views
from ..folder import Folder
from ..robot_thread import RobotThread
from ..views import View
from . import Screen, Tell


class LabelScreen(Screen):
    ACTIONS = ("use_samples", "add_label", "relabel", "delete", "undo")
    QUESTIONS = ("samples",)

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self._samples_problem: str | None = None
        self._samples_seen: tuple[int, bool] | None = None
        try:
            self.session = self._open(folder.path("samples.csv", ".csv"))
        except (BugBotError, OSError) as error:  # that name is taken by something else, which we leave alone
            self._samples_problem = f"Samples are going in another file, because: {folder.describe(error)}"
            self.session = self._open(folder.unused("samples", ".csv"))

    def state(self) -> View:
        samples = self.session.samples
        samples.source = self.robot_thread.robot.source
        return {
            "sampleFiles": list(dict.fromkeys([*self.folder.names(".csv"), samples.path.name])),
            "samplesFile": samples.path.name,
            "samplesProblem": self.folder.shorten(samples.problem() or self._samples_problem or ""),
            "sampleCount": len(samples.samples()),
        }

    def has_changed(self) -> bool:
        """A spreadsheet may have saved over our samples, or let go of the file."""
        samples = self.session.samples
        with samples.held():
            seen, self._samples_seen = self._samples_seen, (samples.revision, bool(samples.waiting))
        return seen not in (None, self._samples_seen)

    def close(self) -> None:
        self.session.samples.close()

    def samples(self, pages: dict[str, int]) -> View:
        return views.samples_view(self.session, pages)

    def use_samples(self, name: str) -> None:
        name = name if name.lower().endswith(".csv") else name + ".csv"
        older, self.session = self.session, self._open(self.folder.path(name, ".csv"))
        self._samples_problem = None
        # A held key points at the old file.
        self.robot_thread.ask(self.robot_thread.labeller.forget).result()
        older.samples.close()
        self.footer.command("collect", name)

    def add_label(self, label: str) -> None:
        self.session.add_label(label)
        self.footer.command("collect", self.session.samples.path.name, "--label", label)

    def relabel(self, row: int, label: str, revision: int) -> None:
        self.session.relabel(row, label, revision)
        self.footer.note(f"changed one label in {self.session.samples.path.name}, as a spreadsheet could")

    def delete(self, row: int, revision: int) -> None:
        self.session.delete(row, revision)
        self.footer.note(f"moved one line to {self.session.samples.path.name}.deleted")

    def undo(self) -> None:
        if not self.session.undo():
            raise DataError("There is nothing to undo.")

    def _open(self, path: Path) -> CollectingSession:
        robot = self.robot_thread.robot
        return CollectingSession(robot, SampleWriter(path, robot.source))
