"""What the page is told stays true, when threads cross and names are awkward."""

import json
import re
import shlex
import shutil
import sys

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from bugbot.errors import BugBotError
from bugbot_host import shell
from bugbot_host.studio.folder import Folder
from bugbot_host.studio.robot_thread import RobotThread
from bugbot_host.studio.screens.files import FilesScreen
from bugbot_host.studio.screens.label import LabelScreen
from pages import choose
from virtual_robots import eventually

HEADER = ",".join(f"r{zone}" for zone in range(16)) + ",label\n"


@pytest.fixture
def told():
    return []


@pytest.fixture
def shared(folder, told):
    """What a screen is made from."""
    thread = RobotThread("sim:track", 1, Folder(folder), lambda *news: None)
    thread.start()
    yield Folder(folder), thread, lambda *news: told.append(news)
    thread.close()


@pytest.mark.parametrize(
    ("name", "typed", "only_in"),
    [
        ("sim:lesson@3", "sim:lesson@3", None),
        ("@ada", '"@ada"', None),
        ("ada's 50% & more", '"ada\'s 50% & more"', None),
        ("ada's $5", "'ada''s $5'", "PowerShell"),
        ("%path%", "'%path%'", "PowerShell"),
        ("a`n", "'a`n'", "PowerShell"),
        ("\u201cada\u2019s\u201d", "'\u201cada\u2019\u2019s\u201d'", "PowerShell"),
    ],
)
def test_no_shell_expands_a_name(monkeypatch, name, typed, only_in):
    with monkeypatch.context() as laptop:
        laptop.setattr(sys, "platform", "win32")
        on_windows = shell.command("drive", name)
        laptop.setattr(sys, "platform", "linux")
        elsewhere = shell.command("drive", name)
    assert on_windows == (f"bugbot drive {typed}", only_in)
    assert shlex.split(elsewhere.text) == ["bugbot", "drive", name]


def test_advice_for_a_program_is_left_out(folder):
    error = BugBotError("Someone pressed emergency stop again just now. Ask them why, then arm().")
    assert Folder(folder).describe(error) == "Someone pressed emergency stop again just now."


def test_a_net_says_why_it_stopped_and_an_older_look_does_not_unchoose_it(folder, shared, steering_model):
    steering_model.save(folder / "old.json")
    files, thread = FilesScreen(*shared), shared[1]
    files.choose("old.json")
    eventually(lambda: not thread.ask(thread.hand_over, 10).exception())
    entries = files.shelf.entries

    def look_while_a_training_ends():
        seen = entries()
        steering_model.save(folder / "new.json")
        files.choose("new.json")
        return seen

    files.shelf.entries = look_while_a_training_ends
    files.state()
    now = thread.ask(lambda: (thread.model_name, thread.drive.net, thread.net_stopped)).result()
    assert now == ("new.json", None, "another net was chosen")


def test_samples_taken_before_a_row_was_mended_are_pointed_to(folder, shared, told):
    (folder / "samples.csv").write_bytes((HEADER + "20," * 16 + "caf\xe9\n").encode("cp1252"))
    label = LabelScreen(*shared)
    label.session.samples.add([30] * 16, "open")
    row = label.state()["badRow"]
    label.mend_row(row["line"], row["text"], "20," * 16 + "caf\xe9")
    assert ("notice", "Now on samples.csv. Your last samples are in samples-1.csv.") in told


def test_samples_that_another_program_adds_are_noticed(folder, shared):
    (folder / "samples.csv").write_text(HEADER + "20," * 16 + "near\n")
    label = LabelScreen(*shared)
    assert not label.has_changed()
    with (folder / "samples.csv").open("a") as samples:
        samples.write("90," * 16 + "far\n")
    assert label.has_changed() and not label.has_changed()


SLOW_FIRST_LOOKS = """
import itertools, time
from bugbot_host.studio.screens.race import RaceScreen
from bugbot_host.studio.screens.drive import DriveScreen
looks, state = itertools.count(), RaceScreen.state
def numbered(self):
    look = next(looks)
    time.sleep(0.3 * (look % 2))
    return state(self) | {"look": look}
RaceScreen.state = numbered
DriveScreen.arm = lambda self: time.sleep(1)
"""


def test_states_come_in_order_and_a_slow_robot_leaves_the_files_free(start_studio):
    with connect(start_studio(before=SLOW_FIRST_LOOKS).link, proxy=None, max_queue=None) as link:
        messages = map(json.loads, link)
        next(messages)
        for action in ["arm"] + ["release_label"] * 30 + ["look_again"] * 3:
            link.send(json.dumps({"do": action}))
        looks = []
        for message in messages:
            assert message["kind"] != "reply", message
            looks += [message["news"]["look"]] if message["kind"] == "state" else []
            if len(looks) == 3:
                break
    assert looks == sorted(looks)


def test_the_page_keeps_no_hold_on_what_has_gone(start_studio, open_page, folder, recording, steering_model):
    steering_model.save(folder / "pilot.json")
    for name in ("a.mcap", "b.mcap"):
        shutil.copy(recording, folder / name)
    studio = start_studio("sim:track")
    page = open_page(studio)

    page.click("#tab-Replay")
    page.click("#cut")
    expect(page.locator("#cut")).to_have_text("…to here")
    (folder / page.inner_text("#recording")).unlink()
    expect(page.locator("#cut")).to_have_text("Cut from here…", timeout=10_000)

    # The units are drawn twice, with no frame between.
    page.click("#tab-Explain")
    page.evaluate("""() => {
      const parse = (window.parse = JSON.parse);
      JSON.parse = (text) => (text.startsWith('{"kind":"frame"') ? {} : parse(text));
    }""")
    choose(page, "#panel-Explain .list", "pilot.json")
    bar = page.locator(".units b").first
    expect(bar).to_be_attached()
    page.evaluate("import('./link.js').then(({ ask }) => ask('look_again'))")
    page.wait_for_timeout(300)
    page.evaluate("() => { JSON.parse = window.parse }")
    expect(bar).to_have_attribute("style", re.compile("width"), timeout=10_000)

    # Leaving a window that only looks on stops nothing, and it must not say otherwise.
    other = open_page(studio)
    other.click("#hand-over")
    expect(page.locator("#driver")).to_have_text("the net")
    page.evaluate("dispatchEvent(new Event('blur'))")
    page.wait_for_timeout(300)
    assert (page.inner_text("#driver"), page.inner_text("#alarm")) == ("the net", "")
