"""Links that are slow or pause, on the simulator's clock."""

import time
from collections import deque

import pytest

import bugbot
from bugbot.connection import Connection
from bugbot.links.sim import SimLink


class SlowLink(SimLink):
    """Holds bytes back by `delay` each way, and altogether during `outage`."""

    def __init__(self, delay, outage=(0, 0)):
        super().__init__("track", 1)
        self.delay, self.outage = delay, outage
        self.up, self.down = deque(), deque()

    def send(self, data):
        self.up.append((self.simulator.now + self.delay, data))

    def receive(self, timeout):
        self.down.append((self.simulator.now + self.delay, super().receive(min(timeout, 0.005))))
        now, arrived = self.simulator.now, b""
        if not self.outage[0] <= now < self.outage[1]:
            while self.up and self.up[0][0] <= now:
                super().send(self.up.popleft()[1])
            while self.down and self.down[0][0] <= now:
                arrived += self.down.popleft()[1]
        return arrived


def robot_on(link):
    return bugbot.Robot(Connection(link, "test"))


@pytest.mark.parametrize("delay", [0.02, 0.05, 0.1])
def test_a_turn_lands_over_a_slow_link(delay, caplog):
    robot = robot_on(SlowLink(delay))
    robot.wait(2)
    robot.turn(90)
    robot.wait(1)
    assert robot.heading() == pytest.approx(90, abs=3)
    assert not caplog.text


def test_a_link_too_slow_to_drive_says_so():
    robot = robot_on(SlowLink(0.3))
    with pytest.raises(bugbot.RobotConnectError, match="too slow"):
        robot.forward(50)
    assert not any(robot.connection.link.simulator.motors)


def test_a_move_that_an_outage_cuts_short_says_so_and_does_not_resume(caplog):
    robot = robot_on(SlowLink(0, outage=(1, 1.8)))
    robot.backward(20, 40)
    assert "cm short: this program was held up" in caplog.text
    assert robot.position()[1] == pytest.approx(-5.5, abs=1)


@pytest.mark.parametrize("call", [lambda r: r.forward(50, 0), lambda r: r.turn(0), lambda r: r.wait(0)])
def test_a_pause_before_a_blocking_call_passes_for_the_robot(call):
    robot = bugbot.connect("sim")
    time.sleep(0.3)
    call(robot)
    assert robot.clock() >= 0.3


def test_turn_refuses_without_a_gyro(caplog):
    robot = bugbot.connect("sim")
    robot.connection.link.robot.devices.faults = ("gyro",)
    robot.wait(0.1)
    robot.turn(90)
    assert robot.simulator.pose[2] == 0
    assert "gyro" in caplog.text
