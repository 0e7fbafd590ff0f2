"""Practice, on Train."""

import time
from functools import partial
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import bugbot
from bugbot.practice import Step
from bugbot.practice.reward import Reward
from bugbot.programs.editing import STARTERS
from pages import choose
from virtual_robots import eventually

EXAMPLES = Path(__file__).parents[2] / "examples"
# tests/practice has the learning. Here the runs are few and short, and each call earns more than the last.
BRIEF = """import os
from bugbot.practice import corners, session
vars(corners).update(_PASSES=1, _ROBOTS=8, _STEPS=10, _REHEARSAL_ROBOTS=1)
vars(session).update(SECONDS=2, CHECK_SECONDS=2, _ROBOTS=24, _TRIED=8)
calls = 0
def reward(step):
    global calls
    calls += 1
    assert calls % 500 or not os.path.exists("fail")
    return calls
"""
CLUB = "size = [200, 200]\n[track]\nwidth = 30\ncentre = [[40, 40], [160, 40], [160, 160], [40, 160]]"
ENDLESS = """import time
def reward(step):
    while True:
        try:
            open("beat", "a").write(".")
            time.sleep(0.02)
        except BaseException:
            pass
"""


def test_the_starters_are_the_examples_and_the_default_reward(tmp_path):
    for name in ("reward_keep_left", "reward_goes_wrong"):
        assert STARTERS[name] == (EXAMPLES / f"{name}.py").read_text()
    (tmp_path / "reward.py").write_text(STARTERS["reward"])
    steps = Step(*np.random.default_rng(0).integers(0, 6, size=(6, 200)) / 2)
    assert Reward(tmp_path / "reward.py")(steps).tolist() == Reward()(steps).tolist()


def test_from_a_reward_to_a_practised_net_in_a_race(start_studio, open_page, folder, steering_model):
    page = open_page(start_studio())
    page.click("#tab-Train")
    expect(page.locator("#kind-steering")).to_be_visible()
    expect(page.locator("#kind-practice")).to_be_hidden()
    steering_model.save(folder / "ada.json")
    own = (folder / "ada.json").read_bytes()
    (folder / "brief.py").write_text(BRIEF)
    (folder / "club.toml").write_text(CLUB)
    page.click("#kind-practice")

    # A mistake marks its line, and the text is the one that was typed a moment before.
    page.dblclick("#new-reward")
    expect(page.locator("#reward")).to_be_focused()
    page.keyboard.press("Control+End")
    page.keyboard.type("oops")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#practice-mistake")).to_contain_text("reward.py line 8: NameError")
    expect(page.locator(".practice .failed")).to_have_text("oops")

    # A double click starts one practice, a reload loses nothing, and stopping early still gives the table.
    choose(page, "#practice-reward", "brief.py")
    choose(page, "#practice-world", "club.toml")
    page.fill("#practice-rounds", "1000")
    page.dblclick("#practise")
    command = (
        "bugbot practice ada.json -o ada-practised.json --reward brief.py --world club.toml --rounds 1000"
    )
    expect(page.locator("#command")).to_have_text(command)
    expect(page.locator("#notice")).to_be_hidden()
    page.reload()
    expect(page.locator("#lap-now")).to_contain_text("round")
    page.click("#finish-practice")
    expect(page.locator("#verdict")).to_contain_text("Saved as ada-practised.json")
    expect(page.locator(".before-after tr").nth(2)).to_contain_text("your worlds with rough robots")
    for width in (1024, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        assert page.eval_on_selector("#panel-Train", "it => it.scrollHeight <= it.clientHeight")

    # A reward that fails part of the way loses nothing, and no net is replaced.
    page.click("#practise")
    expect(page.locator("#verdict")).to_be_hidden()
    expect(page.locator("#last-check")).to_be_visible()
    expect(page.locator("#lap-now")).to_contain_text("round")
    (folder / "fail").touch()
    expect(page.locator("#practice-mistake")).to_contain_text("brief.py line 9: AssertionError")
    expect(page.locator("#verdict")).to_contain_text("Saved as ada-practised-2.json")
    assert bugbot.load(folder / "ada-practised-2.json").nudger and (folder / "ada.json").read_bytes() == own
    assert sorted(path.name for path in folder.glob("*.py*")) == ["brief.py", "reward.py"]
    page.click("#race-practised")
    expect(page.locator("#race")).to_have_text("Race 3 on new tracks")

    # The result is in the net's file, so a restart keeps it.
    page = open_page(start_studio())
    page.click("#tab-Files")
    expect(page.locator("#panel-Files tr", has_text="ada-practised.json")).to_contain_text("% clean runs")
    page.click("#tab-Train")
    page.click("#kind-practice")
    choose(page, "#practice-net", "ada-practised.json")
    expect(page.locator("#about-practice")).to_contain_text("Practice, on your worlds: from")


def test_an_endless_reward_ends(start_studio, folder, steering_model):
    def is_still():
        size = (folder / "beat").stat().st_size
        time.sleep(0.3)
        return size == (folder / "beat").stat().st_size

    steering_model.save(folder / "ada.json")
    (folder / "endless.py").write_text(ENDLESS)
    studio = start_studio()
    for end in (partial(studio.ask, "cancel_practice"), partial(studio.ask, "stop"), studio.process.kill):
        assert not studio.ask("practise", "ada.json", "endless.py", None, 1)["error"]
        eventually((folder / "beat").exists)
        assert "not finished" in studio.ask("practise", "ada.json", None, None, 1)["error"]
        end()
        eventually(is_still)
        (folder / "beat").unlink()
    assert [path.name for path in folder.glob("*.json")] == ["ada.json"]
