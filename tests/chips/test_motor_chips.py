"""The PCA9685 and DRV8830 models, and the motors behind them."""

import pytest

from chips.workbench import BusIO, Workbench

OFF = (0, 0, 0, 0)


def test_adafruits_pca9685_driver_drives_a_motor(monkeypatch):
    bench = Workbench("s3")
    driver = bench.oracle("adafruit_pca9685", monkeypatch).PCA9685(BusIO(bench))
    driver.frequency = 1017
    chip = bench.board.chips[0x40]
    assert bench.read(0x40, 0xFE) == b"\x05"
    assert driver.frequency == chip.frequency == pytest.approx(1017, abs=1)
    for channel in range(16):
        driver.channels[channel].duty_cycle = channel * 0x1000
    assert [chip.duty(channel) for channel in range(16)] == [channel / 16 for channel in range(16)]
    assert driver.channels[9].duty_cycle == 0x9000

    for in1, in2, back_right in [(0xFFFF, 0, 7 / 16), (0, 0xFFFF, -7 / 16), (0xFFFF, 0xFFFF, 0), (0, 0, 0)]:
        driver.channels[5].duty_cycle, driver.channels[6].duty_cycle = in1, in2
        assert bench.simulator.motors[3] == back_right


def test_the_pca9685_gives_nothing_while_asleep_or_until_restarted():
    bench = Workbench("s3")
    assert bench.read(0x40, 0) == b"\x11"
    bench.drive(1, -1, 1, -1)
    bench.write(0x40, 0xFE, 5)
    assert bench.read(0x40, 0xFE) == b"\x1e"  # only set while asleep
    for mode in (0x30, 0x20, 0xA0):  # sleep, wake, and a restart that comes too soon
        bench.write(0x40, 0, mode)
        assert bench.simulator.motors == OFF
    bench.sleep(0.0005)
    bench.write(0x40, 0, 0xA0)
    assert bench.simulator.motors == (1, 1, 1, 1)
    bench.write(0x40, 0xFD, 0x10)
    assert bench.simulator.motors == OFF


def test_the_pca9685_stays_on_one_register_without_auto_increment():
    bench = Workbench("s3")
    bench.write(0x40, 6, 1, 2, 3, 4)
    assert [bench.read(0x40, register)[0] for register in range(6, 10)] == [4, 0, 0, 0x10]


@pytest.mark.parametrize(("address", "corner"), [(0x60, 0), (0x61, 1), (0x64, 3)])  # it refuses 0x62
def test_pimoronis_drv8830_driver_drives_a_motor(address, corner, monkeypatch):
    bench = Workbench("p4")
    driver = bench.oracle("drv8830", monkeypatch).DRV8830(address, BusIO(bench))
    driver.set_voltage(2.6)
    assert driver.get_voltage() == 2.57
    # Its names for the directions are the opposite of TI's.
    for direction, sign in [("forward", -1), ("brake", 0), ("coast", 0), ("reverse", 1)]:
        driver.set_direction(direction)
        assert bench.simulator.motors == tuple(sign * 32 / 63 * (at == corner) for at in range(4))

    assert (driver.get_fault().fault, bench.board.get_pin(28)) == (0, 1)
    bench.board.chips[address].trip()
    bench.next_frame()
    assert driver.get_fault().fault == driver.get_fault().current_limit == 1
    assert (bench.simulator.motors, bench.board.get_pin(28)) == (OFF, 0)
    driver.clear_fault()
    assert (bench.simulator.motors[corner], bench.board.get_pin(28)) == (32 / 63, 1)


def test_the_drv8830s_reserved_voltages_drive_nothing():
    bench = Workbench("p4")
    bench.drive(5 / 63, -5 / 63, 6 / 63, -6 / 63)
    assert bench.simulator.motors == (0, 0, 6 / 63, -6 / 63)


@pytest.mark.parametrize(
    ("board", "outputs", "pose"),
    [
        ("s3", (1, -1, 1, -1), (50, 58, 0)),  # the three columns of the maker's table
        ("s3", (1, 1, -1, -1), (58, 50, 0)),
        ("s3", (1, -1, -1, 1), (50, 50, 270)),
        ("p4", (1, 1, 1, 1), (50, 58, 0)),
        ("p4", (1, -1, -1, 1), (58, 50, 0)),
        ("p4", (1, -1, 1, -1), (50, 50, 90)),
    ],
)
def test_the_makers_signs_move_the_robot_with_no_further_word(board, outputs, pose):
    bench = Workbench(board)
    bench.next_frame()
    bench.drive(*outputs)
    bench.sleep(0.4)
    assert bench.simulator.pose == pytest.approx(pose)


@pytest.mark.parametrize(
    ("faults", "efforts"),
    [
        ([], (1, 0.75, -0.5, 0.2)),
        (["reversed-motor"], (-1, 0.75, -0.5, 0.2)),
        (["reversed-motor=2", "reversed-motor=3"], (1, 0.75, 0.5, -0.2)),
        (["swapped-motors"], (0.75, 1, -0.5, 0.2)),
        (["swapped-motors=3+2"], (1, 0.75, 0.2, -0.5)),
        (["weak-motor"], (0.7, 0.75, -0.5, 0.2)),
        (["weak-motor=2"], (1, 0.75, -0.35, 0.2)),
        (["sticky-motors"], (1, 2 / 3, -1 / 3, 0)),
    ],
)
@pytest.mark.parametrize(("board", "outputs"), [("p4", (1, 0.75, -0.5, 0.2)), ("s3", (0.2, -0.75, -0.5, -1))])
def test_motor_faults_act_at_once(board, outputs, faults, efforts):
    bench = Workbench(board)
    bench.drive(*outputs)
    for fault in faults:
        bench.board.inject(fault)
    assert bench.simulator.motors == pytest.approx(efforts, abs=0.011)


def test_swapping_a_front_and_a_back_plug_on_the_s3_also_reverses_both():
    bench = Workbench("s3", ["swapped-motors=0+3"])
    bench.drive(1, -1, 1, -1)
    assert bench.simulator.motors == (-1, 1, 1, -1)
