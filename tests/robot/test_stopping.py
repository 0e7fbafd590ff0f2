"""The robot stops at an edge, when it is blind or blocked, and when the laptop sleeps. And it says why."""

import math
import shutil
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from click.testing import CliRunner

import bugbot
from bugbot import pilot
from bugbot.connection import Connection
from bugbot.links.sim import SimLink
from bugbot.robot import process
from bugbot_firmware import messages
from bugbot_host.cli import main
from bugbot_host.doctor.checkup import check_up
from bugbot_host.virtual.in_process import BoardLink

DESK = "size = [600, 100]\ndesk = true\n"
ROOM = "size = [600, 100]\n"
ROUGH = 'noise = "rough"\n'


@pytest.fixture
def put_down(tmp_path):
    """A robot in a world whose far side is at y = 100. With a `board`, it is on the chip models."""

    @contextmanager
    def put_down(world, start, seed=1, board=None, faults=(), link=SimLink):
        path = tmp_path / "world.toml"
        path.write_text(f"start = {list(start)}\n{world}")
        link = BoardLink(str(path), board, faults, seed, tmp_path / board) if board else link(str(path), seed)
        with bugbot.Robot(Connection(link, "test")) as robot, robot.ignoring_pauses():
            yield robot

    return put_down


def readme_loop(robot):
    while robot.distance() > 20 and robot.clock() < 6:
        robot.forward(50)


def arm_and_steer(robot):
    for _ in range(3):
        robot.arm()
        robot.steer(0, 100)
        robot.wait(2)


@pytest.mark.parametrize("y", [60, 85])
@pytest.mark.parametrize(
    "program",
    [readme_loop, arm_and_steer, lambda r: r.forward(50, 80), lambda r: pilot.drive(r, lambda frame: 0, 9)],
)
def test_no_program_drives_off_a_desk(put_down, program, y, caplog):
    with put_down(DESK, (50, y, 0)) as robot:
        program(robot)
        assert robot.simulator.pose[1] == (85 if y == 85 else pytest.approx(86, abs=4))
        assert caplog.text.count("bugbot doctor --dark-floor") == 1 and "calibrate" not in caplog.text
        assert "can still slide or reverse off" in caplog.text
        robot.turn(180)
        robot.forward(50, 20)
        assert robot.simulator.pose[1] < 72


@pytest.mark.parametrize("slant", [90, 60, 30, 8, 172])
def test_a_rough_robot_at_full_speed_stops_at_an_edge_from_any_side(put_down, slant):
    for seed in range(6):
        with put_down(
            DESK + ROUGH, (300, 92 - 25 * math.sin(math.radians(slant)), 90 - slant), seed
        ) as robot:
            robot.forward(100, 200)
            robot.wait(1)
            assert 80 < robot.simulator.pose[1] < 98


def test_it_may_drive_along_an_edge_and_start_as_soon_as_it_is_carried_back(put_down, caplog):
    with put_down(DESK + "noise = false", (20, 93, 90)) as robot:
        robot.forward(100, 100)
        robot.simulator.place(50, 95, 0)
        robot.wait(0.3)
        robot.simulator.place(50, 20, 0)
        robot.forward(100, 20)
        assert robot.simulator.pose[1] == pytest.approx(40, abs=0.1) and not caplog.text


@pytest.mark.parametrize("board", ["s3", "p4"])
def test_through_the_chips_it_waits_to_see_then_stops_at_an_edge_or_a_wall(put_down, board):
    world = DESK + ROUGH + "[[box]]\nx = [280, 320]\ny = [80, 90]"
    with put_down(world, (50, 60, 50), board=board, faults=["dead-zone=48", "dead-zone=49"]) as robot:
        robot.forward(100, 200)
        robot.wait(1)
        assert robot.status().stop_reason == "no mat" and 85 < robot.simulator.pose[1] < 98
        robot.simulator.place(300, 60, 0)
        robot.forward(100, 200)
        assert robot.status().stop_reason == "blocked"


def test_a_dark_floor_is_declared_once_and_the_robot_keeps_the_choice(put_down, monkeypatch, caplog):
    def doctor(option):
        with put_down(ROOM, (50, 20, 0), board="p4") as robot, monkeypatch.context() as patch:
            patch.setattr("bugbot.robot.connect.connect", lambda *_, **__: robot)
            assert CliRunner().invoke(main, ["doctor", option]).exit_code == 0

    for option, travel in ("--dark-floor", 10), ("--no-dark-floor", 0):
        doctor(option)
        with put_down(ROOM, (50, 20, 0), board="p4", faults=["dark-floor"]) as robot:
            robot.forward(100, 10)
            assert robot.simulator.pose[1] - 20 == pytest.approx(travel, abs=2)
            assert ("will not stop at one" in check_up(robot).as_text()) == bool(travel)
    assert "never dark" in CliRunner().invoke(main, ["doctor", "--dark-floor"]).stderr


