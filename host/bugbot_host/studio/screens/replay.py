"""The Replay screen: going through a recording, and cutting it."""

import functools
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.data.recording import Recording, read_recording
from bugbot.data.recording.cuts import add_cut, read_cuts, remove_cut
from bugbot.errors import BugBotError
from bugbot.files import cuts_file
from bugbot.learn.model import Model
from bugbot.learn.retina import retina
from bugbot.learn.steering.memory import memories
from bugbot.robot.arguments import number

from .. import views
from ..folder import changed_at
from ..sight_views import by_sight, picture_view
from ..views import View
from . import Screen


class ReplayScreen(Screen):
    ACTIONS = ("cut", "uncut")
    QUESTIONS = ("replay", "moment")

    def replay(self, name: str) -> View:
        path, recording = self.folder.path(name, ".mcap"), self._recording(name)
        answers = None
        if model := self._pilot(recording):
            answers = _answers(model, *_on_disk(path))
            self.footer.command("evaluate", self.robot_thread.model_name, name)
        return views.recording_view(recording, read_cuts(path), answers)

    def moment(self, name: str, index: int) -> View:
        recording = self._recording(name)
        model = self._pilot(recording)
        index = int(number("index", index, 0, len(recording) - 1))
        view = {"time": recording.time[index], "grid": recording.grid[index].tolist(), "net": None}
        if model and not by_sight(model):
            memory = memories(recording, np.array([index]))[0]
            view["net"] = model.remembering(memory).explain(recording.readings[index])
        return view | (picture_view(recording.image(index), model) if recording.pictures else {})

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
        return _read(*_on_disk(self.folder.path(name, ".mcap")))

    def _pilot(self, recording: Recording) -> Model | None:
        """The chosen net, if it can steer by what is in that recording."""
        model = self.robot_thread.drive.model
        steers = model and model.kind == "steering"
        return model if steers and (recording.pictures or not by_sight(model)) else None


def _on_disk(path: Path) -> tuple[Path, int, int]:
    return path, changed_at(path), changed_at(cuts_file(path))


@functools.lru_cache(maxsize=1)  # the page asks with each new state, and pictures are slow to unpack
def _answers(model: Model, path: Path, *versions_on_disk: int) -> tuple[Any, Any]:
    recording = _read(path, *versions_on_disk)
    frames = views.charted_frames(recording)
    if by_sight(model):
        return model.answer(retina([recording.image(frame) for frame in frames]))
    return model.remembering(memories(recording, frames)).answer(recording.readings[frames])


@functools.lru_cache(maxsize=1)
def _read(path: Path, *versions_on_disk: int) -> Recording:
    return read_recording(path)
