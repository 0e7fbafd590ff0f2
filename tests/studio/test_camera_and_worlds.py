"""Steering by sight, rough worlds, the way back to a robot, and a net that drives with no cable."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

import bugbot
from bugbot.data.recording import read_recording
from pages import choose
from virtual_robots import eventually, running_sim

RELEASED = Path(__file__).parents[1] / "released" / "cce84d0"
NET = "#net-drives .row .list"


def test_recording_driving_and_explaining_by_sight(start_studio, open_page, folder):
    shutil.copy(RELEASED / "sight.json", folder)
    page = open_page(start_studio())
    recorded, driver = page.locator("#recording-advice"), page.locator("#driver")
    expect(page.locator("#camera")).to_be_hidden()
    page.click("#record")
    expect(recorded).to_have_text("Saving to drive-1.mcap.")
    page.wait_for_timeout(200)
    choose(page, NET, "sight.json")
    expect(page.locator("#camera")).to_be_visible()
    expect(recorded).to_have_text("Saving to drive-1.mcap.")  # with no pictures, as there is no road here
    expect(page.locator("#net-advice")).to_contain_text("Choose a road")
    expect(page.locator("#no-cable")).to_be_hidden()

    choose(page, "#world", "with a rough robot")
    expect(page.locator("#world")).to_have_text("lesson, rough")
    choose(page, "#world", "road")
    expect(page.locator("#command")).to_contain_text("sim:rough:road")
    line = page.inner_text("#command") + "; assert robot.simulator.world.rough"
    subprocess.run([sys.executable, "-c", line], check=True)
    choose(page, "#world", "with the usual robot")
    expect(page.locator("#world")).to_have_text("road")
    expect(page.locator("#camera")).to_have_js_property("width", 64)
    page.click("#hand-over")
    expect(driver).to_have_text("the net")
    page.keyboard.down("ArrowUp")
    expect(recorded).to_have_text("Saving to corrections-1.mcap, with pictures.")
    expect(page.locator(".big")).to_contain_text("0:01")
    page.keyboard.up("ArrowUp")
    page.click("#record")
    expect(recorded).to_contain_text("is kept")
    corrections = read_recording(folder / "corrections-1.mcap")
    assert len(corrections.pictures) == len(corrections) and corrections.usable.any()

    page.click("#tab-Explain")
    expect(page.locator("#retina")).to_have_js_property("height", 30)
    for shown in ("#sight-units", ".by-sight .answer canvas"):
        expect(page.locator(shown)).to_be_visible()
    expect(page.locator(".zones")).to_be_hidden()
    page.click("#tab-Replay")
    for shown in ("#recorded-picture", "#panel-Replay .answer canvas"):
        expect(page.locator(shown)).to_be_visible()
    choose(page, "#recording", "drive-1.mcap")
    expect(page.locator("#no-net")).to_contain_text("has no pictures")
    expect(page.locator("#recorded-picture")).to_be_hidden()


def test_a_rough_robot_in_any_world(tmp_path):
    (tmp_path / "mine.toml").write_text("size = [80, 80]\nnoise = false")
    for name in ("lesson", "wall@3", tmp_path / "mine.toml"):
        plain, rough = (bugbot.connect(f"sim:{kind}{name}").simulator.world for kind in ("", "rough:"))
        assert rough.rough and rough.noise and not plain.rough
        assert (rough.start, rough.boxes) == (plain.start, plain.boxes)


def test_a_robot_with_no_camera_no_cable_and_a_way_back(
    tmp_path, start_studio, open_page, folder, steering_model
):
    shutil.copy(RELEASED / "sight.json", folder)
    steering_model.save(folder / "pilot.json")
    (folder / "away.py").write_text("from bugbot import *\nconnect('sim:wall')\n")
    with running_sim(tmp_path, "track", "--serial") as sim:
        studio = start_studio(sim.address)
        page = open_page(studio)
        alarm, notice, advice = map(page.locator, ("#alarm", "#notice", "#alone-advice"))

        expect(page.locator("#world")).to_be_hidden()
        choose(page, NET, "sight.json")
        expect(page.locator("#net-advice")).to_contain_text("this robot has no camera")
        expect(page.locator("#hand-over")).to_be_disabled()
        assert "no camera" in studio.ask("hand_over", 50)["error"]
        page.click("#no-cable")
        expect(advice).to_contain_text("needs the laptop")
        page.click("#not-now")

        page.click("#tab-Code")
        page.click("#run-program")
        expect(page.locator("#badge")).to_have_text("SIM")
        expect(page.locator("#ending")).to_contain_text("finished")
        page.click("#tab-Drive")
        page.click("#world")
        page.get_by_role("option", name="back to").click()
        expect(alarm).to_have_text("The robot is back, and is waiting.")
        studio.ask("hold", 1, 0, 0, 50)
        page.click("#arm")
        expect(alarm).to_be_empty()

        choose(page, NET, "pilot.json")
        page.click("#no-cable")
        page.fill("#alone-seconds", "999")
        page.click("#send-off")
        expect(notice).to_have_text("With no cable, it can drive for 1 to 300 seconds at a time.")
        page.fill("#alone-seconds", "60")
        page.click("#send-off")
        expect(alarm).to_have_text("A hand before its sensor can start it.")
        expect(page.locator("#command")).to_contain_text("pilot.json --untethered --seconds 60 --speed 30")
        page.evaluate("dispatchEvent(new Event('blur'))")
        page.reload()
        expect(advice).to_contain_text("for 60 s at 30%")
        assert not any(row.power for row in sim.rows())
        sim.type("hand")
        eventually(lambda: sim.next_row().power)
        expect(page.locator("#driver")).to_have_text("its own net")

        studio.process.terminate()  # it drives on, and the next studio sees that
        expect(alarm).to_contain_text("may still drive by itself")
        studio.process.wait()
        page = open_page(start_studio(sim.address))
        expect(page.locator("#alarm")).to_have_text("It is driving by itself.")
        page.keyboard.press("Space")
        expect(page.locator("#notice")).to_contain_text("is off, because STOP was pressed")
        page.click("#arm")
        expect(page.locator("#alarm")).to_be_empty()  # so the robot itself reports that it has no net


def test_what_has_gone_is_not_reported_as_there(start_studio, open_page, folder, steering_model):
    steering_model.save(folder / "pilot.json")
    studio = start_studio("sim:track")
    page = open_page(studio)
    recorded = page.locator("#recording-advice")
    choose(page, NET, "pilot.json")
    page.click("#hand-over")
    expect(page.locator("#driver")).to_have_text("the net")
    (folder / "pilot.json").unlink()
    expect(page.locator("#net-advice")).to_contain_text("because pilot.json is no longer in the folder")

    for is_deleted in (True, False):
        page.click("#record")
        expect(page.locator(".big")).to_contain_text("0:01")
        page.click("#record")
        expect(recorded).to_contain_text("drive-1.mcap is kept")
        if is_deleted:
            (folder / "drive-1.mcap").unlink()
            expect(recorded).to_contain_text("Record two minutes")
    page.click("#record")
    expect(recorded).to_contain_text("Saving to drive-2")
    studio.process.kill()
    expect(recorded).to_contain_text("The studio closed while it was saving to drive-2.mcap")


def test_long_labels_are_whole_and_stay_in_their_card(start_studio, open_page, folder, cli):
    labels = ["doorway on the left", "doorway on the right", *(f"a corridor, number {n}" for n in range(7))]
    rows = [f"{10 + row // 10 * 9 + row % 5}," * 16 + json.dumps(labels[row // 10]) for row in range(90)]
    header = ",".join(f"r{zone}" for zone in range(16)) + ",label"
    (folder / "s.csv").write_text("\n".join([header, *rows, ""]))
    cli("train", "classifier", folder / "s.csv", "--epochs", 5, "-o", folder / "nine.json")
    page = open_page(start_studio())
    choose(page, NET, "nine.json")
    spilling = """all => all.filter(each => each.scrollWidth > each.clientWidth + 1
        || each.scrollHeight > each.clientHeight + 2).map(each => each.textContent)"""
    for tab in ("Drive", "Explain"):
        page.click(f"#tab-{tab}")
        expect(page.locator(f"#panel-{tab} .bar")).to_have_count(10)
        for width in (1024, 1366):
            page.set_viewport_size({"width": width, "height": 768})
            parts = page.locator(f"#panel-{tab}, #panel-{tab} :is(.box, .bar span, th)")
            assert parts.evaluate_all(spilling) == []
