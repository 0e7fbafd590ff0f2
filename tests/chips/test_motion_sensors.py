"""The BMI270 and BNO055 models."""

import json
import random
import subprocess
import threading
from pathlib import Path

import pytest

from chips.workbench import BusIO, Workbench, bmi270_configuration, installed_file

CLOCKWISE = {"s3": (-1, 1, 1, -1), "p4": (1, -1, 1, -1)}
FORWARD = {"s3": (1, -1, 1, -1), "p4": (1, 1, 1, 1)}
both_boards = pytest.mark.parametrize("board", ["s3", "p4"])


def test_micropython_bmi270_starts_the_chip_and_reads_every_range(micropython):
    bench, reports = Workbench("s3"), []
    calls = {"sleep": bench.sleep, "write": bench.write, "drive": bench.drive}
    calls |= {"read": lambda *where: list(bench.read(*where)), "report": lambda *row: reports.append(row)}
    command = [
        micropython,
        Path(__file__).with_name("bmi270_oracle.py"),
        installed_file("micropython-bmi270", ""),
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        try:
            for line in process.stdout:
                if line.startswith("?"):
                    name, *arguments = json.loads(line[1:])
                    print(json.dumps(calls[name](*arguments)), file=process.stdin, flush=True)
        finally:
            watchdog.cancel()
    assert process.returncode == 0
    assert len(reports) == 5
    for gyro, acceleration in reports:
        assert gyro == pytest.approx([0, 0, 112.5], abs=0.2)
        assert acceleration == pytest.approx([0, 0, -9.807], abs=0.01)


def test_the_bmi270_gives_nothing_without_its_exact_configuration():
    bench = Workbench("s3")
    bench.write(0x68, 0x7D, 0x0E)
    assert (bench.read(0x68, 0), bench.read(0x68, 0x21), bench.acceleration()) == (b"\x24", b"\0", [0, 0, 0])
    damaged = bytearray(bmi270_configuration())
    damaged[-1] ^= 1
    bench.start_imu(damaged)
    assert (bench.read(0x68, 0x21), bench.acceleration()) == (b"\x02", [0, 0, 0])

    bench.write(0x68, 0x59, 0)
    bench.start_imu()
    assert bench.read(0x68, 0x21) == b"\x02"  # only one attempt for each reset
    bench.write(0x68, 0x7E, 0xB6)
    assert 0x68 not in bench.scan()
    bench.sleep(0.002)
    bench.start_imu()
    assert (bench.read(0x68, 0x21), bench.acceleration()) == (b"\x01", [0, 0, 1])
    bench.write(0x68, 0x7D, 0)
    assert bench.acceleration() == [0, 0, 0]


@pytest.mark.parametrize(("saving", "wait", "status"), [(0, 0.00045, 1), (0, 0.0004, 2), (1, 1, 2)])
def test_the_bmi270_loses_an_upload_until_it_has_left_power_saving(saving, wait, status):
    bench = Workbench("s3")
    bench.write(0x68, 0x7C, saving)
    bench.sleep(wait)
    bench.write(0x68, 0x5E, *bmi270_configuration())
    bench.write(0x68, 0x59, 1)
    assert bench.read(0x68, 0x21)[0] == 0
    bench.sleep(0.02)
    assert bench.read(0x68, 0x21)[0] == status


def test_adafruits_bno055_driver_reads_a_turn(monkeypatch):
    bench = Workbench("p4")
    sensor = bench.oracle("adafruit_bno055", monkeypatch).BNO055_I2C(BusIO(bench))
    assert sensor.euler == (0, 0, 0)
    assert sensor.calibrated
    bench.drive(*CLOCKWISE["p4"])
    bench.sleep(0.4)
    assert sensor.euler == pytest.approx((90, 0, 0), abs=0.07)
    assert sensor.gyro == pytest.approx((0, 0, -3.927), abs=0.002)  # 225 degrees/s in radians
    assert sensor.acceleration == sensor.gravity == pytest.approx((0, 0, 9.81))
    assert sensor.linear_acceleration == (0, 0, 0)
    bench.drive(-1, 1, -1, 1)
    bench.sleep(0.8)
    assert sensor.euler[0] == pytest.approx(270, abs=0.07)


def test_the_bno055_takes_its_time_and_measures_only_when_told():
    bench = Workbench("p4")
    bench.write(0x28, 0x3F, 0x20)
    bench.sleep(0.64)
    assert 0x28 not in bench.scan()
    bench.sleep(0.01)
    assert (bench.read(0x28, 0), bench.acceleration()) == (b"\xa0", [0, 0, 0])
    bench.start_imu()
    bench.write(0x28, 0x3E, 2)  # too late to suspend it
    assert bench.acceleration() == [0, 0, 1]
    bench.write(0x28, 0x3D, 0)
    bench.write(0x28, 0x3D, 8)  # too soon
    bench.sleep(0.1)
    assert bench.acceleration() == [0, 0, 0]


@both_boards
@pytest.mark.parametrize("noise", [False, True])
@pytest.mark.parametrize("gaps", [(5, 5), (10, 10), (20, 20), (5, 20)])
def test_the_gyro_adds_up_to_the_simulators_own(board, noise, gaps):
    bench, dice = Workbench(board, noise=noise), random.Random(1)
    bench.start_imu()
    bench.clockwise_rate()
    heading = 0.0
    for power, seconds in [(dice.uniform(-0.3, 1), dice.uniform(0.05, 1)) for _ in range(20)] + [(0, 20)]:
        bench.drive(*(sign * power for sign in CLOCKWISE[board]))
        end = bench.simulator.now + seconds
        while bench.simulator.now < end:
            gap = dice.randint(*gaps) / 1000
            bench.sleep(gap)
            heading += bench.clockwise_rate() * gap
    assert abs(heading) > 90
    assert heading == pytest.approx(bench.simulator.fleet.gyro, abs=0.05)


@pytest.mark.parametrize(("noise", "tolerance"), [(False, 0.07), (True, 1)])
def test_the_heading_is_not_a_frame_late(noise, tolerance):
    bench = Workbench("p4", noise=noise)
    bench.start_imu()
    bench.drive(*CLOCKWISE["p4"])
    bench.sleep(0.5)
    for _ in range(30):
        bench.next_frame()
        heading = int.from_bytes(bench.read(0x28, 0x1A, 2), "little") / 16
        assert abs((heading - bench.simulator.fleet.gyro + 180) % 360 - 180) < tolerance


@both_boards
def test_a_reversed_gyro(board):
    bench = Workbench(board, ["reversed-gyro"])
    bench.start_imu()
    bench.drive(*CLOCKWISE[board])
    bench.sleep(0.4)
    assert bench.clockwise_rate() == pytest.approx(-225, abs=0.1)
    if board == "p4":
        assert int.from_bytes(bench.read(0x28, 0x1A, 2), "little") / 16 == 270


@both_boards
def test_a_wall_gives_a_jolt_then_a_rattle_until_the_motors_stop(board):
    bench = Workbench(board, start=(50, 90, 0))
    bench.start_imu()
    bench.drive(*FORWARD[board])
    for _ in range(10):
        assert bench.acceleration() == [0, 0, 1]
        bench.next_frame()
        if bench.simulator.touching:
            break
    assert bench.acceleration() == [-2, 0, 1]
    bench.next_frame()
    assert {bench.acceleration()[0] for _ in range(2)} == {-1, 1}
    bench.drive(0, 0, 0, 0)
    assert bench.acceleration() == [0, 0, 1]
