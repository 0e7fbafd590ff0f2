"""Which robot a program gets, what ends it, and what is kept of it. These need no browser."""

import json
import os
import threading
from dataclasses import asdict

import pytest
from websockets.sync.client import connect

import bugbot
from bugbot.challenges.mark_book import MARKS_FILE, Mark, add_mark, read_marks
from bugbot.programs.editing import save_program, stamp
from virtual_robots import running_sim

SLOW_DISK = """import time
from bugbot.programs import editing
read = editing.read_program
editing.read_program = lambda path: (time.sleep(0.2 * path.with_name("slow").exists()), read(path))[1]
"""


class Window:
    """It stays open, as the last one to close ends the program."""

    def __init__(self, link):
        self.link, self.latest = link, {}
        self.until("command")

    def send(self, action, *arguments):
        self.link.send(json.dumps({"id": action, "do": action, "with": arguments}))

    def until(self, kind, wanted=bool):
        while True:
            message = json.loads(self.link.recv(timeout=20))
            self.latest[message["kind"]] = message["news"]
            if message["kind"] == kind and wanted(message["news"]):
                return message["news"]

    def ask(self, action, *arguments):
        self.send(action, *arguments)
        return self.until("reply", lambda reply: reply["id"] == action)

    def run(self, path, text):
        path.write_text(f"from bugbot import *\n{text}")
        self.send("run_program", path.name)
        ours = stamp(path.read_text())
        return self.until("program", lambda news: news["stamp"] == ours and not news["running"])


def test_no_robot_moves_but_the_one_on_show(start_studio, folder, tmp_path, steering_model):
    steering_model.save(folder / "ada.json")
    path = folder / "p.py"
    with running_sim(tmp_path, "track", "--serial") as sim:
        with bugbot.connect(sim.address) as robot:
            bugbot.pilot.untether(robot, steering_model)
        studio, move = start_studio(sim.address), "\nforward(50); wait(0.3)"
        with connect(studio.link, proxy=None, max_size=None) as link:
            page = Window(link)
            if page.latest["state"]["sentOff"]["net"] is None:  # it has not moved, but the robot tells
                page.until("state", lambda state: state["sentOff"]["net"] == {})
            page.send("stop")
            page.until("state", lambda state: state["sentOff"]["ended"] == "STOP was pressed")
            page.ask("arm")

            name = page.latest["state"]["robot"]["name"]
            error = page.run(path, line := f"connect('usb:{name}').camera_image()  # Look. Not --fast")[
                "error"
            ]
            assert error.endswith(f"only the simulator has one.\n    {line}")
            assert "--robot" in page.latest["command"]["text"]
            assert "on show" in page.run(path, f"connect('track'){move}")["error"]

            assert not page.run(path, "where = 'sim'\nconnect(where)")["error"]
            assert page.latest["command"]["text"] == "bugbot run p.py"
            assert "on show" in page.run(path, f"connect({sim.address!r}){move}")["error"]

            path.write_text(f"from bugbot import *\nconnect({sim.address!r}){move}\nreward = len")
            page.send("practise", "ada.json", "p.py", None, 1)
            assert "cannot use a robot" in page.until("practice", lambda news: "why" in news)["why"]

            page.ask("choose_world", f"back to {name}")
            assert "Let it move again" in page.run(path, move)["error"]
        assert not any(row.power for row in sim.rows())


def test_stop_ends_what_was_asked_for_before_it_however_slow_that_is(start_studio, folder, steering_model):
    steering_model.save(folder / "ada.json")
    (folder / "p.py").write_text("while True: pass")
    with connect(start_studio(before=SLOW_DISK).link, proxy=None, max_size=None) as link:
        page = Window(link)
        (folder / "slow").touch()
        for request in (
            ("run_program", "p.py"),
            ("mark_program", "p.py", "wall"),
            ("practise", "ada.json", "p.py", None, 1),
        ):
            page.send(*request)
            page.send("stop")
            assert not page.until("reply", lambda reply, request=request: reply["id"] == request[0])["error"]
        page.ask("arm")  # which the robot's thread does after the last STOP
        page.ask("look_again")
        state = page.latest["state"]
        assert not (page.latest["program"]["running"] or state["marking"] or state["practising"])


def test_marks_are_shown_when_they_cannot_be_kept_and_a_starter_hides_no_library(start_studio, folder):
    (folder / MARKS_FILE).mkdir()  # as root may write anywhere, this stands in for a full disk
    (folder / "random.toml").write_text("size = [50, 50]\n[goal]\nx = [0, 50]\ny = [0, 50]\nseconds = 1")
    with connect(start_studio().link, proxy=None, max_size=None) as link:
        page = Window(link)
        assert page.ask("start_challenge", "random.toml")["result"] == "my_random.py"
        assert not page.ask("challenges")["error"]
        page.send("mark_program", "my_random.py", "random.toml")
        done = page.until("done")
        assert len(done["runs"]) == 5 and f"not kept. {MARKS_FILE}" in done["notices"][0]


@pytest.mark.parametrize(
    "damage",
    [{"seconds": each} for each in (None, "n/a", float("nan"), float("inf"))]
    + [{"world": None}, {"program": [1]}, {"passed": "5"}, {"stamp": {}}, {"extra": 1}],
)
def test_a_damaged_mark_is_left_out_and_its_file_kept(tmp_path, damage):
    good, other = (Mark(world, 0, "p.py", 7, 5, 5, 3.5) for world in ("wall", "maze"))
    text = json.dumps({"version": 1, "marks": [asdict(good), asdict(other) | damage]})
    (tmp_path / MARKS_FILE).write_text(text)
    assert read_marks(tmp_path, {"p.py": 7}) == [good]
    add_mark(tmp_path, other)
    assert read_marks(tmp_path, {"p.py": 7}) == [good, other]
    assert (tmp_path / f"{MARKS_FILE}.old-1").read_text() == text


def test_of_two_saves_at_once_neither_is_lost(tmp_path, monkeypatch):
    path, sync = tmp_path / "p.py", os.fsync
    path.write_text("old")
    other = threading.Thread(target=save_program, args=(path, "theirs", stamp("old")))

    def while_it_is_written(file):
        monkeypatch.setattr(os, "fsync", sync)
        other.start()
        other.join(0.3)

    monkeypatch.setattr(os, "fsync", while_it_is_written)
    save_program(path, "ours", stamp("old"))
    other.join()
    assert {each.read_text() for each in tmp_path.iterdir()} == {"ours", "theirs"}
