"""The whole Robot API, held to the same tests over every link."""

import math
import time

import pytest

from bugbot_firmware.motion import shortest_turn
from rigs import RIGS, ROOM


@pytest.fixture(params=RIGS)
def rig(request, tmp_path):
    world = tmp_path / "room.toml"
    world.write_text(ROOM)
    with RIGS[request.param](world, request) as rig:
        yield rig


def test_sensing_and_bad_arguments_leave_the_robot_still(rig):
    robot = rig.robot
    frames = list(robot.frames(1))
    assert 13 <= len(frames) <= 17
    assert [frame.sequence for frame in frames] == sorted({frame.sequence for frame in frames})
    assert frames[-1].time - frames[0].time == pytest.approx(1, abs=0.2)
    for frame in frames:
        assert frame.readings == frame.grid[16:32]
        assert frame.valid == [distance != 400 for distance in frame.grid]
        assert frame.stop_reason is None
    assert [type(reading) for reading in robot.readings()] == [int] * 16
    assert sorted(robot.tof_grid()[56:])[4] == pytest.approx(12, abs=1)  # the mat
    assert robot.distance() == pytest.approx(55, abs=5)
    assert robot.position() == robot.velocity() == (0, 0)
    heading, pitch, roll = robot.imu()
    assert max(abs(shortest_turn(heading)), abs(pitch), abs(roll)) < 2
    assert 50 < robot.battery() <= 100
    assert robot.bumped() is False
    robot.led("purple")
    robot.led(1, 2, 3)
    robot.servo(1, 45)

    for bad, error in (("50", TypeError), (None, TypeError), (math.nan, ValueError), (math.inf, ValueError)):
        for call in (robot.forward, robot.spin_left, robot.turn, robot.wait, robot.steer):
            with pytest.raises(error, match="must be"):
                call(bad)
    with pytest.raises(TypeError):
        robot.forward(50, "10")
    robot.wait(0.3)
    assert rig.pose() == (100, 140, 0)


def test_moves_go_where_they_say(rig):
    robot = rig.robot
    for move, (right, ahead) in (
        (robot.forward, (0, 10)),
        (robot.left, (-10, 0)),
        (robot.backward, (0, -10)),
        (robot.right, (10, 0)),
    ):
        x, y, _ = rig.pose()
        robot.reset_position()
        move(80, 10)
        robot.wait(0.6)
        assert rig.power() == 0
        assert rig.pose()[:2] == pytest.approx((x + right, y + ahead), abs=2.2)
        assert robot.position() == pytest.approx((right, ahead), abs=1.2)


def test_turns_and_spins(rig):
    robot = rig.robot
    robot.turn(90, 60)
    robot.wait(0.4)
    assert rig.pose()[2] == pytest.approx(90, abs=5)
    assert robot.heading() == pytest.approx(90, abs=3)
    robot.reset_heading()
    assert abs(shortest_turn(robot.heading())) < 1
    robot.forward(100, 5)
    assert robot.position() == pytest.approx((0, 5), abs=1.2)  # ahead is now where it faced at the reset
    for spin, sign in ((robot.spin_left, -1), (robot.spin_right, 1)):
        before = rig.pose()[2]
        spin(40)
        robot.wait(0.5)
        robot.stop()
        robot.wait(0.6)
        assert shortest_turn(rig.pose()[2] - before) == pytest.approx(sign * 45, abs=15)


def test_wait_feeds_the_deadman_and_reading_sensors_does_not(rig):
    robot = rig.robot
    robot.drive(-500, 0)
    robot.wait(1)
    assert rig.power() == pytest.approx(1, abs=0.02)
    assert robot.velocity() == pytest.approx((0, -20), abs=1.5)
    began = robot.clock()
    while robot.clock() < began + 0.7:
        robot.distance()
    assert rig.power() == 0
    assert robot.sensors().stop_reason == "deadman"
    robot.wait(0.4)
    assert rig.power() == 0


def test_a_pause_stops_the_robot_and_the_next_reading_is_fresh(rig):
    robot = rig.robot
    before = robot.sensors()
    robot.forward(50)
    time.sleep(1)
    frame = robot.sensors()
    assert frame.age < 0.15
    assert frame.sequence - before.sequence >= 13
    assert frame.time == pytest.approx(robot.clock(), abs=0.2)
    assert rig.power() == 0
    assert rig.pose()[1] == pytest.approx(145, abs=1.5)


def test_an_emergency_stop_latches(rig, caplog):
    robot = rig.robot
    robot.forward(50)
    robot.emergency_stop()
    assert robot.sensors().stop_reason == "emergency stop"
    robot.forward(50)
    robot.forward(50, 10)
    robot.turn(90)
    robot.wait(0.3)
    assert rig.power() == 0
    assert caplog.text.count("arm()") == 1
    robot.arm()
    robot.wait(0.3)
    assert rig.power() == 0
    robot.forward(50)
    robot.wait(0.3)
    assert rig.power() > 0.4


def test_the_guard_stops_a_net_at_the_wall_and_a_person_can_bump_it(rig):
    robot = rig.robot
    robot.forward(100, 35)
    for frame in robot.frames(5):
        robot.steer(0, 40)
        assert not frame.bumped
        if frame.stop_reason == "wall":
            break
    robot.wait(0.6)
    assert 188 < rig.pose()[1] < 195.5
    began = robot.clock()
    while not robot.bumped():
        robot.forward(100)
        assert robot.clock() < began + 2
    robot.stop()
    robot.wait(0.6)
    assert not robot.bumped()
    assert rig.pose()[1] == pytest.approx(196, abs=0.2)
