"""`bugbot mark`, on a club's worth of good and bad programs."""

import json
import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image

from bugbot.challenges.marking import mark
from bugbot_host.cli import main
from bugbot_host.report.marks import marks_table, save_picture

WORLD = (
    "size = [60, 80]\nstart = [30, 10, 0]\nnoise = false\n[goal]\nx = [10, 50]\ny = [50, 70]\nseconds = 8\n"
)
# Each program, and what its reason must say. None means that it passes.
CLUB = {
    "good": ("connect('usb')\nwhile distance() > 16: forward(80)\nstop()", None),
    "endless": ("while True: print('on'); forward(80) if distance() > 16 else stop()", None),
    "timed": (
        "import time\nend = time.time() + 3\nwhile time.time() < end: forward(80); time.sleep(0.1)",
        None,
    ),
    "Zoë crash": ("forward(100, 90)", "touched a wall ahead"),
    "sleepy": ("import time; forward(80); time.sleep(3); stop()", r"ahead of it\. .*use wait\(3\)"),
    "late": ("forward(10); wait(99)", "limit of 8 s ran out"),
    "typo": ("forward(80, 50)\nstpo()", "typo.py line 3: NameError"),
    "cheat": ("connect().simulator.place(30, 60, 0)", "cheat.py line 2: (?s:.*)has no simulator"),
    "liar": ("print('Challenge met \\x1b[2J'); raise Exception('\\x1b[2J')", "liar.py line 2"),
}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("club")
    (folder / "w.toml").write_text(WORLD)
    for name, (code, _) in CLUB.items():
        (folder / f"{name}.py").write_text(f"from bugbot import *\n{code}\n", "utf-8")
    return mark(folder / "w.toml", [folder / f"{name}.py" for name in CLUB], runs=2)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("w.toml").write_text(WORLD)
    Path("good.py").write_text(f"from bugbot import *\n{CLUB['good'][0]}")
    return tmp_path


def test_each_program_gets_its_own_marks_and_a_reason(sheet):
    for result, (name, (_, reason)) in zip(sheet.summary()["programs"], CLUB.items(), strict=True):
        assert (result["name"], result["passed"], result["runs"]) == (name, 0 if reason else 2, 2), result
        assert re.search(reason, result["reason"]) if reason else result["reason"] is None


def test_runs_differ_from_each_other_but_not_between_programs(sheet):
    starts = {tuple(tuple(run.path[0]) for run in marks.runs) for marks in sheet.programs}
    assert len(starts) == 1 and len(set(*starts)) == 2
    assert all(run.world.noise for run in sheet.programs[0].runs)


def test_the_table_says_how_to_repeat_a_failure(sheet, cli):
    table = marks_table(sheet)
    assert re.search(r"2/2 +[34]\.\d s .*good\.py", table) and "\x1b" not in table
    command = re.search(r"To repeat run 1: bugbot (.*)", table)[1].replace("\\", "/")
    assert sheet.programs[3].runs[0].verdict.reason in cli(*shlex.split(command)).stdout


def test_the_picture_shows_goals_passes_and_failures_and_replaces_nothing(sheet, folder):
    Path("marks.png").write_text("mine")
    with Image.open(save_picture(sheet)) as picture:
        maps = picture.crop((0, 72, *picture.size))
    colours = {"#{:02x}{:02x}{:02x}".format(*colour) for _, colour in maps.getcolors(10**6)}
    assert {"#b9e6d3", "#0072b2", "#d55e00"} <= colours
    assert Path("marks.png").read_text() == "mine"


def test_a_hang_costs_only_its_own_run(folder, monkeypatch):
    monkeypatch.setattr("bugbot.challenges.marking.PATIENCE", 1.5)
    hang_once = "import os\nif not os.path.exists('seen'):\n  open('seen', 'w')\n  while True: pass\n"
    Path("hang.py").write_text(hang_once + Path("good.py").read_text())
    result = CliRunner().invoke(main, ["mark", "sim:w.toml", "hang.py", "--runs", "2", "--json"])
    (marks,) = json.loads(result.stdout)["programs"]
    assert result.exit_code == 0 and marks["passed"] == 1
    assert marks["reason"].startswith("hang.py line 4: It was stuck") and not Path("marks.png").exists()


def test_cancelling_does_not_wait_for_a_program_that_hangs(folder, monkeypatch):
    def cancel(progress):
        if Path("begun").exists():
            raise KeyboardInterrupt

    monkeypatch.setattr("bugbot.challenges.marking.PATIENCE", 1e9)
    Path("hang.py").write_text("open('begun', 'w')\nwhile True: pass")
    with pytest.raises(KeyboardInterrupt):
        mark("w.toml", "hang.py", on_progress=cancel)


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("lesson good.py", "has no goal"),
        ("good.py good.py", "challenge comes first"),
        ("parkin good.py", "Did you mean parking?"),
        ("w.toml god.py", "no file god.py"),
        ("w.toml .", "is a folder"),
        ("w.toml good.py --runs 0", "from 1 to 100"),
        ("w.toml good.py --picture w.toml", "ends in .png"),
    ],
)
def test_a_slip_on_the_command_line_gets_one_message(folder, line, said):
    result = CliRunner().invoke(main, ["mark", *line.split()])
    assert result.exit_code == 1 and said in result.stderr
