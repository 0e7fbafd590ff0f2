"""The page tells the truth about the robot, leads nowhere without a way on, and forgives a second click."""

import subprocess
import sys

import numpy as np
from playwright.sync_api import expect

import bugbot
from bugbot.data.recording import read_recording
from bugbot.data.table import read_table
from pages import choose, drag_robot
from virtual_robots import eventually, running_sim

HEADER = ",".join(f"r{zone}" for zone in range(16)) + ",label\n"


def row(cm, label):
    return f"{cm}," * 16 + f"{label}\n"


def hold(page, key, until):
    page.keyboard.down(key)
    until()
    page.keyboard.up(key)


def test_driving_recording_and_taking_turns(start_studio, open_page, folder, steering_model):
    steering_model.save(folder / "my pilot.json")
    (folder / "bad.toml").write_text("size = 'large'")
    studio = start_studio("sim:track")
    page, typed = open_page(studio), []
    driver, advice, recorded = map(page.locator, ("#driver", "#net-advice", "#recording-advice"))

    def note_footer(containing):
        expect(page.locator("#command")).to_contain_text(containing)
        typed.append((page.inner_text("#command-for"), page.inner_text("#command")))

    choose(page, "#world", "bad.toml")
    expect(page.locator("#notice")).to_contain_text("size")
    expect(page.locator("#world")).to_have_text("track")
    for control in ("#world", "#speed"):  # the arrow keys drive, wherever the focus is
        page.focus(control)
        hold(page, "ArrowDown", lambda: expect(driver).to_have_text("you"))
        expect(driver).to_have_text("nobody")
    assert (page.inner_text("#world"), page.input_value("#speed")) == ("track", "30")
    note_footer("robot.drive(")

    page.dblclick("#record")
    expect(recorded).to_have_text("Saving to drive-1.mcap.")
    page.click("#map", position={"x": 3, "y": 3})
    page.wait_for_timeout(300)
    expect(recorded).to_have_text("Saving to drive-1.mcap.")
    assert "drive-1" not in page.inner_text("#command")  # that name is taken, so the line would fail
    drag_robot(page, *bugbot.connect("sim:track").simulator.pose[:2])
    expect(recorded).to_contain_text("because the robot was lifted. drive-1.mcap is kept")
    note_footer(".place(")

    choose(page, "#panel-Drive .list", "my pilot.json")
    page.click("#hand-over")
    expect(driver).to_have_text("the net")
    note_footer("bugbot drive")
    page.evaluate("dispatchEvent(new Event('blur'))")
    expect(advice).to_contain_text("The net stopped because you left this page")
    expect(page.locator("#alarm")).to_contain_text("Click here to go on")
    page.click("#hand-over")
    expect(driver).to_have_text("the net")
    assert studio.ask("take_back")["error"] is None  # from a second window
    expect(driver).to_have_text("nobody")
    hold(page, "ArrowUp", lambda: expect(page.locator(".big")).to_contain_text("0:01"))
    page.click("#record")
    expect(recorded).to_contain_text("corrections-1.mcap is kept")
    assert read_recording(folder / "corrections-1.mcap").usable.sum() > 5

    page.keyboard.press("Space")
    expect(page.locator("#arm")).to_be_visible()
    hold(page, "ArrowUp", lambda: expect(page.locator("#notice")).to_contain_text("Let it move again"))
    expect(driver).to_have_text("nobody")
    page.click("#arm")

    choose(page, "#world", "lesson")
    expect(page.locator("#command")).to_contain_text("sim:lesson")
    page.wait_for_timeout(300)
    drag_robot(page, 50, 60)
    hold(page, "ArrowUp", lambda: expect(page.locator("#alarm")).to_contain_text("A wall is too close"))
    drag_robot(page, 50, 20)
    expect(page.locator("#alarm")).to_be_empty(timeout=2000)

    page.click("#tab-Replay")
    page.click("#cut")
    expect(page.locator("#cut")).to_have_text("…to here")
    page.wait_for_timeout(600)
    page.click("#cut")
    expect(page.locator("#notice")).to_contain_text("move the slider")
    assert not list(folder.glob("*.cuts"))

    for kind, line in typed:
        if "Python" in kind:
            subprocess.run([sys.executable, "-c", line], cwd=folder, check=True)
        else:
            line = f'"{sys.executable}" -m bugbot_host{line.removeprefix("bugbot")} --seconds 1'
            subprocess.run(line, shell=True, cwd=folder, check=True)


