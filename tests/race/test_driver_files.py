"""Members' Python files as drivers: in a race, on a robot and in a recording."""

import json
import os
import select
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import bugbot
from bugbot import league, pilot
from bugbot.data.recording import read_recording
from bugbot.errors import BugBotError, MemberFileError
from bugbot.hand_driving import SharedDrive
from bugbot.member.process import MOST_PRINTED
from bugbot.pilot import driver_process
from bugbot.race import race
from bugbot_host.cli import main
from bugbot_host.report.race_table import league_table

RULE = Path(__file__).parents[2] / "examples/rule_driver.py"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines), encoding="utf-8")
    return name


def driver_file(name, *body):
    """The body starts on line 3."""
    return write(name, "import os, sys, time", "def driver(frame):", *(f"    {line}" for line in body))


def test_each_failure_costs_only_its_own_runs_and_names_its_line(cli, steering_model):
    shorter_limit = "sys.modules['__main__'].MOST_BEHIND = 0.2"
    failures = {
        driver_file("raises.py", "if frame.time > 1:", "    1 / 0", "return 0"): "line 4: ZeroDivisionError",
        driver_file("prints.py", "while True: print('x' * 999)"): "line 3: It took over 2 s",
        driver_file("late.py", "time.sleep(2.2 * (frame.time == 0))", "return 0"): "It took over 2 s",
        driver_file("asks.py", "return float(input('Which way? '))"): "line 3: EOFError: Nobody can answer",
        driver_file("exits.py", "sys.exit()"): "line 3: It called exit()",
        driver_file("dies.py", "os._exit(3)"): "It ended Python, with code 3",
        driver_file(
            "text.py", "if frame.time:", "    return 'left'", "return 0"
        ): "line 4: The driver returned",
        driver_file("peeks.py", "return frame.x"): "line 3: AttributeError: A driver's frame has readings",
        write(
            "club/moves.py", "from bugbot import *", "forward(50)"
        ): "line 2: RobotConnectError: A driver or",
        driver_file("lags.py", shorter_limit, "time.sleep(0.2)", "return 0"): "line 5: It is too slow",
        write("typo.py", "def driver(frame)"): "line 1: SyntaxError",
        write("damaged.json", "{"): "model",
    }
    steering_model.save("net.json")
    shutil.copy(RULE, "Zoë.py")
    result = cli("race", *failures, "Zoë.py", "net.json", "--tracks", 2, "--seconds", 5, "--json")
    table = json.loads(result.stdout)["models"]
    assert {(row["name"], row["clean"], row["error"]) for row in table[:2]} == {
        ("Zoë.py", 2, None),
        ("net.json", 2, None),
    }
    errors = {Path(row["name"]).as_posix(): row["error"] for row in table[2:]}
    assert errors.keys() == failures.keys() and len(result.stderr) < 1000
    for name, words in failures.items():
        assert errors[name].startswith(str(Path(name))) and words in errors[name]
    for row in table[2:]:
        assert row.keys() == table[0].keys()
        assert (row["failed"], row["clean"], row["distance"], row["lap_time"]) == (2, 0, 0, None)


def test_each_drive_is_fresh_and_is_handed_what_a_robot_would_give(folder):
    write("ada/early.py", "seen = []")
    write("ada/late.py", "seen = []")
    write("ada/turn.txt", "0.2")
    mine = write(
        "ada/mine.py",
        "import json, os, numpy, early",
        "numpy.loads = getattr(numpy, 'loads', 0) + 1",
        "log, turn, seen = open(f'{os.getpid()}-{numpy.loads}.log', 'w'), float(open('turn.txt').read()), []",
        "def driver(frame):",
        "    import late",
        "    counts = [each.append(0) or len(each) for each in (seen, early.seen, late.seen)]",
        "    row = counts, frame.time, frame.heading, frame.position, frame.readings, frame.grid",
        "    print(json.dumps(row), file=log)",
        "    return numpy.array([turn, 500]) if len(seen) < 10 else None",
    )
    runs = race(mine, league.choose_worlds(3), 2, 60)
    assert [(run.outcome, run.stopped_at) for run in runs] == [("stopped", 10)] * 3
    raced = sorted(folder.glob("ada/*.log"))
    assert len({path.stem.split("-")[0] for path in raced} - {str(os.getpid())}) == 1  # so numpy loaded once
    with bugbot.connect("sim:track-1000000", seed=0) as robot:
        robot.wait(0.5)
        assert pilot.drive(robot, mine, 2, 60).reason == "gave up"
    (driven,) = set(folder.glob("ada/*.log")) - set(raced)
    logs = [[json.loads(line) for line in path.read_text().splitlines()] for path in (*raced, driven)]
    assert len(logs) == 4
    for log in logs:
        counts, times, headings, positions, readings, grids = zip(*log, strict=True)
        assert counts == tuple([count] * 3 for count in range(1, 11))
        assert times == pytest.approx(np.arange(10) / 15, abs=0.01)
        assert [grid[16:32] for grid in grids] == list(readings) and len(grids[0]) == 64
        # 0.6 s at 12 cm a second, less what the motors lose as they ramp up.
        assert 2 < headings[-1] < 15 and positions[-1] == pytest.approx((0.2, 5.5), abs=1)
    assert np.median(abs(np.subtract(logs[0][-1][-1], logs[3][-1][-1]))) <= 2


