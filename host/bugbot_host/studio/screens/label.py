"""The Label screen: the samples, and mending them."""

import os
import threading
from contextlib import suppress
from itertools import count
from pathlib import Path

from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.mending import bad_rows, mend_row
from bugbot.data.samples import SampleWriter, deleted_file
from bugbot.errors import BugBotError, DataError

from .. import views
from ..folder import Folder, changed_at
from ..robot_thread import RobotThread
from ..views import View
from . import Screen, Tell


class LabelScreen(Screen):
    ACTIONS = ("use_samples", "add_label", "relabel", "delete", "rename_label", "mend_row", "undo")
    QUESTIONS = ("samples",)

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self._samples_seen: tuple[int, int, bool, int] | None = None
        self._wanted = folder.root / "samples.csv"  # the session is on another file while this one is refused
        self._refusal: str | None = None
        self._switching = threading.Lock()  # a page and the watcher of files may both see that it is mended
        self.session = self._open_wanted_or_spare()

    def state(self) -> View:
        samples = self.session.samples
        samples.source = self.robot_thread.robot.source
        rows = bad_rows(self._wanted) if self._refusal or samples.has_other_lines() else []
        problem = samples.problem() or self._refusal
        if rows:
            problem = f"{self._wanted.name} has a row that cannot be read. Mend it on Label."
        return {
            "sampleFiles": list(dict.fromkeys([*self.folder.names(".csv"), samples.path.name])),
            "samplesFile": samples.path.name,
            "samplesProblem": self.folder.shorten(problem or ""),
            "badRow": {**rows[0]._asdict(), "file": self._wanted.name, "others": len(rows) - 1}
            if rows
            else None,
            "sampleCount": len(samples.samples()),
        }

    def has_changed(self) -> bool:
        """Another program may have added samples, saved over ours, or let go of the file."""
        samples, seen = self.session.samples, self._samples_seen
        with samples.held():
            mending = changed_at(self._wanted) if self._refusal or samples.has_other_lines() else 0
            self._samples_seen = samples.revision, samples.labels().total(), bool(samples.waiting), mending
        if seen in (None, self._samples_seen):
            return False
        self._go_back_if_mended()
        return True

    def close(self) -> None:
        self.session.samples.close()

    def samples(self, pages: dict[str, int], showing: int | None = None) -> View:
        return views.samples_view(self.session, pages, showing)

    def use_samples(self, name: str) -> None:
        path = self.folder.path(name if name.lower().endswith(".csv") else name + ".csv", ".csv")
        with self._switching:
            try:
                self._switch_to(path)
            except DataError as error:
                if not bad_rows(path):
                    raise
                self._wanted, self._refusal = path, str(error)
        if self.session.samples.path == path:
            self.tell("notice", f"Samples now go in {path.name}, from every window.")
        self.footer.command("collect", path.name, "--robot", self.robot_thread.address)

    def add_label(self, label: str) -> None:
        self.session.add_label(label)
        self.footer.command(
            "collect", self.session.samples.path.name, "--label", label, "--robot", self.robot_thread.address
        )

    def rename_label(self, label: str, new_label: str | None) -> None:
        self.robot_thread.ask(self.robot_thread.labeller.forget).result()  # a held key would bring it back
        self.session.rename_label(label, new_label)
        path = self.session.samples.path
        self.footer.note(
            f"changed the label in {path.name}"
            if new_label
            else f"moved its samples to {deleted_file(path).name}"
        )

    def mend_row(self, line: int, was: str, text: str | None) -> None:
        mend_row(self.folder.path(self._wanted.name, ".csv"), line, was, text)
        self._go_back_if_mended()
        self.footer.note(f"kept the row as it was in {deleted_file(self._wanted).name}")

    def relabel(self, row: int, label: str, revision: int) -> None:
        self.session.relabel(row, label, revision)
        self.footer.note(f"changed one label in {self.session.samples.path.name}, as a spreadsheet could")

    def delete(self, row: int, revision: int) -> None:
        self.session.delete(row, revision)
        self.footer.note(f"moved one line to {deleted_file(self.session.samples.path).name}")

    def undo(self) -> None:
        if not self.session.undo():
            raise DataError("There is nothing to undo.")

    def _open_wanted_or_spare(self) -> CollectingSession:
        """A samples.csv that is something else is left alone. The same spare is used at every start."""
        names = (f"samples-{number}.csv" if number else "samples.csv" for number in count())
        while os.path.lexists(self.folder.root / (name := next(names))):
            try:
                return self._open(self.folder.path(name, ".csv"))
            except (BugBotError, OSError) as error:
                why = self.folder.describe(error)
                self._refusal = self._refusal or f"Samples are going in another file, because: {why}"
        return self._open(self.folder.path(name, ".csv"))

    def _go_back_if_mended(self) -> None:
        with self._switching, suppress(BugBotError):
            if self._refusal:
                spare = self.session
                self._switch_to(self.folder.path(self._wanted.name, ".csv"))
                if spare.added:
                    where = spare.samples.path.name
                    self.tell("notice", f"Now on {self._wanted.name}. Your last samples are in {where}.")

    def _switch_to(self, path: Path) -> None:
        older, self.session = self.session, self._open(path)
        self._wanted, self._refusal = path, None
        self.robot_thread.ask(self.robot_thread.labeller.forget).result()  # a held key points at the old file
        older.samples.close()

    def _open(self, path: Path) -> CollectingSession:
        robot = self.robot_thread.robot
        return CollectingSession(robot, SampleWriter(path, robot.source))
