"""Sharing a robot: who may do what, and what a crowd or a stranger can do to the others."""

import json
import os
import random
import re
import signal
import socket
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from itertools import islice
from pathlib import Path

import pytest
import zmq

import bugbot
from bridges import running_bridge
from bugbot.connection.transfers import fetch
from bugbot.data.recording import read_recording
from bugbot_firmware import messages
from bugbot_host.bridge import MOST_CALLERS
from virtual_robots import eventually, running_sim


@pytest.fixture
def bridge():
    with running_bridge("sim:track") as bridge:
        yield bridge


def port_of(address):
    return int(re.search(r":(\d+)", address)[1])


def test_one_drives_others_watch_and_anyone_can_stop(bridge):
    with bugbot.connect(bridge.address) as driver, bugbot.connect(bridge.address) as watcher:
        driver.spin_right(20)
        for call in (watcher.forward, watcher.stop, lambda: watcher.led("red"), lambda: watcher.turn(90)):
            with pytest.raises(bugbot.RobotBusyError, match=f"process {os.getpid()}"):
                call()
        with bugbot.connect(bridge.address) as passer_by:
            passer_by.readings()
        driver.spin_right(30)
        assert watcher.next_frame().other_driver
        assert watcher.next_frame().command == (0, 0, 30)

        watcher.emergency_stop()
        driver.spin_right(30)
        driver.wait(0.2)
        assert watcher.sensors().motors == (0, 0, 0, 0)
        driver.arm()
        driver.close()
        watcher.wait(0.1)
        watcher.spin_left(30)
        watcher.wait(0.25)
        assert watcher.sensors().command == (0, 0, -30)


def test_the_lease_of_a_silent_driver_lapses_and_they_come_back_as_a_watcher(bridge):
    with bugbot.connect(bridge.address) as first, bugbot.connect(bridge.address) as second:
        first.spin_right(20)
        second.wait(2.3)
        second.spin_left(20)
        with pytest.raises(bugbot.RobotBusyError):
            first.spin_right(20)
        assert first.sensors().age < 0.15


def test_a_watcher_collects_and_records_what_another_drives(bridge, cli, tmp_path):
    with bugbot.connect(bridge.address) as driver, ThreadPoolExecutor() as pool:
        driver.steer(0.1, 10)
        watchers = [
            pool.submit(cli, *command.split(), "--robot", bridge.address)
            for command in ("collect s.csv --label here --count 5", "record d.mcap --driver none --seconds 1")
        ]
        while not all(watcher.done() for watcher in watchers):
            driver.steer(0.1, 10)
            driver.wait(0.1)
        assert "5 here" in watchers[0].result().stdout
        watchers[1].result()
    assert read_recording(tmp_path / "d.mcap").steering == pytest.approx(0.1, abs=0.01)


def memory_kb(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())[1])


@pytest.mark.skipif(sys.platform != "linux", reason="reads the bridge's memory from /proc")
def test_thirty_watchers_lose_nothing_to_one_asleep_and_one_sending_garbage(bridge):
    enough = threading.Event()

    def send_garbage():
        chance = random.Random(1)
        with zmq.Context() as context, context.socket(zmq.DEALER) as dealer:
            dealer.linger, dealer.sndtimeo = 0, 1000
            dealer.connect(bridge.address)
            for count in range(20_000):
                stranger = messages.pack(messages.DRIVE, count, count, 0, bytes(7))
                junk = chance.randbytes(chance.randrange(2000))
                # One that is too long ends the connection, so those are rare, or little else would arrive.
                parts = (
                    [bytes(9000)] if count % 500 == 499 else [[junk], [stranger], [junk, stranger]][count % 3]
                )
                with suppress(zmq.Again):
                    dealer.send_multipart(parts)
                if enough.wait(0.001):
                    return

    with ExitStack() as stack, ThreadPoolExecutor(31) as pool:
        sleeper, *watchers = (stack.enter_context(bugbot.connect(bridge.address)) for _ in range(31))
        garbage = pool.submit(send_garbage)
        time.sleep(0.5)
        before = memory_kb(bridge)
        seen = list(pool.map(lambda robot: [f.sequence for f in islice(robot.frames(), 60)], watchers))
        enough.set()
        garbage.result()
        # A busy test machine may itself sleep through a frame, which `frames` then skips for everyone.
        assert max(sequences[-1] - sequences[0] - 59 for sequences in seen) <= 2
        assert memory_kb(bridge) - before < 3000
        assert sleeper.sensors().sequence >= max(map(max, seen))