def test_only_an_uncalibrated_robot_is_told_to_calibrate_first(put_down, tmp_path, caplog):
    for is_calibrated in (False, True):
        with put_down(ROOM, (50, 20, 0), board="s3", faults=["upside-down-sensor"]) as robot:
            robot.forward(50, 10)
            assert robot.simulator.pose[1] == 20
        assert "no mat" in caplog.text and ("calibrate first" in caplog.text) != is_calibrated
        shutil.copy(Path(__file__).parent.parent / "released/cce84d0/settings.json", tmp_path / "s3")
        caplog.clear()


def test_firmware_from_before_the_edge_rule_is_pointed_out(put_down, monkeypatch, caplog):
    monkeypatch.setattr(
        "bugbot_firmware.core.messages", type("Old", (), vars(messages) | {"STOPS_AT_EDGES": 0})
    )
    with put_down(ROOM, (50, 20, 0)) as robot:
        robot.forward(50, 5)
        assert caplog.text.count("bugbot deploy") == 1 and not check_up(robot).ok


@pytest.mark.parametrize("speed", [100, -100])
def test_a_stalled_sensor_gives_no_old_reading(put_down, speed, caplog):
    with put_down(ROOM, (50, 60, 0)) as robot, pytest.raises(TimeoutError, match="range sensor"):
        robot.connection.link.robot.devices.read_ranges = lambda now: None
        while True:
            robot.distance()
            assert robot.clock() < 0.3
            robot.drive(speed, 0)
    assert not any(robot.simulator.motors) and abs(robot.simulator.pose[1] - 60) < 19
    assert "time.sleep" not in caplog.text


@pytest.mark.parametrize("noise", ["noise = false", "", ROUGH])
@pytest.mark.parametrize(
    ("start", "speed"), [((50, 70, 0), 100), ((50, 70, 15), 50), ((50, 90, 0), 10), ((580, 80, 45), 50)]
)
def test_a_blocked_move_ends_within_a_second_and_stops_counting(
    put_down, tmp_path, noise, start, speed, caplog
):
    with put_down(ROOM + noise, start) as robot:
        with robot.simulator.tracing(tmp_path / "trace.csv"):
            robot.forward(speed, 200)
        assert 1 < (tmp_path / "trace.csv").read_text().count(",1\n") < 13  # frames spent touching
        assert "cm short: blocked" in caplog.text
        position = robot.position()
        assert position[1] == pytest.approx(math.dist(start[:2], robot.simulator.pose[:2]), rel=0.3, abs=8)
        robot.forward(100)
        robot.wait(3)
        assert robot.position() == position and not any(robot.simulator.motors)
        robot.backward(50, 10)
        assert robot.simulator.pose[1] < 92


@pytest.mark.parametrize("noise", ["noise = false", "", ROUGH])
@pytest.mark.parametrize("start", [(20, 90, 50), (20, 90, 75), (20, 95.5, 90)])
def test_sliding_along_a_wall_is_not_being_blocked(put_down, noise, start, caplog):
    with put_down(ROOM + noise, start) as robot:
        robot.forward(100)
        robot.wait(15)
        assert robot.simulator.pose[0] > 180 and any(robot.simulator.motors) and not caplog.text


@pytest.mark.parametrize("noise", ["noise = false", "", ROUGH])
@pytest.mark.parametrize("height", [2.5, 4.5])
def test_a_box_that_it_looks_over_blocks_it_too(put_down, noise, height):
    box = f"\n[[box]]\nx = [20, 80]\ny = [40, 70]\nheight = {height}"
    with put_down(ROOM + noise + box, (50, 16, 0)) as robot:
        robot.forward(50, 200)
        assert robot.status().stop_reason == "blocked" and robot.position()[1] == pytest.approx(20, abs=8)
        robot.backward(50, 10)
        robot.forward(50, 5)
        assert robot.simulator.pose[1] == pytest.approx(31, abs=2.5)


@pytest.mark.parametrize("motion", [(100, 0), (-100, 0), (0, 100)])
def test_long_pushing_at_what_it_cannot_see_cuts_the_motors(put_down, motion, caplog):
    with put_down("size = [100, 100]\nwall_height = 1", (50, 50, 0)) as robot:
        robot.drive(*motion)
        robot.wait(14)
        assert not any(robot.simulator.motors) and "beside or behind" in caplog.text


class SleepyLink(SimLink):
    """The laptop sleeps for 15 s at its `calls`th call from now. Its own clock may not show that."""

    calls, clock_stops, missed, woke_at = math.inf, False, 0, None

    def now(self):
        self.calls -= 1
        if self.calls == 0:
            self.sleep()
        return super().now() - self.missed

    def receive(self, timeout):
        return super().receive(timeout and timeout + 1e-9)  # or `missed` could round a tiny wait to nothing

    def sleep(self):
        self.run_until(self.simulator.now + 15)
        self.missed, self.woke_at = 15 * self.clock_stops, self.simulator.pose


