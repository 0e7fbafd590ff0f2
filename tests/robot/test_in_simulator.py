import math
import subprocess
import sys
import time

import pytest

import bugbot
from bugbot_firmware.motion import shortest_turn


@pytest.fixture
def quiet(tmp_path):
    """A robot in the middle of a large room, with no noise."""
    world = tmp_path / "quiet.toml"
    world.write_text("size = [600, 600]\nstart = [300, 300, 0]\nnoise = false\n")
    with bugbot.connect(f"sim:{world}") as robot, robot.ignoring_pauses():
        yield robot


def python(program, **options):
    return subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, **options)


@pytest.mark.parametrize("seconds", [0.03, 0.1, 1, 2.345])
def test_speed_and_time_are_exact_between_frames_too(quiet, seconds):
    quiet.wait(0.02)
    began = quiet.clock()
    quiet.forward(12)  # the motors may jump to so little at once
    quiet.wait(seconds)
    quiet.stop()
    assert quiet.clock() - began == pytest.approx(seconds, abs=0.005)
    quiet.wait(0.2)
    assert quiet.simulator.pose[1] - 300 == pytest.approx(2.4 * seconds, abs=0.006)
    assert quiet.position()[1] == pytest.approx(2.4 * seconds, abs=0.05)


@pytest.mark.parametrize("speed", [20, 60, 100])
def test_steering_gives_the_same_circle_at_any_speed(quiet, speed):
    quiet.steer(0.5, speed)
    quiet.wait(0.6)  # for the ramp
    x, y, heading = quiet.simulator.pose
    centre = x + 20 * math.cos(math.radians(heading)), y - 20 * math.sin(math.radians(heading))
    for _ in range(20):
        quiet.wait(0.3)
        assert math.dist(quiet.simulator.pose[:2], centre) == pytest.approx(20, abs=0.3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("degrees", "speed"), [(90, 30), (-90, 100), (5, 30), (400, 60), (-30, 5)])
def test_turn_lands_on_the_gyro(seed, degrees, speed, caplog):
    with bugbot.connect("sim:track", seed) as robot, robot.ignoring_pauses():
        robot.turn(degrees, speed)
        robot.wait(0.6)
        assert abs(shortest_turn(robot.heading() - degrees)) < 2.5
    assert not caplog.text


def test_turn_gives_up_at_four_times_the_expected_time(quiet, caplog, monkeypatch):
    monkeypatch.setattr(quiet.simulator, "set_motors", lambda motors: None)  # the wheels are jammed
    quiet.turn(90, 30)
    assert quiet.clock() == pytest.approx(4 * 90 / 67.5, abs=0.2)
    assert "gave up" in caplog.text


@pytest.mark.parametrize("seed", range(5))
def test_heading_hold_beats_the_pull_to_one_side(seed, tmp_path):
    world = tmp_path / "long.toml"
    world.write_text("size = [300, 300]\nstart = [150, 20, 0]\n")
    with bugbot.connect(f"sim:{world}", seed) as robot:
        robot.forward(80, 200)
        assert abs(shortest_turn(robot.heading())) < 4


def test_the_same_seed_gives_the_same_run():
    def run(seed):
        with bugbot.connect("sim:track", seed) as robot, robot.ignoring_pauses():
            robot.forward(60, 20)
            time.sleep(0.06 * (seed == 1))
            robot.turn(45)
            return robot.simulator.pose, robot.tof_grid()

    assert run(1) == run(1) != run(2)


def test_leaving_the_block_stops_the_motors_even_on_an_error():
    with pytest.raises(ZeroDivisionError), bugbot.connect("sim") as robot:
        robot.forward(50)
        robot.wait(1 / 0)
    assert robot.simulator.motors == (0, 0, 0, 0)
    with pytest.raises(bugbot.RobotConnectError, match="closed"):
        robot.forward(50)


