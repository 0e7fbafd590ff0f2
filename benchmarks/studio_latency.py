"""The studio in real Chromium: time until ready, frames a second, and delay from frame to screen."""

import shutil
import subprocess
import sys
import tempfile
import time

import numpy as np
from playwright.sync_api import Page, sync_playwright

BUGBOT = [sys.executable, "-m", "bugbot_host"]

# A frame's age covers its wait before it was sent. A task queued from an animation frame runs once the
# browser has painted it.
WATCH = """
import(new URL("link.js", location.href)).then(({ on }) => on("frame", (frame) =>
  requestAnimationFrame(() => setTimeout(() => window.delays?.push(Date.now() - 1000 * (frame.sentAt - frame.age))))
)); undefined
"""


def watch(page: Page, name: str, seconds: float = 6) -> None:
    page.evaluate("window.delays = []")
    began = time.perf_counter()
    page.wait_for_timeout(seconds * 1000)
    delays = page.evaluate("window.delays")
    median, slow = np.percentile(delays, [50, 95])
    rate = len(delays) / (time.perf_counter() - began)
    print(f"{name}: {rate:.1f} frames a second; median {median:.0f} ms, 95% within {slow:.0f} ms", flush=True)


def main(samples: int) -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        subprocess.run(
            [*BUGBOT, "collect", "samples.csv", "--auto", str(samples), "--robot", "sim"], cwd=folder
        )
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1366, "height": 768})
        began = time.perf_counter()
        command = [*BUGBOT, "studio", "--no-browser", "--robot", "sim:track"]
        with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as studio:
            try:
                assert studio.stdout
                page.goto(studio.stdout.readline().strip())
                page.wait_for_selector("#battery:has-text('%')")
                print(f"From the command to a live page: {time.perf_counter() - began:.2f} s")
                page.evaluate(WATCH)
                watch(page, "Watching")
                page.click("#tab-Label")
                page.wait_for_selector(".count")
                page.keyboard.down("1")
                watch(page, f"A burst on top of {samples:,} samples")
                page.keyboard.up("1")
                page.click("#tab-Train")
                page.click("summary")
                page.fill("#epochs", "100000")
                page.click("#train")
                watch(page, "Training")
                assert page.inner_text("#train") == "Cancel"
            finally:
                studio.terminate()


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10_000)