def test_callers_who_come_and_go_never_push_out_the_driver(bridge):
    with bugbot.connect(bridge.address) as driver, bugbot.connect(bridge.address) as watcher:
        with zmq.Context() as context:
            for session in range(MOST_CALLERS + 20):
                with context.socket(zmq.DEALER) as dealer:
                    dealer.connect(bridge.address)
                    dealer.send(messages.pack(messages.HELLO, session, 1, 0, b"\x01"))
                    assert dealer.poll(2000)
                driver.spin_right(20)
        assert watcher.next_frame().other_driver  # it was forgotten, and greeted again by itself


@pytest.mark.skipif(sys.platform != "linux", reason="reads listening sockets from /proc")
def test_it_listens_on_loopback_only_and_a_web_page_cannot_pose_as_a_caller(bridge):
    port = port_of(bridge.address)
    listening = re.findall(rf"(\w+):{port:04X} 0+:0000 0A", Path("/proc/net/tcp").read_text())
    assert listening == ["0100007F"]
    # ZeroMQ's oldest framing is a length and a flags byte, so "PO" starts a frame of 80 bytes.
    stop = messages.pack(messages.EMERGENCY_STOP, 1, 1, 0)
    request = b"POST / HTTP/1.1\r\n".ljust(81) + b"\x01\x00" + bytes([len(stop) + 1, 0]) + stop
    with socket.create_connection(("127.0.0.1", port)) as browser, bugbot.connect(bridge.address) as robot:
        browser.sendall(request)
        robot.wait(0.4)
        assert not robot.sensors().latched


def test_lan_needs_the_key():
    with running_bridge("sim", "--lan") as bridge:
        here, key = f"tcp://127.0.0.1:{port_of(bridge.address)}", bridge.address.rpartition("/")[2]
        with bugbot.connect(f"{here}/{key.upper()}") as robot:
            assert robot.distance() == 51
            assert key not in repr(robot) + robot.source
        for address, cause in ((here, "key is missing"), (f"{here}/{key[:-1]}0", "key is wrong")):
            with pytest.raises(bugbot.RobotConnectError, match=cause):
                bugbot.connect(address)


def test_nothing_listening_a_port_in_use_and_a_malformed_address(bridge, cli):
    assert "another --port" in cli("serve", "--port", port_of(bridge.address), fails=True).stderr
    bridge.kill()
    assert "Nothing is listening" in cli("stop", "--robot", bridge.address, fails=True).stderr
    for address in ("tcp://", "tcp://127.0.0.1", "tcp://127.0.0.1:99999", "tcp://*:5570"):
        with pytest.raises(bugbot.RobotConnectError, match="looks like"):
            bugbot.connect(address)


def test_it_survives_the_robot_being_unplugged_and_plugged_in_again(tmp_path):
    cable = tmp_path / "cable"
    with running_sim(tmp_path, "--serial") as first:
        cable.symlink_to(first.address)
        with running_bridge(str(cable)) as bridge, bugbot.connect(bridge.address) as driver:
            driver.forward(20)
            cable.unlink()
            first.process.terminate()
            with pytest.raises(bugbot.RobotConnectError):
                driver.wait(5)
            with running_sim(tmp_path, "--serial") as second:
                cable.symlink_to(second.address)
                with bugbot.connect(bridge.address) as newcomer:
                    driver.forward(20)  # the old program must not carry on as if nothing had happened
                    assert driver.sensors().stop_reason == "reboot"
                    assert max(row.power for row in second.rows()) == 0
                    driver.close()
                    newcomer.wait(0.1)
                    newcomer.forward(20)
                    eventually(lambda: second.next_row().power > 0)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pty and SIGSTOP")
def test_a_bridge_that_was_held_up_does_not_blame_the_robot(tmp_path):
    notices = tmp_path / "notices.txt"
    with (
        running_sim(tmp_path, "--serial") as sim,
        notices.open("wb") as stderr,
        running_bridge(sim.address, stderr=stderr) as bridge,
        bugbot.connect(bridge.address) as robot,
    ):
        bridge.send_signal(signal.SIGSTOP)
        time.sleep(2.3)
        bridge.send_signal(signal.SIGCONT)
        robot.next_frame()
    assert b"Lost the robot" not in notices.read_bytes()


def test_a_serial_robot_behind_a_bridge_is_never_asked_for_more_than_its_cable_takes(tmp_path):
    with (
        running_sim(tmp_path, "--serial") as sim,
        running_bridge(sim.address) as bridge,
        bugbot.connect(bridge.address) as robot,
    ):
        answers = []
        robot.connection.on_answer = lambda number, answer: answers.append(answer)
        assert json.loads(fetch(robot.connection, messages.SETTINGS))["board"] == "s3"
    assert max(map(len, answers)) == 1 + 8 + 40