def test_a_silent_sensor_is_a_timeout_and_the_rest_carries_on(quiet, monkeypatch):
    monkeypatch.setattr(quiet.connection.link.robot.devices, "read_ranges", lambda now: None)
    with pytest.raises(TimeoutError, match="range sensor"):
        next(quiet.frames())
    assert quiet.clock() == pytest.approx(2, abs=0.15)
    with pytest.raises(TimeoutError):
        quiet.distance()
    quiet.turn(90)
    assert quiet.heading() == pytest.approx(90, abs=2)


def test_a_negative_speed_is_clamped_to_standing_still(quiet):
    for move in (quiet.forward, quiet.left, quiet.spin_right, lambda speed: quiet.turn(90, speed)):
        move(-50)
        quiet.wait(0.2)
    with pytest.raises(ValueError, match="backward"):
        quiet.forward(50, -10)
    assert quiet.simulator.pose == (300, 300, 0)


def test_led_and_servo(quiet):
    for given, shown in (
        (["Red"], (255, 0, 0)),
        (["#10a0FF"], (16, 160, 255)),
        ([3, 300, -1], (3, 255, 0)),
        (["black"], (0, 0, 0)),
    ):
        quiet.led(*given)
        assert quiet.simulator.led == shown
    quiet.led(r=1, g=2, b=3)
    assert quiet.simulator.led == (1, 2, 3)
    quiet.servo(1, 500)
    assert quiet.simulator.servos == [90, 180]
    with pytest.raises(ValueError, match="Did you mean 'purple'"):
        quiet.led("purpel")
    with pytest.raises(ValueError, match="servos 0 and 1"):
        quiet.servo(2, 90)


@pytest.mark.parametrize("address", ["sim:nowhere.toml", "sim:lessen", "simulator"])
def test_a_wrong_address_never_falls_back(address):
    with pytest.raises(bugbot.RobotConnectError):
        bugbot.connect(address)


def test_go_connects_and_adds_the_names():
    result = python(
        "import bugbot; bugbot.go()\nwhile distance() > 20: forward(50)\nstop(); print(distance())"
    )
    assert 14 <= int(result.stdout) <= 23


def test_importing_does_nothing_and_a_call_before_connect_connects():
    result = python("from bugbot import *")
    assert result.stdout + result.stderr == ""
    result = python("from bugbot import *; print(distance()); forward()")
    assert result.stdout == "51\n"
    assert result.stderr.count("your program ended straight after it. Add wait") == 1


def test_the_lessons_solution_runs_unchanged_and_does_not_move(shared):
    script = shared / "reference/lesson_solution.py"
    check = "import bugbot.robot.connect as c; print(c.current_robot().simulator.pose)"
    lines = python(f"import runpy; runpy.run_path({str(script)!r}); {check}").stdout.splitlines()
    assert [line.split()[-1] for line in lines[:6]] == ["0.124", "0.066", "0.038", "0.024", "0.017", "0.013"]
    assert lines[6:] == ["accuracy: 100%", "(50.0, 15.5, 0.0)"]


def test_run_gives_the_program_its_robot_and_seed(cli, tmp_path):
    (tmp_path / "look.py").write_text(
        "from bugbot import *\nrobot = connect()\nprint(robot.address, robot.simulator.fleet.grid())\n"
    )
    first, second = (cli("run", "look.py", "--robot", "sim:track", "--seed", 3).stdout for _ in range(2))
    assert first == second
    assert first.startswith("sim:track")


@pytest.mark.parametrize(
    ("line", "cause"), [("forward('50')", "must be a number"), ("forward(", "SyntaxError"), ("fly()", "fly")]
)
def test_run_names_the_line_of_a_mistake(cli, tmp_path, line, cause):
    (tmp_path / "oops.py").write_text(f"from bugbot import *\nconnect()\n{line}\n")
    message = cli("run", "oops.py", fails=True).stderr
    assert "oops.py line 3" in message
    assert cause in message


def test_a_trace_never_replaces_another_kind_of_file(quiet, tmp_path):
    samples = tmp_path / "samples.csv"
    samples.write_text("r0,label\n1,open\n")
    with pytest.raises(FileExistsError), quiet.simulator.tracing(samples):
        pass
    assert samples.read_text() == "r0,label\n1,open\n"
