"""A club evening in real Chromium."""

import re
import shlex

from playwright.sync_api import expect

from bugbot.data.recording import read_recording
from bugbot.data.table import read_table
from pages import choose, drag_robot
from virtual_robots import eventually


def reach(page, selector):
    """Get to a control with Tab, as someone with no mouse would."""
    expect(page.locator(selector)).to_be_enabled()
    for _ in range(150):
        if page.evaluate("selector => document.activeElement.matches(selector)", selector):
            return
        # Going past the page's end would leave it, in Firefox.
        is_behind = (
            "to => to.compareDocumentPosition(document.activeElement) & to.DOCUMENT_POSITION_FOLLOWING"
        )
        page.keyboard.press("Shift+Tab" if page.locator(selector).first.evaluate(is_behind) else "Tab")
    raise AssertionError(f"Tab never reaches {selector}")


def use(page, *selectors):
    for selector in selectors:
        expect(page.locator(selector)).to_be_visible()
        reach(page, selector)
        page.keyboard.press("Enter")


def hold(page, key, until):
    page.keyboard.down(key)
    until()
    page.keyboard.up(key)


def test_each_empty_tab_says_what_to_do_next(start_studio, open_page):
    page = open_page(start_studio())
    expect(page.locator("#badge")).to_have_text("SIM")
    expect(page.locator("#heat .level")).to_have_text(
        [str(cm) for cm in (54, 52, 51, 51, 51, 51, 52, 54) * 2]
    )
    expect(page.locator("#heat .invalid")).to_have_count(16)
    for tab, advice in {
        "Drive": "Record a drive, then train",
        "Label": "hold the key",
        "Train": "Label some samples",
        "Explain": "Train a net",
        "Replay": "Record a drive",
        "Race": "Train a net",
    }.items():
        use(page, f"#tab-{tab}")
        expect(page.locator(f"#panel-{tab}").get_by_text(advice).first).to_be_visible()


