"""The Train and Explain screens, and the choice of net."""

from typing import Any

from bugbot.errors import BugBotError, DataError
from bugbot.learn.classifier.plans import SCALINGS
from bugbot.learn.model import Model
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import NO_RETURN, READINGS

from .. import jobs
from ..shelf import Shelf
from ..views import View
from . import Screen
from .label import LabelScreen

_KNOBS = {"classifier": ("hidden", "epochs", "rate", "scaling", "recipe"), "steering": ("hidden", "epochs")}
_MOST_UNITS_SHOWN = 64


class NetsScreen(Screen):
    ACTIONS = ("look_again", "train", "cancel", "use_model")
    QUESTIONS = ("weights", "what_if")

    def __init__(self, label: LabelScreen, shelf: Shelf) -> None:
        super().__init__(label.folder, label.robot_thread, label.tell)
        self._label, self._shelf = label, shelf
        self._worker = jobs.Worker(self.folder.root, self.tell, lambda result: self._choose(result["model"]))

    def state(self) -> View:
        return {
            "scalings": list(SCALINGS),
            "model": self.robot_thread.model_name,
            "job": self._worker.doing,
        }

    def greeting(self) -> list[tuple[str, Any]]:
        return self._worker.greeting()

    def close(self) -> None:
        self.cancel()

    def look_again(self) -> None:
        """Notice what other programs have done to the files. The new state follows, as after any action."""

    def train(self, kind: str, name: str, knobs: dict[str, Any], recordings: list[str]) -> None:
        out = self.folder.as_listed(name.removesuffix(".json") + ".json", ".json")
        settings = {knob: knobs[knob] for knob in _KNOBS[kind] if knobs.get(knob) is not None}
        if kind == "classifier":
            data = [self._label.session.samples.path.name]
            if (problem := self._label.session.samples.problem()) and self._label.session.samples.waiting:
                raise DataError(f"Some samples are not in the file yet. {problem}")
            self._worker.start(kind, jobs.classifier_job, data[0], out, settings)
        else:
            data = [self.folder.path(each, ".mcap").name for each in recordings]
            self.robot_thread.ask(self.robot_thread.finish_recording).result()
            self._worker.start(kind, jobs.steering_job, data, out, settings)
        options = [word for knob, value in settings.items() for word in (f"--{knob}", value)]
        self.footer.command("train", kind, *data, "-o", out, *options)

    def cancel(self) -> None:
        self._worker.cancel()

    def use_model(self, name: str) -> None:
        self._choose(name)
        self.footer.python(f"model = bugbot.load({name!r}); model.predict(robot.readings())")

    def weights(self) -> list[list[float]]:
        """Each hidden unit's, scaled together to about -1 to 1."""
        weights = self._range_model().net.w1[:READINGS].T[:_MOST_UNITS_SHOWN]
        return list((weights / (3 * weights.std() + 1e-9)).round(2).tolist())

    def what_if(self, readings: list[float]) -> View:
        row = [round(number("A reading", reading, 0, NO_RETURN)) for reading in readings]
        self.footer.python(f"model.predict({row})")
        return self._range_model().explain(row)

    def _choose(self, name: str) -> None:
        self.robot_thread.ask(self.robot_thread.use_model, name, self._shelf.model(name)).result()

    def _range_model(self) -> Model:
        model = self.robot_thread.drive.model
        if not model or model.inputs != READINGS:
            raise BugBotError(f"Choose a net that takes the robot's {READINGS} readings.")
        return model
