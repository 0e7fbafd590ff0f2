"""The Replay screen: going through a recording, and cutting it."""

import functools
from pathlib import Path

import numpy as np

from bugbot.data.recording import Recording, read_recording
from bugbot.data.recording.cuts import add_cut, read_cuts, remove_cut
from bugbot.errors import BugBotError
from bugbot.files import cuts_file
from bugbot.learn.steering import Steering
from bugbot.learn.steering.memory import memories
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import READINGS

from .. import views
from ..folder import changed_at
from ..views import View
from . import Screen


class ReplayScreen(Screen):
    ACTIONS = ("cut", "uncut")
    QUESTIONS = ("replay", "moment")

    def replay(self, name: str) -> View:
        if self._pilot():
            self.footer.command("predict", self.robot_thread.model_name, name)
        return views.recording_view(
            self._recording(name), read_cuts(self.folder.path(name, ".mcap")), self._pilot()
        )

    def moment(self, name: str, index: int) -> View:
        recording, model = self._recording(name), self._pilot()
        index = int(number("index", index, 0, len(recording) - 1))
        memory = memories(recording, np.array([index]))[0]
        net = model and model.remembering(memory).explain(recording.readings[index])
        return {"time": recording.time[index], "grid": recording.grid[index].tolist(), "net": net}

    def cut(self, name: str, start: float, end: float) -> None:
        path = self.folder.path(name, ".mcap")
        start, end = sorted((number("start", start), number("end", end)))
        self._recording(name)  # refuses anything that is not one
        if start == end:
            raise BugBotError("A cut needs two different moments. Move the slider to where it should end.")
        add_cut(path, (start, end))
        self.footer.note(f"noted in {cuts_file(path).name}, which training reads")

    def uncut(self, name: str, start: float, end: float) -> None:
        remove_cut(self.folder.path(name, ".mcap"), (start, end))

    def _recording(self, name: str) -> Recording:
        path = self.folder.path(name, ".mcap")
        return _read(path, changed_at(path), changed_at(cuts_file(path)))

    def _pilot(self) -> Steering | None:
        model = self.robot_thread.drive.model
        return model if isinstance(model, Steering) and model.inputs == READINGS else None


@functools.lru_cache(maxsize=1)
def _read(path: Path, *versions_on_disk: int) -> Recording:
    return read_recording(path)
