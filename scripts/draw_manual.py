"""Remake the pictures in docs/term/, and the README's docs/lap.gif and docs/studio.png.

    python scripts/draw_manual.py            # all of them, in a few minutes
    python scripts/draw_manual.py lap races  # or only those that these functions draw

All but three diagrams come from real runs of the guide's own programs. Look at each before you commit it.
"""

import io
import math
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import Page, expect, sync_playwright

import bugbot
from bugbot import alvinn
from bugbot.league import choose_worlds, load_racers, run_league
from bugbot_firmware.dimensions import COLUMN_ANGLES, FRAME_RATE, GRID_SIDE, NO_RETURN, SENSOR_AHEAD
from bugbot_host.report.alvinn_pictures import gallery, spread_out
from bugbot_host.report.race import league_picture
from bugbot_sim.drawing import BLUE, GREY, INK, ORANGE, Canvas, Line, Mark
from bugbot_sim.world_map import draw_robot, world_plot

DOCS = Path(__file__).resolve().parent.parent / "docs"
TERM = DOCS / "term"
BUGBOT = [sys.executable, "-m", "bugbot_host"]
LAP_WIDTH, LAP_FRAMES_SKIPPED, LAP_TIMES_FASTER = 640, 6, 8

Point = tuple[float, float]


# Doing what a member does


def save_the_guides_programs() -> None:
    for page in TERM.glob("*.md"):
        for text, name in re.findall(r"```\w+\n(# (\S+)\n.*?)```", page.read_text("utf-8"), re.DOTALL):
            Path(name).write_text(text)


@cache  # so that a file which several pictures need is made once
def run(command: str) -> None:
    subprocess.run([*BUGBOT, *command.split()], check=True, stdout=subprocess.DEVNULL)


def train_steering_nets() -> None:
    run("record perfect.mcap --driver teacher --robot sim:track --seed 1")
    run("train steering perfect.mcap -o copy.json --recipe copy")
    run("train steering perfect.mcap -o mine.json")


@contextmanager
def studio(world: str, *files: str) -> Iterator[Page]:
    """The studio's page, on a folder that has just those files."""
    folder = tempfile.mkdtemp(dir=".")
    for file in files:
        shutil.copy(file, folder)
    command = [*BUGBOT, "studio", "--no-browser", "--seed", "1", "--robot", f"sim:{world}"]
    with (
        subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server,
        sync_playwright() as playwright,
    ):
        try:
            assert server.stdout
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(server.stdout.readline().strip())
            expect(page.locator("#battery")).to_contain_text("%")
            yield page
        finally:
            server.terminate()


def save(picture: bytes | str, path: Path, width: int = 1000) -> None:
    """A PNG, or a file that holds one, no wider than that and in few colours, to keep it small."""
    image = Image.open(io.BytesIO(picture) if isinstance(picture, bytes) else picture).convert("RGB")
    image.thumbnail((width, image.height), Image.Resampling.LANCZOS)
    image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=3).save(path, optimize=True)


# Pictures that the commands draw


def programs() -> None:
    run("run first.py --seed 1 --picture first.png")
    save("first.png", TERM / "01-corner.png")
    run("run brake.py --seed 1 --picture brake.png")
    save("brake.png", TERM / "02-brake.png")
    run("challenge signs --start")
    run("train classifier signs.csv -o signs.json")
    run("mark signs reader.py --picture marks.png")
    save("marks.png", TERM / "04-signs.png")


def races() -> None:
    """Each shows two tracks from the page's race, on which the loser came to grief."""
    train_steering_nets()
    for name, entrants, hard in [
        ("05-race.png", ["calm.py", "eager.py"], False),
        ("06-race.png", ["mine.json", "copy.json"], True),
    ]:
        league = run_league(load_racers(entrants), choose_worlds(hard=hard))
        winner, loser = (standing.runs for standing in league.standings)
        lost = [track for track, each in enumerate(loser) if each.outcome in ("crashed", "stopped")]
        tracks = [track for track in lost if winner[track].clean][:2]
        standings = [replace(each, runs=[each.runs[track] for track in tracks]) for each in league.standings]
        shown = replace(league, standings=standings, worlds=[league.worlds[track] for track in tracks])
        save(league_picture(shown), TERM / name, 900)