def test_a_forgotten_return_is_pointed_out():
    files = [driver_file("forgot.py", "steering = 0"), driver_file("tires.py", "if not frame.time: return 0")]
    table = league_table(league.run_league(league.load_racers(files), league.choose_worlds(2), 1))
    assert "forgot.py gave up at once" in table and "tires.py gave up" not in table


def test_a_folder_enters_its_models_and_runs_none_of_its_python(folder, steering_model, caplog):
    write("club/stray.py", f"open({str(folder / 'ran')!r}, 'w')", "driver = lambda frame: 0")
    with pytest.raises(BugBotError, match="only if you name it"):
        league.load_racers(["club"])
    steering_model.save("club/ada.json")
    result = league.run_league(league.load_racers(["club"]), league.choose_worlds(1), 1)
    assert [Path(each.name).name for each in result.standings] == ["ada.json"]
    league.load_racers(["club/stray.py"])
    assert not (folder / "ran").exists() and "only if you name it" in caplog.text
    with pytest.raises(BugBotError, match=r"no file absent\.py"):
        league.load_racers(["club", "absent.py"])


def test_a_file_that_fails_stops_the_robot_and_its_prints_are_capped(capsys):
    chatty = driver_file("chatty.py", "print('é' * 30_000)", "return 0 if frame.time < 0.5 else [][0]")
    with bugbot.connect("sim", seed=1) as robot:
        with pytest.raises(MemberFileError, match=r"^chatty\.py line 4: IndexError"):
            pilot.drive(robot, chatty)
        assert robot.simulator.pose[1] > 17 and not any(robot.simulator.motors)
    printed = capsys.readouterr().out
    assert (
        printed.startswith("éé") and printed[MOST_PRINTED:].strip() == "(It printed more, which is left out.)"
    )


def test_a_slow_import_is_waited_for_but_an_endless_start_is_not(monkeypatch):
    monkeypatch.setattr(driver_process, "LOAD_SECONDS", 1)
    for number in range(5):
        write(f"part{number}.py", "import time", "time.sleep(0.3)")
    mine = write("mine.py", "import part0, part1, part2, part3, part4", "while True: pass")
    (standing,) = league.run_league({"mine": mine}, league.choose_worlds(1), 1).standings
    assert standing.error.startswith("mine.py line 2: It took over")


def test_a_hung_file_does_not_outlive_a_race_that_is_killed():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(60)
        mine = write(
            "mine.py", f"import socket; s = socket.create_connection({listener.getsockname()})", "while 1: 0"
        )
        with subprocess.Popen([sys.executable, "-m", "bugbot_host", "race", mine, "--tracks=1"]) as racing:
            its_socket, _ = listener.accept()
            racing.kill()
    with its_socket:
        assert select.select([its_socket], [], [], 20)[0]  # it sends nothing, so it has closed


def test_drive_record_and_joining_in_take_a_file():
    def run(line):
        return CliRunner().invoke(main, [*line.split(), "--robot=sim:track", "--seed=1", "--seconds=3"])

    shutil.copy(RULE, "mine.py")
    driven = run("drive mine.py")
    assert driven.stdout.endswith("stopped because the time was up.\n") and "and touched" in driven.stderr
    assert run("record out.mcap --driver mine.py --speed 40").exit_code == 0
    assert len(read_recording("out.mcap").steering) > 40
    for line, words in (
        ("drive mine.py --learn", "Only a net can learn"),
        ("drive mine.py --onboard", "Only a net"),
        ("record other.mcap --driver absent.py", "no file absent.py"),
        ("record other.mcap --driver mine", "or a .py file"),
    ):
        assert words in run(line).stderr
    with bugbot.connect("sim:track", seed=1) as robot:
        drive, speeds = SharedDrive(robot, Path("mine.py"), 40), []
        drive.run(1, lambda frame: speeds.append(frame.command[0]) or (frame.time > 0.6 and drive.let_go()))
    assert max(speeds) == 40 and speeds[-1] == 0 and drive.person_drives
