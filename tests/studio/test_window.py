"""A browser with a window, and keys and clicks from the X server. Headless ones have no native pop-ups."""

import os
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from conftest import missing

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs an X server")

MIDDLE = """element => {
  const {x, y, width, height} = element.getBoundingClientRect();
  return [screenX + x + width / 2, screenY + outerHeight - innerHeight + y + height / 2].map(Math.round);
}"""


@pytest.fixture
def display():
    for tool in ("Xvfb", "xdotool"):
        if not shutil.which(tool):
            missing(tool)
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-screen", "0", "1400x900x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().strip()}"}
        server.terminate()


def test_an_open_list_takes_neither_stop_nor_the_release_of_a_key(
    display, launch, start_studio, folder, steering_model
):
    def xdotool(*words):
        subprocess.run(["xdotool", *map(str, words)], env=display, check=True)

    def click(element):
        expect(element).to_be_enabled()
        xdotool("mousemove", *element.evaluate(MIDDLE), "click", 1)

    def open_list(name):
        click(page.get_by_role("combobox", name=name))
        expect(page.get_by_role("option").first).to_be_visible()

    steering_model.save(folder / "pilot.json")
    studio = start_studio("sim:track")
    studio.ask("use_model", "pilot.json")
    with launch(headless=False, env=display, args=["--window-size=1400,900"]) as browser:
        page = browser.new_page(no_viewport=True)
        page.goto(studio.address)
        driver, arm = page.locator("#driver"), page.locator("#arm")
        expect(driver).to_have_text("nobody")
        for name in ("Net", "World"):
            for stop in (lambda: xdotool("key", "space"), lambda: click(page.locator("#stop"))):
                click(page.locator("#hand-over"))
                expect(driver).to_have_text("the net")
                open_list(name)
                stop()
                expect(page.locator("#alarm")).to_have_text("Stopped.")
                expect(driver).to_have_text("nobody")
                click(arm)
                expect(arm).to_be_hidden()
        xdotool("keydown", "a")
        expect(driver).to_have_text("you")
        open_list("World")
        xdotool("keyup", "a")
        expect(driver).to_have_text("nobody")
        xdotool("key", "Escape", "Return", "h", "Down", "Up", "Return")
        expect(page.locator("#command")).to_contain_text("connect('sim:hard-1')")
        assert page.locator("select, datalist").count() == 0
