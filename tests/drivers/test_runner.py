"""The whole firmware on the chip models, driven as a learner would."""

import random
from types import SimpleNamespace

import pytest

from bugbot import Robot
from bugbot.connection import Connection
from bugbot_firmware import ticks
from bugbot_firmware.usb_port import PacedWriter
from bugbot_host.virtual.in_process import BoardLink


@pytest.fixture
def link(board, quiet_room):
    return BoardLink(str(quiet_room), board, seed=1)


def wait_until_ready(link):
    link.chip.run_until(link.simulator.now + 4)


def test_the_greeting_does_not_wait_for_the_sensor(link):
    with Robot(Connection(link, "test")):
        assert not link.board.chips[0x29].is_ranging


def test_it_drives_turns_and_sees(link):
    wait_until_ready(link)
    with Robot(Connection(link, "test")) as robot:
        robot.turn(-20)
        assert (link.simulator.pose[2] + 180) % 360 - 180 == pytest.approx(0, abs=3)
        robot.forward(50, distance=20)
        robot.wait(0.2)
        assert link.simulator.pose[1] == pytest.approx(160, abs=1.5)
        assert robot.distance() == pytest.approx(196 - link.simulator.pose[1], abs=1)


def test_the_deadman_fires_on_time_while_the_sensor_is_still_starting(link):
    with Robot(Connection(link, "test")) as robot:
        robot.forward(50)
        asked_at = link.simulator.now
        link.chip.run_until(asked_at + 0.2)
        assert all(link.simulator.motors)
        link.chip.run_until(asked_at + 0.55)
        assert not any(link.simulator.motors)


@pytest.mark.parametrize("trouble", [KeyboardInterrupt, ZeroDivisionError, MemoryError])
def test_an_exception_stops_the_motors_on_its_way_out(link, trouble):
    def fail(*arguments):
        raise trouble

    wait_until_ready(link)
    with Robot(Connection(link, "test")) as robot:
        robot.forward(50)
        robot.wait(0.2)
        assert all(link.simulator.motors)
        working, link.chip.wires.read_microvolts = link.chip.wires.read_microvolts, fail
        with pytest.raises(trouble):
            link.chip.run_until(link.simulator.now + 0.15)
        assert not any(link.simulator.motors)
        link.chip.wires.read_microvolts = working


def test_the_p4_never_waits_for_its_uart_and_loses_nothing():
    written, clock = [], SimpleNamespace(ms=ticks.WRAP - 20.0)
    writer = PacedWriter(lambda data: written.append((clock.ms, data)), lambda: int(clock.ms) % ticks.WRAP)
    chance, sent = random.Random(1), b""
    for step in range(2000):
        clock.ms += chance.uniform(0.5, 6)
        if step % 20 == 0:
            for size in (201, 21):  # a report and an answer
                sent += (data := chance.randbytes(size))
                writer.write(data)
        writer.flush()
    assert b"".join(data for _, data in written) == sent
    empty_at = 0
    for at, data in written:
        empty_at = max(empty_at, at) + len(data) / 11.52
        assert (empty_at - at) * 11.52 <= 128.001
    for _ in range(100):  # a flood must not pile up
        writer.write(bytes(100))
    assert sum(len(data) for _, data in written) > len(sent) + 9000
