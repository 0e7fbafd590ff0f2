"""A world's [goal], and what is said of a run in it."""

import math
import re
from unittest.mock import Mock

import pytest
from click.testing import CliRunner

import bugbot
from bugbot.challenges.judge import Judge
from bugbot_host.cli import main
from bugbot_sim.errors import WorldError
from bugbot_sim.world import Goal
from bugbot_sim.world_file import load_world, world_to_toml

ARENA = "size = [100, 100]\nstart = [50, 20, 0]\nnoise = false\n"
GOAL = "[goal]\nx = [40, 60]\ny = [70, 50]\nseconds = 10\n"


@pytest.fixture
def world(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "w.toml").write_text(ARENA + GOAL)
    return tmp_path / "w.toml"


def test_a_goal_is_read_and_written(world):
    assert load_world(world).goal == Goal((40, 60), (50, 70), 10)
    world.write_text(world_to_toml(load_world(world)))
    assert load_world(world).goal == Goal((40, 60), (50, 70), 10)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (GOAL.replace("seconds = 10", ""), "`seconds` in the goal is missing"),
        (GOAL.replace("seconds", "second"), "Did you mean `seconds`"),
        (GOAL.replace("10", '"10"'), "`seconds` in the goal must be a time limit"),
        (GOAL.replace("10", "0"), "above 0"),
        (GOAL.replace("10", "nan"), "above 0"),
        (GOAL.replace("10", "4000"), "up to 3,600"),
        (GOAL.replace("[40, 60]", "50"), r"`x` in the goal must be \[from, to\]"),
        (GOAL.replace("60", "40"), "some room"),
        (GOAL.replace("[40, 60]", "[97, 120]"), "out of reach"),
        (GOAL + GOAL.replace("goal", "box").replace("seconds = 10", ""), "inside a .*box"),
        (2 * GOAL.replace("[goal]", "[[goal]]"), "at most one"),
    ],
)
def test_a_goal_that_makes_no_sense_is_refused(world, text, said):
    world.write_text(ARENA + text)
    with pytest.raises(WorldError, match=said):
        load_world(world)


def test_marked_starts_differ_a_little_and_keep_clear_of_walls(world):
    world.write_text(ARENA.replace("50, 20", "4, 20") + GOAL)
    worlds = [load_world(world).as_marked(seed) for seed in range(50)]
    assert len({each.start for each in worlds}) > 45 and all(each.noise for each in worlds)
    assert all(math.dist(each.start[:2], (4, 20)) < 1.5 and abs(each.start[2]) <= 2 for each in worlds)


@pytest.mark.parametrize(
    ("code", "outcome", "said"),
    [
        ("forward(100, distance=40)", "passed", r"met.* at 2\.\d s"),
        ("forward(100); wait(2)", "passed", r"met.* at 2\.\d s"),
        ("forward(100, distance=40); wait(20); backward(50, 30)", "passed", r"met.* at 2\.\d s"),
        ("wait(1)", "missed", r"never moved, and stayed at \(50, 20\), with the goal 30.0 cm away, ahead"),
        (
            "forward(100, 40); right(100, 20)",
            "missed",
            r"goal (9|10)\.\d cm away, on its left. It had been in",
        ),
        ("forward(100, 60)", "missed", "behind it"),
        ("turn(180)", "missed", "behind it"),
        ("wait(11); forward(100, 40)", "missed", "never moved.*limit of 10 s ran out"),
        ("forward(10, 40)", "late", "still moving, at .*ahead"),
        ("forward(100, 40); spin_left(); wait(20)", "late", "inside the goal"),
        ("backward(100, 20); forward(100, 55)", "touched", r"wall behind it at 1\.\d s, at \(50, 4\)"),
        ("turn(90); left(100, 90)", "touched", "wall on its left"),
        ("robot.simulator.place(50, 60, 0)", "lifted", "picked up"),
    ],
)
def test_the_judge_says_what_happened(world, code, outcome, said):
    with bugbot.connect("sim:w.toml") as robot, robot.ignoring_pauses():
        judge = Judge(robot.simulator)
        exec(f"from bugbot import *\n{code}", {"robot": robot})
    assert judge.finish().outcome == outcome and re.search(said, str(judge.verdict)), judge.verdict


def test_a_robot_that_falls_off_a_desk_fails_even_over_the_goal(world):
    world.write_text(ARENA + "desk = true\n" + GOAL.replace("[70, 50]", "[-10, 10]"))
    with bugbot.connect("sim:w.toml") as robot:
        judge = Judge(robot.simulator)
        robot.backward(100, 30)
    assert judge.finish().outcome == "fell"


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("forward(100, 40); print('done')", "done\nChallenge met. The robot came to rest at"),
        ("forward(100, 40); raise SystemExit", "Challenge met. The robot came to rest at"),
        ("while True: spin_left()", "Challenge not met. The time limit"),
        ("with connect(): wait(1e9)", "Challenge not met. It never moved"),
    ],
)
def test_run_ends_with_the_verdict(world, monkeypatch, code, said):
    monkeypatch.setattr("sys.argv", [])
    monkeypatch.setenv("BUGBOT_OVERRULE", "")
    (world.parent / "p.py").write_text(f"from bugbot import *\nconnect()\n{code}")
    for left_behind in ("atexit", "on_connect"):  # a run expects to be its process's last job
        monkeypatch.setattr(f"bugbot.programs.in_process.{left_behind}", Mock())
    result = CliRunner().invoke(main, ["run", "p.py", "--robot", "sim:w.toml"])
    assert result.exit_code == 0 and result.stdout.startswith(said), result.output


def test_run_waits_for_threads_that_are_still_driving(world, cli):
    code = "import bugbot, threading\nrobot = bugbot.connect()\n"
    (world.parent / "p.py").write_text(code + "threading.Timer(0.2, robot.forward, (100, 40)).start()")
    assert cli("run", "p.py", "--robot", "sim:w.toml").stdout.startswith("Challenge met")
