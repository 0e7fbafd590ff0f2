"""The robot is a virtual one behind a pty, so its trace tells when the motors really stopped."""

import json
from itertools import islice

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from pages import choose
from virtual_robots import eventually, running_sim

PADS = """
window.pad = {connected: true, axes: [0, 0]};
navigator.getGamepads = () => [null, window.pad];
"""


@pytest.fixture
def sim(tmp_path):
    with running_sim(tmp_path, "track", "--serial") as sim:
        yield sim


@pytest.fixture
def studio(sim, start_studio):
    return start_studio(sim.address)


def assert_stops(sim, studio, action):
    """The robot must be told to stop: its deadman, half a second later, is only the last resort."""
    eventually(lambda: sim.next_row().power > 0)
    action()
    with connect(studio.link, proxy=None, max_size=None) as link:
        frames = (message["news"] for message in map(json.loads, link) if message["kind"] == "frame")
        at_rest = next(frame for frame in islice(frames, 45) if not frame["moving"])
    assert at_rest["stopReason"] in (None, "emergency stop")
    assert sim.next_row().power == 0


def test_letting_go_leaving_and_closing_all_stop_the_robot(sim, studio, open_page):
    page = open_page(studio, PADS)
    expect(page.locator("#badge")).to_have_text("SIM")
    assert max(row.power for row in sim.rows()) == 0
    page.keyboard.down("ArrowLeft")
    assert_stops(sim, studio, lambda: page.keyboard.up("ArrowLeft"))
    page.keyboard.down("ArrowRight")
    assert_stops(sim, studio, lambda: page.evaluate("dispatchEvent(new Event('blur'))"))
    page.keyboard.up("ArrowRight")
    page.evaluate("pad.axes = [1, 0]")
    assert_stops(sim, studio, lambda: page.evaluate("pad = null"))
    page.keyboard.down("ArrowLeft")
    assert_stops(sim, studio, page.close)


def test_a_page_that_freezes_stops_the_robot(sim, studio):
    with connect(studio.link, proxy=None, max_queue=None) as link:
        link.send(json.dumps({"do": "hold", "with": [0, 1, 0, 30]}))
        eventually(lambda: any(row.power for row in sim.rows()) and sim.next_row().power == 0)


def test_stop_works_while_training_and_closing_the_tab_stops_a_net(
    sim, start_studio, open_page, folder, cli, steering_model
):
    cli("collect", folder / "samples.csv", "--auto", 200)
    steering_model.save(folder / "pilot.json")
    studio = start_studio(sim.address)
    page = open_page(studio)
    assert not studio.ask("train", "classifier", "slow", {"epochs": 900_000}, [])["error"]
    choose(page, "#panel-Drive .list", "pilot.json")
    page.click("#hand-over")
    assert_stops(sim, studio, lambda: page.keyboard.press("Space"))
    page.click("#tab-Train")
    page.click("#cancel-training")
    expect(page.locator("#train")).to_be_enabled()
    assert not (folder / "slow.json").exists()
    page.click("#arm")
    expect(page.locator("#arm")).to_be_hidden()
    page.click("#tab-Drive")
    page.click("#hand-over")
    assert_stops(sim, studio, page.close)


def test_an_unplugged_robot_shows_grey_and_says_so(sim, studio, open_page):
    page = open_page(studio)
    sim.process.terminate()
    expect(page.locator("#alarm")).to_contain_text("not answering")
    expect(page.locator("#heat.stale")).to_be_visible()
    page.reload()  # a page that has never had a frame must say so too
    expect(page.locator("#alarm")).to_contain_text("not answering")
    expect(page.locator("#heat.stale")).to_be_visible()
