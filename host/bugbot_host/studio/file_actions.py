"""All that the page can ask for that does not move the robot: samples, nets, recordings and races.

Each action calls the library, and shows the command or the Python that would do the same.
"""

import functools
import shlex
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.recording import Recording, read_recording
from bugbot.data.recording.cuts import add_cut, cuts_file, read_cuts, remove_cut
from bugbot.data.samples import SampleWriter
from bugbot.errors import BugBotError, DataError
from bugbot.learn.classifier.plans import SCALINGS
from bugbot.learn.model import Model
from bugbot.learn.steering import Steering
from bugbot.learn.steering.memory import memories
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import NO_RETURN, READINGS

from . import jobs, views
from .folder import Folder, changed_at
from .robot_thread import RobotThread
from .views import View

WORLDS = ("lesson", "track", "track-1", "track-2", "hard-1", "road")
_KNOBS = {"classifier": ("hidden", "epochs", "rate", "scaling", "recipe"), "steering": ("hidden", "epochs")}
_MOST_UNITS_SHOWN = 64


class FileActions:
    ACTIONS = (
        "look_again", "samples", "use_samples", "add_label", "relabel", "delete", "undo", "train", "cancel",
        "use_model", "weights", "what_if", "replay", "moment", "cut", "uncut", "race",
    )  # fmt: skip

    def __init__(self, folder: Folder, robot_thread: RobotThread, tell: Callable[[str, Any], None]) -> None:
        self._folder, self._robot_thread, self._tell = folder, robot_thread, tell
        self.model_name: str | None = None
        self._job: jobs.Job | None = None
        self._job_kind = ""
        self._results: dict[str, View] = {}  # the last of each kind of job
        self._starting = threading.Lock()
        self._samples_problem: str | None = None
        self._samples_seen: tuple[int, bool] | None = None
        try:
            self.session = self._open(folder.path("samples.csv", ".csv"))
        except (BugBotError, OSError) as error:  # that name is taken by something else, which we leave alone
            self._samples_problem = f"Samples are going in another file, because: {folder.describe(error)}"
            self.session = self._open(folder.unused("samples", ".csv"))

    def state(self) -> View:
        folder, robot_thread = self._folder, self._robot_thread
        self.session.samples.source = robot_thread.robot.source
        return {
            "robot": views.robot_view(robot_thread.robot),
            "lost": robot_thread.lost,
            "worlds": [*WORLDS, *folder.names(".toml")],
            "sampleFiles": list(dict.fromkeys([*folder.names(".csv"), self.session.samples.path.name])),
            "samplesFile": self.session.samples.path.name,
            "samplesProblem": folder.shorten(self.session.samples.problem() or self._samples_problem or ""),
            "scalings": list(SCALINGS),
            "sampleCount": len(self.session.samples.samples()),
            "recordings": folder.names(".mcap"),
            "models": folder.models(self.session.samples.path),
            "model": self.model_name,
            "job": self._job_kind if self._job and self._job.running else None,
        }

    def look_again(self) -> None:
        """Notice what other programs have done to the files. The new state follows, as after any action."""

    def watch_samples(self) -> None:
        """Notice a spreadsheet that has saved over our samples, or let go of the file, while we are idle."""
        samples = self.session.samples
        with samples.held():
            seen, self._samples_seen = self._samples_seen, (samples.revision, bool(samples.waiting))
        if seen and seen != self._samples_seen:
            self._tell("changed", None)

    def results(self) -> dict[str, View]:
        return dict(self._results)

    def show(self, *words: object) -> None:
        self._tell("command", shlex.join(["bugbot", *map(str, words)]))

    # Samples

    def samples(self, pages: dict[str, int]) -> View:
        return views.samples_view(self.session, pages)

    def use_samples(self, name: str) -> None:
        name = name if name.lower().endswith(".csv") else name + ".csv"
        older, self.session = self.session, self._open(self._folder.path(name, ".csv"))
        self._samples_problem = None
        # A held key points at the old file.
        self._robot_thread.ask(self._robot_thread.labeller.forget).result()
        older.samples.close()
        self.show("collect", name)

    def add_label(self, label: str) -> None:
        self.session.add_label(label)
        self.show("collect", self.session.samples.path.name, "--label", label)

    def relabel(self, row: int, label: str, revision: int) -> None:
        self.session.relabel(row, label, revision)
        self._tell(
            "command", f"# changed one label in {self.session.samples.path.name}, as a spreadsheet could"
        )

    def delete(self, row: int, revision: int) -> None:
        self.session.delete(row, revision)
        self._tell("command", f"# moved one line to {self.session.samples.path.name}.deleted")

    def undo(self) -> None:
        if not self.session.undo():
            raise DataError("There is nothing to undo.")

    # Nets

    def train(self, kind: str, name: str, knobs: dict[str, Any], recordings: list[str]) -> None:
        out = self._folder.as_listed(name.removesuffix(".json") + ".json", ".json")
        settings = {knob: knobs[knob] for knob in _KNOBS[kind] if knobs.get(knob) is not None}
        if kind == "classifier":
            data = [self.session.samples.path.name]
            if (problem := self.session.samples.problem()) and self.session.samples.waiting:
                raise DataError(f"Some samples are not in the file yet. {problem}")
            self._start(kind, jobs.classifier_job, data[0], out, settings)
        else:
            data = [self._folder.path(each, ".mcap").name for each in recordings]
            self._robot_thread.ask(self._robot_thread.finish_recording).result()
            self._start(kind, jobs.steering_job, data, out, settings)
        options = [word for knob, value in settings.items() for word in (f"--{knob}", value)]
        self.show("train", kind, *data, "-o", out, *options)

    def race(self, models: list[str], tracks: int, hard: bool, seed: int) -> None:
        names = [self._folder.path(name, ".json").name for name in models]
        tracks, seed = int(number("tracks", tracks, 1, 1000)), int(number("seed", seed, 0, 10**6))
        self._start("race", jobs.race_job, names, tracks, bool(hard), seed)
        self.show("race", *names, "--tracks", tracks, "--seed", seed, *["--hard"] * bool(hard))

    def cancel(self) -> None:
        if self._job:
            self._job.cancel()

    def use_model(self, name: str) -> None:
        self._choose(name)
        self._tell("command", f"model = bugbot.load({name!r}); model.predict(robot.readings())")

    def weights(self) -> list[list[float]]:
        """Each hidden unit's, scaled together to about -1 to 1."""
        weights = self._range_model().net.w1[:READINGS].T[:_MOST_UNITS_SHOWN]
        return list((weights / (3 * weights.std() + 1e-9)).round(2).tolist())

    def what_if(self, readings: list[float]) -> View:
        row = [round(number("A reading", reading, 0, NO_RETURN)) for reading in readings]
        self._tell("command", f"model.predict({row})")
        return self._range_model().explain(row)

    # Recordings

    def replay(self, name: str) -> View:
        self.show("predict", self.model_name or "NET.json", name)
        return views.recording_view(
            self._recording(name), read_cuts(self._folder.path(name, ".mcap")), self._pilot()
        )

    def moment(self, name: str, index: int) -> View:
        recording, model = self._recording(name), self._pilot()
        index = int(number("index", index, 0, len(recording) - 1))
        memory = memories(recording, np.array([index]))[0]
        net = model and model.remembering(memory).explain(recording.readings[index])
        return {"time": recording.time[index], "grid": recording.grid[index].tolist(), "net": net}

    def cut(self, name: str, start: float, end: float) -> None:
        path = self._folder.path(name, ".mcap")
        start, end = sorted((number("start", start), number("end", end)))
        self._recording(name)  # refuses anything that is not one
        add_cut(path, (start, end))
        self._tell("command", f"# noted in {cuts_file(path).name}, which `bugbot train steering` reads")

    def uncut(self, name: str, start: float, end: float) -> None:
        remove_cut(self._folder.path(name, ".mcap"), (start, end))

    def _open(self, path: Path) -> CollectingSession:
        robot = self._robot_thread.robot
        return CollectingSession(robot, SampleWriter(path, robot.source))

    def _choose(self, name: str) -> None:
        self._robot_thread.ask(self._robot_thread.use_model, self._folder.model(name)).result()
        self.model_name = name

    def _recording(self, name: str) -> Recording:
        path = self._folder.path(name, ".mcap")
        return _read(path, changed_at(path), changed_at(cuts_file(path)))

    def _pilot(self) -> Steering | None:
        model = self._robot_thread.drive.model
        return model if isinstance(model, Steering) and model.inputs == READINGS else None

    def _range_model(self) -> Model:
        model = self._robot_thread.drive.model
        if not model or model.inputs != READINGS:
            raise BugBotError(f"Choose a net that takes the robot's {READINGS} readings.")
        return model

    def _start(self, kind: str, work: Callable[..., View], *arguments: Any) -> None:
        def tell(what: str, news: Any) -> None:
            if what == "done":
                self._results[kind] = news
                if kind != "race":
                    self._choose(news["model"])
            self._tell(what, {**news, "job": kind})
            if what != "progress":
                self._tell("changed", None)

        with self._starting:
            if self._job and self._job.running:
                raise BugBotError("Something is still training or racing. Wait for it, or cancel it.")
            self._job, self._job_kind = jobs.Job(self._folder.root, work, arguments, tell), kind


@functools.lru_cache(maxsize=1)
def _read(path: Path, *versions_on_disk: int) -> Recording:
    return read_recording(path)
