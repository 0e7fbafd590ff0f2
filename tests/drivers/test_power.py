"""The S3's off switch, and the first stop after a reset."""

from contextlib import closing

import pytest

from bugbot import Robot, pilot
from bugbot.connection import Connection
from bugbot.errors import BugBotError
from bugbot_host.virtual.faults import parse_fault
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.real_time import wait_for_chips

POWER_PIN = 43


@pytest.fixture
def in_micropython(micropython):
    from bugbot_host.virtual.interpreter import MicroPythonLink  # not on Windows

    return MicroPythonLink


@pytest.fixture(params=["CPython", "MicroPython"])
def make_link(request):
    return BoardLink if request.param == "CPython" else request.getfixturevalue("in_micropython")


def run(link, seconds):
    link.chip.run_until(link.simulator.now + seconds)


def spinning(link):
    robot = Robot(Connection(link, "test"))
    robot.led(9, 9, 9)
    robot.spin_right(50)
    robot.wait(0.3)
    assert all(link.simulator.motors)
    return robot


def test_the_switch_stops_and_powers_down_and_switching_on_moves_nothing(make_link):
    with closing(make_link()) as link, link.ignoring_pauses():
        robot = spinning(link)
        for _ in range(3):  # a contact that bounces
            link.board.inject("switch-off")
            robot.wait(0.06)
            link.board.inject("switch-on")
            robot.wait(0.02)
        assert all(link.simulator.motors)
        link.board.inject("switch-off")
        run(link, 0.1)
        assert not any(link.simulator.motors)
        link.chip.sent.clear()
        run(link, 5)  # past the watchdog
        assert link.chip.asleep and not link.chip.sent
        assert (link.board.get_pin(POWER_PIN), link.simulator.led) == (0, (0, 0, 0))

        link.board.inject("switch-on")
        run(link, 0.5)
        assert robot.status().stop_reason == "reboot"
        assert link.board.get_pin(POWER_PIN) and not any(link.simulator.motors)


def test_the_switch_stops_motors_whose_chip_no_longer_answers():
    with closing(BoardLink()) as link:
        spinning(link)
        link.board.inject("dead-chip=PCA9685")
        link.board.inject("switch-off")
        run(link, 0.1)
        assert not any(link.simulator.motors)


def test_the_switch_stops_an_untethered_drive_for_good(steering_model):
    with closing(BoardLink("track", seed=1)) as link, link.ignoring_pauses():
        robot = Robot(Connection(link, "test"))
        wait_for_chips(robot.connection)
        pilot.untether(robot, steering_model, 20, 60)
        for fault, drives in (("switch-on", True), ("switch-off", False), ("switch-on", False)):
            link.board.inject(fault)
            run(link, 0.1)
            assert not any(link.simulator.motors)
            run(link, 4)
            link.simulator.hold_hand()
            run(link, 3.5)
            assert any(link.simulator.motors) == drives


def test_a_robot_that_boots_switched_off_powers_nothing(make_link):
    with closing(make_link(faults=["switch-off"])) as link:
        run(link, 0.01)
        assert link.chip.asleep and not link.board.get_pin(POWER_PIN)
        link.board.inject("switch-on")
        spinning(link)


def test_the_p4_has_no_such_switch():
    with pytest.raises(BugBotError, match="Only the S3"):
        parse_fault("switch-off@3", "p4")


def test_after_a_reset_the_motors_stop_before_anything_else_is_loaded(in_micropython, board, tmp_path):
    with closing(in_micropython(board=board, folder=tmp_path)) as link, link.ignoring_pauses():
        spinning(link)
        for module in (tmp_path / "bugbot_firmware").rglob("*.*py"):
            if module.stem not in ("__init__", "main", "power"):
                module.unlink()
        link.chip.reset()
        run(link, 0.01)
        assert link.chip.in_repl and not any(link.simulator.motors)
