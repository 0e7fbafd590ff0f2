"""The Train and Explain screens. What they show of a net comes from its file, whoever trained it."""

from collections import defaultdict
from typing import Any

from bugbot.data.cells import label_key
from bugbot.data.sample_lines import Line
from bugbot.errors import DataError
from bugbot.learn.classifier.plans import SCALINGS
from bugbot.learn.history import Example, History
from bugbot.learn.model import LIMITS
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import NO_RETURN, READINGS

from .. import jobs
from ..views import View
from . import Screen
from .files import FilesScreen
from .label import LabelScreen

_KNOBS = {
    "classifier": ("hidden", "epochs", "rate", "scaling", "recipe"),
    "steering": ("hidden", "epochs", "recipe"),
}
_MOST_UNITS_SHOWN = 64


class NetsScreen(Screen):
    ACTIONS = ("train", "cancel")
    QUESTIONS = ("history", "weights", "what_if")

    def __init__(self, label: LabelScreen, files: FilesScreen) -> None:
        super().__init__(label.folder, label.robot_thread, label.tell)
        self._label, self._files, self._shelf = label, files, files.shelf
        self._worker = jobs.Worker(self.folder.root, self.tell_of_job, self._take_new_net)
        self._training: View = {}  # the net's name, and the files that it learns from

    def state(self) -> View:
        job = self._worker.doing
        return {"scalings": list(SCALINGS), "limits": LIMITS, "job": job, "training": job and self._training}

    def greeting(self) -> list[tuple[str, Any]]:
        return self._worker.greeting()

    def close(self) -> None:
        self.cancel()

    def train(self, kind: str, name: str, knobs: dict[str, Any], recordings: list[str]) -> None:
        out = self.folder.as_listed(name if name.lower().endswith(".json") else name + ".json", ".json")
        settings = {knob: knobs[knob] for knob in _KNOBS[kind] if knobs.get(knob) is not None}
        if kind == "classifier":
            data = [self._label.session.samples.path.name]
            if (problem := self._label.session.samples.problem()) and self._label.session.samples.waiting:
                raise DataError(f"Some samples are not in the file yet. {problem}")
            self._worker.start(kind, jobs.classifier_job, data[0], out, settings)
        else:
            self.robot_thread.ask(self.robot_thread.finish_recording).result()  # an empty one is not kept
            data = [each for each in recordings if self.folder.path(each, ".mcap").exists()]
            if not data:
                raise DataError("Tick at least one recording to learn from.")
            self._worker.start(kind, jobs.steering_job, data, out, settings)
        self._training = {"name": out, "files": data}
        options = [word for knob, value in settings.items() for word in (f"--{knob}", value)]
        self.footer.command("train", kind, *data, "-o", out, *options)

    def cancel(self) -> None:
        self._worker.cancel()

    def history(self, name: str) -> View:
        """Each example gains `sample`, its number on Label now, or None if it is not there."""
        history = self._shelf.model(name).history or History([])
        samples = self._label.session.samples.samples() if history.examples or history.suspects else []
        examples, suspects = _found(history.examples, samples), _found(history.suspects, samples)
        return {
            **{part: getattr(history, part) for part in ("scores", "trials", "notes", "labels", "confusion")},
            "curve": [(epoch.number, epoch.loss, epoch.held_out) for epoch in history.curve],
            "examples": examples,
            "suspects": [each for each in suspects if each["sample"] is not None and not each["relabelled"]],
        }

    def weights(self, name: str) -> list[list[float]]:
        """Each hidden unit's, scaled together to about -1 to 1."""
        weights = self._shelf.model(name).net.w1[:READINGS].T[:_MOST_UNITS_SHOWN]
        return list((weights / (3 * weights.std() + 1e-9)).round(2).tolist())

    def what_if(self, name: str, readings: list[float]) -> View:
        row = [round(number("A reading", each, 0, NO_RETURN)) for each in readings]
        model = self._shelf.model(name)
        here = model.remembering(self.robot_thread.drive.memory)
        if here is model:
            self.footer.python(f"import bugbot; print(bugbot.load({name!r}).predict({row}))")
        else:
            self.footer.note("gave the net those readings, with the walls that the robot remembers now")
        return here.explain(row)

    def _take_new_net(self, result: View) -> None:
        """The notices are of this training alone, and so of this version of the file."""
        self._files.choose(result["model"], "a new one was trained")
        result["notices"] = list(map(self.folder.shorten, result["notices"]))
        entries = (each for each in self._shelf.entries() if each["name"] == result["model"])
        result["version"] = next(entries, {}).get("version")


def _found(examples: list[Example], samples: list[Line]) -> list[View]:
    """Deleting a sample renumbers the rest, so each is looked for by its readings.

    Samples may have the same readings. The closest matches are made first, and no sample is used twice.
    """
    rows_with: defaultdict[tuple[float | None, ...], list[int]] = defaultdict(list)
    for row, sample in enumerate(samples if examples else []):
        rows_with[sample.readings].append(row)
    matches = sorted(
        (label_key(samples[row].label) != label_key(example.label), abs(row - example.row), row, place)
        for place, example in enumerate(examples)
        for row in rows_with[tuple(example.readings)]
    )
    views, taken = [vars(each) | {"sample": None, "relabelled": False} for each in examples], set()
    for relabelled, _, row, place in matches:
        if row not in taken and views[place]["sample"] is None:
            views[place] |= {"sample": row, "relabelled": relabelled}
            taken.add(row)
    return views
