"""main.py and the drivers in real MicroPython."""

import json
import select
from contextlib import closing

import pytest

from bugbot import Robot
from bugbot.connection import Connection
from bugbot.connection.transfers import fetch, upload
from bugbot_firmware import messages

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
