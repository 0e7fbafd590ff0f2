"""The studio in real Chromium: time until ready, frames a second, and delay from frame to screen."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from playwright.sync_api import Page, sync_playwright

from bugbot.data.sources import fingerprint
from bugbot.learn.steering_trainer import train_steering
from bugbot_host.studio.folder import Folder
from bugbot_host.studio.robot_thread import RobotThread
from bugbot_host.studio.screens.files import FilesScreen

from .links import serving
from .timing import Job, best_times, duration, met, row, skipped

SAMPLES, MEMBERS, WATCH_SECONDS = 10_000, 30, 4
READY_SECONDS, MOST_DELAY, LEAST_RATE = 2, 0.05, 14.5
MOST_LOOK = 0.01
STUDIO = "-m", "bugbot_host", "studio", "--no-browser", "--robot"

# A frame's age covers its wait before it was sent. A task queued from an animation frame runs once the
# browser has painted it.
WATCH = """
import(new URL("link.js", location.href)).then(({ on }) => on("frame", (frame) =>
  requestAnimationFrame(() => setTimeout(() =>
    window.delays?.push(Date.now() / 1000 - frame.sentAt + frame.age)))
)); undefined
"""
HAND_OVER = """async () => {
  window.link = await import(new URL("link.js", location.href));
  await link.ask("use_model", "sight.json");
  await link.ask("hand_over", 50);
  setInterval(() => link.send("still_watching", 50), 200);
}"""


def watch(page: Page, name: str) -> str:
    page.evaluate("window.delays = []")
    began = time.perf_counter()
    page.wait_for_timeout(WATCH_SECONDS * 1000)
    delays = page.evaluate("window.delays")
    slow, rate = float(np.percentile(delays, 95)), len(delays) / (time.perf_counter() - began)
    ours, goal = f"{duration(slow)}, {rate:.1f}/s", f"{duration(MOST_DELAY)}, {LEAST_RATE}/s"
    return row(f"Studio, {name}", ours, "", "", goal, met(slow <= MOST_DELAY and rate >= LEAST_RATE))


def fill_folder(folder: Path) -> None:
    """A whole club's files: two-minute drives, and steering nets that each learnt from three of them."""
    for member in range(MEMBERS):
        drive = ["record", f"drive-{member}.mcap", "--driver", "teacher", "--robot", "sim:track"]
        bugbot(folder, *drive, "--seed", str(member))
    drives = sorted(folder.glob("*.mcap"))
    net = train_steering(drives[:1]).model
    assert net.history
    for member in range(MEMBERS):  # one net's weights cost as much to read as another's
        sources = [fingerprint(drives[(member + more) % MEMBERS]) for more in range(3)]
        net.history = replace(net.history, sources=sources)
        net.save(folder / f"member-{member}.json")


def bugbot(folder: Path, *words: str) -> None:
    subprocess.run([sys.executable, "-m", "bugbot_host", *words], cwd=folder, check=True, capture_output=True)


def following_the_disk(folder: Path) -> str:
    """The CPU time of one look at the folder. There is one each second, and one after each action."""
    thread = RobotThread("sim", 1, Folder(folder), lambda *news: None)
    screen = FilesScreen(Folder(folder), thread, lambda *news: None)
    while any(each.get("waiting") for each in screen.shelf.entries()):
        time.sleep(0.1)
    thread.model_name = "member-0.json"
    job = Job(
        lambda: [screen.state() for _ in range(20)], lambda got: len(got[0]["shelf"]) == 2 * MEMBERS, 20
    )
    seconds = best_times({"look": job})["look"]
    thread.robot.close()
    return row("Studio, folder", duration(seconds), "", "", duration(MOST_LOOK), met(seconds <= MOST_LOOK))


def by_camera(page: Page, folder: Path) -> str:
    """Through a bridge, so that each picture is fetched in pieces, while a net steers by it."""
    drive = ["--driver", "teacher", "--seconds", "60", "--camera", "--robot", "sim:road", "--seed", "1"]
    bugbot(folder, "record", "film.mcap", *drive)
    bugbot(folder, "train", "steering", "film.mcap", "-o", "sight.json")
    with (
        serving("-m", "bugbot_host", "serve", "--robot", "sim:road", "--port", "0") as bridge,
        serving(*STUDIO, bridge, folder=str(folder)) as url,
    ):
        page.goto(url)
        page.wait_for_selector("#battery:has-text('%')")
        page.evaluate(WATCH)
        page.evaluate(HAND_OVER)
        watched = watch(page, "camera")
        assert page.evaluate("window.link.latest.frame.retina && window.link.latest.frame.moving")
        return watched


def measure() -> Iterator[str]:
    chromium = shutil.which("chromium")
    if not chromium:
        yield skipped("Studio", "`chromium` on the PATH")
        return
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        bugbot(Path(folder), "collect", "samples.csv", "--auto", str(SAMPLES), "--robot", "sim")
        fill_folder(Path(folder))
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 1366, "height": 768})
        began = time.perf_counter()
        with serving(*STUDIO, "sim:track", folder=folder) as url:
            page.goto(url)
            page.wait_for_selector("#battery:has-text('%')")
            ready = time.perf_counter() - began
            yield row(
                "Studio, start", duration(ready), "", "", f"{READY_SECONDS} s", met(ready <= READY_SECONDS)
            )
            page.evaluate(WATCH)
            yield watch(page, "watching")
            page.click("#tab-Label")
            page.wait_for_selector(".count")
            page.keyboard.down("1")
            yield watch(page, "labelling")
            page.keyboard.up("1")
            page.click("#tab-Train")
            page.click("summary")
            page.fill("#epochs", "100000")
            page.click("#train")
            training = watch(page, "training")
            assert page.is_visible("#cancel-training")
            yield training
        yield following_the_disk(Path(folder))
        yield by_camera(page, Path(folder))
