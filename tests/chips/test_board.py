"""The boards' pins, power and bus."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot_sim.chips.faults import FAULTS
from chips.workbench import Workbench

CHIPS = {
    "s3": {"VL53L5CX": [0x29], "PCA9685": [0x40], "BMI270": [0x68]},
    "p4": {"BNO055": [0x28], "VL53L5CX": [0x29], "DRV8830": [0x60, 0x61, 0x62, 0x64]},
}


def test_the_s3s_chips_need_power_and_forget_everything_without_it():
    bench = Workbench("s3", powered=False)
    bench.sleep(1)
    bench.board.set_pin(43, 1)
    assert bench.scan() == []
    bench.sleep(0.012)
    bench.board.set_pin(43, 1)
    assert bench.scan() == [0x29, 0x40, 0x68]
    bench.start_imu()
    bench.drive(1, 1, 1, 1)
    bench.board.set_pin(43, 0)
    assert (bench.scan(), bench.simulator.motors) == ([], (0, 0, 0, 0))
    bench.board.set_pin(43, 1)
    bench.sleep(0.012)
    assert (bench.read(0x40, 0), bench.read(0x68, 0x21)) == (b"\x11", b"\0")


def test_the_p4s_range_sensor_needs_lpn():
    bench = Workbench("p4", powered=False)
    assert bench.scan() == [0x28, 0x60, 0x61, 0x62, 0x64]
    bench.board.set_pin(2, 1)
    assert 0x29 in bench.scan()


@pytest.mark.parametrize(("board", "pins"), [("s3", (6, 5)), ("s3", (26, 27)), ("p4", (5, 6))])
def test_nothing_answers_on_the_wrong_pins(board, pins):
    bench = Workbench(board)
    bench.pins = pins
    assert bench.scan() == []


def test_bus_bytes_counts_addresses_too():
    bench = Workbench("p4")
    bench.read(0x29, 0, 4)
    assert bench.board.bus_bytes == 1 + 2 + 1 + 4


@pytest.mark.parametrize(("board", "pin", "other"), [("s3", 3, 20), ("p4", 20, 3)])
@pytest.mark.parametrize(("faults", "volts"), [([], 4.2), (["low-battery"], 3.35), (["flat-battery"], 3.1)])
def test_the_battery_pin_shows_half_the_voltage(board, pin, other, faults, volts):
    board = Workbench(board, faults).board
    assert (board.read_microvolts(pin), board.read_microvolts(other)) == (round(volts * 500_000), 0)


@pytest.mark.parametrize(("board", "led", "servos"), [("s3", 4, (9, 8)), ("p4", 7, (4, 5))])
def test_the_led_and_servos(board, led, servos):
    bench = Workbench(board)
    bench.board.bitstream(led, b"\x01\x02\x03")
    bench.board.bitstream(led + 1, b"\x09\x09\x09")
    assert bench.simulator.led == {"s3": (1, 2, 3), "p4": (2, 1, 3)}[board]
    bench.board.set_pwm(servos[0], 50, 1_000_000)
    bench.board.set_pwm(servos[1], 50, 2_500_000)
    for pin, freq, duty_ns in [(servos[0], 50, 0), (servos[1], 5000, 100_000), (led, 50, 1_500_000)]:
        bench.board.set_pwm(pin, freq, duty_ns)
    assert bench.simulator.servos == [45, 180]


@pytest.mark.parametrize(("board", "dead"), [(board, chip) for board in CHIPS for chip in CHIPS[board]])
def test_a_dead_chip_leaves_the_others_working(board, dead):
    alive = [address for chip, addresses in CHIPS[board].items() if chip != dead for address in addresses]
    assert Workbench(board, [f"dead-chip={dead.lower()}"]).scan() == alive


def test_a_flaky_bus_times_out_now_and_then():
    bench, errors = Workbench("p4", ["flaky-bus"]), []
    for _ in range(5000):
        try:
            bench.write(0x28)
        except OSError as error:
            errors.append(error.errno)
    assert set(errors) == {116}
    assert 70 < len(errors) < 130


@pytest.mark.parametrize(
    ("fault", "advice"),
    [
        ("gremlins", ", ".join(FAULTS)),
        ("dead-zone=64", "0 to 63"),
        ("dead-zone=", "dead-zone=19"),
        ("weak-motor=-1", "0 to 3"),
        ("reversed-motor=left", "0 to 3"),
        ("swapped-motors=1", r"0\+1"),
        ("swapped-motors=1+1", r"0\+1"),
        ("flat-battery=2", "takes no value"),
        ("dead-chip", "dead-chip=BMI270"),
        ("dead-chip=BNO055", "no chip on this board"),
    ],
)
def test_a_mistyped_fault_gets_advice(fault, advice):
    with pytest.raises(ValueError, match=advice):
        Workbench("s3", [fault])


@pytest.mark.parametrize("board", CHIPS)
@given(st.lists(st.tuples(st.integers(0, 5), st.binary(max_size=12), st.integers(0, 300)), max_size=40))
def test_any_traffic_gets_the_bytes_it_asked_for_or_a_bus_error(board, transfers):
    bench = Workbench(board)
    bench.start_imu()
    addresses = bench.scan()
    for which, data, count in transfers:
        address = addresses[which % len(addresses)]
        try:
            bench.write(address, *data)
            assert len(bench.board.i2c_read(*bench.pins, address, count)) == count
        except OSError as error:
            assert error.errno == 19  # it was told to reset
        bench.sleep(0.03)
        assert max(map(abs, bench.simulator.motors)) <= 1
