"""The studio in real Chromium: time until ready, frames a second, and delay from frame to screen."""

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator

import numpy as np
from playwright.sync_api import Page, sync_playwright

from .links import serving
from .timing import duration, row, skipped

SAMPLES, WATCH_SECONDS = 10_000, 4
READY_SECONDS, MOST_DELAY, LEAST_RATE = 2, 0.05, 14.5

# A frame's age covers its wait before it was sent. A task queued from an animation frame runs once the
# browser has painted it.
WATCH = """
import(new URL("link.js", location.href)).then(({ on }) => on("frame", (frame) =>
  requestAnimationFrame(() => setTimeout(() =>
    window.delays?.push(Date.now() / 1000 - frame.sentAt + frame.age)))
)); undefined
"""


def watch(page: Page, name: str) -> str:
    page.evaluate("window.delays = []")
    began = time.perf_counter()
    page.wait_for_timeout(WATCH_SECONDS * 1000)
    delays = page.evaluate("window.delays")
    slow, rate = float(np.percentile(delays, 95)), len(delays) / (time.perf_counter() - began)
    ours, goal = f"{duration(slow)}, {rate:.1f} a second", f"{duration(MOST_DELAY)}, {LEAST_RATE} a second"
    verdict = "met" if slow <= MOST_DELAY and rate >= LEAST_RATE else "OVER"
    return row(f"Studio, frame to screen, {name}", ours, "", "", goal, verdict)


def measure() -> Iterator[str]:
    chromium = shutil.which("chromium")
    if not chromium:
        yield skipped("Studio", "`chromium` on the PATH")
        return
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        collect = ["-m", "bugbot_host", "collect", "samples.csv", "--auto", str(SAMPLES), "--robot", "sim"]
        subprocess.run([sys.executable, *collect], cwd=folder, check=True, capture_output=True)
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_viewport_size({"width": 1366, "height": 768})
        began = time.perf_counter()
        with serving(
            "-m", "bugbot_host", "studio", "--no-browser", "--robot", "sim:track", folder=folder
        ) as url:
            page.goto(url)
            page.wait_for_selector("#battery:has-text('%')")
            ready = time.perf_counter() - began
            verdict = "met" if ready <= READY_SECONDS else "OVER"
            yield row("Studio, command to live page", duration(ready), "", "", f"{READY_SECONDS} s", verdict)
            page.evaluate(WATCH)
            yield watch(page, "watching")
            page.click("#tab-Label")
            page.wait_for_selector(".count")
            page.keyboard.down("1")
            yield watch(page, f"adding to {SAMPLES:,} samples")
            page.keyboard.up("1")
            page.click("#tab-Train")
            page.click("summary")
            page.fill("#epochs", "100000")
            page.click("#train")
            training = watch(page, "training")
            assert page.inner_text("#train") == "Cancel"
            yield training
