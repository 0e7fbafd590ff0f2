"""The Files screen: the shelf, which every other screen reads too, and the choice of net from it."""

from contextlib import suppress
from pathlib import Path

from bugbot import files
from bugbot.errors import BugBotError, ModelError
from bugbot.learn.model import Model

from ..folder import Folder
from ..robot_thread import RobotThread
from ..shelf import KINDS, Shelf, suffix_of
from ..views import View
from . import Screen, Tell


class FilesScreen(Screen):
    ACTIONS = ("look_again", "use_model", "rename_file", "remove_file", "put_back")

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Tell) -> None:
        super().__init__(folder, robot_thread, tell)
        self.shelf = Shelf(folder, lambda: tell("changed", None))
        self._seen: View = {}
        self._takeovers: dict[str, str] = {}  # for each recording of one, the net that was driving

    def state(self) -> View:
        thread = self.robot_thread
        # First, as a net that is chosen later may be newer than our look at the folder.
        name, model = thread.model_name, thread.drive.model
        entries = self.shelf.entries()
        if name:
            self._follow_chosen_net(name, model, entries)
        recording = thread.drive.recording
        if recording and thread.model_name and recording.path.name.startswith("corrections"):
            self._takeovers.setdefault(recording.path.name, thread.model_name)
        aside = [
            {"name": name, "was": was, "at": version.changed_at // 10**6}
            for name, version in reversed(self.folder.versions().items())
            if (was := files.former_name(name)) and suffix_of(was) in KINDS
        ]
        return {
            "shelf": entries,
            "setAside": aside,
            "takeovers": {**self._takeovers},
            "model": thread.model_name,
        }

    def has_changed(self) -> bool:
        before, self._seen = self._seen, self.state()
        return before != self._seen

    def look_again(self) -> None:
        """Notice what other programs have done to the files. The new state follows, as after any action."""

    def use_model(self, name: str) -> None:
        self.choose(name)
        self.footer.python(f"import bugbot; model = bugbot.load({name!r})")

    def choose(self, name: str, why: str = "another net was chosen") -> None:
        """A net that is of no use can be chosen too, so that the page says why."""
        self.folder.path(name, ".json")
        self.robot_thread.ask(self.robot_thread.use_model, name, self._usable(name), why).result()

    def rename_file(self, name: str, typed: str) -> str:
        path, suffix = self._at_rest(name), suffix_of(name)
        new = self.folder.typed(typed, suffix)
        was_chosen = name == self.robot_thread.model_name
        files.rename(path, new)
        renamed = {name: new.name}
        self._takeovers = {
            renamed.get(drive, drive): renamed.get(net, net) for drive, net in self._takeovers.items()
        }
        if was_chosen:
            self.choose(new.name, "its file was renamed")
        self.footer.note(f"renamed {name} to {new.name}")
        return new.name

    def remove_file(self, name: str) -> str:
        aside = files.remove(self._at_rest(name))
        self._takeovers.pop(name, None)
        self.footer.note(f"set {name} aside as {aside.name}")
        return aside.name

    def put_back(self, name: str) -> str:
        back = files.put_back(self.folder.path(name, suffix_of(name)))
        self.footer.note(f"renamed {name} to {back.name}")
        return back.name

    def _at_rest(self, name: str) -> Path:
        path = self.folder.path(name, suffix_of(name))
        entry = next((each for each in self.shelf.entries() if each["name"] == name), None)
        if not entry:
            raise BugBotError(f"{name} is no longer in the folder.")
        recording = self.robot_thread.drive.recording
        if entry.get("waiting") == "recording" or (recording and recording.path == path):
            raise BugBotError(f"{name} is still being recorded. Finish that first.")
        return path

    def _usable(self, name: str) -> Model | None:
        with suppress(ModelError):
            return self.shelf.model(name)
        return None

    def _follow_chosen_net(self, name: str, older: Model | None, entries: list[View]) -> None:
        """The net that answers and drives is the one in the file now."""
        thread, model = self.robot_thread, self._usable(name)
        is_here = any(each["name"] == name for each in entries)

        def swap() -> None:
            if thread.model_name == name and thread.drive.model is older:
                thread.use_model(name if is_here else None, model)
                self.tell("changed", None)

        if model is not older or not is_here:
            thread.ask(swap)
