"""The studio when the robot misbehaves, or someone else has it."""

import json
import subprocess
import sys

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

import bugbot
from bugbot.data.table import read_table
from pages import choose
from virtual_robots import eventually, running_sim

STUCK_PAD = """
window.pad = null;
navigator.getGamepads = () => [window.pad];
"""


@pytest.fixture
def sim(tmp_path):
    with running_sim(tmp_path, "track", "--serial") as sim:
        yield sim


def test_a_stalled_sensor_ends_the_nets_turn_takes_no_sample_and_leaves_stop_working(
    sim, start_studio, open_page, folder, steering_model
):
    steering_model.save(folder / "pilot.json")
    page = open_page(start_studio(sim.address))
    choose(page, "#panel-Drive .list", "pilot.json")
    expect(page.locator("#alarm")).to_be_empty()
    page.click("#hand-over")
    expect(page.locator("#driver")).to_have_text("the net")
    sim.type("stalled-sensor")
    expect(page.locator("#net-advice")).to_contain_text("The net stopped because its range sensor stalled")
    expect(page.locator("#heat.stale")).to_be_visible()
    expect(page.locator("#driver")).to_have_text("nobody")
    page.click("#hand-over")
    expect(page.locator("#notice")).to_contain_text("The net cannot drive")
    page.click("#tab-Label")
    page.click("#label-0")
    expect(page.locator("#notice")).to_contain_text("No sample was taken")
    page.keyboard.press("Space")
    expect(page.locator("#arm")).to_be_visible()


def test_a_reboot_and_a_flat_battery_are_named_and_stop_it(sim, start_studio, open_page):
    page = open_page(start_studio(sim.address))
    page.keyboard.down("ArrowLeft")
    eventually(lambda: sim.next_row().power > 0)
    sim.type("reboot")
    expect(page.locator("#alarm")).to_have_text("The robot has restarted.")
    assert sim.next_row().power == 0
    page.keyboard.up("ArrowLeft")
    page.click("#arm")
    expect(page.locator("#arm")).to_be_hidden()
    sim.type("flat-battery")
    expect(page.locator("#alarm")).to_contain_text("Charge it")
    page.keyboard.down("ArrowLeft")
    expect(page.locator("#alarm")).to_contain_text("battery is flat")


def test_stop_pressed_while_the_robot_is_out_of_reach_arrives_later(sim, start_studio, open_page):
    page = open_page(start_studio(sim.address))
    sim.type("noisy-line=1")
    expect(page.locator("#alarm")).to_contain_text("not answering")
    page.keyboard.press("Space")
    page.wait_for_timeout(300)
    sim.type("noisy-line=0")
    expect(page.locator("#alarm")).to_have_text("Stopped.")


def test_a_gamepad_that_arrives_with_its_stick_pushed_moves_nothing(sim, start_studio, open_page):
    page = open_page(start_studio(sim.address), STUCK_PAD)
    page.wait_for_timeout(200)
    page.evaluate("pad = {connected: true, axes: [1, 0]}")
    page.wait_for_timeout(500)
    assert max(row.power for row in sim.rows()) == 0
    page.evaluate("pad.axes = [0, 0]")
    page.wait_for_timeout(200)
    page.evaluate("pad.axes = [1, 0]")
    eventually(lambda: sim.next_row().power > 0)


def test_it_watches_and_can_stop_another_driver(start_studio, open_page):
    command = [sys.executable, "-m", "bugbot_host", "serve", "--robot", "sim", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as bridge:
        try:
            address = bridge.stdout.readline().strip()
            page = open_page(start_studio(address))
            with bugbot.connect(address) as robot:

                def while_spinning(check):
                    robot.spin_left(20)
                    robot.wait(0.1)
                    return check()

                eventually(lambda: while_spinning(lambda: page.inner_text("#driver") != "nobody"))
                page.keyboard.down("ArrowUp")
                eventually(lambda: while_spinning(lambda: "is driving" in page.inner_text("#notice")))
                page.keyboard.press("Space")
                eventually(lambda: robot.status().latched)
        finally:
            bridge.terminate()


def test_taps_quicker_than_the_frames_each_get_a_sample(start_studio, folder):
    with connect(start_studio().link, proxy=None, max_queue=None) as link:
        news = map(json.loads, link)
        next(each for each in news if each["kind"] == "frame")
        for label in "abc":
            link.send(json.dumps({"do": "press_label", "with": [label]}))
            link.send(json.dumps({"do": "release_label"}))
        kinds = [next(news)["kind"] for _ in range(30)]
    assert kinds.count("sample") == 3
    assert read_table(folder / "samples.csv").targets == ["a", "b", "c"]


def test_a_key_held_while_the_robot_is_away_does_not_ask_for_connect(sim, start_studio):
    studio = start_studio(sim.address)
    with connect(studio.link, proxy=None, max_queue=None) as link:
        news = map(json.loads, link)
        next(each for each in news if each["kind"] == "frame")
        sim.process.terminate()
        next(each for each in news if each["kind"] == "state" and each["news"]["lost"])
    assert studio.ask("hold", 1, 0, 0, 50)["error"] is None