def roads() -> None:
    sets = alvinn.simulated_sets()
    net = alvinn.train(sets.train, sets.cv, alvinn.Recipe()).best_cv_net
    answers = alvinn.answer(net, sets.train, familiar=sets.train)
    save(gallery(sets.train, spread_out(sets.train, 6), answers), TERM / "08-roads.png")


def lap() -> None:
    """One lap of cardboard, with the lower row's rays as the sensor measured them."""
    train_steering_nets()
    with bugbot.connect("sim:cardboard", seed=1) as robot:
        simulator, poses, readings = robot.simulator, [], []
        assert simulator and simulator.world.track

        def note(frame: bugbot.Frame, confidence: float) -> None:
            poses.append(simulator.pose)
            readings.append(frame.readings[GRID_SIDE:])

        bugbot.pilot.drive(robot, bugbot.load("mine.json"), seconds=90, speed=80, on_frame=note)
    world, (x, y, heading) = simulator.world, np.transpose(poses)
    away = np.hypot(x - x[0], y - y[0])
    end = 30 * FRAME_RATE + int(away[30 * FRAME_RATE :].argmin())  # where it is back at the start
    assert away[end] < 15, "It did not finish the lap."

    frames = []
    for now in range(0, end, LAP_FRAMES_SKIPPED):
        canvas = Canvas(LAP_WIDTH, LAP_WIDTH * world.size[1] / world.size[0])
        plot = world_plot(canvas, canvas.box.inset(4, 4, 4, 4), world)
        plot.draw(x[: now + 1], y[: now + 1], Line(BLUE, width=2.5))
        eye = step((x[now], y[now]), heading[now], SENSOR_AHEAD)
        for angle, reading in zip(COLUMN_ANGLES, readings[now], strict=True):
            if reading < NO_RETURN:
                tip = step(eye, heading[now] + angle, reading)
                plot.draw([eye[0], tip[0]], [eye[1], tip[1]], Line(ORANGE, width=1.2))
                plot.draw(tip[0], tip[1], Mark("dot", ORANGE, radius=2.5))
        draw_robot(plot, x[now], y[now], heading[now])
        frames.append(canvas.finished())
    palette = frames[len(frames) // 2].quantize(32, Image.Quantize.MAXCOVERAGE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    milliseconds = 1000 * LAP_FRAMES_SKIPPED / FRAME_RATE / LAP_TIMES_FASTER
    first.save(DOCS / "lap.gif", save_all=True, append_images=rest, duration=milliseconds, loop=0)


def step(start: Point, heading: float, length: float) -> Point:
    angle = math.radians(heading)
    return start[0] + length * math.sin(angle), start[1] + length * math.cos(angle)


# Pictures of the studio


def sensor() -> None:
    with studio("lesson") as page:
        page.wait_for_timeout(1000)
        save(page.locator("#eyes").screenshot(), TERM / "02-sensor.png")


def driving() -> None:
    train_steering_nets()
    with studio("cardboard", "mine.json") as page:
        page.locator("#net-drives").get_by_role("combobox").click()
        page.get_by_role("option", name="mine.json").click()
        page.locator("#speed").fill("80")
        page.click("#hand-over")
        page.wait_for_timeout(21_000)
        save(page.screenshot(), DOCS / "studio.png", 1366)


def practice() -> None:
    train_steering_nets()
    with studio("track", "mine.json") as page:
        for button in ("#tab-Train", "#kind-practice", "#new-reward_goes_wrong"):
            page.click(button)
        expect(page.locator("#practice-reward")).to_contain_text(".py")
        page.click("#practise")
        expect(page.locator("#verdict")).to_contain_text("Saved as")
        page.wait_for_timeout(1000)
        save(page.locator("#panel-Train").screenshot(), TERM / "09-practice.png")


def race_night() -> None:
    train_steering_nets()
    with studio("track", "mine.json", "copy.json", "rule.py", "eager.py") as page:
        for button in ("#tab-Race", "#race-All-program", "#race"):
            page.click(button)
        expect(page.locator("#race-title")).to_contain_text("Track 1")
        page.locator("#race-time").fill("30")
        page.wait_for_timeout(2000)
        save(page.locator("#panel-Race").screenshot(), TERM / "10-race.png")


# Diagrams, in which y runs down the page


def line(*points: Point, colour: str = INK, width: float = 4) -> str:
    corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def disc(middle: Point, radius: float, colour: str = BLUE) -> str:
    return f'<circle cx="{middle[0]:.0f}" cy="{middle[1]:.0f}" r="{radius}" fill="{colour}"/>'


def words(at: Point, text: str, anchor: str = "middle") -> str:
    return f'<text x="{at[0]:.0f}" y="{at[1]:.0f}" text-anchor="{anchor}">{text}</text>'


def robot_with_rays(eye: Point, tips: list[Point]) -> list[str]:
    rays = [line(eye, tip, colour=ORANGE, width=2) + disc(tip, 4, ORANGE) for tip in tips]
    return [*rays, disc((eye[0], eye[1] + 12), 14), disc((eye[0], eye[1] + 5), 4, "white")]


def save_svg(name: str, width: int, height: int, parts: list[str]) -> None:
    size = f'width="{width}" height="{height}"'
    top = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" fill="{INK}">'
    (TERM / name).write_text("\n".join([top, f'<rect {size} fill="white"/>', *parts, "</svg>\n"]))


def net_diagram() -> None:
    readings = [22, 21, 20, 20, 20, 21, 21, 22] * 2
    scores = {"open": 2, "wall-ahead": 90, "gap-left": 5, "gap-right": 3}
    inputs = [(80, 50 + 18 * row) for row in range(len(readings))]
    hidden = [(230, 85 + 40 * row) for row in range(6)]
    outputs = [(380, 110 + 50 * row) for row in range(len(scores))]
    parts = [line(one, other, colour=GREY, width=0.5) for one in inputs + outputs for other in hidden]
    parts += [disc(each, 6, ORANGE) for each in inputs] + [disc(each, 10) for each in hidden + outputs]
    parts += [words((x - 14, y + 5), str(cm), "end") for (x, y), cm in zip(inputs, readings, strict=True)]
    for (x, y), (label, score) in zip(outputs, scores.items(), strict=True):
        parts += [words((x + 20, y + 5), label, "start")]
        parts += [line((x + 120, y), (x + 120 + score, y), colour=BLUE, width=18)]
    headings = {70: "16 readings", 250: "each line is a weight", 490: "a score for each word"}
    save_svg("03-net.svg", 610, 340, parts + [words((x, 24), text) for x, text in headings.items()])


def rays_diagram() -> None:
    eye, left, right, pixels_a_cm = (210, 260), 20, 40, 6
    tips = [step(eye, 180 - COLUMN_ANGLES[0], left * pixels_a_cm)]
    tips += [step(eye, 180 - COLUMN_ANGLES[-1], right * pixels_a_cm)]
    parts = [line((x, 10), (x, 300)) for x, _ in tips] + robot_with_rays(eye, tips)
    parts += [words((tips[0][0] - 12, tips[0][1] + 5), f"reading 8: {left} cm", "end")]
    parts += [words((tips[1][0] + 12, tips[1][1] + 5), f"reading 15: {right} cm", "start")]
    parts += [words((tips[1][0] + 12, 240), "More room on the right,", "start")]
    parts += [words((tips[1][0] + 12, 262), "so steer right.", "start")]
    save_svg("05-rays.svg", 510, 310, parts)


def corners_diagram() -> None:
    parts = []
    for x, side, title in [(200, -1, "This one goes left"), (400, 1, "This one goes right")]:
        parts += [line((x - 55 * side, 250), (x - 55 * side, 40), (x + 180 * side, 40))]
        parts += [line((x + 55 * side, 250), (x + 55 * side, 150), (x + 180 * side, 150))]
        tips = [(x + 80 * math.tan(math.radians(angle)), 40.0) for angle in COLUMN_ANGLES]
        parts += [*robot_with_rays((x, 120), tips), words((x + 60 * side, 26), title)]
    save_svg("07-corners.svg", 600, 290, [*parts, words((300, 278), "The robot sees the same in both.")])


DRAWINGS: list[Callable[[], None]] = [programs, races, roads, lap, sensor, driving, practice, race_night]
DRAWINGS += [net_diagram, rays_diagram, corners_diagram]

if __name__ == "__main__":
    by_name = {draw.__name__: draw for draw in DRAWINGS}
    chosen = [by_name[name] for name in sys.argv[1:] or by_name]
    expect.set_options(timeout=300_000)
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        save_the_guides_programs()
        for draw in chosen:
            print("Drawing", draw.__name__)
            draw()
