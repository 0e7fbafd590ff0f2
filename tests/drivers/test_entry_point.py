"""main.py and the drivers in real MicroPython."""

import json
import math
import select
from contextlib import closing

import pytest

from bugbot import Robot, pilot
from bugbot.connection import Connection
from bugbot.connection.transfers import fetch, upload
from bugbot.links.zeromq import ZeroMqLink
from bugbot_firmware import messages
from bugbot_host.virtual import wifi

pytest.importorskip("termios")
from bugbot_host.virtual.interpreter import MicroPythonLink

pytestmark = pytest.mark.usefixtures("micropython")


def health(robot):
    return json.loads(fetch(robot.connection, messages.HEALTH))


def test_every_chip_starts_in_a_small_heap(board, quiet_room):
    link = MicroPythonLink(str(quiet_room), board, ["flaky-bus"], heap=128_000)
    with Robot(Connection(link, "test")) as robot:
        assert robot.tof_grid() == pytest.approx(link.simulator.fleet.ray_lengths()[0], abs=0.56)
        report = health(robot)
        assert {chip["state"] for chip in report["chips"].values()} == {"ok"}
        assert report["free_memory"] > 10_000


class OverWifi(ZeroMqLink):
    """Real sockets on the lock-step clock."""

    def __init__(self, address, chip):
        self.chip = chip
        chip.run_until(0.1)
        super().__init__(address)

    def now(self):
        return self.chip.simulator.now

    def receive(self, timeout):
        self.chip.run_until(self.now() + min(timeout, 0.005))
        return super().receive(0.001)


def test_a_default_net_drives_over_wifi_in_a_small_heap(board, steering_model, tmp_path):
    address = wifi.set_up(tmp_path)
    with closing(MicroPythonLink("track", board, seed=1, folder=tmp_path, heap=224_000)) as link:
        link.chip.shortest_sleep = 0.015
        with Robot(Connection(OverWifi(address, link.chip), "test")) as robot:
            start = link.simulator.pose[:2]
            for _ in range(2):  # the second net arrives while the first is there
                pilot.drive(robot, steering_model, 2, 80, onboard=True)
            assert math.dist(start, link.simulator.pose[:2]) > 20
            assert health(robot)["free_memory"] > 10_000


def test_a_slow_chip_is_charged_for_its_code_and_the_p4_sends_reports_in_pieces():
    link = MicroPythonLink(board="p4", slowness=1000)
    link.chip.settle()
    assert link.simulator.now >= link.chip.worked_us / 1000 > 0
    link.close()

    link, writes = MicroPythonLink(board="p4", slowness=1), []
    link.chip.wires.copy_to_uart = writes.append
    with Robot(Connection(link, "test")) as robot:
        robot.wait(0.3)
    assert sum(writes) > 600 and max(writes) <= 128


def test_ctrl_c_stops_the_motors_and_gives_the_repl(board):
    with closing(MicroPythonLink(board=board)) as link:
        robot = Robot(Connection(link, "test"))
        robot.forward(50)
        robot.wait(0.2)
        assert all(link.simulator.motors)
        link.send(b"\x03")
        link.chip.run_until(link.simulator.now + 0.1)
        assert not any(link.simulator.motors)
        while not link.chip.sent.endswith(b">>> "):
            ready = select.select(link.chip.asks(), [], [], 10)[0]
            assert ready, link.chip.sent
            link.chip.serve(ready)
        assert b"KeyboardInterrupt" in link.chip.sent


def test_a_robot_with_damaged_settings_can_be_mended_over_the_wire(board, tmp_path):
    (tmp_path / "settings.json").write_bytes(b'{"name": "ad\xff')
    link = MicroPythonLink(board=board, folder=tmp_path)
    with Robot(Connection(link, "test")) as robot:
        assert health(robot)["settings_error"] == "the settings file is damaged"
        upload(robot.connection, messages.SETTINGS, json.dumps({"board": board}).encode())
        robot.wait(0.2)
        robot.forward(50)
        robot.wait(0.2)
        assert all(link.simulator.motors)
