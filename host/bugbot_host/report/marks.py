"""A mark sheet as a table with the reason for each failure, and as a picture of the runs."""

import math
import textwrap
from collections import defaultdict
from pathlib import Path

from bugbot.challenges.marking import MarkedRun, Marks, MarkSheet
from bugbot_sim.drawing import BLUE, GREEN, INK, RED, Box, Canvas, Line, Mark
from bugbot_sim.world_map import GOAL_FILL, world_plot

from .. import shell
from .race import save_as_new, short_name
from .race_table import shown_name

_WIDTH = 100  # letters
_MOST_PROGRAMS, _MOST_RUNS = 60, 5  # in the picture
_START, _END, _CRASH = Mark("dot", "white", INK, 3.5), Mark("square", INK, radius=3), Mark("cross", RED, INK)
_PASSED, _FAILED = Line(BLUE), Line(RED)
_KEYS: dict[str, Line | Mark] = {
    "goal": Mark("square", GOAL_FILL, GREEN, 7),
    "start": _START,
    "passed": _PASSED,
    "failed": _FAILED,
    "ended here": _END,
    "touched or fell": _CRASH,
}
_CAPTIONS = {"late": "still moving", "missed": "not in the goal", "touched": "touched a wall"}


def marks_table(sheet: MarkSheet) -> str:
    rows = [f"{'Passed':>7} {'Time':>8}  Program"]
    for marks in sheet.programs:
        time = "-" if marks.seconds is None else f"{marks.seconds:.1f} s"
        rows.append(f"{f'{marks.passed}/{len(marks.runs)}':>7} {time:>8}  {shown_name(str(marks.file))}")
    rows += ["", "Time: until the robot came to rest, on average over the runs that passed."]
    for marks in sheet.programs:
        if failure := marks.typical_failure:
            rows += ["", shown_name(str(marks.file)), *_reasons(marks)]
            if failure.verdict.outcome != "error":
                robot = f"sim:{sheet.world}@{failure.seed}"
                again, only_in = shell.command("run", marks.file, "--robot", robot, "--seed", failure.seed)
                where = f", in {only_in}" if only_in else ""
                rows.append(f"  To repeat run {_number(marks, failure)}{where}: {shown_name(again)}")
    return "\n".join(rows)


def _reasons(marks: Marks) -> list[str]:
    """Runs that failed in the same way share the words of the first. Mistakes must match exactly."""
    groups = defaultdict(list)
    for run in marks.failures:
        groups[run.verdict.reason if run.verdict.outcome == "error" else run.verdict.outcome].append(run)
    rows = []
    for first, *others in groups.values():
        label = f"Run {_number(marks, first)}"
        if others:
            label += f" (and likewise {', '.join(str(_number(marks, run)) for run in others)})"
        words, *code = f"{label}: {first.verdict.reason}".splitlines()
        rows += [*textwrap.wrap(shown_name(words), _WIDTH, subsequent_indent="  "), *map(shown_name, code)]
    return [f"  {row}" for row in rows]


def _number(marks: Marks, run: MarkedRun) -> int:
    return [each.seed for each in marks.runs].index(run.seed) + 1


def save_picture(sheet: MarkSheet, path: Path | None = None) -> Path:
    return save_as_new(marks_picture(sheet), path, "marks.png")


def marks_picture(sheet: MarkSheet) -> bytes:
    """A row of maps for each program. Where there is not room for every run, failures are chosen first."""
    programs, runs = sheet.programs[:_MOST_PROGRAMS], min(len(sheet.programs[0].runs), _MOST_RUNS)
    across, side = (2, 150) if len(programs) > 4 else (1, 220)
    down = math.ceil(len(programs) / across)
    shape = max(run.world.size[1] / run.world.size[0] for run in programs[0].runs)
    canvas = Canvas(
        max(across * (runs * side + 30), 820), 72 + down * (side * min(max(shape, 0.3), 1.4) + 56)
    )
    heading = short_name(sheet.world)
    if len(programs) < len(sheet.programs):
        heading += f": the first {len(programs)} of {len(sheet.programs)} programs"
    canvas.text((canvas.box.width / 2, 18), heading, size=17)
    canvas.legend((canvas.box.width / 2, 36), _KEYS)
    for row, marks in zip(canvas.box.inset(top=72).grid(across, down), programs, strict=False):
        title = f"{short_name(str(marks.file))}: {marks.passed} of {len(marks.runs)}"
        canvas.text((row.left + 20, row.top + 14), title, "lm", 17)
        chosen = sorted(marks.runs, key=lambda run: run.verdict.passed)[:runs]
        panels = row.inset(15, 28, 15, 8).grid(runs)
        for panel, run in zip(panels, sorted(chosen, key=lambda run: _number(marks, run)), strict=True):
            _draw_run(canvas, panel.inset(5, 2, 5, 20), run)
            verdict = run.verdict
            what = f"{verdict.seconds:.1f} s" if verdict.passed else _CAPTIONS.get(verdict.outcome)
            x, y = panel.at(0.5, 1)
            canvas.text((x, y - 9), f"{_number(marks, run)}: {what or verdict.outcome}", size=13)
    return canvas.png()


def _draw_run(canvas: Canvas, box: Box, run: MarkedRun) -> None:
    plot, (x, y) = world_plot(canvas, box, run.world), run.path.T
    plot.draw(x, y, _PASSED if run.verdict.passed else _FAILED)
    plot.draw(x[0], y[0], _START)
    plot.draw(x[-1], y[-1], _CRASH if run.verdict.outcome in ("touched", "fell") else _END)
