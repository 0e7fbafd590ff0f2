"""Running a program in this process, as Python would, so that it has `input()` and `robot.simulator`."""

import atexit
import math
import os
import runpy
import sys
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack, chdir, suppress
from pathlib import Path
from typing import NoReturn

from bugbot.challenges.judge import judging
from bugbot.connection.frame import Frame
from bugbot.errors import BugBotError, MemberFileError, RobotConnectError
from bugbot.member.child import flush_open_files
from bugbot.member.file import allow_neighbours, explain
from bugbot.programs.record import RunOptions, RunRecord, describe
from bugbot.robot import Robot, process
from bugbot.robot.connect import on_connect, stop_after_error
from bugbot.robot.moves import COAST_SECONDS
from bugbot.robot.sketch import plot_file

_LOOK_SECONDS = 0.02
_LAST_WORDS = 1.0  # real seconds for a program's `finally` blocks, once its time is up
_LONG_RUN_SECONDS = 5.0  # real ones, which are many minutes in the simulator
_TIME_IS_UP = "The time that --seconds gave has run out."
_CHALLENGE_IS_OVER = "The challenge's time ran out with the robot unused. Is the program stuck in a loop?"

Say = Callable[[str], object]


def run_here(options: RunOptions, on_verdict: Say, on_notice: Say) -> None:
    """Raises MemberFileError for a mistake in the program. This must be the last thing that the process does.

    The program's threads and `atexit` calls may drive on after its last line, so we sum up as Python exits.
    """
    run, folder = _Run(options, on_notice), Path.cwd()
    plot_file.script = script = options.script.resolve()  # in full, as the program may change folder
    sys.argv = [str(options.script), *options.arguments]
    allow_neighbours(options.script)
    atexit.register(run.sum_up)  # the first to be registered is the last to run
    on_connect.append(run.follow)
    reminder = threading.Timer(_LONG_RUN_SECONDS, run.remind)
    reminder.daemon = True
    reminder.start()
    try:
        with run.judging:
            run.judging.enter_context(judging(on_verdict))
            run.run_script(script)
    except Exception as error:
        run.has_failed = True
        with chdir(folder):
            raise MemberFileError(explain(error, options.script)) from error
    finally:
        atexit.register(run.is_exiting.set)


class _Run:
    def __init__(self, options: RunOptions, on_notice: Say) -> None:
        self.judging = ExitStack()
        self.has_failed = False
        self.is_exiting = threading.Event()
        self._record, self._on_notice = RunRecord(options), on_notice
        self._robots: list[Robot] = []
        self._heard_at = time.monotonic()
        self._was_cut_off = False
        self._limit, self._why = math.inf, _TIME_IS_UP

    def run_script(self, script: Path) -> None:
        try:
            names = runpy.run_path(str(script), run_name="__main__")
            if callable(names.get("driver")) and not self._record.robot:
                self._on_notice(
                    f"This is a driver, and moved no robot. Try: bugbot race {self._record.options.script}"
                )
        except Exception as error:
            has_only_lost_its_robot = self._was_cut_off and isinstance(error, RobotConnectError)
            if not has_only_lost_its_robot:
                stop_after_error()
                raise

    def follow(self, robot: Robot) -> None:
        if self._was_cut_off:  # a new robot must not take the place of the run's trace and picture
            robot.close(self._why)
            raise SystemExit
        try:
            self._record.follow(robot)
        except (BugBotError, OSError) as error:  # it is no mistake of the program's, nor for it to catch
            robot.close()
            self._give_up(error)
        goal, seconds = robot.simulator and robot.simulator.world.goal, self._record.options.seconds
        self._limit = seconds or math.inf
        if goal and not seconds:  # the judge ends a late program sooner, if that ever uses its robot
            self._limit, self._why = self._record.seconds + goal.seconds + 1, _CHALLENGE_IS_OVER
        if goal or seconds:
            is_first = not self._robots
            self._robots = [*(each for each in self._robots if not each.closed), robot]
            robot.connection.on_report += (self._on_report,)
            self._on_report(robot.connection.frame)
            if is_first:  # only now, or a slow start would count as robot time
                threading.Thread(target=self._keep_time, daemon=True).start()

    def remind(self) -> None:
        record = self._record
        if record.robot and record.robot.simulator and self._limit == math.inf and record.seconds > 300:
            self._on_notice(
                f"It is still running, after {record.seconds / 60:.0f} minutes of robot time. "
                "Ctrl-C ends it. To end it sooner next time, add --seconds 60."
            )

    def sum_up(self) -> None:
        record = self._record
        try:
            if record.robot and (simulator := record.robot.simulator):
                with suppress(RobotConnectError):  # a challenge's time limit
                    simulator.set_motors((0.0, 0.0, 0.0, 0.0))
                    simulator.run_until(simulator.now + COAST_SECONDS, lambda: None)
            if record.robot or not self.has_failed:
                record.save()
        except (BugBotError, OSError) as error:
            self._give_up(error)
        words = [self._why] * self._was_cut_off
        if (route := record.in_words(record.seconds)) and not self.has_failed:
            words += [route, "To watch it, add --watch."]
        if words:
            self._on_notice(" ".join(words))

    def _give_up(self, error: Exception) -> NoReturn:
        self._on_notice(f"Error: {describe(error)}")
        _exit_now(1)

    def _on_report(self, frame: Frame) -> None:
        self._heard_at = time.monotonic()
        if self._record.time_is_up or self._was_cut_off:
            self._cut_off()
            raise SystemExit

    def _cut_off(self) -> None:
        """A closed robot cannot be moved again, even by a program that catches every error."""
        self._was_cut_off = True
        process.bar_other_threads()
        threading.excepthook = lambda failure: None
        for robot in self._robots:
            robot.cut_off(self._why)

    def _keep_time(self) -> None:
        """For a program that sleeps or loops, and so hears no reports. Such a pause is robot time too."""
        while (
            not self._was_cut_off and self._record.seconds + time.monotonic() - self._heard_at < self._limit
        ):
            if self.is_exiting.wait(_LOOK_SECONDS):
                return
        with suppress(RobotConnectError, SystemExit):
            self._robots[-1].status()  # a simulator catches up with the pause
        self._cut_off()
        if not self.is_exiting.wait(_LAST_WORDS):
            try:
                self.judging.close()
                atexit._run_exitfuncs()
            finally:
                _exit_now(0)


def _exit_now(code: int) -> NoReturn:
    flush_open_files()
    os._exit(code)
