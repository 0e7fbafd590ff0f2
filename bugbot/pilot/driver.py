"""A driver takes a frame and chooses a motion. Nets, teachers, people and plain functions all are."""

from binascii import crc32
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from bugbot.connection.frame import Frame
from bugbot.connection.transfers import upload
from bugbot.errors import BugBotError
from bugbot.files import PathLike
from bugbot.member.driver import read_answer
from bugbot.pilot.driver_process import DriverProcess, is_driver_file
from bugbot.robot import Robot
from bugbot.robot.arguments import number
from bugbot_firmware import messages
from bugbot_firmware.motion import spin_for

if TYPE_CHECKING:  # a program on a real robot need not wait for the simulator
    from bugbot_sim.fleet import Fleet
    from bugbot_sim.world import World

SETTLING = 0.3  # seconds for a command to take effect and show in the frames
SLOWEST, SURE = 0.4, 0.75  # the share of the speed at no confidence; and the confidence for all of it

# Forward, right and clockwise, as shares of the speed.
MOVES = {
    "forward": (1.0, 0.0, 0.0),
    "backward": (-1.0, 0.0, 0.0),
    "left": (0.0, -1.0, 0.0),
    "right": (0.0, 1.0, 0.0),
    "curve-left": (0.6, 0.0, -0.2),
    "curve-right": (0.6, 0.0, 0.2),
    "spin-left": (0.0, 0.0, -0.5),
    "spin-right": (0.0, 0.0, 0.5),
    "stop": (0.0, 0.0, 0.0),
}

# Why a drive can end, in words that follow "because".
WHY = {
    "time": "the time was up",
    "recording ended": "the recording ended",
    "gave up": "its driver gave up",
    "dead end": "it met a dead end, with a wall in every direction that it can see",
    "lost road": "it lost sight of the road",
    "wall": "a wall was too close ahead",
    "no mat": "it lost sight of the mat, as at the edge of a desk",
    "blocked": "it was pushing against something",
    "paused": "it heard nothing from the laptop for over 2 s, as when a laptop sleeps",
    "stopped": "another thread stopped it",
    "sensor stalled": "its range sensor stalled",
    "emergency stop": "of an emergency stop",
    "reboot": "the robot restarted",
    "low battery": "its battery is flat",
    "motor fault": "of a motor fault",
}
_CANNOT_RACE = (
    "Only a steering model, or a .py file with a driver(frame) function, can race. "
    "Make a model with `bugbot train steering`."
)
_GAVE_UP = np.array(["", "gave up"])


class Decision(NamedTuple):
    """Each part is one value for one robot, or an array for a fleet. Speeds are in percent."""

    steering: Any = 0.0
    speed: Any = 0.0
    slide: Any = 0.0  # to the right
    spin: Any = 0.0  # clockwise, besides the steering
    confidence: Any = 1.0
    gave_up: Any = ""  # or the reason, from WHY

    @classmethod
    def moving(cls, move: str, speed: float, confidence: float = 1.0) -> "Decision":
        """One of the MOVES."""
        forward, right, clockwise = MOVES[move]
        return cls(0.0, forward * speed, right * speed, clockwise * speed, confidence)

    @property
    def motion(self) -> tuple[Any, Any, Any]:
        """Forward, right and clockwise."""
        return self.speed, self.slide, self.spin + spin_for(self.steering, self.speed)


class Driver:
    """A new kind of driver needs only `decide`. This one never moves."""

    ends_at = frozenset(WHY)  # when the robot stops itself for one of these reasons, the driver gives up
    fleet_size = 1024  # robots at once; more take more memory, and are no faster

    def __init__(self, speed: float) -> None:
        self.speed = number("speed", speed, 0, 100)

    def start(self, robot: Robot) -> None:
        """Get ready to drive this robot, or raise BugBotError. Nothing moves yet."""
        self.robot = robot
        self._began: float | None = None

    def start_fleet(self, fleet: "Fleet") -> None:
        """Get ready to drive all of these at once. `decide` is then given arrays."""
        raise BugBotError(_CANNOT_RACE)

    def check_can_race(self) -> None:
        if type(self).start_fleet is Driver.start_fleet:
            raise BugBotError(_CANNOT_RACE)

    def race_world(self, world: "World") -> "World":
        """That world, as this driver needs it for a race."""
        return world

    def close(self) -> None:
        """The drive is over. Let go of whatever was started for it."""

    def look_ahead(self, frame: Any) -> None:
        """This frame will be the next to `decide`. A driver in another process may start on it now."""

    def decide(self, frame: Any) -> Decision:
        return Decision()

    def move(self, decision: Decision) -> None:
        self.robot.drive(*decision.motion, guarded=True)

    def step(self, frame: Frame) -> Decision:
        """Answer one of the robot's frames."""
        if self._began is None:
            self._began, self._gaps = frame.time, self.robot.connection.gaps
        decision = self.decide(frame)
        # The first frames may still tell of a stop from before this drive.
        if frame.stop_reason in self.ends_at and (frame.latched or frame.time - self._began > SETTLING):
            decision = decision._replace(gave_up=frame.stop_reason)
        if self.robot.connection.gaps != self._gaps and "paused" in self.ends_at and not frame.latched:
            decision = decision._replace(gave_up="paused")  # whoever was watching may have gone
        if not decision.gave_up:
            self.move(decision)
        return decision