def test_a_recording_is_kept_when_the_robot_dies(tmp_path, start_studio, open_page):
    with running_sim(tmp_path, "track", "--serial") as sim:
        page = open_page(start_studio(sim.address))
        page.click("#record")
        page.keyboard.down("ArrowLeft")
        expect(page.locator("#driver")).to_have_text("you")
        sim.process.terminate()
        expect(page.locator("#recording-advice")).to_contain_text("stopped answering. drive-1.mcap is kept")
        expect(page.locator("#driver")).to_have_text("nobody")
        expect(page.locator("#record")).to_be_disabled()
        expect(page.locator("#notice")).to_contain_text("unplugged")
        assert "run this" not in page.inner_text("#notice")  # the studio tries again by itself


def test_mending_a_row_and_labels_and_giving_labels_moves(start_studio, open_page, folder):
    samples = folder / "samples.csv"
    rows = row(10, "near") + row(11, "neer") + row(80, "caf\xe9") + row(81, "caf\xe9") + row(40, "junk")
    samples.write_bytes((HEADER + rows).encode("cp1252"))
    bugbot.Classifier(epochs=50).fit(np.outer([10, 11, 80, 81], np.ones(16)), [*"aabb"]).save(
        folder / "own.json"
    )
    page = open_page(start_studio())
    page.click("#tab-Label")
    expect(page.locator("#panel-Label .failure")).to_contain_text("Line 4 of samples.csv cannot be read")
    page.fill("#row-text", row(80, "caf\xe9").strip())
    page.keyboard.press("Enter")
    labels = page.locator(".label .main")
    expect(labels).to_have_text(["1 near", "2 neer", "3 caf\xe9", "4 junk"])
    assert [path.name for path in folder.glob("*.csv")] == ["samples.csv"]

    page.click("#sample-0")
    hold(page, "s", lambda: page.wait_for_timeout(300))
    assert "robot.drive" not in page.inner_text("#command")
    for place, name, button in ((1, "near", "Merge into near"), (1, "far", "Rename"), (2, "", "Remove it")):
        before = samples.read_bytes()
        page.click(f"#edit-{place}")
        page.fill("#label-name", name)
        page.get_by_role("button", name=button).click()
        eventually(lambda before=before: samples.read_bytes() != before)
        page.wait_for_timeout(500)
    assert read_table(samples).targets == ["near", "near", "far", "far"]
    page.click("#undo")
    expect(labels).to_have_text(["1 near", "2 far", "3 junk"])

    page.click("#tab-Drive")
    choose(page, "#panel-Drive .list", "own.json")
    expect(page.locator("#net-advice")).to_contain_text("Choose what the robot should do")
    expect(page.locator("#hand-over")).to_be_disabled()
    choose(page, "#move-0", "spin-left")
    eventually(lambda: bugbot.load(folder / "own.json").moves)
    page.click("#move-1")
    page.evaluate("import('./link.js').then(({ ask }) => ask('look_again'))")  # news must not shut the list
    page.get_by_role("option", name="spin-right", exact=True).click(timeout=10_000)
    page.click("#hand-over")
    expect(page.locator("#driver")).to_have_text("the net")
    assert (
        bugbot.load(folder / "own.json")
        .make_driver(50, {}, False)
        .decide(bugbot.connect("sim").status())
        .spin
    )
    assert not list(folder.glob("*.old-*"))
