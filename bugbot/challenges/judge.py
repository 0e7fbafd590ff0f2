"""Whether a run met its world's goal, or why not. `bugbot run` and `bugbot mark` both ask this judge."""

from __future__ import annotations

import atexit
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from bugbot.errors import RobotConnectError
from bugbot.robot import Robot
from bugbot.robot.connect import on_connect
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, RADIUS
from bugbot_firmware.motion import shortest_turn

if TYPE_CHECKING:
    from bugbot_sim.simulator import Simulator

STILL_SPEED, STILL_SPIN = 0.5, 5.0  # cm and degrees a second, below which the robot is at rest
_STILL_SECONDS = 0.1  # for so long, as a robot that rocks to and fro is still for an instant
_COAST_SECONDS = 1.5
_LONGEST_STEP = 2 * FULL_SPEED / FRAME_RATE  # cm in a frame; no robot drives further
_SIDES = ("ahead of it", "on its right", "behind it", "on its left")


@dataclass(frozen=True)
class Verdict:
    outcome: str  # passed, touched, fell, lifted, late, missed, or error for a mistake in the program
    reason: str  # why it did not pass, as sentences; empty if it did
    seconds: float  # when the robot came to rest, or when it failed

    @property
    def passed(self) -> bool:
        return self.outcome == "passed"

    def __str__(self) -> str:
        if self.passed:
            return f"Challenge met. The robot came to rest at {self.seconds:.1f} s."
        return f"Challenge not met. {self.reason}"


class Judge:
    """Watches a simulator from now on. `verdict` is set by a touch, by the time limit, or by `finish`.

    Times count from `began_at`, on the simulator's clock.
    """

    def __init__(self, simulator: Simulator, began_at: float = 0.0) -> None:
        assert simulator.world.goal
        self.goal = simulator.world.goal
        self.verdict: Verdict | None = None
        self.path = [simulator.pose[:2]]  # up to the verdict
        self._simulator, self._pose, self._began_at = simulator, simulator.pose, began_at
        self._moved_at: float | None = None
        self._in_goal_at: float | None = None
        simulator.watchers.append(self._watch)

    @property
    def seconds(self) -> float:
        return self._simulator.now - self._began_at

    @property
    def time_is_up(self) -> bool:
        return self.seconds >= self.goal.seconds - 1e-9

    def finish(self, coast_seconds: float = _COAST_SECONDS) -> Verdict:
        """The program has ended, so the motors are off. The robot is judged where it rolls to a stop."""
        simulator = self._simulator
        if not self.verdict:
            simulator.set_motors((0.0, 0.0, 0.0, 0.0))
            simulator.run_until(simulator.now + coast_seconds, lambda: None)
        self.verdict = self.verdict or self._judge_the_place()
        return self.verdict

    def _watch(self) -> None:
        if self.verdict:
            return
        before, pose, now = self._pose, self._simulator.pose, self.seconds
        step, turn = math.dist(before[:2], pose[:2]), abs(shortest_turn(pose[2] - before[2]))
        self._pose = pose
        self.path.append(pose[:2])
        if step > STILL_SPEED / FRAME_RATE or turn > STILL_SPIN / FRAME_RATE:
            self._moved_at = now
        if not self._way_to_goal():
            self._in_goal_at = now
        if step > _LONGEST_STEP:
            self.verdict = Verdict("lifted", f"The robot was picked up at {now:.1f} s. It must drive.", now)
        elif self._simulator.touching:
            why = f"It touched a wall {self._side_of_wall()} at {now:.1f} s, at {self._place()}."
            self.verdict = Verdict("touched", why, now)
        elif self._simulator.fallen:
            self.verdict = Verdict("fell", f"It fell off the desk at {now:.1f} s, at {self._place()}.", now)
        elif self.time_is_up:
            self.verdict = self._judge_the_place()

    def _judge_the_place(self) -> Verdict:
        now, way, limit = self.seconds, self._way_to_goal(), f"{self.goal.seconds:g} s"
        where = f"at {self._place()}, {self._directions(way)}"
        if self._moved_at is not None and now - self._moved_at < _STILL_SECONDS:
            why = f"The time limit of {limit} ran out while it was still moving, "
            return Verdict("late", why + (f"{where}." if way else "inside the goal. Stop there sooner."), now)
        if not way:
            return Verdict("passed", "", self._moved_at or 0.0)
        why = f"It never moved, and stayed {where}." if self._moved_at is None else f"It stopped {where}."
        if self._in_goal_at is not None:
            why += f" It had been in the goal at {self._in_goal_at:.1f} s."
        if self.time_is_up:
            why += f" The time limit of {limit} ran out."
        return Verdict("missed", why, self._moved_at or 0.0)

    def _way_to_goal(self) -> complex:
        """From the robot's centre to the nearest part of the goal, as x + 1j * y. Inside it, 0."""
        (x, y, _), (left, right), (near, far) = self._pose, self.goal.x, self.goal.y
        return complex(min(max(x, left), right) - x, min(max(y, near), far) - y)

    def _directions(self, way: complex) -> str:
        side = _SIDES[round((math.degrees(math.atan2(way.real, way.imag)) - self._pose[2]) / 90) % 4]
        return f"with the goal {max(abs(way), 0.1):.1f} cm away, {side}"

    def _side_of_wall(self) -> str:
        x, y, heading = self._pose

        def room(quarter: int) -> float:
            angle, reach = math.radians(heading + 90 * quarter), RADIUS / 2
            world = self._simulator.world
            return float(world.clearance(x + reach * math.sin(angle), y + reach * math.cos(angle)))

        return _SIDES[min(range(4), key=room)]

    def _place(self) -> str:
        return f"({self._pose[0]:.0f}, {self._pose[1]:.0f})"


class _TimeIsUpError(RobotConnectError):
    pass


@contextmanager
def judging(say: Callable[[str], object]) -> Iterator[None]:
    """Round a program that runs in this process. If it connects to a challenge, `say` gets the verdict.

    At the time limit the robot's link breaks, which ends the program.
    """
    runs: list[tuple[Robot, Judge]] = []  # each connect() starts one, and the last counts
    our_threads, report_error = set(threading.enumerate()), threading.excepthook

    def start(robot: Robot) -> None:
        if robot.simulator and robot.simulator.world.goal:
            runs.append((robot, Judge(robot.simulator)))
            robot.simulator.watchers.append(partial(_end_if_late, runs[-1][1]))
            threading.excepthook = lambda how: None if how.exc_type is _TimeIsUpError else report_error(how)

    def give_verdict() -> None:
        on_connect.remove(start)
        for robot, judge in runs[-1:]:
            with suppress(_TimeIsUpError):
                (robot.let_go if judge.time_is_up else robot.close)()
                judge.finish()
            say(str(judge.verdict))

    on_connect.append(start)
    try:
        with suppress(_TimeIsUpError):
            yield
    except SystemExit:
        give_verdict()
        raise
    except BaseException:
        on_connect.remove(start)
        raise
    if any(not thread.daemon for thread in set(threading.enumerate()) - our_threads):
        atexit.register(give_verdict)  # they may still be driving
    else:
        give_verdict()


def _end_if_late(judge: Judge) -> None:
    if judge.time_is_up:
        raise _TimeIsUpError("The challenge's time limit has run out.")
