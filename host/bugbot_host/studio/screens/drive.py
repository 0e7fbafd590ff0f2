"""The Drive screen, and all else that moves the robot."""

from bugbot.data.sample_lines import check_label
from bugbot.errors import BugBotError
from bugbot.hand_driving import DROP_SECONDS
from bugbot.learn import model_file
from bugbot.learn.classifier import Classifier
from bugbot.learn.classifier.driver import usual_move
from bugbot.pilot.driver import MOVES
from bugbot.robot.arguments import number
from bugbot_firmware.messages import LONGEST_UNTETHERED

from .. import views, world_list
from ..shelf import Shelf
from ..sight_views import by_sight
from ..views import View
from . import Screen
from .label import LabelScreen


class DriveScreen(Screen):
    ACTIONS = ("set_move",)
    # These run in the robot's thread, in the order that they were asked for.
    ON_THE_ROBOT = (
        "hold", "let_go", "leave", "stop", "arm", "hand_over", "take_back", "still_watching", "press_label",
        "hold_label", "release_label", "record", "finish_recording", "drop_last", "place", "choose_world",
        "send_off", "call_off",
    )  # fmt: skip

    def __init__(self, label: LabelScreen, shelf: Shelf) -> None:
        super().__init__(label.folder, label.robot_thread, label.tell)
        self._label, self._shelf = label, shelf
        thread = self.robot_thread
        self.hold_label, self.release_label = thread.labeller.still_held, thread.labeller.release

    def state(self) -> View:
        thread, model = self.robot_thread, self.robot_thread.drive.model
        moves = None
        if isinstance(model, Classifier):
            moves = [(label, model.moves.get(label, usual_move(label))) for label in map(str, model.labels)]
        return {
            "robot": views.robot_view(thread.robot, thread.world) | {"hasCamera": thread.has_camera},
            "lost": thread.lost,
            "worlds": world_list.world_list(thread, self.folder),
            "recorded": thread.recorder.outcome,
            "sentOff": {
                "net": thread.sent_off.net,
                "ended": thread.sent_off.ended,
                "offered": not thread.robot.simulator and thread.robot.board != "replay",
                "refusal": self._why_not_alone(),
                "longest": LONGEST_UNTETHERED,
            },
            "moves": moves and {"chosen": moves, "all": list(MOVES)},
        }

    def set_move(self, label: str, move: str) -> None:
        """What the chosen classifier does when it sees that. It is saved with the net."""
        thread, name = self.robot_thread, self.robot_thread.model_name or ""
        model = self._shelf.model(name)
        if not (isinstance(model, Classifier) and label in map(str, model.labels) and move in MOVES):
            raise BugBotError("That net has just changed. Choose the move again.")
        model_file.amend(self.folder.path(name, ".json"), moves=model.moves | {label: move})
        thread.ask(thread.use_model, name, self._shelf.model(name)).result()
        self.footer.note(f"saved that move in {name}")

    def still_watching(self, speed: float) -> None:
        self.robot_thread.still_watching(number("speed", speed, 0, 100))

    def hold(self, ahead: float, turn: float, slide: float, speed: float) -> None:
        ahead, turn, slide = (number("A direction", each, -1, 1) for each in (ahead, turn, slide))
        wish = self.robot_thread.hold(ahead, turn, slide, number("speed", speed, 0, 100))
        call, values = ("steer", wish[:2]) if wish.speed > 0 and not wish.slide else ("drive", wish.motion)
        self._show_python(
            f"robot.{call}({', '.join(f'{round(each, 2) + 0:g}' for each in values)}); robot.wait(1)"
        )

    def let_go(self) -> None:
        self.robot_thread.let_go()

    def leave(self) -> None:
        self.robot_thread.let_go("you left this page")

    def take_back(self) -> None:
        """Any window may end the net's turn."""
        if self.robot_thread.drive.net:
            self.robot_thread.let_go()

    def stop(self) -> None:
        self.robot_thread.emergency_stop()
        self._show_python("robot.emergency_stop()")

    def arm(self) -> None:
        self.robot_thread.arm()
        self._show_python("robot.arm()")

    def hand_over(self, speed: float) -> None:
        self.robot_thread.hand_over(speed := number("speed", speed, 0, 100))
        self._show_on_robot("drive", self.robot_thread.model_name, "--speed", f"{speed:g}")

    def send_off(self, seconds: float, speed: float) -> None:
        if refusal := self._why_not_alone():
            raise BugBotError(refusal)
        self.robot_thread.send_off(seconds, speed := number("speed", speed, 0, 100))
        name = self.robot_thread.model_name
        self._show_on_robot("drive", name, "--untethered", "--seconds", seconds, "--speed", f"{speed:g}")

    def call_off(self) -> None:
        self.robot_thread.call_off("you called it off")
        self._show_python("robot.drive(0, 0)")

    def _why_not_alone(self) -> str | None:
        robot, model = self.robot_thread.robot, self.robot_thread.drive.model
        if robot.simulator or robot.board == "replay":
            return "Only a robot can drive with no cable."
        if not model or model.kind != "steering":
            return "Only a steering net can drive with no cable. Go back, and choose one."
        if by_sight(model):
            return "A net that steers by sight needs the laptop. Go back, and choose one that uses distances."
        return None

    def press_label(self, label: str) -> None:
        session = self._label.session
        self.robot_thread.labeller.press(session, check_label(label))
        self._show_on_robot("collect", session.samples.path.name, "--label", label)

    def record(self) -> None:
        recorder = self.robot_thread.recorder
        recorder.start()
        another = self.folder.unused("drive", ".mcap").name  # as this one's name is taken
        self._show_on_robot("record", another, *["--camera"] * recorder.with_pictures)

    def finish_recording(self) -> None:
        self.robot_thread.finish_recording()

    def drop_last(self) -> None:
        if recording := self.robot_thread.drive.recording:
            self.robot_thread.drive.drop_last()
            self.footer.note(f"marked those seconds in {recording.path.name}")
            self.tell("notice", f"The last {DROP_SECONDS} seconds will not be learnt from.")

    def place(self, x: float, y: float) -> None:
        simulator = self.robot_thread.robot.simulator
        if simulator and self.robot_thread.place(round(number("x", x), 1), round(number("y", y), 1)):
            self._show_python("robot.simulator.place({:g}, {:g}, {:.0f})".format(*simulator.pose))

    def choose_world(self, name: str) -> None:
        world_list.go_to(name, self.robot_thread, self.folder)
        self._show_python()

    def _show_on_robot(self, *words: object) -> None:
        self.footer.command(*words, "--robot", self.robot_thread.address)

    def _show_python(self, *statements: str) -> None:
        self.footer.python(
            "; ".join(
                ["import bugbot", f"robot = bugbot.connect({self.robot_thread.address!r})", *statements]
            )
        )
