"""The firmware's own ZeroMQ port, under real MicroPython."""

import json
import re
import socket
import stat
import time
from contextlib import ExitStack

import pytest
import zmq

import bugbot
from bugbot_firmware import messages, zmtp
from bugbot_firmware.wifi import MOST_LAPTOPS
from proxy import Proxy
from virtual_robots import eventually, running_sim


@pytest.fixture(autouse=True)
def laptop(tmp_path, monkeypatch):
    """A laptop that has paired with nothing."""
    for name in ("HOME", "XDG_CONFIG_HOME"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def sim(tmp_path, micropython):
    with running_sim(tmp_path, "--wifi", "--micropython") as sim:
        sim.without_key = sim.address.rpartition("/")[0]
        sim.host_and_port = ("127.0.0.1", int(sim.without_key.rpartition(":")[2]))
        yield sim


def test_only_a_paired_laptop_gets_in(sim):
    wrong = sim.address[:-1] + "01"[sim.address.endswith("0")]
    for address in (sim.without_key, wrong, sim.without_key + "/robot-", sim.without_key + "/abcd"):
        with pytest.raises(bugbot.RobotConnectError, match="key"):
            bugbot.connect(address)
    with zmq.Context() as context, context.socket(zmq.DEALER) as stranger:
        stranger.linger = 0
        stranger.connect(sim.without_key)
        stranger.send(messages.pack(messages.HELLO, 1, 1, 0, b"\x01"))
        for number, stamp in enumerate(range(0, 20_000, 100), 2):
            stranger.send(messages.pack(messages.DRIVE, 1, number, stamp, b"\x88\x13" + bytes(5)))
        assert stranger.recv().startswith(b"PAIR")
        assert not stranger.poll(500)
    assert max(row.power for row in sim.rows()) == 0


def test_a_recorded_conversation_cannot_be_played_again(sim):
    with Proxy(sim.address) as proxy, bugbot.connect(proxy.address) as robot:
        robot.emergency_stop()  # which is obeyed however late, so only the signature can keep it out
        robot.arm()
        recorded = proxy.sent
    until_the_stop = recorded[: recorded.rindex(b"\x7e\xa1") - 7]
    assert b"\x7e\x91" in until_the_stop
    with socket.create_connection(sim.host_and_port) as replay:
        replay.sendall(until_the_stop)
        time.sleep(0.3)
    with bugbot.connect(sim.address) as robot:
        assert not robot.next_frame().latched


def test_strangers_and_rubbish_neither_push_out_nor_hold_up_the_driver(sim):
    with bugbot.connect(sim.address) as robot:
        robot.spin_right(20)
        began, strangers = sim.next_row().t, []
        for rubbish in (
            b"",
            b"GET /",
            zmtp.OPENING + b"\x02" + b"\xff" * 8,
            zmtp.OPENING + b"\0\0" * 9000,
        ) * 3:
            strangers.append(socket.create_connection(sim.host_and_port))
            strangers[-1].sendall(rubbish)
            robot.wait(0.1)
        assert all(row.power for row in sim.rows() if row.t > began)
        with bugbot.connect(sim.address) as second, pytest.raises(bugbot.RobotBusyError):
            second.forward(20)
    for stranger in strangers:
        stranger.close()


def test_one_laptop_too_many_is_told_that_the_robot_is_full(sim):
    with ExitStack() as stack:
        robots = [stack.enter_context(bugbot.connect(sim.address)) for _ in range(MOST_LAPTOPS)]
        for robot in robots:  # so that none has been silent for long enough to lose its place
            robot.clock()
        with pytest.raises(bugbot.RobotConnectError, match="may be full"):
            bugbot.connect(sim.address)


def test_it_stops_when_the_network_drops_and_joins_again(sim):
    with bugbot.connect(sim.address) as robot:
        robot.spin_right(20)
        sim.type("wifi-drop")
        with pytest.raises(bugbot.RobotConnectError):
            robot.wait(5)
        assert sim.next_row().power == 0
        time.sleep(0.7)
        robot.spin_left(20)
        eventually(lambda: sim.next_row().power > 0)


def test_deploy_pairs_over_usb_and_keeps_its_secrets(tmp_path, micropython, cli, laptop):
    flash = tmp_path / "flash"
    with running_sim(tmp_path, "--serial", "--wifi", "--micropython", "--flash", flash) as sim:
        options = {"input": "Café 2\nhunter2hunter2\n", "start_new_session": True}
        result = cli("deploy", "--wifi", "--robot", sim.address, **options)
        on_robot = json.loads((flash / "wifi.json").read_bytes())
        assert (on_robot["network"], on_robot["password"]) == ("Café 2", "hunter2hunter2")
        assert "hunter2" not in result.stdout + result.stderr
        assert on_robot["key"] not in result.stdout + result.stderr
        (key_file,) = laptop.rglob("*.key")
        assert stat.S_IMODE(key_file.stat().st_mode) == 0o600
        assert stat.S_IMODE(key_file.parent.stat().st_mode) == 0o700
        with bugbot.connect(re.search(r"tcp://\S+", result.stdout)[0]) as robot:
            assert robot.distance() == pytest.approx(51, abs=1)
