"""A full disk, a robot that is switched off, and names that are taken: STOP works, and work is kept."""

import json
import shutil
import time
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect
from websockets.sync.client import connect

from bugbot.data.recording import read_recording
from bugbot.data.recording.cuts import read_cuts
from bugbot.data.table import read_table
from virtual_robots import eventually, running_sim


class Link:
    def __init__(self, socket):
        self.socket = socket

    def send(self, action, *arguments):
        self.socket.send(json.dumps({"do": action, "with": arguments}))

    def next(self, kind, wanted=lambda news: True, holding=None):
        give_up_at = time.monotonic() + 30
        while time.monotonic() < give_up_at:
            if holding:
                self.send("hold", *holding)
            try:
                message = json.loads(self.socket.recv(0.05))
            except TimeoutError:
                continue
            if message["kind"] == kind and wanted(message["news"]):
                return message["news"]
            time.sleep(0.002)
        raise AssertionError(f"no such {kind} came")


@contextmanager
def linked(studio):
    with connect(studio.link, proxy=None, max_size=None, max_queue=None) as socket:
        yield Link(socket)


def test_stop_outlives_a_full_disk_a_bug_and_a_folder_that_has_gone(start_studio, folder, user_laptop):
    if user_laptop.is_windows:
        pytest.skip("needs a limit on the size of files")
    before = """
import resource, sys
from bugbot_host.studio import views
sys.dont_write_bytecode = True  # the limit would leave a cut .pyc, for every later run
resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
view = views.frame_view
views.frame_view = lambda drive, frame, truth: 1 / 0 if any(frame.command[1:]) else view(drive, frame, truth)
"""
    studio = start_studio("sim:track", before)
    with linked(studio) as link:
        link.send("record")
        said = link.next("notice")
        frames = len(read_recording(folder / "drive-1-unfinished.mcap"))
        assert "Make room" in said and f"first {frames} frames are in drive-1-unfinished.mcap" in said
        link.next("notice", lambda text: "ZeroDivisionError" in text, holding=(0, 1, 0, 30))
    shutil.rmtree(folder)
    with linked(studio) as link:
        link.next("notice", lambda text: "No such file" in text)
        link.send("stop")
        link.next("frame", lambda frame: frame["latched"] and not frame["moving"])


def test_a_robot_that_is_switched_off_and_on_waits_to_be_armed(tmp_path, start_studio):
    spin = (0, 1, 0, 30)
    with running_sim(tmp_path, "track", "--serial") as sim, linked(start_studio(sim.address)) as link:

        def switch_off_and_on():
            sim.type("noisy-line=1")
            link.next("state", lambda state: state["lost"], spin)
            sim.type("reboot")
            sim.type("noisy-line=0")
            since = len(sim.rows())
            link.next("state", lambda state: not state["lost"], spin)
            frame = link.next("frame", lambda frame: frame["sequence"] > 8, spin)
            assert frame["latched"] and not any(row.power for row in sim.rows()[since:])
            return frame["stopReason"]

        link.next("frame", lambda frame: frame["moving"], spin)
        assert switch_off_and_on() == "reconnected"
        link.send("arm")
        link.next("frame", lambda frame: frame["moving"], spin)
        link.send("stop")
        link.next("frame", lambda frame: frame["latched"])
        assert switch_off_and_on() == "emergency stop"  # the robot's own latch, which holds for everyone


def test_cuts_samples_and_nets_are_all_kept(start_studio, open_page, folder, recording, steering_model):
    shutil.copy(recording, folder / "d.mcap")
    shutil.copy(__file__.rpartition("tests")[0] + "examples/lesson_samples.csv", folder / "samples.csv")
    steering_model.save(folder / "classifier.json")
    old_net, old_samples = (folder / "classifier.json").read_bytes(), (folder / "samples.csv").read_bytes()
    (folder / "random.py").write_text("raise SystemExit", encoding="utf-8")
    studio = start_studio(before="import sys; sys.path.remove('')")  # as the installed command has it
    with linked(studio) as link:
        cuts = [(float(start), start + 0.5) for start in range(12)]
        for cut in cuts:
            link.send("cut", "d.mcap", *cut)
        eventually(lambda: sorted(read_cuts(folder / "d.mcap")) == cuts)
        for cut in cuts[:8]:
            link.send("uncut", "d.mcap", *cut)
        eventually(lambda: sorted(read_cuts(folder / "d.mcap")) == cuts[8:])

    def rows():
        return len(read_table(folder / "samples.csv").targets)

    page, at_first = open_page(studio), rows()
    page.click("#tab-Label")
    expect(page.locator(".count")).to_have_count(4)
    for _ in range(3):
        page.keyboard.press("1")
    eventually(lambda: rows() == at_first + 3)
    azerty_forward = "new KeyboardEvent('keydown', {key: 'z', code: 'KeyW', bubbles: true})"
    page.evaluate(f"document.body.dispatchEvent({azerty_forward})")
    expect(page.locator("#driver")).to_have_text("you")
    page.keyboard.up("w")
    assert rows() == at_first + 3
    page.keyboard.press("Control+z")
    eventually(lambda: rows() == at_first + 2)
    (folder / "samples.csv").write_bytes(old_samples)
    expect(page.locator("#notice")).to_contain_text("saved samples.csv without the newest 2 samples")
    eventually(lambda: rows() == at_first + 2)

    page.click("#tab-Train")
    page.click("#train")
    expect(page.locator("#notices")).to_contain_text("classifier.json.old-1")
    expect(page.locator("#notices")).to_contain_text("Inputs (16): r0 to r15 · Answer: label")
    assert (folder / "classifier.json.old-1").read_bytes() == old_net
    page.click("#tab-Drive")
    page.click("#panel-Drive .list")
    expect(page.get_by_role("option")).to_have_text(["classifier.json"])
