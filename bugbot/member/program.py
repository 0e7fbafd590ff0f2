"""Running a member's whole program in a process of its own, on a robot that this process holds.

Only the robot's own protocol crosses to it. `program_child.py` is the other half.

    with LiveProgram("square.py", robot, on_print) as program:
        while program.step():
            show(robot.status())
"""

from __future__ import annotations

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Event
from time import monotonic
from typing import TYPE_CHECKING, Any, Self

from bugbot.connection import Connection
from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, MemberFileError, RobotConnectError
from bugbot.files import PathLike
from bugbot.member import program_child
from bugbot.member.parent_links import CONNECT, END_RUN, WIRE
from bugbot.member.process import MOST_PRINTED, MemberProcess
from bugbot.member.program_child import ADVICE, AGAIN, FINISHED, SKETCH, STARTED
from bugbot.robot import Robot
from bugbot_firmware import messages, ticks
from bugbot_firmware.switchboard import Caller, Switchboard

if TYPE_CHECKING:
    from bugbot_sim.robot import SimulatedRobot

PATIENCE = 8.0  # seconds that a simulated robot waits for its program, not counting imports
_MOST_WAIT = 180.0  # counting them
_MOST_BEHIND = 4  # times that patience, by which a program may lag behind a real robot's pace
_LAST_WORDS = 0.5  # seconds for a run that is cut short to end, before its process is replaced
_MOST_ADVICE = 20
_WINDOW = 8

_HUNG = (
    "It was stuck here, and left the robot waiting. A loop must read a sensor or call wait() each time "
    "round. If this is slow work such as training, do it in another file, and only load the result here."
)
_TOO_SLOW = "It is too slow to drive a robot. Move slow work out of its loop, or add wait(0.1) to the loop."

OnPrint = Callable[[str], object]


class Program(ABC):
    """It starts at once. `on_print` is called from another thread.

    Whatever address its `connect()` names, it gets our robot. `advice` is what bugbot has warned it of.
    """

    most_printed = MOST_PRINTED

    def __init__(self, path: PathLike, on_print: OnPrint, settings: tuple[Any, ...]) -> None:
        """`settings`: its arguments, the robot's address, its folder if live, and whether it repeats."""
        self._path, self._on_print, self._settings = Path(path), on_print, settings
        self._can_repeat = False  # whether the process has finished a run, and waits for another
        self.running = True
        self._start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def step(self) -> bool:
        """Let it get a little further. False once it has ended; a mistake raises MemberFileError."""
        try:
            if self.running:
                self._step()
        except BaseException:
            self.end()
            raise
        return self.running

    def end(self) -> None:
        """Stop the robot at once, and then end the program, whatever it is doing."""
        was_running, self.running, self._can_repeat = self.running, False, False
        try:
            if was_running:
                self._stop_robot()
        finally:
            self._process.close()

    def _start(self) -> None:
        if self._can_repeat:
            self._process.send(AGAIN)
        else:
            self._process: MemberProcess = MemberProcess(
                program_child.__name__, self._path, self._on_print, self.most_printed
            )
            self._process.send(self._settings)
        self.advice: list[str] = []
        self.running, self._can_repeat = True, False

    def _take(self, message: Any) -> None:
        try:
            kind, *details = message
            if kind == WIRE:
                self._hear(*details)
            elif kind == ADVICE and len(self.advice) < _MOST_ADVICE:
                self.advice.append(f"{details[0]!s:.400}")
            elif kind == FINISHED and details[0]:
                self.running, self._can_repeat = False, True
                self._stop_robot()
            elif kind == FINISHED:
                self.end()
            else:
                self._take_other(kind, *details)
        except BugBotError:
            raise
        except (TypeError, ValueError, IndexError) as error:
            raise self._process.interrupt("It sent something that the robot does not understand.") from error

    def _take_other(self, kind: str, *details: Any) -> None:  # noqa: B027
        """A message that only one kind of program sends."""

    @abstractmethod
    def _step(self) -> None: ...

    @abstractmethod
    def _hear(self, *details: Any) -> None: ...

    @abstractmethod
    def _stop_robot(self) -> None: ...


