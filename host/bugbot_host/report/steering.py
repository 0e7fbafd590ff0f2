"""What a report says about a steering net."""

from pathlib import Path

import numpy as np

from bugbot.learn.steering.memory import WallMemory
from bugbot.learn.steering.memory_model import MemorySteering
from bugbot.learn.steering.trials import Trial, is_clean
from bugbot.learn.steering_trainer import SteeringResult
from bugbot.pictures.nets import loss_curves
from bugbot.pilot.fleet import drive_fleet
from bugbot_firmware.dimensions import COLUMN_ANGLES, GRID_SIDE, NO_RETURN, SENSOR_AHEAD
from bugbot_sim.drawing import BLUE, FAINT, GREEN, ORANGE, PAGE_WIDTH, RED, Canvas, Line, Mark
from bugbot_sim.fleet import Fleet
from bugbot_sim.world_file import load_world
from bugbot_sim.world_map import world_plot

from . import page
from .page import Html

_MAPS_EACH = 4
_MOMENTS = (85, 55, 30, 12)  # cm from the corner of the built-in cardboard track


def save(result: SteeringResult, path: Path, model_name: str) -> None:
    """The page that `train steering --report` writes."""
    scores = [
        page.score(f"{each.clean} of {len(each.runs)}", f"runs clean: {each.tracks}")
        for each in result.trials
    ]
    drives = [page.section("How it drives", *describe_trials(result.trials))] if result.trials else []
    learnt = page.section("What it learnt", *describe(result))
    page.save(path, f"The steering net {model_name}", page.side_by_side(*scores), *drives, learnt)


def describe_trials(trials: list[Trial]) -> list[Html]:
    return [
        page.picture(
            _paths(trials),
            "Its paths on simulated tracks that it has not seen, with its worst runs first. A run is clean "
            "if it gets far enough, touches nothing and does not give up.",
        )
    ]


def describe(result: SteeringResult) -> list[Html]:
    model = result.model
    line = f"{result.line_in_words} " if result.line else ""
    views = (
        f"It also learnt from {result.views:,} recovery views, made in the simulator. "
        if result.views
        else ""
    )
    parts = [
        page.paragraph(
            f"{line}{views}On a stretch that was held out, its steering differs from the driver's by "
            f"{result.error:.2f}, where always going straight differs by {result.straight_error:.2f}."
        ),
        page.bullets(result.warnings),
        page.picture(
            loss_curves({"training": result.losses}),
            "The loss says how wrong the net is."
            + " It jumps when the net has had a drive, and its own mistakes join the examples."
            * isinstance(model, MemorySteering),
        ),
    ]
    if not isinstance(model, MemorySteering):
        return [*parts, page.picture(*model.weights_picture())] if model.source == "numbers" else parts
    return [
        *parts,
        page.picture(
            _into_a_corner(model),
            "What the memory holds on the way into a corner. Close up, a left corner and a right one look "
            "alike. The dots are the walls that the robot saw earlier, and the gap in them shows the way.",
        ),
        page.picture(*model.weights_picture()),
    ]


def _paths(trials: list[Trial]) -> bytes:
    canvas = Canvas(PAGE_WIDTH, 250 * len(trials) + 30)
    marks = {
        "start": Mark("dot", GREEN),
        "touched a wall": Mark("cross", RED),
        "gave up": Mark("square", ORANGE),
    }
    for trial, row in zip(trials, canvas.box.inset(bottom=30).grid(1, len(trials)), strict=True):
        canvas.text(row.inset(top=14).at(0.5, 0), trial.tracks, size=17)
        worst = sorted(zip(trial.runs, trial.worlds, strict=True), key=lambda each: is_clean(each[0]))
        for (run, world), panel in zip(worst, row.inset(top=26).grid(_MAPS_EACH), strict=False):
            plot = world_plot(canvas, panel.inset(6, 6, 6, 6), world)
            plot.draw(run.path[:, 0], run.path[:, 1], Line(BLUE))
            plot.draw(*world.start[:2], marks["start"])
            if run.crash:
                plot.draw(*run.crash, marks["touched a wall"])
            elif run.stopped_at is not None:
                plot.draw(*run.end, marks["gave up"])
    canvas.legend(canvas.box.inset(bottom=26).at(0.5, 1), marks)
    return canvas.png()


def _into_a_corner(model: MemorySteering) -> bytes:
    world, memory = load_world("cardboard"), WallMemory()
    assert world.track
    fleet, corner = Fleet([world], seed=0), world.track.centre[1]
    canvas = Canvas(PAGE_WIDTH, 390)
    moments = list(zip(_MOMENTS, canvas.box.inset(bottom=30).grid(len(_MOMENTS)), strict=True))
    styles: dict[str, Line | Mark] = {
        "what it sees now": Line(ORANGE, width=1),
        "remembered walls": Mark("dot", BLUE, radius=3),
    }
    for robots in drive_fleet(fleet, model.make_driver(60, {}, False), 300):
        memory.recall(robots)
        if moments and corner[1] - fleet.y <= moments[0][0]:
            cm, panel = moments.pop(0)
            own = Canvas(panel.width - 12, panel.height - 24)
            plot = world_plot(own, own.box, world, corner + np.array([(-26, -100), (58, 26)]))
            facing = np.exp(1j * np.radians(fleet.heading))
            place = fleet.y + 1j * fleet.x
            for cm_seen, angle in zip(robots.readings[0, GRID_SIDE:], np.radians(COLUMN_ANGLES), strict=True):
                ray = place + facing * (
                    SENSOR_AHEAD + np.array([0, cm_seen % NO_RETURN]) * np.exp(1j * angle)
                )
                plot.draw(ray.imag, ray.real, styles["what it sees now"])
            walls = place + facing * memory.walls
            plot.draw(walls.imag, walls.real, styles["remembered walls"])
            plot.draw(fleet.x, fleet.y, Mark("dot", FAINT, GREEN, 11))
            canvas.paste(panel.inset(6, 24, 6, 0), own)
            canvas.text(panel.inset(top=12).at(0.5, 0), f"{cm} cm from the corner")
    canvas.legend(canvas.box.inset(bottom=26).at(0.5, 1), styles)
    return canvas.png()
