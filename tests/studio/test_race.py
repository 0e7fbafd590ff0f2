"""The Race screen: a whole club on a projector, and the processes behind it."""

import re
import select
import shutil
import signal
import socket
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import bugbot
from bugbot.league import choose_worlds, run_league
from bugbot.pilot.driver import Decision, Driver
from bugbot_host.studio.race_views import initials, league_view, track_view

RELEASED = Path(__file__).parents[1] / "released/cce84d0"
LONG = "Christopher-Alexander's second try"
OVERFLOWING = """() => [...document.querySelectorAll("#panel-Race, #panel-Race :is(.fitted, .name, .who)")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1 || each.scrollHeight > each.clientHeight + 3)
    .map((each) => each.textContent)"""
# Notes where the page writes each tag on the track.
WATCH_TAGS = """const write = CanvasRenderingContext2D.prototype.fillText;
window.tags = {};
CanvasRenderingContext2D.prototype.fillText = function (text, x, y, ...rest) {
    if (this.canvas.closest("#panel-Race")) window.tags[text] = [x, y];
    write.call(this, text, x, y, ...rest);
};"""
TAGS_ARE_APART = """(count) => Object.values(tags).length === count &&
    Object.values(tags).every((a, _, all) => all.every(
        (b) => a === b || Math.abs(a[0] - b[0]) > 16 || Math.abs(a[1] - b[1]) > 13))"""


def test_a_club_races_on_a_projector(start_studio, open_page, folder):
    page = open_page(start_studio(before="import random; random.seed(0)"), WATCH_TAGS)
    page.set_viewport_size({"width": 1024, "height": 768})
    page.click("#tab-Race")
    expect(page.locator("#race")).to_be_disabled()

    nets = [LONG, "Zoë", *(f"net-{number}" for number in range(26))]  # alike, so their paths coincide
    for name in nets:
        shutil.copy(RELEASED / "steering.json", folder / f"{name}.json")
    shutil.copy(RELEASED / "classifier.json", folder)
    (folder / "damaged.json").write_text("{")
    (folder / "wall.py").write_text("def driver(frame):\n    return 0\n")
    (folder / "oops.py").write_text("def driver(frame):\n    return frame.readings[16]\n")
    (folder / "unread.py").write_text("open('ran', 'w')\ndef driver(frame):\n    return 0\n")
    expect(page.locator(".entrants [aria-pressed=false]")).to_have_text(["oops.py", "unread.py", "wall.py"])
    expect(page.locator("#cannot-race li")).to_have_text([re.compile("^classifier"), re.compile("^damaged")])
    expect(page.locator(".entry")).to_contain_text("no sandbox")
    for control in ("[id='entrant-oops.py']", "[id='entrant-wall.py']", "#race-tracks-5", "#race-kind-hard"):
        page.click(control)
    page.dblclick("#race")
    expect(page.locator(".order button")).to_have_count(29, timeout=120_000)
    expect(page.locator("#command")).to_contain_text(re.compile(r"--tracks 5 --seed \d+ --hard$"))
    assert not (folder / "ran").exists()

    page.click("#race-track-4")
    expect(page.locator("#race-title")).to_have_text("Track 4 of 5")
    page.fill("#race-time", "50")
    page.wait_for_function(TAGS_ARE_APART, arg=29)
    expect(page.locator(".order button", has_text="wall.py")).to_have_text(re.compile("^29.*[✕■]"))
    expect(page.locator(".order .failed")).to_contain_text("Could not run: oops.py.")
    assert sorted(page.locator(".order .name").all_inner_texts()) == sorted([*nets, "wall.py"])
    assert page.evaluate(OVERFLOWING) == []

    page.click("#race-Table")
    expect(page.locator(".race-notes .failed")).to_contain_text("oops.py line 2: IndexError")
    assert page.locator(".league td:first-child").all_inner_texts() == ["1", *["≈ 1"] * 27, "29", ""]
    counts = [int(count) for count in page.locator(".league .count").all_inner_texts()]
    assert [sum(counts[first : first + 4]) for first in range(0, len(counts), 4)] == [5] * 29
    expect(page.locator(".league tr", has_text="≈")).to_have_count(27)
    assert page.evaluate(OVERFLOWING) == []
    page.locator(".league button", has_text="wall.py").press("Enter")
    expect(page.locator("#race-title")).to_have_text(re.compile(r"wall.py.s worst run.*after [\d.]+ s"))

    # Neither a newcomer, nor a race that is cancelled, nor a reload changes the result.
    shutil.copy(RELEASED / "steering.json", folder / "late.json")
    (folder / "Zoë.json").unlink()
    expect(page.locator("#race-news")).to_have_text(re.compile("too late.*: late. Changed.*: Zoë.$"))
    first_race = page.inner_text("#command")
    page.click("#race")
    expect(page.locator("#command")).to_contain_text("late.json")
    page.click("#cancel-race")
    expect(page.locator("#race")).to_be_enabled()
    assert page.inner_text("#command").split("--seed")[1] != first_race.split("--seed")[1]
    second_race = page.inner_text("#command")
    page.reload()
    expect(page.locator("#command")).to_have_text(second_race)
    expect(page.locator("#race")).to_have_text("Race 30 on new tracks")
    expect(page.locator("#race-tracks-5")).to_have_attribute("aria-pressed", "true")
    expect(page.locator(".order button")).to_have_count(29)
    expect(page.locator(".order")).not_to_contain_text("late")


