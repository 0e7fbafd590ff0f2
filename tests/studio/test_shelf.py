"""The page tells the truth about files: the shelf follows the disk, and judges a net by its own sources."""

import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect

import bugbot
from bugbot import connect
from bugbot.data.recording.cuts import add_cut
from bugbot.data.table import read_table
from bugbot.errors import BugBotError, DataError
from bugbot.learn.classifier import Classifier
from bugbot.learn.classifier_training import train_classifier
from bugbot.learn.steering_trainer import train_steering
from bugbot_host.studio.folder import Folder
from bugbot_host.studio.jobs import classifier_job
from bugbot_host.studio.robot_thread import RobotThread
from bugbot_host.studio.screens.files import FilesScreen
from bugbot_host.studio.screens.label import LabelScreen
from bugbot_host.studio.screens.nets import NetsScreen
from bugbot_host.studio.shelf import Shelf
from pages import choose
from virtual_robots import eventually

FOR_A_TERMINAL = re.compile(r"--[a-z]|bugbot (train|record|collect|drive)|Python")


def write_samples(path, seed=0):
    """Five labels of 15 samples, which earn six notes. Sample 26 has the wrong label."""
    rng, header = np.random.default_rng(seed), ",".join(f"r{zone}" for zone in range(16)) + ",label\n"
    readings = [rng.integers(3, size=16) + 10 + 15 * (4 if row == 25 else row // 15) for row in range(75)]
    rows = [",".join(map(str, each)) + f",thing {'ABCDE'[row // 15]}\n" for row, each in enumerate(readings)]
    path.write_text(header + "".join(rows), encoding="utf-8")
    return path


def teach(samples, out, **settings):
    train_classifier(read_table(samples), **settings).model.save(out)


def record(path, frames):
    with connect("sim:track", 1) as robot, robot.open_recording(path) as writer:
        for _ in range(frames):
            robot.steer(0.1, 50)
            writer.add(robot.next_frame())


def by_name(shelf):
    eventually(lambda: not any(each.get("waiting") for each in shelf.entries()))
    return {each["name"]: each for each in shelf.entries()}


@pytest.fixture
def shelf(folder):
    return Shelf(Folder(folder), lambda: None)


def test_a_net_is_out_of_date_only_by_its_own_sources(folder, shelf, recording, steering_model, tmp_path):
    def stale():
        return {name for name, entry in by_name(shelf).items() if entry.get("outOfDate")}

    shutil.copy(recording, folder / "mine.mcap")
    steering_model.save(folder / "pilot.json")
    teach(write_samples(folder / "samples.csv"), folder / "namer.json", epochs=5)
    teach(write_samples(tmp_path / "samples.csv", seed=1), folder / "friend.json", epochs=5)
    record(folder / recording.name, 20)  # another member's, with the name that ours was learnt under
    add_cut(folder / recording.name, (0, 1))
    write_samples(folder / "other.csv", seed=2)
    os.utime(folder / "samples.csv")
    assert stale() == set()
    assert by_name(shelf)["pilot.json"]["sources"] == [{"name": "mine.mcap", "state": "same"}]
    assert by_name(shelf)["friend.json"]["sources"] == [{"name": "samples.csv", "state": "absent"}]

    add_cut(folder / "mine.mcap", (3, 4))
    shutil.copy(folder / "samples.csv", folder / "backup.csv")
    with (folder / "samples.csv").open("a") as samples:
        samples.write("9," * 16 + "thing A\n")
    os.utime(folder / "namer.json")
    assert stale() == {"pilot.json", "namer.json"}


def test_each_file_says_what_it_is_or_why_it_is_no_use(folder, shelf, recording, practised, steering_model):
    steering_model.save(folder / "pilot.json")
    practised.save(folder / "practised.json")
    Classifier(epochs=2).fit([[1, 2], [8, 9]], ["a", "b"]).save(folder / "table.json")
    (folder / "half.json").write_bytes((folder / "pilot.json").read_bytes()[:900])
    (folder / "text.json").write_text("hello")
    (folder / "text.mcap").write_text("hello")
    (folder / "half.mcap").write_bytes(recording.read_bytes()[: recording.stat().st_size // 2])
    for name in ("text.mcap", "half.mcap"):
        os.utime(folder / name, (1e9, 1e9))  # or they might still be growing
    add_cut(shutil.copy(recording, folder / "cut.mcap"), (10, 20))
    record(folder / "takeover.mcap", 9)
    programs = {
        "wall.py": "open('ran', 'w')\nif True:\n    def driver(frame): pass",
        "both.py": "from wall import driver\nreward = lambda step: 1",
        "neither.py": "# def driver(frame):\nclass Mine:\n    def reward(self): driver()",
        "typo.py": "x = 1\ndef driver(frame)\n",
    }
    for name, text in programs.items():
        (folder / name).write_text(text, encoding="utf-8-sig")
    (folder / "wide.py").write_text(programs["wall.py"], encoding="utf-16")

    entries = by_name(shelf)
    assert {name for name in entries if entries[name]["canDrive"]} == {
        "pilot.json",
        "practised.json",
        "wall.py",
        "both.py",
    }
    assert [entries[name].get("defines") for name in programs] == [["driver"], ["driver", "reward"], [], None]
    assert all("clean runs" in entries[name]["score"] for name in ("pilot.json", "practised.json"))
    problems = {name: entry["problem"] for name, entry in entries.items() if entry["problem"]}
    causes = {"table.json": "2 inputs", "half.json": "cut short", "text.json": "not a model"}
    causes |= {"text.mcap": "not an MCAP", "typo.py": "line 2", "wide.py": "wide.py"}
    assert problems.keys() == causes.keys()
    assert all(causes[name] in why and not FOR_A_TERMINAL.search(why) for name, why in problems.items())
    cut, half = entries["cut.mcap"], entries["half.mcap"]
    assert (cut["seconds"], cut["cuts"], cut["cutShort"], half["cutShort"]) == (120, 1, False, True)
    assert 1640 < cut["usable"] <= 1650 and 50 < half["seconds"] < 65
    assert "less than a second" in entries["takeover.mcap"]["unfit"]
    assert not list(folder.parent.rglob("ran"))


def test_a_file_that_was_locked_is_read_again(folder, shelf, monkeypatch):
    def refuse(path):
        raise PermissionError(13, "Permission denied", str(path))

    (folder / "wall.py").write_text("def driver(frame): pass")
    monkeypatch.setattr("bugbot_host.studio.shelf._RETRY_SECONDS", 0)
    with monkeypatch.context() as locked:
        locked.setattr(type(folder), "read_bytes", refuse)
        assert "Permission denied" in shelf.entries()[0]["problem"]
    assert shelf.entries()[0]["canDrive"]


def test_advice_for_a_terminal_is_left_out(folder):
    (folder / "one.csv").write_text("a,b,label\n1,2,open\n3,5,open\n")
    with pytest.raises(DataError, match="--label-column") as error:
        read_table(folder / "one.csv")
    assert re.fullmatch(r"[^/\\]*\. Add samples of another\.", Folder(folder).describe(error.value))


def test_a_short_takeover_does_not_stop_a_training(folder, recording):
    for frames in (1, 9):
        record(folder / f"corrections-{frames}.mcap", frames)
    result = train_steering([*folder.iterdir(), recording], recipe="copy", hidden=4, epochs=1)
    assert [source.name for source in result.model.history.sources] == [recording.name]


def test_the_chosen_net_follows_its_file_and_imagines_with_its_memory(folder, steering_model, practised):
    steering_model.save(folder / "pilot.json")
    thread = RobotThread("sim:track", 1, Folder(folder), lambda *news: None)
    shared = Folder(folder), thread, lambda *news: None
    files = FilesScreen(*shared)
    nets = NetsScreen(LabelScreen(*shared), files)
    thread.start()
    try:
        files.use_model("pilot.json")
        eventually(lambda: not np.array_equal(thread.drive.memory, steering_model._memory))

        def both_answers():  # in the robot's thread, so that no frame comes between them
            live = thread.drive.model.remembering(thread.drive.memory).explain([40] * 16)
            return live, nets.what_if("pilot.json", [40] * 16)

        live, imagined = thread.ask(both_answers).result()
        assert imagined == live != steering_model.explain([40] * 16)

        thread.ask(thread.recorder.start, "corrections").result()
        assert files.state()["takeovers"] == {"corrections-1.mcap": "pilot.json"}
        with pytest.raises(BugBotError, match="still being recorded"):
            files.remove_file("corrections-1.mcap")

        practised.save(folder / "pilot.json")
        eventually(lambda: files.state() and thread.drive.model.nudger)
        files.rename_file("pilot.json", " Zoë ")
        assert files.state()["model"] == files.state()["takeovers"]["corrections-1.mcap"] == "Zoë.json"
        files.remove_file("Zoë.json")
        eventually(lambda: files.state()["model"] is None and thread.drive.model is None)
    finally:
        thread.close()


def test_train_explain_and_files_show_what_is_on_disk(
    start_studio, open_page, folder, recording, steering_model
):
    teach(write_samples(folder / "samples.csv"), folder / "classifier.json")
    page = open_page(start_studio())
    page.evaluate(
        "import('./link.js').then(({ on }) => on('show-sample', (row) => (window.shownSample = row)))"
    )
    scores, train = page.locator("#panel-Train .score"), page.locator("#panel-Train")

    # A net that was trained before the studio started has its score, and all of its notes.
    page.click("#tab-Train")
    expect(scores).to_have_count(3)
    expect(page.locator("#notes li")).to_have_count(7)
    expect(page.locator("#notes")).to_contain_text("the score may flatter")
    expect(page.locator("#notes li").last).to_have_text(
        "Sample 26 is labelled thing B, but looks like thing E."
    )
    page.click("#suspect-25")
    assert page.evaluate("shownSample") == 25

    # Its thumbnails lead to their samples, even when an earlier one has gone.
    lines = (folder / "samples.csv").read_text().splitlines(keepends=True)
    (folder / "samples.csv").write_text("".join(lines[:2] + lines[3:]))
    page.click("#tab-Explain")
    choose(page, "#panel-Explain .list", "classifier.json")
    expect(page.locator("#panel-Explain .warning")).to_contain_text("Out of date: samples.csv has changed")
    page.click("#cell-1-4")
    page.get_by_role("button", name="Sample 25").click()
    assert page.evaluate("shownSample") == 24

    # Explain follows a training by the command, and a reload.
    page.click("#tab-Explain")
    teach(folder / "samples.csv", folder / "classifier.json", hidden=5)
    for _ in range(2):
        expect(page.locator(".units > div")).to_have_count(5)
        expect(page.locator(".confusion button")).to_have_count(25)
        expect(page.locator("#panel-Explain .warning")).to_be_hidden()
        page.reload()

    # No old score stands under a new bar, and Cancel brings it back.
    page.click("#tab-Train")
    expect(scores).to_have_count(3)
    before = scores.all_inner_texts()
    train.locator("summary").click()
    page.fill("#epochs", "0")
    page.press("#net-name", "Enter")
    expect(page.locator("#epochs")).to_be_focused()
    page.fill("#epochs", "900000")
    page.press("#net-name", "Enter")
    page.keyboard.press("Enter")
    expect(page.locator("#cancel-training")).to_be_visible()
    expect(page.locator("#notice")).to_be_hidden()
    page.reload()
    expect(train.locator("canvas").first).to_be_visible()
    expect(page.locator("#train")).to_be_disabled()
    expect(scores).to_have_count(0)
    page.click("#cancel-training")
    expect(scores).to_have_count(3)
    assert scores.all_inner_texts() == before

    # Each net has its own ticks, and a short takeover has none.
    shutil.copy(recording, folder / "drive-1.mcap")
    steering_model.save(folder / "steering.json")
    record(folder / "drive-2.mcap", 40)
    record(folder / "corrections-1.mcap", 9)
    page.click("#kind-steering")
    ticked = train.locator(".chip[aria-pressed=true]")
    expect(train.locator(".left-out")).to_contain_text("corrections-1.mcap has less than a second")
    expect(ticked).to_have_text(["drive-1.mcap"])
    page.fill("#net-name", "bo")
    expect(ticked).to_have_text(["drive-2.mcap"])

    # Renaming leaves a net fresh, and what is removed comes back with its cuts.
    page.click("#tab-Files")
    row = page.locator("#panel-Files tr").filter
    page.get_by_role("button", name="Rename drive-1.mcap").click()
    page.keyboard.type("ada's laps\n")
    expect(row(has_text="steering.json")).to_contain_text("Learnt from ada's laps.mcap.")
    expect(page.locator("#panel-Files .warning", has_text="Out of date")).to_have_count(0)
    add_cut(folder / "ada's laps.mcap", (1, 2))
    expect(row(has_text="steering.json")).to_contain_text("Out of date: ada's laps.mcap has changed")
    page.get_by_role("button", name="Remove ada's laps.mcap").click()
    expect(row(has_text="2 min 0 s")).to_have_count(0)
    page.click("#undo-remove")
    expect(row(has_text="2 min 0 s")).to_contain_text("1 cut")

    # What cannot be read says so in plain view.
    (folder / "half.json").write_text('{"version": 1, "ki')
    expect(row(has_text="half.json")).to_contain_text("cut short or damaged")
    page.click("#tab-Explain")
    choose(page, "#panel-Explain .list", "half.json")
    expect(page.locator("#panel-Explain .warning")).to_contain_text("cut short or damaged")
    (folder / "samples.csv").write_text("".join(lines).replace("\n10,", "\nten,", 1))
    page.click("#tab-Train")
    page.click("#kind-classifier")
    expect(page.locator("#mend-first")).to_contain_text("needs mending on Label")
    expect(train.get_by_text("No samples yet")).to_be_hidden()


def test_training_a_classifier_again_keeps_the_moves_of_its_labels(folder, cli):
    samples, net = str(Path(__file__).parents[2] / "examples/lesson_samples.csv"), str(folder / "net.json")
    older = bugbot.Classifier(epochs=1).fit([[10] * 16, [50] * 16], ["gone", "open"])
    older.moves = {"gone": "stop", "open": "backward"}
    older.save(net)
    classifier_job(lambda progress: None, samples, net, {"epochs": 5})
    assert bugbot.load(net).moves == {"open": "backward"}
    cli("train", "classifier", samples, "-o", net, "--epochs", 6)
    assert bugbot.load(net).moves == {"open": "backward"}
