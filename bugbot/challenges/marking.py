"""Running each member's program several times on a challenge: the work behind `bugbot mark`."""

import os
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

from bugbot.challenges.judge import Judge, Verdict
from bugbot.errors import BugBotError, MemberFileError, WorldFileError
from bugbot.files import PathLike, Paths, each_once
from bugbot.member.program import PATIENCE, SimulatedProgram
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot_sim.challenges import LAYOUTS
from bugbot_sim.errors import WorldError
from bugbot_sim.geometry import Floats
from bugbot_sim.robot import SimulatedRobot
from bugbot_sim.simulator import Simulator
from bugbot_sim.world import World
from bugbot_sim.world_file import load_marked_worlds

RUNS, MOST_RUNS = 5, 100
_MOST_AT_ONCE = 6  # programs; each may have PyTorch in it
_PATH_POINTS = 1000  # kept for each run, or up to twice that
_NO_SIMULATOR = "\nA marked robot has no simulator, like a real one. Use its sensors."


@dataclass(frozen=True)
class MarkedRun:
    seed: int  # of its start, its noise and, in a challenge that varies, its layout
    world: World
    verdict: Verdict
    path: Floats  # rows of x and y


@dataclass(frozen=True)
class Marks:
    """How one program did."""

    file: Path
    runs: list[MarkedRun]

    @property
    def failures(self) -> list[MarkedRun]:
        return [run for run in self.runs if not run.verdict.passed]

    @property
    def passed(self) -> int:
        return len(self.runs) - len(self.failures)

    @property
    def seconds(self) -> float | None:
        """The mean time of the runs that passed."""
        return fmean(run.verdict.seconds for run in self.runs if run.verdict.passed) if self.passed else None

    @property
    def typical_failure(self) -> MarkedRun | None:
        """The first of the commonest kind."""
        counts = Counter(run.verdict.outcome for run in self.failures)
        return max(self.failures, key=lambda run: counts[run.verdict.outcome], default=None)

    def summary(self) -> dict[str, Any]:
        failure = self.typical_failure
        return {
            "name": self.file.stem,
            "file": str(self.file),
            "passed": self.passed,
            "runs": len(self.runs),
            "seconds": self.seconds,
            "reason": failure.verdict.reason if failure else None,
            "failures": [
                {"seed": run.seed, "outcome": run.verdict.outcome, "reason": run.verdict.reason}
                for run in self.failures
            ],
        }


@dataclass(frozen=True)
class MarkSheet:
    world: str  # as it was named
    seed: int
    programs: list[Marks]  # in the order given

    def summary(self) -> dict[str, Any]:
        """Ready for JSON."""
        return {
            "world": self.world,
            "seed": self.seed,
            "programs": [each.summary() for each in self.programs],
        }


def mark(
    world: PathLike, paths: Paths, runs: int = RUNS, seed: int = 0, on_progress: OnProgress = unwatched
) -> MarkSheet:
    """Every program meets the same layouts, starts and noise. One that fails costs only its own marks."""
    if not 1 <= runs <= MOST_RUNS:
        raise BugBotError(f"Each program can have from 1 to {MOST_RUNS} runs, not {runs}.")
    name = os.fspath(world).removeprefix("sim:")
    worlds = _worlds(name, [(seed * MOST_RUNS + run + 1) % 2**32 for run in range(runs)])
    programs = [Marks(_checked(path), []) for path in each_once(paths)]
    cancelled = threading.Event()
    # The simulators all run here, and each takes turns with its program. So one more than the cores is busy.
    pool = ThreadPoolExecutor(min((os.cpu_count() or 1) + 1, _MOST_AT_ONCE))
    try:
        jobs = [pool.submit(_mark_one, marks, worlds, cancelled) for marks in programs]
        while wait(jobs, 0.1).not_done:
            on_progress(Progress("Marking", sum(len(each.runs) for each in programs), runs * len(programs)))
        for job in jobs:
            job.result()
    finally:
        cancelled.set()
        pool.shutdown(cancel_futures=True)
    return MarkSheet(name, seed, programs)


def _worlds(name: str, seeds: list[int]) -> dict[int, World]:
    advice = f"Name a world file with a [goal], or one of: {', '.join(LAYOUTS)}."
    if name.lower().endswith(".py"):
        raise WorldFileError(f"The challenge comes first, before {name}. {advice}")
    try:
        worlds = load_marked_worlds(name, seeds)
    except WorldError as error:
        raise WorldFileError(str(error)) from None
    if not worlds[0].goal:
        raise WorldFileError(f"{name} has no goal, so there is nothing to mark. {advice}")
    return dict(zip(seeds, worlds, strict=True))


def _checked(path: Path) -> Path:
    if path.is_dir():
        raise MemberFileError(f"{path} is a folder. Name the programs in it, as in {path / '*.py'}")
    if not path.is_file():
        raise MemberFileError(f"There is no file {path}. Check its name, and the folder that you are in.")
    return path


def _mark_one(marks: Marks, worlds: dict[int, World], cancelled: threading.Event) -> None:
    """Its runs take turns, as they may write the same files."""
    patience, program = PATIENCE, None
    with ExitStack() as stack:
        for seed, world in worlds.items():
            robot = SimulatedRobot(Simulator(world, seed))
            judge = Judge(robot.simulator)
            if program:
                program.run_again(robot, patience)
            else:
                program = SimulatedProgram(
                    marks.file, robot, lambda printed: None, (), patience, cancelled, repeats=True
                )
                stack.callback(program.end)
            verdict = _run_to_verdict(program, judge)
            if cancelled.is_set():
                return
            if program.stalled:  # waiting as long again in every run would hold the whole club up
                patience = min(PATIENCE, 1 + 2 * program.longest_silence)
            path = judge.path[:: max(len(judge.path) // _PATH_POINTS, 1)] + judge.path[-1:]
            marks.runs.append(MarkedRun(seed, world, verdict, np.array(path)))


def _run_to_verdict(program: SimulatedProgram, judge: Judge) -> Verdict:
    try:
        while program.step() and not judge.verdict:
            pass
    except MemberFileError as error:
        wants_the_truth = "NoneType" in str(error) and "simulator" in str(error)
        return Verdict("error", str(error) + _NO_SIMULATOR * wants_the_truth, judge.seconds)
    verdict = judge.finish()
    if verdict.passed or not program.advice:
        return verdict
    # What bugbot first warned the program of, such as a time.sleep, is often the cause.
    return replace(verdict, reason=f"{verdict.reason} {program.advice[0]}")
