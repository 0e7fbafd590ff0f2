"""The Drive screen, and all else that moves the robot."""

from bugbot.data.sample_lines import check_label
from bugbot.errors import BugBotError
from bugbot.hand_driving import DROP_SECONDS
from bugbot.robot.arguments import number

from .. import views
from ..views import View
from . import Screen
from .label import LabelScreen

WORLDS = ("lesson", "track", "track-1", "track-2", "hard-1", "road")


class DriveScreen(Screen):
    # These run in the robot's thread, in the order that they were asked for.
    MOVES = (
        "hold", "let_go", "stop", "arm", "hand_over", "still_watching", "press_label", "hold_label",
        "release_label", "record", "finish_recording", "drop_last", "place", "choose_world",
    )  # fmt: skip

    def __init__(self, label: LabelScreen) -> None:
        super().__init__(label.folder, label.robot_thread, label.tell)
        self._label = label
        thread = self.robot_thread
        self.let_go, self.finish_recording = thread.let_go, thread.finish_recording
        self.hold_label, self.release_label = thread.labeller.still_held, thread.labeller.release

    def state(self) -> View:
        return {
            "robot": views.robot_view(self.robot_thread.robot),
            "lost": self.robot_thread.lost,
            "worlds": [*WORLDS, *self.folder.names(".toml")],
        }

    def still_watching(self, speed: float) -> None:
        self.robot_thread.still_watching(number("speed", speed, 0, 100))

    def hold(self, ahead: float, turn: float, slide: float, speed: float) -> None:
        ahead, turn, slide = (number("A direction", each, -1, 1) for each in (ahead, turn, slide))
        wish = self.robot_thread.hold(ahead, turn, slide, number("speed", speed, 0, 100))
        call, values = ("steer", wish[:2]) if wish.speed > 0 and not wish.slide else ("drive", wish.motion)
        self.footer.python(f"robot.{call}({', '.join(f'{round(each, 2) + 0:g}' for each in values)})")

    def stop(self) -> None:
        self.robot_thread.emergency_stop()
        self.footer.python("robot.emergency_stop()")

    def arm(self) -> None:
        self.robot_thread.arm()
        self.footer.python("robot.arm()")

    def hand_over(self, speed: float) -> None:
        self.robot_thread.hand_over(speed := number("speed", speed, 0, 100))
        self._show_on_robot("drive", self.robot_thread.model_name, "--speed", f"{speed:g}")

    def press_label(self, label: str) -> None:
        session = self._label.session
        self.robot_thread.labeller.press(session, check_label(label))
        self._show_on_robot("collect", session.samples.path.name, "--label", label)

    def record(self) -> None:
        self._show_on_robot("record", self.robot_thread.start_recording())

    def _show_on_robot(self, *words: object) -> None:
        self.footer.command(*words, "--robot", self.robot_thread.robot.address)

    def drop_last(self) -> None:
        if self.robot_thread.drive.recording:
            self.robot_thread.drive.drop_last()
            self.footer.python(f"recording.drop_last({DROP_SECONDS})")
            self.tell("notice", f"The last {DROP_SECONDS} seconds will not be learnt from.")

    def place(self, x: float, y: float) -> None:
        self.robot_thread.place(number("x", x), number("y", y))
        self.footer.python(f"robot.simulator.place({x:.0f}, {y:.0f}, heading)")

    def choose_world(self, name: str) -> None:
        if not self.robot_thread.robot.simulator:
            raise BugBotError("Only the simulator can change its world.")
        self.robot_thread.switch_to(f"sim:{name if name in WORLDS else self.folder.path(name, '.toml')}")
        self.footer.python(f"connect({'sim:' + name!r})")
