"""Timing rivals fairly, and judging the result."""

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple


class Job(NamedTuple):
    """`work` is timed. `check` is then given its result, and says whether the work was really done."""

    work: Callable[[], Any]
    check: Callable[[Any], Any]
    steps: int = 1  # the steps or calls in one `work`


def best_times(
    jobs: Mapping[str, Job], rounds: int = 7, clock: Callable[[], float] = time.process_time
) -> dict[str, float]:
    """Each job's least seconds a step. They take turns, so that they meet the same load."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(rounds):
        for name, job in jobs.items():
            began = clock()
            result = job.work()
            times[name].append((clock() - began) / job.steps)
            if not job.check(result):
                raise RuntimeError(f"{name} did not do the work that was timed.")
    return {name: min(each) for name, each in times.items()}


def faster(work: str, times: Mapping[str, float], must: float, goal: float, ours: str = "bugbot") -> str:
    """A row for being so many times as fast as the fastest peer."""
    peer = min((name for name in times if not name.startswith("bugbot")), key=times.__getitem__)
    ratio = times[peer] / times[ours]
    verdict = "goal" if ratio >= goal else "must" if ratio >= must else "NEITHER"
    against, aims = (
        f"{peer}, {duration(times[peer])}",
        f"{must:g}x/{goal:g}x" if must < goal else f"{goal:g}x",
    )
    return row(work, duration(times[ours]), against, f"{ratio:.2f}x", aims, verdict)


def within(work: str, ours: float, peer: str, theirs: float, bound: float) -> str:
    """A row for a goal of taking at most `bound` times as long as something plainer."""
    ratio = ours / theirs
    against = f"{peer}, {duration(theirs)}"
    return row(work, duration(ours), against, f"{1 / ratio:.2f}x", f"{1 / bound:g}x", met(ratio <= bound))


def met(is_met: bool) -> str:
    return "goal" if is_met else "NEITHER"


def skipped(work: str, needs: str) -> str:
    return row(work, "", "", "", "", f"not measured: needs {needs}")


def row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def duration(seconds: float) -> str:
    size, unit = (1e-6, "us") if seconds < 1e-3 else (1e-3, "ms") if seconds < 1 else (1, "s")
    return f"{seconds / size:.3g} {unit}"
