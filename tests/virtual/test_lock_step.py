"""The shipped files in real MicroPython, on a clock that waits for them. Times here are exact."""

import json
import random
import re
import select
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

from bugbot import pilot
from bugbot.connection import Connection
from bugbot.robot import Robot
from bugbot_firmware import messages, ticks
from bugbot_firmware.framing import Decoder
from bugbot_host.virtual.faults import Noise
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.real_time import wait_for_chips
from virtual_robots import eventually

CTRL_C = b"\x03"


@pytest.fixture(params=["s3", "p4"])
def board(request):
    return request.param


@pytest.fixture
def make_link(micropython, board):
    from bugbot_host.virtual.interpreter import MicroPythonLink  # not on Windows

    return lambda world="lesson", **options: MicroPythonLink(world, board, seed=1, **options)


@contextmanager
def started(link):
    with link.ignoring_pauses(), Robot(Connection(link, "test")) as robot:
        wait_for_chips(robot.connection)
        yield robot


def seconds_to_stop(link, meanwhile=lambda: None):
    began = link.simulator.now
    if not any(link.simulator.motors):  # the ramp's first steps are too small for a motor chip
        link.chip.run_until(began + 0.1)
    assert any(link.simulator.motors)
    while any(link.simulator.motors) and link.simulator.now < began + 5:
        meanwhile()
        link.chip.run_until(link.simulator.now + 0.005)
    return link.simulator.now - began


def undamaged_reports(sent, heard):
    """The state and ranges of each report whose every byte, flags included, came through."""
    frames = [
        frame for frame in re.finditer(rb"~[^~]+~", sent) if heard[frame.start() : frame.end()] == frame[0]
    ]
    whole = [Decoder().feed(frame[0])[0] for frame in frames]
    return [message[messages.HEADER_SIZE + 1 :] for message in whole if message[0] == messages.REPORT]


def test_a_net_trained_in_process_drives_a_lap(make_link, steering_model, tmp_path):
    link = make_link("track-500")
    with started(link) as robot:
        pilot.drive(robot, steering_model, 65, 80, trace=tmp_path / "lap.csv")
    trace, track = np.genfromtxt(tmp_path / "lap.csv", delimiter=",", names=True), link.simulator.world.track
    assert track.progress(trace["x"], trace["y"]) > track.length
    assert not trace["touching"].any()


@pytest.mark.parametrize("line", ["silent", "full of noise"])
def test_the_deadman_fires_on_time_even_as_the_ticks_wrap(make_link, line):
    link, chance = make_link(first_tick=ticks.WRAP - 6000), random.Random(1)

    def babble():
        link.chip.receive(chance.randbytes(link.chip.room()))

    with started(link) as robot:
        robot.wait(5.7 - link.simulator.now)
        robot.forward(50)
        assert link.chip.wires.ticks_ms() > ticks.WRAP - 400
        assert 0.45 < seconds_to_stop(link, babble if line != "silent" else lambda: None) < 0.52
        link.chip.run_until(link.simulator.now + 0.2)
        assert robot.sensors().stop_reason == "deadman"


def test_ctrl_c_stops_the_motors_and_the_watchdog_brings_the_robot_back(make_link):
    link = make_link()
    with started(link) as robot:
        robot.forward(50)
        link.send(CTRL_C)
        link.chip.run_until(link.simulator.now + 0.02)
        eventually(
            lambda: (
                link.chip.serve(select.select(link.chip.asks(), [], [], 0.01)[0])
                or not any(link.simulator.motors)
            )
        )
        eventually(lambda: link.chip.settle() or link.chip.sent.endswith(b">>> "))
        assert b"KeyboardInterrupt" in link.chip.sent
        link.chip.run_until(link.simulator.now + 2.5)
        assert robot.sensors().stop_reason == "reboot"


def test_a_reboot_stops_the_motors_is_reported_and_disarms(make_link, caplog):
    link = make_link()
    with started(link) as robot:
        robot.forward(50)
        link.chip.reset()
        assert seconds_to_stop(link) < 0.1
        wait_for_chips(robot.connection)
        assert robot.sensors().stop_reason == "reboot"
        assert "restarted" in caplog.text
        robot.forward(50)
        robot.wait(0.5)
        assert not any(link.simulator.motors)
        robot.arm()
        robot.forward(50)
        robot.wait(0.2)
        assert any(link.simulator.motors)


def test_frames_come_at_15_a_second_within_4_kb(make_link):
    link, sizes = make_link(), []
    with started(link) as robot:
        send, receive = link.send, link.receive
        link.send = lambda data: (sizes.append(len(data)), send(data))
        link.receive = lambda timeout: (data := receive(timeout), sizes.append(len(data)))[0]
        sequences = []
        for frame in robot.frames(10):
            robot.steer(0.5, 10)
            sequences.append(frame.sequence)
        assert sequences == list(range(sequences[0], sequences[0] + len(sequences)))
        assert 149 <= len(sequences) <= 151
        assert sum(sizes) / 10 <= 4000  # both directions together


@pytest.mark.parametrize("interpreter", ["CPython", "MicroPython"])
def test_with_one_byte_in_a_hundred_damaged_only_whole_messages_count(request, board, interpreter):
    link = (
        BoardLink("lesson", board, seed=1)
        if interpreter == "CPython"
        else request.getfixturevalue("make_link")()
    )
    noise, powers = Noise(0.01, seed=1), set()
    with started(link) as robot:
        send, receive, led = link.send, link.receive, link.simulator.led
        sent, heard, reports = bytearray(), bytearray(), []

        def noisy_receive(timeout):
            data = receive(timeout)
            powers.add(link.simulator.motors)
            sent.extend(data)
            heard.extend(noise.damage(data))
            return bytes(heard[len(heard) - len(data) :])

        link.send = lambda data: send(noise.damage(data))
        link.receive, robot.connection.on_report = (
            noisy_receive,
            (lambda frame: reports.append(frame.state_and_ranges),),
        )
        while link.simulator.now < 40:
            robot.spin_right(40)
            robot.connection.wait_until(lambda: False, 0.05)
        link.send, link.receive, robot.connection.on_report = send, receive, ()
    whole = undamaged_reports(bytes(sent), bytes(heard))
    assert len(whole) > 100 and sent != heard
    assert set(whole) <= set(reports) <= set(undamaged_reports(bytes(sent), bytes(sent)))
    moving = powers - {(0, 0, 0, 0)}
    assert max(moving)[0] == pytest.approx(0.4, abs=0.02)  # the others are on the ramp up to that
    assert all(first > 0 and (first, -first) * 2 == (first, *others) for first, *others in moving)
    assert link.simulator.led == led and link.simulator.servos == [90, 90]


def test_free_memory_stays_flat_in_a_128_kb_heap_across_the_wrap(micropython, board):
    script = Path(__file__).parents[2] / "benchmarks/firmware_endurance.py"
    command = [sys.executable, script, "--board", board, "--frames", "2000", "--heap-kb", "128"]
    figures = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True, timeout=180).stdout)
    assert figures["frames"] >= 2000 and figures["wraps"] == 1
    assert figures["frames_stopped"] == 0 and figures["power"] > 0.4
    assert max(figures["free_memory"]) - min(figures["free_memory"]) <= 256
