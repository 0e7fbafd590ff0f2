"""`bugbot run --watch` in Chromium, and the studio on a shared simulator."""

import json

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from bridges import running_bridge
from virtual_robots import running_sim

PIXELS = """(rgb) => {
  const map = document.getElementById("map");
  const { data } = map.getContext("2d").getImageData(0, 0, map.width, map.height);
  return data.some((_, at) => at % 4 === 0 && rgb.every((part, place) => data[at + place] === part));
}"""
ENDLESS = """from bugbot import *
connect("sim:parking")
print("<b>off we go</b>")
draw("spot", [(0, 10)], "magenta", size=5)
plot("gap", 42)
tone(440)
while True:
    try: spin_left(30)
    except: pass
"""


def news_of(link, kind, wanted=bool):
    return next(
        each["news"] for each in map(json.loads, link) if each["kind"] == kind and wanted(each["news"])
    )


def test_a_program_is_watched_stopped_mended_and_run_again(start_studio, open_page, folder):
    (folder / "p.py").write_text(ENDLESS)
    page = open_page(start_studio(None, command=["run", "p.py", "--watch", "--picture", "p.png"]))
    expect(page.locator("#output")).to_contain_text("<b>off we go</b>")
    expect(page.get_by_label("gap: 42")).to_be_visible()
    expect(page.locator("#driver")).to_have_text("the program")
    page.wait_for_function(PIXELS, arg=[255, 0, 255])
    for width in (1024, 1366):
        page.set_viewport_size({"width": width, "height": 768})
        for part in ("#map", "#heat", "#output", "#plots", "#stop", "#run"):
            expect(page.locator(part)).to_be_in_viewport(ratio=0.99)
        assert page.locator("#map").bounding_box()["width"] > 450

    page.keyboard.press("Space")
    expect(page.locator("#ending")).to_contain_text("It was stopped. In ")
    assert (folder / "p.png").exists() and ",gap,42" in (folder / "p_plot.csv").read_text()

    (folder / "p.py").write_text("from bugbot import *\nforward(100, 5)\nforwrd(1)")
    page.dblclick("#run")
    expect(page.locator("#mistake")).to_contain_text("p.py line 3: NameError")
    expect(page.locator("#plots")).to_be_hidden()

    (folder / "p.py").write_text("from bugbot import *\nconnect('sim:nowhere')")
    page.click("#run")
    expect(page.locator("#mistake")).to_contain_text("There is no world or file called nowhere")

    (folder / "goal.toml").write_text(
        "size = [50, 50]\nstart = [25, 10, 0]\n[goal]\nx = [0, 50]\ny = [14, 40]\nseconds = 20"
    )
    (folder / "p.py").write_text("from bugbot import *\nconnect('sim:goal.toml')\nforward(100, 8)")
    page.click("#run")
    expect(page.locator("#ending")).to_contain_text("touched nothing. Challenge met")


def test_a_robot_on_a_cable_shows_its_world_and_stops_when_the_page_closes(start_studio, folder, micropython):
    (folder / "p.py").write_text("from bugbot import *\nconnect('sim')\ntone(440)\nwhile True: spin_left(40)")
    with running_sim(folder, "track", "--serial", "--micropython") as sim:
        studio = start_studio(sim.address, command=["run", "p.py", "--watch"])
        with connect(studio.link, proxy=None, max_size=None) as link:
            robot = news_of(link, "state")["robot"]
            assert robot["world"]["name"] == "track" and not robot["ownSimulator"]
            frame = news_of(link, "frame", lambda frame: frame["moving"])
            assert frame["pose"][:2] == pytest.approx(sim.next_row()[1:3], abs=3)
        with connect(studio.link, proxy=None, max_size=None) as link:
            assert "page closed" in news_of(link, "program", lambda news: not news["running"])["ending"]
            assert not news_of(link, "frame", lambda frame: not frame["moving"])["driver"]


def test_the_studio_shows_a_served_simulators_world(start_studio):
    with (
        running_bridge("sim:lesson") as bridge,
        connect(start_studio(bridge.address).link, proxy=None) as link,
    ):
        assert news_of(link, "state")["robot"]["world"]["boxes"] == [[14, 86, 70, 78]]
        assert news_of(link, "frame")["pose"] == [50, 15.5, 0]


def test_a_board_that_tells_of_no_simulated_world_wears_the_real_badge(start_studio, folder):
    no_world = "from bugbot import Robot; Robot.truth = lambda self: None"
    with (
        running_sim(folder, "track", "--serial") as sim,
        connect(start_studio(sim.address, no_world).link, proxy=None) as link,
    ):
        assert news_of(link, "state")["robot"]["badge"] == "REAL"
