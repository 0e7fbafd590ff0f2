"""The studio runs a member's program: `start`, `stop`, and news of the kind "program" for program.js."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from bugbot.challenges.judge import Judge
from bugbot.errors import BugBotError
from bugbot.member.file import line_of
from bugbot.member.program import LiveProgram
from bugbot.programs.record import RunOptions, RunRecord, describe
from bugbot.robot import Robot
from bugbot_sim.drawing import round_ticks, span

from .folder import Folder

_MOST_SHOWN = 20_000  # letters; the newest of what it has printed
_NEWS_SECONDS = 0.1
_PRINT_SECONDS = 0.02
_COAST_SECONDS, _JUDGED_COAST_SECONDS = 0.5, 1.5


class RobotHolder(Protocol):
    """What this needs of the `RobotThread`."""

    robot: Robot
    awaits_arming: bool

    def arm(self) -> None: ...
    def switch_to(self, address: str | None, seed: int | None = None) -> None: ...


@dataclass(frozen=True)
class Job:
    options: RunOptions
    address: str | None = None  # the robot that it gets, whichever its connect() asks for
    on_print: Callable[[str], object] = len  # is also given what it prints, from another thread
    seed: int | None = None  # which likewise wins over its own
    stamp: int | None = None  # of its text, so that the editor marks no line of any other
    keeps_to_show: bool = False  # whether it is refused a robot that is not on show, unless that is simulated
    on_address: Callable[[str | None], object] = bool  # is told what `bugbot run` would need as --robot


class ProgramRunner:
    """Use it in the robot's thread, which calls `step` all the time. Each run gets a fresh simulator."""

    def __init__(self, thread: RobotHolder, folder: Folder, tell: Callable[[str, Any], None]) -> None:
        self.news: dict[str, Any] = {}  # all that there is to show of the latest run
        self._thread, self._folder, self._tell = thread, folder, tell
        self._job: Job | None = None
        self._program: LiveProgram | None = None
        self._record: RunRecord | None = None  # until the robot has come to rest
        self._judge: Judge | None = None
        self._output = self._ending = self._error = ""
        self._seconds = 0.0
        self._at_rest_at = self._told_at = 0.0

    @property
    def running(self) -> bool:
        return self._program is not None

    def start(self, job: Job) -> None:
        """It does nothing while a program runs, so a double click is harmless."""
        if self.running:
            return
        self.close()
        self._job, self._output, self._ending, self._error, self._seconds = job, "", "", "", 0.0
        robot = self._robot = self._thread.robot
        self._on_show = robot.address  # which a connect() that names no robot gets
        on_usb = ("usb", f"usb:{robot.name}") if robot.connection.link.exclusive else ()
        self._its_names = [name.lower() for name in (robot.address, *on_usb)]
        job.on_address(job.address)
        try:
            if robot.simulator or robot.closed:  # for one that is lost, this says so
                self._thread.arm()
            elif self._thread.awaits_arming or robot.status().latched:  # someone may have had a reason
                raise BugBotError('The robot is stopped. Press "Let it move again", and then Run.')
            robot.start_picture()
            options = job.options
            self._program = LiveProgram(options.script, robot, self._print, options.arguments, self._connect)
            self._record = RunRecord(options)
        except (BugBotError, OSError) as error:
            self._error = describe(error)
        self._tell_news()

    def stop(self, why: str = "It was stopped.") -> None:
        """Stop the robot, and end the program whatever it is doing. Such a run is not judged."""
        self._judge = None
        self._end(why)

    def close(self) -> None:
        """Stop, and save the trace and the picture without waiting for the robot to come to rest."""
        self.stop()
        self._sum_up()

    def step(self) -> None:
        """It takes a few ms while a program runs, and otherwise none."""
        if self._program and self._record:
            self._step(self._program, self._record)
            if time.monotonic() - self._told_at > _NEWS_SECONDS:
                self._tell_news()
        elif self._record and time.monotonic() > self._at_rest_at:
            self._thread.robot.status()  # a simulator catches up
            self._sum_up()

    def _tell_news(self) -> None:
        if not self._job:
            return
        robot, self._told_at = self._robot, time.monotonic()
        script = self._job.options.script
        self.news = {
            "name": script.name,
            "running": self.running,
            "seconds": self._seconds,
            "output": self._output,
            "plots": [_chart(name, series.points) for name, series in robot.sketch.plots.items()],
            "drawings": [layer._asdict() for layer in robot.drawings()],
            "ending": self._ending,
            "error": self._folder.shorten_mistake(self._error),
            "stamp": self._job.stamp,
            "line": line_of(self._error, str(script)),
        }
        self._tell("program", self.news)

    def _end(self, why: str) -> None:
        program, self._program = self._program, None
        if program:
            program.end()
            self._ending = why
            self._at_rest_at = time.monotonic() + (_JUDGED_COAST_SECONDS if self._judge else _COAST_SECONDS)
            self._tell_news()

    def _step(self, program: LiveProgram, record: RunRecord) -> None:
        try:
            if self._thread.robot is not self._robot:
                self.stop("It was stopped, as the robot has changed.")
            elif record.time_is_up:
                self._end("Its time ran out.")
            elif self._judge and self._judge.time_is_up:
                self._end("")
            elif not program.step():
                self._end("It has finished.")
        except (BugBotError, OSError) as error:
            self._error = describe(error)
            if "NoneType" in self._error and "simulator" in self._error:
                self._error += (
                    "\nA watched program has no robot.simulator. Use robot.truth(), or its sensors."
                )
            self.stop("")
        self._seconds = record.seconds

    def _connect(self, asked: str | None, seed: int | None) -> Robot:
        """The program has called connect(). One that asks for the simulator must not get a real robot."""
        assert self._job and self._record
        address = self._address_for(self._job, asked)
        self._job.on_address(address if self._job.address or address != asked else None)
        if _kind(address) == "sim" or address not in (self._robot.address, self._job.address):
            self._thread.switch_to(address, seed if self._job.seed is None else self._job.seed)
        robot = self._robot = self._thread.robot
        robot.truth()
        self._record.follow(robot)
        simulator = robot.simulator
        self._judge = Judge(simulator) if simulator and simulator.world.goal else None
        return robot

    def _address_for(self, job: Job, asked: str | None) -> str:
        if job.address:
            if asked and asked != job.address.partition("@")[0]:
                self._print(f"The program asks for {asked!r}, but this is {job.address}.\n")
            return job.address
        if asked and (_kind(asked) in ("sim", "replay") or not job.keeps_to_show):
            return asked
        if asked and asked.lower() not in self._its_names:
            raise BugBotError(
                f"{job.options.script} asks for {asked!r}, which is not the robot on show. "
                'Write connect() for that one, or connect("sim:track") for a simulator.'
            )
        return self._on_show

    def _print(self, text: str) -> None:
        assert self._job
        self._output = (self._output + text)[-_MOST_SHOWN:]
        self._job.on_print(text)
        time.sleep(_PRINT_SECONDS)  # so a loop's prints come in batches, and cannot crowd out the robot

    def _sum_up(self) -> None:
        record, judge, self._record, self._judge = self._record, self._judge, None, None
        if not (record and self._job):
            return
        verdict = str(judge.finish(coast_seconds=0)) if judge else ""
        self._ending = " ".join(filter(None, (self._ending, record.in_words(self._seconds), verdict)))
        try:
            record.save()
        except (BugBotError, OSError) as error:
            self._error = self._error or describe(error)
        self._tell_news()
        self._job.on_print("".join(f"{each}\n" for each in (self._error, self._ending) if each))


def _kind(address: str) -> str:
    return address.lower().partition(":")[0]


def _chart(name: str, points: list[tuple[float, float]]) -> dict[str, Any]:
    seconds, values = zip(*points, strict=True)
    limits = span(values)
    ticks = [(value, f"{value:g}") for value in round_ticks(limits, 4)]
    return {"name": name, "x": seconds, "y": values, "yRange": limits, "ticks": ticks}