class SleepsWhileWaiting(SleepyLink):
    def receive(self, timeout):
        if timeout and not self.woke_at and self.simulator.now > 1:
            self.sleep()
        return super().receive(timeout)


@pytest.mark.parametrize("clock_stops", [False, True])
@pytest.mark.parametrize("call", ["drive", "wait", "travel", "turn"])
def test_nothing_sets_off_again_after_the_laptop_has_slept(put_down, clock_stops, call, caplog):
    for calls in range(100, 125):  # so that the sleep falls at every step of the loop
        caplog.clear()
        with put_down(ROOM + "noise = false", (20, 50, 90), link=SleepyLink) as robot:
            link = robot.connection.link
            link.calls, link.clock_stops = calls, clock_stops
            if call == "drive":
                result = pilot.drive(robot, lambda frame: 0, 20)
                assert "sleeps" in result.why and result.seconds < 2
            elif call == "wait":
                robot.forward(50)
                robot.wait(17)
            else:
                robot.forward(50, 200) if call == "travel" else robot.turn(720)
            robot.wait(0.2)
            assert robot.simulator.pose == link.woke_at, calls
            assert "deadman" not in caplog.text
            assert "time.sleep" not in caplog.text and (caplog.text or call == "drive"), calls


def square(robot):
    for _ in range(2):
        robot.forward(50, 15)
        robot.turn(90)


def steering_loop(robot):
    for _ in zip(range(40), robot.frames(), strict=False):
        robot.steer(0)


@pytest.mark.parametrize("program", [square, steering_loop, lambda r: [r.forward(50) for _ in range(800)]])
def test_a_programs_next_line_does_not_set_it_off_after_a_sleep_either(put_down, program, caplog):
    for link, calls in [(SleepsWhileWaiting, math.inf), *((SleepyLink, calls) for calls in range(100, 120))]:
        caplog.clear()
        with put_down(ROOM + "noise = false", (20, 50, 90), link=link) as robot:
            link = robot.connection.link
            link.calls, link.clock_stops = calls, calls < math.inf
            program(robot)
            assert robot.simulator.pose == link.woke_at and caplog.text.count("arm()") == 1, calls
            robot.arm()
            robot.left(50, 5)
            assert robot.simulator.pose != link.woke_at


@pytest.mark.parametrize("clock_stops", [False, True])
def test_a_sleep_while_it_stands_needs_no_arming(put_down, clock_stops):
    with put_down(ROOM + "noise = false", (20, 50, 90), link=SleepsWhileWaiting) as robot:
        robot.connection.link.clock_stops = clock_stops
        robot.forward(50, 1)
        robot.wait(20)
        robot.forward(50, 10)
        assert robot.simulator.pose[0] == pytest.approx(31, abs=0.2)


@pytest.fixture
def watched(monkeypatch):
    """As after connect(). What the signals leave behind must not reach other tests."""
    for name, value in ("_barred", set()), ("ctrl_c_count", process.ctrl_c_count):
        monkeypatch.setattr(process, name, value)
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process.watch()
    yield
    signal.signal(signal.SIGINT, before)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no Ctrl-Z")
@pytest.mark.parametrize("suspended", [True, False])
@pytest.mark.parametrize("looks_first", [True, False])
def test_being_suspended_between_calls_holds_it_but_time_sleep_does_not(
    put_down, watched, suspended, looks_first
):
    with put_down(ROOM + "noise = false", (20, 50, 90), link=SleepyLink) as robot:
        robot.forward(50)
        robot.connection.link.sleep()
        if suspended:
            signal.raise_signal(signal.SIGCONT)
        if looks_first:
            robot.distance()
        robot.forward(50)
        robot.wait(0.3)
        assert (robot.simulator.pose == robot.connection.link.woke_at) == suspended


@pytest.mark.parametrize("carry_on", [lambda r: r.wait(2), square, steering_loop])
def test_a_program_that_swallows_ctrl_c_does_not_drive_on(put_down, watched, carry_on, caplog):
    with put_down(ROOM + "noise = false", (20, 50, 90)) as robot:
        try:
            signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            robot.forward(50, 10)
            robot.forward(50)
        carry_on(robot)
        assert robot.simulator.pose[0] == pytest.approx(30, abs=0.5) and caplog.text.count("arm()") == 1
        robot.arm()
        robot.forward(50, 10)
        assert robot.simulator.pose[0] == pytest.approx(40, abs=0.5)


def test_after_ctrl_c_at_a_prompt_the_next_command_works(put_down, watched, monkeypatch):
    with put_down(ROOM + "noise = false", (20, 50, 90)) as robot:
        with suppress(KeyboardInterrupt):
            signal.raise_signal(signal.SIGINT)
        monkeypatch.setattr(sys, "last_value", KeyboardInterrupt(), raising=False)  # as every prompt does
        robot.forward(50, 10)
        assert robot.simulator.pose[0] == pytest.approx(30, abs=0.5)