def test_marks_are_where_things_happened_and_a_camera_net_has_its_road():
    entrants = {"sight": bugbot.load(RELEASED / "sight.json"), "scrapes": Scraping(80)}
    league = run_league(entrants, choose_worlds(1), 6)
    run = next(each.runs[0] for each in league.standings if each.name == "scrapes")
    view = track_view(league, 0, "scrapes")
    touch, points = view["runs"]["scrapes"]["touches"][0], view["runs"]["scrapes"]["points"]
    assert league.worlds[0].clearance(*touch["place"]) == pytest.approx(4, abs=0.3)
    assert points[round(touch["time"] / view["step"])][:2] == pytest.approx(touch["place"], abs=2)
    assert points[-1] == pytest.approx([*run.end, run.distance], abs=0.1)
    assert len(track_view(league, 0, "sight")["world"]["walls"]) < 10 < len(view["world"]["walls"])
    assert [row["name"] for row in league_view(league)["rows"] if row["remarks"]] == ["sight"]


class Scraping(Driver):
    def start_fleet(self, fleet):
        pass

    def decide(self, frame):
        return Decision(speed=10, slide=60)


def test_no_two_entrants_share_initials():
    names = [
        "Ada.json",
        "ada.py",
        "Adam.json",
        "a.json",
        "A.py",
        "_.py",
        "-.py",
        "net-1.json",
        "net-101.json",
    ]
    assert len(set(initials(names).values())) == len(names)
    assert initials(["ada lovelace.json", "Émile.py"]) == {"ada lovelace.json": "AL", "Émile.py": "ÉM"}


def test_an_entrant_that_is_stuck_outlives_neither_cancel_nor_the_studio(start_studio, folder):
    studio = start_studio()
    endings = [lambda: studio.ask("cancel_race")]
    if sys.platform != "win32":
        endings.append(lambda: studio.process.send_signal(signal.SIGINT))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        # A call through PyDLL lets no other thread run, as a huge sum would not.
        (folder / "stuck.py").write_text(
            "import ctypes, os, socket\n"
            "sleep = ctypes.PyDLL('kernel32').Sleep if os.name == 'nt' else ctypes.PyDLL(None).sleep\n"
            f"line = socket.create_connection({listener.getsockname()})\n"
            "sleep(60_000 if os.name == 'nt' else 60)\n"
        )
        for end in endings:
            assert not studio.ask("race", ["stuck.py"], 1, "ordinary", False)["error"]
            with listener.accept()[0] as line:
                end()
                assert select.select([line], [], [], 10)[0]  # it sends nothing, so it has closed