def test_label_train_and_see_predictions_by_keyboard_alone(start_studio, open_page, folder, user_laptop):
    page = open_page(start_studio())
    use(page, "#tab-Label")
    counts = page.locator(".count")
    expect(counts).to_have_count(4)
    page.keyboard.down("ArrowUp")
    hold(page, "1", lambda: expect(counts.nth(0)).to_have_text(re.compile(r"^\d\d samples")))
    expect(page.locator("#heat .level").nth(3)).to_have_text(re.compile(r"^2\d$"))
    hold(page, "2", lambda: expect(counts.nth(1)).to_have_text(re.compile(r"^\d\d samples")))
    page.keyboard.up("ArrowUp")

    use(page, "#tab-Train", "#train")
    expect(page.locator(".score")).to_have_count(3)
    shown = shlex.split(page.inner_text("#command"))
    assert shown == ["bugbot", "train", "classifier", "samples.csv", "-o", "classifier.json"]
    user_laptop.bugbot(*shown[1:-1], "typed.json", cwd=folder)
    assert (folder / "typed.json").read_bytes() == (folder / "classifier.json").read_bytes()
    (folder / "typed.json").unlink()

    use(page, "#tab-Explain")
    best = page.locator("#panel-Explain .bar.best")
    expect(best).to_contain_text("wall-ahead")
    expect(page.locator(".units > div").first).to_be_visible()
    use(page, ".confusion tr:nth-child(2) td:nth-child(2) button")
    expect(page.locator("#panel-Explain .thumbs small").first).to_contain_text("Sample")
    for zone in range(16):
        page.fill(f"#zone-{zone}", "49")
    expect(best).to_contain_text("open")

    use(page, "#tab-Label", ".label:first-child .thumbs button:first-child")
    for key in ("Enter", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    use(page, "#relabel-it", "#tab-Explain")
    expect(page.locator("#panel-Explain .warning")).to_be_visible()


def test_samples_survive_a_reload_and_a_kill_and_labels_stay_text(start_studio, open_page, folder):
    label = "<img src=x onerror=alert(1)>=1+1"
    studio = start_studio()
    page = open_page(studio)
    page.click("#tab-Label")
    page.fill("#new-label", label)
    page.keyboard.press("Enter")
    expect(page.locator("#label-4")).to_contain_text(label)
    for key, place, count in (("5", 4, "1 sample"), ("1", 0, "1 sample"), ("1", 0, "2 samples")):
        page.keyboard.press(key)
        expect(page.locator(".count").nth(place)).to_have_text(count)
    expect(page.locator(".label").first).to_contain_text("1 repeated")
    expect(page.locator(".label").first).to_contain_text("2 with two labels")
    page.keyboard.press("z")
    expect(page.locator(".count").first).to_have_text("1 sample")
    page.reload()
    expect(page.locator(".count").nth(4)).to_have_text("1 sample")
    studio.process.kill()
    expect(page.locator("#heat")).to_have_class(re.compile("stale"))
    expect(page.locator("#alarm")).to_contain_text("closed")
    assert read_table(folder / "samples.csv").targets == [label, "open"]
    assert page.locator("img").count() == 0


def test_record_train_let_it_drive_take_back_replay_and_race(start_studio, open_page, folder, cli):
    page = open_page(start_studio(before="import random; random.seed(0)"))  # which chooses the race's tracks
    choose(page, "#world", "track")
    expect(page.locator("#command")).to_contain_text("sim:track")
    use(page, "#record")
    hold(page, "ArrowUp", lambda: expect(page.locator(".big")).to_contain_text("0:02"))
    use(page, "#record")
    expect(page.locator("#record")).to_have_text("Record")
    assert (read_recording(folder / "drive-1.mcap").command[:, 0] == 30).sum() > 15

    cli("record", folder / "laps.mcap", "--driver", "teacher", "--robot", "sim:track")
    use(page, "#tab-Train")
    expect(page.locator("#panel-Train .chip")).to_have_count(2)  # it has noticed the new file
    use(page, "#train")
    expect(page.locator(".score")).to_have_count(4, timeout=90_000)
    use(page, "#tab-Drive", "#hand-over")
    expect(page.locator("#driver")).to_have_text("the net")
    page.wait_for_timeout(1500)
    hold(page, "w", lambda: expect(page.locator(".big")).to_contain_text("0:01"))
    use(page, "#hand-over")
    expect(page.locator(".big")).to_contain_text("0:02")
    use(page, "#hand-over", "#record")
    expect(page.locator("#record")).to_have_text("Record")
    kept = read_recording(folder / "corrections-1.mcap").kept
    assert kept[3:10].all() and not kept[0]  # the first frames still hold the net's command

    use(page, "#tab-Replay")
    choose(page, "#recording", "laps.mcap")
    expect(page.locator("#scrub")).to_have_attribute("max", "1799")
    recorded = (folder / "laps.mcap").read_bytes()
    use(page, "#cut")
    page.fill("#scrub", "149")
    expect(page.locator("#panel-Replay b")).to_have_text("9.9 s")
    use(page, "#cut")
    eventually(lambda: (~read_recording(folder / "laps.mcap").kept).sum() == 150)
    use(page, "#doubt")
    expect(page.locator("#panel-Replay b")).not_to_have_text("9.9 s")
    page.get_by_text("Put back").click()
    eventually(lambda: read_recording(folder / "laps.mcap").kept.all())
    assert (folder / "laps.mcap").read_bytes() == recorded

    use(page, "#tab-Race", "#race")
    use(page, "#race-Table")
    expect(page.locator(".league td.clean")).to_have_text(re.compile("^(19|20)$"))


def test_dragging_the_robot_and_watching_a_replay(start_studio, open_page, folder, cli):
    page = open_page(start_studio())
    drag_robot(page, 50, 50)
    expect(page.locator("#heat .level").nth(3)).to_have_text(re.compile("^1[5-7]$"))
    cli("record", folder / "d.mcap", "--driver", "teacher", "--robot", "sim:track", "--seconds", 3)
    expect(open_page(start_studio("replay:d.mcap")).locator("#badge")).to_have_text("REPLAY")
