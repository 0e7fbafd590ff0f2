"""A poor network never makes the robot run away, through the bridge or straight to the firmware."""

import subprocess
import sys
import time
from contextlib import ExitStack, suppress

import pytest

import bugbot
from bridges import running_bridge
from bugbot import pilot
from bugbot_firmware import messages
from bugbot_sim.world_file import load_world
from proxy import Proxy
from virtual_robots import eventually, running_sim


@pytest.fixture(params=["bridge", "wifi"])
def sim(request, tmp_path):
    """A virtual robot on a track, whose `address` is on the network."""
    with ExitStack() as stack:
        if request.param == "wifi":
            request.getfixturevalue("micropython")
            yield stack.enter_context(running_sim(tmp_path, "track-5", "--wifi", "--micropython"))
        else:
            sim = stack.enter_context(running_sim(tmp_path, "track-5", "--serial"))
            sim.bridge = stack.enter_context(running_bridge(sim.address))
            sim.address = sim.bridge.address
            yield sim


def last_power_at(sim):
    """On the robot's clock, on which no command outlasts the report that it answers by 0.6 s."""
    return max(row.t for row in sim.rows() if row.power)


@pytest.mark.parametrize("reconnect", [False, True])
def test_thirty_queued_commands_are_never_obeyed(sim, reconnect):
    with Proxy(sim.address) as proxy, bugbot.connect(proxy.address) as robot:
        robot.spin_right(20)
        proxy.stall(3)
        stalled_at = sim.next_row().t
        if reconnect:
            proxy.cut()
        for _ in range(30):  # Robot would refuse to send these, having heard nothing
            robot.connection.send(messages.DRIVE, 0, 0, 2000, 0)
            time.sleep(0.1)
        robot.wait(1)
        assert last_power_at(sim) < stalled_at + 0.6
        robot.spin_right(20)
        eventually(lambda: sim.next_row().power > 0)


def test_killing_the_driver_stops_the_robot(sim):
    program = f"from bugbot import *; connect({sim.address!r}); spin_right(20); wait(60)"
    with subprocess.Popen([sys.executable, "-c", program]) as driver:
        eventually(lambda: sim.next_row().power > 0)
        driver.kill()
    killed_at = sim.next_row().t
    time.sleep(1)
    assert last_power_at(sim) < killed_at + 0.6


@pytest.mark.parametrize("sim", ["bridge"], indirect=True)
def test_killing_the_bridge_stops_the_robot_and_tells_the_driver(sim):
    with bugbot.connect(sim.address) as robot:
        robot.spin_right(20)
        robot.wait(0.3)
        sim.bridge.kill()
        killed_at = sim.next_row().t
        with pytest.raises(bugbot.RobotConnectError, match="has not answered"):
            robot.wait(10)
    assert last_power_at(sim) < killed_at + 0.6


def test_a_net_drives_on_through_delay_jitter_and_stalls_without_contact(sim, steering_model):
    stalls = iter([0.2, 0.8, 0.4, 2.5])
    with Proxy(sim.address, delay=0.05, jitter=0.04) as proxy, bugbot.connect(proxy.address) as robot:
        frames = 0

        def stall_now_and_then(frame, confidence):
            nonlocal frames
            frames += 1
            if frames % 35 == 0:
                proxy.stall(next(stalls))

        with suppress(TimeoutError):  # the last stall is too long to wait for
            pilot.drive(robot, steering_model, 30, 80, on_frame=stall_now_and_then)
    rows = sim.rows()
    assert not any(row.touching for row in rows)
    assert rows[-1].power == 0
    assert load_world("track-5").track.progress([r.x for r in rows], [r.y for r in rows]) > 120