class NetDriver(Driver):
    """`answer` gives a net's answer to what the robot sees, and its confidence."""

    def __init__(self, answer: Callable[[Any], tuple[Any, Any]], speed: float) -> None:
        super().__init__(speed)
        self.answer = answer


class Watcher(Driver):
    """Leaves the driving to someone else."""

    ends_at = frozenset()

    def move(self, decision: Decision) -> None:
        pass


class FunctionDriver(Driver):
    """A member's own `driver(frame)`, which gives steering, or (steering, speed), or None to give up."""

    def __init__(self, function: Callable[[Any], Any], speed: float) -> None:
        super().__init__(speed)
        self._function = function

    def decide(self, frame: Any) -> Decision:
        answer = read_answer(self._function(frame), self.speed)
        return Decision(*answer) if answer else Decision(gave_up="gave up")


class FileDriver(Driver):
    """The `driver(frame)` in a member's file, which runs afresh for each robot, in a process of its own."""

    fleet_size = 32  # each has its own copy of whatever the file loads

    def __init__(self, path: PathLike, speed: float) -> None:
        super().__init__(speed)
        self._process = DriverProcess(path)

    def start(self, robot: Robot) -> None:
        super().start(robot)
        self._process.start(1, show_prints=True)

    def start_fleet(self, fleet: "Fleet") -> None:
        self._process.start(len(fleet.worlds))

    def look_ahead(self, frame: Any) -> None:
        self._process.ask(frame, self.speed)

    def decide(self, frame: Any) -> Decision:
        if not self._process.is_thinking:
            self.look_ahead(frame)
        steering, speed, gave_up = self._process.answer()
        return Decision(steering, speed, gave_up=_GAVE_UP[gave_up.astype(int)])

    def close(self) -> None:
        self._process.close()


class OnBoard(Driver):
    """A net that drives from the firmware. `twin` is the same net on the laptop, and tells its confidence.

    With `paced`, the robot cannot work that out for itself, so we slow it when the net is in doubt.
    """

    def __init__(self, twin: Driver, packed: bytes, paced: bool = False) -> None:
        super().__init__(twin.speed)
        self.ends_at = twin.ends_at
        self._twin, self._packed, self._paced = twin, packed, paced
        self._checksum = crc32(packed)

    def start(self, robot: Robot) -> None:
        super().start(robot)
        upload(robot.connection, messages.NET, self._packed)

    def decide(self, frame: Any) -> Decision:
        confidence = self._twin.decide(frame).confidence
        return Decision(speed=self.speed * (pace(confidence) if self._paced else 1), confidence=confidence)

    def move(self, decision: Decision) -> None:
        self.robot.let_net_drive(self._checksum, decision.speed)


def as_driver(
    given: Any, speed: float, moves: Mapping[str, str] | None = None, onboard: bool = False
) -> Driver:
    """The driver for a model, a function or the name of a .py file. A Driver is left as it is."""
    if hasattr(given, "make_driver"):
        driver: Driver = given.make_driver(speed, moves or {}, onboard)
        return driver
    if moves or onboard:
        raise BugBotError("Only a net has moves or can run on the robot. Leave out --move and --onboard.")
    if isinstance(given, Driver):
        return given
    if is_driver_file(given):
        return FileDriver(given, speed)
    if not callable(given):
        raise TypeError(
            f'A driver is a function, a file such as "mine.py", or a model such as load("net.json"), '
            f"not {given!r:.60}."
        )
    return FunctionDriver(given, speed)


def pace(confidence: Any) -> Any:
    """The share of the speed for a net to use: all of it when it is sure, and less in doubt."""
    return SLOWEST + (1 - SLOWEST) * np.minimum(confidence / SURE, 1)
