"""`bugbot run` with no browser: its last line, --seconds, --trace, --picture and the plots' file."""

import csv
import re

import pytest
from PIL import Image

from bugbot.errors import MemberFileError
from bugbot.member.file import MemberFunction


@pytest.fixture
def run(cli, tmp_path):
    def run(code, *options, fails=False):
        (tmp_path / "p.py").write_text(f"from bugbot import *\n{code}\n")
        return cli("run", "p.py", *options, fails=fails)

    return run


def rows(path):
    return list(csv.DictReader(path.read_text("utf-8").splitlines()))


def test_a_run_is_summed_up_and_replaces_only_its_own_files(run, tmp_path):
    code = "forward(50, 10); plot('=gap', distance()); forward(100); wait(4); print(bumped()); stop()"
    (tmp_path / "p_plot.csv").write_text("mine")
    for _ in range(2):
        result = run(code, "--picture", "p.png", "--trace", "t.csv")
    trace = rows(tmp_path / "t.csv")
    went = float(trace[-1]["y"]) - float(trace[0]["y"])
    touched_at = next(float(row["t"]) for row in trace if row["touching"] == "1")
    assert result.stdout in ("True\n", "False\n") and result.stderr.endswith(
        f"went {went:.0f} cm, and touched a box at {touched_at:.1f} s. To watch it, add --watch.\n"
    )
    assert (tmp_path / "p_plot.csv").read_text() == "mine"
    (point,) = rows(tmp_path / "p_plot-2.csv")
    assert point["name"] == "'=gap" and float(point["value"]) == pytest.approx(40, abs=2)
    assert Image.open(tmp_path / "p.png").width > 900  # a chart beside the map

    Image.new("RGB", (9, 9)).save(tmp_path / "photo.png")
    assert "left alone" in run("print('ran')", "--picture", "photo.png", fails=True).stderr
    refused = run("print('ran')", "--trace", "p_plot.csv", fails=True)
    assert "not a trace" in refused.stderr and not refused.stdout


@pytest.mark.parametrize(
    "code",
    [
        "try:\n    while True: spin_left(50)\nfinally:\n    stop(); no_tone(); led('off'); log.write('kept')",
        "log.write('kept')\nwhile True:\n    try: spin_left(50); wait(1)\n    except: pass",
        "log.write('kept')\nwhile True:\n    try: connect(); spin_left(50); wait(5)\n    except: pass",
        "log.write('kept'); spin_left(50)\nwhile True: pass",
        "from threading import *\nlog.write('kept')\nThread(target=lambda: [spin_left(50),wait(99)]).start()",
    ],
    ids=["tidy", "catches everything", "connects again", "never calls the robot", "thread"],
)
def test_seconds_ends_any_program_and_stops_the_robot(run, tmp_path, code):
    result = run(f"log = open('log.txt', 'w')\n{code}", "--seconds", 1, "--trace", "t.csv")
    trace = rows(tmp_path / "t.csv")
    driven = [float(row["t"]) for row in trace if float(row["power"])]
    assert 0.3 < max(driven) < 1.1 and float(trace[-1]["t"]) > 1 and trace[-1]["power"] == "0.000"
    assert "--seconds gave has run out" in result.stderr and (tmp_path / "log.txt").read_text() == "kept"


def test_files_go_where_they_were_named_after_a_change_of_folder_and_a_late_plot(run, tmp_path):
    (tmp_path / "in").mkdir()
    code = (
        "import os, threading as t\nos.chdir(os.path.dirname(__file__) + '/in'); wait(1)\n"
        "t.Thread(target=lambda: [t.main_thread().join(), plot('late', 1)]).start()"
    )
    run(code, "--picture", "p.png", "--trace", "t.csv")
    assert all((tmp_path / name).exists() for name in ("p.png", "t.csv", "p_plot.csv"))
    assert not list((tmp_path / "in").iterdir())


def test_a_mistake_in_a_finally_block_is_told_after_the_time_is_up(run):
    said = run("import os; os.chdir('..')\ntry: wait(9)\nfinally: sav()", "--seconds", 1, fails=True).stderr
    assert "Error: p.py line 4: NameError" in said


def test_a_challenges_time_ends_a_loop_that_never_looks_at_the_robot(run, tmp_path):
    (tmp_path / "w.toml").write_text("size = [100, 100]\n[goal]\nx = [0, 20]\ny = [0, 20]\nseconds = 1")
    result = run("from bugbot import *\nconnect()\nwhile True: pass", "--robot", "sim:w.toml")
    assert "stuck in a loop" in result.stderr and "not met" in result.stdout


@pytest.mark.parametrize(
    ("code", "hint"),
    [
        ("sleep(1)", "mean wait(1)?"),
        ("turn_right(90)", "mean turn(90)?"),
        ("led(red)", '"red", in quotes'),
        ("del forward; forward(50)", "from bugbot import *"),
        ("while distance > 20: pass", "brackets"),
        ("distance - 1", "brackets"),
        ("draw('a', [], color='red')", "'colour'"),
        ("forwrd(50)", "mean: 'forward'?"),
    ],
)
def test_a_beginners_slip_gets_the_right_hint(tmp_path, code, hint):
    (tmp_path / "p.py").write_text(f"from bugbot import *\nconnect('sim')\n{code}")
    with pytest.raises(MemberFileError, match=f"line 3: .*{re.escape(hint)}"):
        MemberFunction(tmp_path / "p.py", "driver", "frame")


def test_seconds_counts_from_connect_however_slow_the_start(run):
    said = run("import time; time.sleep(0.5); forward(50)\nwhile True: pass", "--seconds", 0.3).stderr
    assert "has run out. In 0.3 s" in said


def test_running_a_driver_says_what_to_do_with_it(run):
    assert "bugbot race p.py" in run("def driver(frame): return 0").stderr