class SimulatedProgram(Program):
    """In its own folder, and on a simulator's clock, as fast as it goes. One step is a frame at most.

    The program's `time.sleep` and `time.time` follow that clock, and its thinking takes none of it. So a
    seeded run repeats however busy the laptop is. After `patience` real seconds of silence it has hung.
    """

    def __init__(
        self,
        path: PathLike,
        robot: SimulatedRobot,
        on_print: OnPrint,
        arguments: Sequence[str] = (),
        patience: float = PATIENCE,
        cancelled: Event | None = None,
        repeats: bool = False,
    ) -> None:
        """With `repeats`, the process waits for `run_again`, and so may not run the program's `atexit`."""
        super().__init__(path, on_print, (list(arguments), "sim", None, repeats))
        self._cancelled = cancelled
        self._drive(robot, patience)

    def run_again(self, robot: SimulatedRobot, patience: float) -> None:
        """End this run, and start one with fresh globals and neighbours; in a new process, if need be."""
        if self.running:
            self._stop_robot()
            self._process.send(END_RUN)
            give_up_at = monotonic() + _LAST_WORDS
            with suppress(MemberFileError):
                while not self._can_repeat and monotonic() < give_up_at:
                    self._can_repeat = self._process.poll(0.01) == (FINISHED, True)
        if not self._can_repeat:
            self.end()
        self._start()
        self._drive(robot, patience)

    def _drive(self, robot: SimulatedRobot, patience: float) -> None:
        self.stalled = False  # whether it was ended for being stuck or slow
        self.longest_silence = 0.0  # real seconds, of those that it came back from
        self._robot, self._patience = robot, patience
        self._replies = bytearray()
        self._caller = Caller(self._replies.extend, _WINDOW)
        self._began_at = robot.simulator.now
        self._has_started = False
        self._behind = 0.0

    def _step(self) -> None:
        asked_at, robot_time = monotonic(), self._robot.simulator.now
        patience = self._patience if self._has_started else _MOST_WAIT  # Python's own start is not its fault
        try:
            message = self._process.receive(patience, _MOST_WAIT, _HUNG, self._cancelled)
        except MemberFileError as error:
            self.stalled = _HUNG in str(error)
            raise
        self._has_started |= message == (STARTED,)
        silence = monotonic() - asked_at
        self.longest_silence = max(self.longest_silence, silence)
        self._take(message)
        self._behind += min(silence, patience, self._patience) - (self._robot.simulator.now - robot_time)
        if self.running and self._behind > _MOST_BEHIND * self._patience:
            self.stalled = True
            raise self._process.interrupt(_TOO_SLOW)

    def _hear(self, *sent: Any) -> None:
        robot, latest = self._robot, self._robot.simulator.next_frame_at
        for time, data in sent:
            robot.run_until(min(latest, self._began_at + time))
            robot.firmware.hear(self._caller, data, robot.milliseconds())
        self._process.send(bytes(self._replies))
        self._replies.clear()

    def _stop_robot(self) -> None:
        self._robot.firmware.hang_up(self._caller, self._robot.milliseconds())


class LiveProgram(Program):
    """On the wall clock, with a real robot or a simulator that was connected with `real_time=True`.

    `robot` goes on showing its frames, and its `emergency_stop()` holds the program's motion too. Use it
    from the thread that calls `step`, and call that at least every 20 ms. A step takes a few ms.

    It works in our folder, and its plots and drawings arrive in `robot.sketch`. `on_connect` is told the
    address and seed of each `connect()`, and gives the robot to use from then on.
    """

    most_printed = sys.maxsize

    def __init__(
        self,
        path: PathLike,
        robot: Robot,
        on_print: OnPrint,
        arguments: Sequence[str] = (),
        on_connect: Callable[[str | None, int | None], Robot] | None = None,
    ) -> None:
        robot.let_go()
        super().__init__(path, on_print, (list(arguments), robot.address, os.getcwd(), False))
        self._robot, self._on_connect = robot, on_connect
        self._relay = _Relay(robot.connection, self._process.send)

    def _step(self) -> None:
        self._robot.connection.listen(0)
        if message := self._process.poll(0.002):
            self._take(message)

    def _take_other(self, kind: str, *details: Any) -> None:
        if kind == SKETCH:
            self._robot.sketch.unpack(*details)
        elif kind == CONNECT and self._on_connect:
            self._relay.close()
            self._robot = self._on_connect(*details)
            self._relay = _Relay(self._robot.connection, self._process.send)

    def _hear(self, *sent: Any) -> None:
        for data in sent:
            self._relay.pass_on(data)

    def _stop_robot(self) -> None:
        self._relay.close()


class _Relay(Switchboard):
    """To the program, this is the robot. It never makes up or repeats a command, so the deadman holds."""

    def __init__(self, robot: Connection, write: Callable[[bytes], object]) -> None:
        super().__init__()
        self._robot, self._caller = robot, Caller(write, _WINDOW)
        self._boot = robot.greeting["boot"]
        self._questions: dict[int, tuple[int, int, int]] = {}  # by our number: its kind, number and time
        robot.on_report += (self._on_report,)
        robot.on_answer = self._on_answer

    def pass_on(self, data: bytes) -> None:
        self.hear(self._caller, data, ticks.from_seconds(self._robot.link.now()))

    def close(self) -> None:
        self._robot.on_report = tuple(each for each in self._robot.on_report if each != self._on_report)
        self._robot.on_answer = None
        self.hang_up(self._caller, 0)

    def describe(self) -> dict[str, object]:
        return self._robot.greeting | {"piece": self._robot.piece}

    def obey(self, caller: Caller, kind: int, number: int, payload: bytes, stamp: int, now: int) -> None:
        ours = self._robot.forward(kind, stamp, payload)
        if kind & messages.PLEASE_ANSWER:
            self._questions[ours] = kind, number, now

    def driver_left(self, now: int) -> None:
        with suppress(RobotConnectError):  # then the deadman does the stopping
            self._robot.start_again()  # which stops the motors, and frees the robot's own lease

    def _on_report(self, frame: Frame) -> None:
        now = ticks.from_seconds(self._robot.frame_made_at)
        if self._boot != self._robot.greeting["boot"]:  # the program must greet again, and so find that out
            self._boot, self.driver = self._robot.greeting["boot"], None
            self.hang_up(self._caller, now)
        self.publish(frame.state_and_ranges, now)

    def _on_answer(self, ours: int, answer: bytes) -> None:
        if question := self._questions.pop(ours, None):
            self._caller.answer(*question, answer)
