"""What is kept of one run of a program, wherever that program runs."""

from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError
from bugbot.files import check_output, check_writable, explain, write_whole
from bugbot.robot import Robot
from bugbot_sim.trace import is_trace


@dataclass(frozen=True)
class RunOptions:
    script: Path
    arguments: tuple[str, ...] = ()
    seconds: float | None = None  # of robot time
    trace: Path | None = None
    picture: Path | None = None

    def check(self) -> None:
        """Refuse a bad name before the run, and not after."""
        if self.picture:
            from bugbot.pictures.runs import check_picture

            if self.trace and self.trace.resolve() == self.picture.resolve():
                raise BugBotError(f"--trace and --picture both name {self.trace}. Give each its own file.")
            check_picture(self.picture, may_replace=True)
            check_writable(self.picture)
        if self.trace and self.trace.is_file():  # it may also be a pipe, for another program to follow
            check_output(self.trace, "a trace", is_trace)

    def with_full_names(self) -> "RunOptions":
        """They still mean the same files after a program has changed folder."""
        trace, picture = (path and path.absolute() for path in (self.trace, self.picture))
        return replace(self, trace=trace, picture=picture)


class RunRecord:
    """If the program connects more than once, the times add up, and the trace and picture are of the last."""

    def __init__(self, options: RunOptions) -> None:
        self.options = options.with_full_names()
        self.robot: Robot | None = None
        self._earlier = self._latest = 0.0  # seconds
        self._following = ExitStack()

    @property
    def seconds(self) -> float:
        """Robot time, up to the newest report."""
        return self._earlier + self._latest

    @property
    def time_is_up(self) -> bool:
        return self.options.seconds is not None and self.seconds >= self.options.seconds - 1e-6

    def follow(self, robot: Robot) -> None:
        """The program has just connected."""
        self._following.close()
        connection = robot.connection
        began_at = 0.0 if robot.simulator and not robot.simulator.frames else connection.link.now()

        def note_time(frame: Frame) -> None:
            self._latest = max(connection.frame_made_at - began_at, 0.0)

        def stop_noting() -> None:
            connection.on_report = tuple(each for each in connection.on_report if each is not note_time)

        if self.options.trace:
            from bugbot.pilot.loop import tracing  # which needs numpy

            self._following.enter_context(tracing(robot, self.options.trace))
        if self.options.picture:
            robot.truth()  # a shared simulator's world, while it can still be asked
        connection.on_report += (note_time,)
        self._following.callback(stop_noting)
        self.robot, self._earlier, self._latest = robot, self.seconds, 0.0

    def in_words(self, seconds: float) -> str:
        """How far a simulated robot went and what it touched. Only a simulator of ours can tell."""
        return (
            self.robot.route.in_words(seconds - self._earlier) if self.robot and self.robot.simulator else ""
        )

    def save(self) -> None:
        self._following.close()
        if not self.robot and (self.options.picture or self.options.trace):
            raise BugBotError(
                f"{self.options.script} never used a robot, so it has no path to save. Call connect()."
            )
        if self.robot and self.options.picture:
            self.options.check()
            write_whole(self.options.picture, self.robot.picture())


def describe(error: Exception) -> str:
    """A BugBotError, or a failure to write a file, as one message."""
    return explain(error) if isinstance(error, OSError) and error.errno else str(error)
