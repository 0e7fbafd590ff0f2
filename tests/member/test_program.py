"""A whole program in its own process, on a robot that this one holds."""

import time

import pytest

import bugbot
from bugbot.errors import MemberFileError
from bugbot.member.program import LiveProgram, SimulatedProgram
from bugbot_sim.robot import SimulatedRobot
from bugbot_sim.simulator import Simulator
from bugbot_sim.world_file import load_world


@pytest.fixture
def write(tmp_path):
    def write(code):
        (tmp_path / "p.py").write_text(f"from bugbot import *\n{code}\n")
        return tmp_path / "p.py"

    return write


def simulate(path, seconds=30, **options):
    """Gives the simulator, what was printed, and the program."""
    robot, printed = SimulatedRobot(Simulator(load_world("track"), 3)), []
    with SimulatedProgram(path, robot, printed.append, **options) as program:
        while program.step() and robot.simulator.now < seconds:
            pass
    return robot.simulator, "".join(printed), program


def test_it_drives_exactly_as_it_would_in_this_process(write):
    code = (
        "led('red'); forward(60, distance=8); turn(-20)\n"
        "while clock() < 4: steer(0.01 * (readings()[15] - readings()[8]))\n"
        "stop(); wait(1); camera_image()"
    )
    simulator, *_ = simulate(write(code))
    with bugbot.connect("sim:track", 3) as robot, robot.ignoring_pauses():
        exec(f"from bugbot import *\n{code}", {})
    assert simulator.pose == pytest.approx(robot.simulator.pose, abs=1e-9)
    assert simulator.pose[:2] != pytest.approx(simulator.world.start[:2], abs=10)


def test_every_address_gives_our_robot_and_none_of_the_truth(write):
    code = (
        "import gc, sys\n"
        "for address in ('usb', 'COM99', 'sim:lesson', 'replay:none.mcap'):\n"
        "    robot = connect(address, hil='track')\n"
        "    print(robot.address, robot.simulator, end=' ')\n"
        "print(sys.argv[1:], {type(each).__name__ for each in gc.get_objects()} & {'World', 'Fleet'})\n"
        "led('blue'); sys.exit(); led('red')"
    )
    simulator, printed, _ = simulate(write(code), arguments=["-v"])
    assert printed == "sim None " * 4 + "['-v'] set()\n"
    assert simulator.led == (0, 0, 255)


def test_sleeping_and_timing_follow_the_robots_clock(write):
    code = (
        "import time\nfrom time import sleep\n"
        "connect(); began = time.time(); forward(50); sleep(20); distance()\n"
        "while time.time() - began < 20.5: pass\n"
        "print(round(clock() * 2) / 2)"
    )
    simulator, printed, program = simulate(write(code))
    assert printed.endswith("20.5\n") and simulator.now == pytest.approx(20.5, abs=0.1)
    assert "wait(3) in place of time.sleep(3)" in program.advice[0] and program.advice[0] in printed


def test_threads_share_the_clock_and_may_outlast_the_script(write):
    code = (
        "import threading, time\n"
        "def brake(): time.sleep(2); stop(); print(round(clock()))\n"
        "def blink():\n"
        "    while True: led('red'); time.sleep(1)\n"
        "connect()\n"
        "threading.Thread(target=blink, daemon=True).start()\n"
        "threading.Thread(target=brake).start()\n"
        "threading.Thread(target=lambda: (spin_left(20), wait(4))).start()"
    )
    simulator, printed, _ = simulate(write(code))
    assert printed == "2\n" and simulator.now == pytest.approx(4, abs=0.5)
    assert (simulator.world.start[2] - simulator.pose[2]) % 360 == pytest.approx(90, abs=20)


def test_a_loop_of_calls_that_take_no_time_still_reaches_a_limit(write):
    simulator, *_ = simulate(write("while True: stop()"), seconds=1)
    assert simulator.now >= 1


@pytest.mark.parametrize(
    ("code", "said"),
    [
        ("forward(50)\nforwrd(50)", "p.py line 3: NameError.*'forward'"),
        ("name = input('Who? ')", r"p.py line 2: .*Nobody can answer input\(\)"),
        ("import threading\nthreading.Thread(target=lambda: 1 / 0).start()\nwait(999)", "line 3: ZeroDiv"),
        ("forward(50)\nwhile True: print('x' * 99)", "p.py line 3: It was stuck here"),
        ("import os; os._exit(3)", "ended Python, with code 3"),
        ("connect().connection.link._parent.send(('wire', 7))\nwait(1)", "does not understand"),
    ],
)
def test_a_mistake_is_told_with_its_line_and_stops_the_robot(write, code, said):
    robot = SimulatedRobot(Simulator(load_world("lesson")))
    program = SimulatedProgram(write(code), robot, len, patience=1 if "stuck" in said else 20)
    with pytest.raises(MemberFileError, match=said):
        while program.step():
            pass
    assert not any(robot.simulator.motors) and not program.step()
    assert program.stalled == ("stuck" in said)


@pytest.mark.parametrize(
    ("ending", "processes"),
    [
        ("forward(50, 5)", 1),
        ("try: wait(99)\nfinally: stop()", 1),
        ("while True:\n  try: wait(99)\n  except: pass", 2),
        ("import threading; threading.Thread(target=wait, args=[99], daemon=True).start(); wait(1)", 2),
    ],
)
def test_each_run_is_fresh_however_the_last_one_ended(write, tmp_path, monkeypatch, ending, processes):
    monkeypatch.setattr("bugbot.member.program._LAST_WORDS", 0.1 if processes > 1 else 30)
    (tmp_path / "mine.py").write_text("seen = []")
    code = "import mine, os\nmine.seen.append(position())\nlog = open('log', 'a')\n"
    path = write(code + f"log.write(f'{{os.getpid()}}; {{mine.seen}} {{clock():.0f}}; ')\n{ending}")
    robots = [SimulatedRobot(Simulator(load_world("lesson"))) for _ in range(2)]
    with SimulatedProgram(path, robots[0], len, repeats=True) as program:
        for robot in robots:
            if robot is not robots[0]:
                program.run_again(robot, 20)
            while program.step() and robot.simulator.now < 2:
                pass
    notes = (tmp_path / "log").read_text().split("; ")[:-1]
    assert notes[1::2] == ["[(0.0, 0.0)] 0"] * 2 and len(set(notes[::2])) == processes
    assert robots[0].simulator.pose == robots[1].simulator.pose


def test_a_program_far_slower_than_a_robot_is_ended(write):
    path = write("import threading\nwhile True: distance(); forward(50); threading.Event().wait(0.02)")
    with pytest.raises(MemberFileError, match="too slow"):
        simulate(path, patience=0.5)


def test_a_live_program_can_be_watched_held_and_ended(write):
    def step_until(done):
        give_up_at = time.monotonic() + 30
        while not done():
            assert program.step() and time.monotonic() < give_up_at

    printed = []
    with bugbot.connect("sim:lesson", real_time=True) as robot:
        path = write("print(connect('usb').simulator)\nwhile True: spin_left(30)")
        with LiveProgram(path, robot, printed.append) as program:
            step_until(lambda: 180 < robot.status().heading < 355)
            robot.emergency_stop()
            step_until(lambda: any("emergency stop" in each for each in program.advice))
            assert not any(robot.simulator.motors)
            robot.arm()
            step_until(lambda: any(robot.simulator.motors))
        assert not any(robot.simulator.motors) and "".join(printed).startswith("None\n")
        robot.forward(50)
        assert any(robot.simulator.motors)
