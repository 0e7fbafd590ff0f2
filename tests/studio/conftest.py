"""`bugbot studio` as a user runs it, and a real browser to look at it."""

import json
import os
import shutil
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright
from websockets.sync.client import connect

from conftest import missing

FIREFOX = os.environ.get("BUGBOT_TEST_BROWSER") == "firefox"

expect.set_options(timeout=40_000)


def type_over(page, box, text):
    if page.get_attribute(box, "type") not in ("text", "number"):
        page.locator(box).fill(text)
        return
    page.press(box, "Control+a")
    page.keyboard.press("Delete")
    page.keyboard.type(text)


class Studio:
    def __init__(self, process):
        self.process, self.address = process, process.stdout.readline().strip()
        self.link = self.address.replace("http", "ws") + "link"

    def ask(self, action, *arguments):
        """One request with no browser. Gives the reply."""
        with connect(self.link, proxy=None, max_size=None) as link:
            link.send(json.dumps({"id": 1, "do": action, "with": arguments}))
            return next(news["news"] for news in map(json.loads, link) if news["kind"] == "reply")


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "club").mkdir()
    return tmp_path / "club"


@pytest.fixture
def start_studio(folder, user_laptop):
    with ExitStack() as stack:

        def start(robot="sim", before="", command=("studio",)):
            program = f"{before}\nfrom bugbot_host.cli import main\nmain()"
            words = [*command, "--no-browser", "--seed", "1"]
            words += ["--robot", user_laptop.address(robot)] if robot else []
            process = stack.enter_context(user_laptop.start("-c", program, *words, cwd=folder))
            stack.callback(process.kill)
            return Studio(process)

        yield start


@pytest.fixture(scope="module")
def launch():
    with sync_playwright() as playwright:
        if FIREFOX:  # the one that people install, and not Playwright's own build
            yield partial(
                playwright.firefox.launch, channel="moz-firefox", executable_path=shutil.which("firefox")
            )
            return
        program = shutil.which("chromium") or playwright.chromium.executable_path
        if not Path(program).exists():
            missing("Chromium")
        yield partial(playwright.chromium.launch, executable_path=program)


@pytest.fixture(scope="module")
def browser(launch):
    shell = not FIREFOX and shutil.which("chromium-headless-shell")
    return launch(executable_path=shell) if shell else launch()


@pytest.fixture
def open_page(browser):
    """Every page must end with no error in its console, and no request to anywhere else."""
    context, problems = browser.new_context(viewport={"width": 1366, "height": 768}), []

    def open_page(studio, script=""):
        page = context.new_page()
        page.add_init_script(script)
        page.fill = partial(type_over, page)  # Playwright's own presses no keys
        page.on("console", lambda message: message.type == "error" and problems.append(message.text))
        page.on("pageerror", lambda error: problems.append(error.stack))
        page.on("request", lambda sent: sent.url.startswith(studio.address) or problems.append(sent.url))
        page.goto(studio.address)
        expect(page.locator("#battery")).to_contain_text("%")
        return page

    yield open_page
    context.close()
    assert problems == []
