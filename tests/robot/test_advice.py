"""A robot that does not do what a learner's program seems to say tells them why, once."""

from contextlib import suppress

import pytest

import bugbot


def run(program):
    with suppress(ZeroDivisionError), bugbot.connect("sim:lesson") as robot, robot.ignoring_pauses():

        def sleep(seconds):
            robot.connection.link.run_until(robot.simulator.now + seconds)

        exec(program, {**vars(bugbot), "sleep": sleep})


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("forward(50); sleep(3)", "in place of time.sleep"),
        ("forward(50); sleep(3); stop()", "in place of time.sleep"),
        ("forward(50); sleep(3); wait(1)", "in place of time.sleep"),
        ("steer(0.5); sleep(3); turn(90)", "in place of time.sleep"),
        ("for _ in range(3): spin_left(); sleep(1)", "in place of time.sleep"),
        ("forward(50)\nwhile clock() < 2: distance()", "inside your loop"),
        ("forward(50)\nwhile clock() < 2: pass", "inside your loop"),
        ("forward(50)", "your program ended"),
        ("forward(50); wait(1); backward(); print(distance())", "your program ended"),
        ("backward(50); stop()", "stop() came"),
        ("for _ in range(4): forward(50, 5); right(90)", "write turn(90)"),
        ("for _ in range(4): forward(50, 5); spin_right(90)", "write turn(90)"),
        ("while clock() < 6: forward(90)\nwait(1); forward(90)", "is blocked"),
        ("forward(40); turn(90); forward(40); turn(90)", "turn() came"),
        ("backward(); forward(50, 5)", "a move by distance came"),
        ("forward(40); distance(); turn(90); forward(40); wait(0.1); turn(90)", None),
        ("forward(0.5); wait(2)", "write 50"),
        ("forward(1, distance=0.2)", "write 50"),
        ("while clock() < 1: drive(0.5, -0.5)", "write 50"),
        ("for speed in [*range(9), *[0.5] * 9]: forward(speed); wait(0.1)", None),
        ("forward(-50); forward(-20, 10)", "backward(50)"),
        ("spin_right(-50)", "spin_left(50)"),
        ("turn(90, -30)", "turn(-90"),
        ("while distance() > 20: forward(50)\nstop(); turn(180); forward(50, 10)", None),
        ("while distance() > 20: forward(50)", None),
        ("forward(50); wait(2)", None),
        ("for n in range(99): drive(40, (-1) ** n, 0)\nstop()", None),
        ("while clock() < 1: forward(50) if clock() < 0.9 else spin_left()", None),
        ("forward(50); left(50); backward()", "your program ended"),
        ("forward(50); sleep(0.3); stop(); sleep(3); forward(0); sleep(3)", None),
        ("forward(50); 1 / 0", None),
    ],
)
def test_advice_is_given_once_and_only_when_it_is_due(program, advice, caplog):
    run(program)
    assert [advice in message for message in caplog.messages] == [True] * bool(advice)


@pytest.mark.parametrize(
    "call",
    ["forward('5')", "left(5, '5')", "spin_left('5')", "turn('5')", "wait('5')", "drive(0, '5')",
     "steer('1')", "servo(0, '5')", "led(1, 2, '3')", "camera_image('5')"],
)  # fmt: skip
def test_text_for_a_number_names_the_call_and_hints_at_input(call):
    with pytest.raises(TypeError, match=rf"^{call.partition('(')[0]}\(\): .*float\(input\(\)\)"):
        run(call)


@pytest.mark.parametrize("call", [bugbot.Robot, bugbot.connect])
def test_the_older_way_to_connect_says_what_to_write(call):
    with pytest.raises(TypeError, match=r"connect\(\)"):
        call(0)


def test_a_move_by_distance_comes_to_rest_or_gives_up(caplog):
    with bugbot.connect("sim:track", seed=1) as robot, robot.ignoring_pauses():
        robot.forward(50, 10)
        pose = robot.simulator.pose
        robot.wait(1)
        assert robot.simulator.pose[:2] == pytest.approx(pose[:2], abs=0.5)
        robot.connection.link.robot.devices.full_speed = 1
        began = robot.clock()
        robot.backward(50, 10)
        assert robot.clock() - began == pytest.approx(4, abs=0.2) and "too long" in caplog.text


def test_a_world_given_as_a_robot_is_told_about_sim():
    with pytest.raises(bugbot.RobotConnectError, match=r"write sim:my\.toml"):
        bugbot.connect("my.toml")
