"""Motors, motion sensors, battery, LED, servos and settings, on both boards."""

import json
import math

import pytest

from bugbot_firmware import messages, settings
from bugbot_firmware.motion import mix, shortest_turn

OFF = (0, 0, 0, 0)
WISH = (0.9, -0.7, 0.5, -0.3)
STEP = 0.01  # a little over half of the DRV8830's step


def store(rig, **changes):
    saved = json.loads(rig.devices.fetch(messages.SETTINGS))
    rig.devices.store(messages.SETTINGS, json.dumps(saved | changes).encode())


def break_the_bus(address, data, count):
    raise OSError(116)


def test_starting_up_is_no_fault_and_moves_nothing(bench, board):
    rig = bench(board)
    pulses = []
    rig.wires.set_pwm = lambda *pulse: pulses.append(pulse)
    rig.boot()
    for _ in range(100):
        assert (rig.run(0.1).devices.faults, rig.simulator.motors) == ((), OFF)
    assert set(rig.states().values()) == {"ok"}
    assert (pulses, rig.wires.reset_at) == ([], math.inf)


def test_each_corner_gets_its_own_output(bench, board):
    rig = bench(board).boot().run(0.2)
    for wish in (WISH, (-1, 1, -1, 1), (0, 0, 0.4, 0), OFF, WISH):
        rig.devices.set_motors(wish)
        assert rig.run(0.06).simulator.motors == pytest.approx(wish, abs=STEP)


def test_s3_outputs_match_the_makers_bench_test(bench):
    """Signs of IN1 minus IN2 for back right, front right, back left and front left."""
    rig = bench("s3").boot().run(0.2)
    duty = rig.circuit.chips[0x40].duty
    for motion, signs in {(50, 0, 0): "+-+-", (0, 50, 0): "++--", (0, 0, -50): "+--+"}.items():
        rig.devices.set_motors(mix(*motion))
        pairs = ((5, 6), (4, 2), (12, 9), (13, 14))
        assert "".join({1: "+", -1: "-"}[duty(in1) - duty(in2)] for in1, in2 in pairs) == signs


def test_calibration_mends_the_motors_and_the_motor_test_skips_it(bench, board):
    rig = bench(board, ["swapped-motors=0+1", "reversed-motor=2", "weak-motor=3"]).boot().run(0.2)
    store(rig, motor_order=[1, 0, 2, 3], motor_signs=[1, 1, -1, 1], motor_gains=[0.7, 0.7, 0.7, 1])
    rig.devices.set_motors(WISH)
    assert rig.simulator.motors == pytest.approx([0.7 * wish for wish in WISH], abs=STEP)
    rig.devices.test_motors((0.5, 0, 0.4, 0))
    assert rig.run(0.06).simulator.motors == pytest.approx((0, 0.5, -0.4, 0), abs=STEP)


def test_minimum_power_lifts_small_wishes_but_not_rest(bench, board):
    rig = bench(board, min_power=0.3).boot().run(0.2)
    rig.devices.set_motors((0.1, -1, 0, 0.001))
    assert rig.simulator.motors == pytest.approx((0.37, -1, 0, 0), abs=STEP)


def test_the_p4_coasts_before_it_reverses(bench):
    rig = bench("p4", tick=0.005).boot().run(0.2)
    rig.devices.set_motors((1, 1, 1, 1))
    rig.run(0.1).devices.set_motors((-1, 1, 1, 1))
    assert rig.run(0.015).simulator.motors == (0, 1, 1, 1)
    assert rig.run(0.01).simulator.motors == (-1, 1, 1, 1)


def test_a_reboot_stops_the_motors_before_anything_else(bench, board):
    rig = bench(board).boot().run(0.2)
    rig.devices.set_motors(WISH)
    assert any(rig.simulator.motors)
    assert rig.boot().simulator.motors == OFF


@pytest.mark.parametrize("reboot", [False, True])
@pytest.mark.parametrize("outage", [0.02, 0.5, 3])
def test_a_stop_that_fails_is_tried_until_it_gets_through(bench, board, outage, reboot):
    rig = bench(board).boot().run(0.2)
    rig.devices.set_motors(WISH)
    working, rig.meddle = rig.meddle, break_the_bus
    rig.boot() if reboot else rig.devices.set_motors(OFF)
    assert not rig.run(outage).devices.stop_motors()
    assert any(rig.simulator.motors)
    rig.meddle = working
    assert rig.run(0.02).simulator.motors == OFF
    assert rig.settle().simulator.motors == OFF


@pytest.mark.parametrize(("board", "address", "mishap"), [("s3", 0x40, "reset"), ("p4", 0x62, "trip")])
def test_a_motor_chip_that_gives_up_is_reported_and_set_up_again(bench, board, address, mishap):
    rig = bench(board).boot().run(0.2)
    rig.devices.set_motors(WISH)
    getattr(rig.circuit.chips[address], mishap)()
    assert rig.run(0.3).devices.faults == ("motors",)
    rig.devices.set_motors(OFF)
    assert rig.run(1.5).devices.faults == ()
    rig.devices.set_motors(WISH)
    assert rig.simulator.motors == pytest.approx(WISH, abs=STEP)


def test_the_watchdog_waits_for_the_first_motion(bench, board):
    rig = bench(board).boot().run(0.2)
    rig.devices.set_motors(OFF)
    assert rig.wires.reset_at == math.inf
    rig.devices.test_motors(WISH)
    assert 1 < rig.run(3).wires.reset_at - rig.simulator.now < 3


@pytest.mark.parametrize(
    ("board", "chip", "fault"),
    [
        ("s3", "BMI270", "gyro"),
        ("s3", "PCA9685", "motors"),
        ("p4", "BNO055", "gyro"),
        ("p4", "DRV8830", "motors"),
    ],
)
def test_the_rest_carries_on_without_a_dead_chip(bench, board, chip, fault):
    rig = bench(board, [f"dead-chip={chip}"]).boot().run(11)
    assert rig.devices.faults == (fault,)
    assert all(state == ("no chip" if chip in name else "ok") for name, state in rig.states().items())
    assert rig.grids


def test_a_flaky_bus_costs_only_retries(bench, board):
    rig = bench(board, ["flaky-bus"]).boot().settle()
    for step in range(200):
        wish = WISH if step % 2 else OFF
        rig.devices.set_motors(wish)
        assert rig.simulator.motors == pytest.approx(wish, abs=STEP)
        assert rig.run(0.02).devices.faults == ()
    assert sum(chip["retries"] for chip in rig.health()["chips"].values()) > 10


@pytest.mark.parametrize(
    ("board", "faults", "stored"),
    [
        ("s3", [], {}),
        ("s3", [], {"full_speed": 17.5}),
        ("s3", [], {"gyro_sign": 1}),  # once the default, and never measured
        ("s3", [], {"gyro_sign": -1, "full_speed": 17.5}),  # measured against the chip's own direction
        ("s3", ["reversed-gyro"], {"gyro_sign": 1, "full_speed": 17.5}),
        ("p4", [], {}),
        ("p4", ["reversed-gyro"], {"gyro_sign": -1}),
    ],
)
def test_the_heading_follows_turns_clockwise(bench, board, faults, stored):
    rig = bench(board, faults, **stored).boot().run(2)
    start = rig.simulator.fleet.gyro - rig.imu()[0]
    for spin, seconds in ((100, 2.1), (-40, 0.5), (15, 1)):
        rig.devices.set_motors(mix(0, 0, spin))
        rig.run(seconds).devices.set_motors(OFF)
        rig.run(1)
        assert abs(shortest_turn(rig.imu()[0] - (rig.simulator.fleet.gyro - start))) < 1.5


def test_an_s3_that_starts_on_its_back_turns_truly_once_it_is_put_down(bench, quiet_room):
    rig = bench("s3", world=quiet_room)
    chip = rig.circuit.chips[0x68]
    chip.read = lambda count, read=chip.read: read(count).replace(b"\x00\xf0", b"\x00\x10")  # z is +1 g
    rig.boot().run(2)
    del chip.read
    rig.run(1).devices.set_motors(mix(0, 0, 40))
    rig.run(1).devices.set_motors(OFF)
    assert rig.run(0.2).imu()[:3] == pytest.approx((90, 0, 0), abs=2)


def test_the_heading_survives_a_restart_of_its_chip(bench, board, quiet_room):
    rig = bench(board, world=quiet_room).boot().run(2)
    rig.devices.set_motors(mix(0, 0, 40))
    rig.run(1).devices.set_motors(OFF)
    before = rig.run(0.2).imu()[0]
    assert before == pytest.approx(90, abs=2)
    rig.circuit.chips[0x68 if board == "s3" else 0x28].reset()
    assert "gyro" in rig.run(0.6).devices.faults
    assert rig.settle().imu()[0] == pytest.approx(before, abs=0.1)


def drift(rig, degrees_a_second):
    """Make the model's gyro creep, though the robot does not turn."""

    def on_frame():
        rig.simulator.fleet.gyro += degrees_a_second / 15
        rig.circuit.on_frame()

    rig.on_frame = on_frame


def test_gyro_bias_is_learnt_at_rest(bench, quiet_room):
    rig = bench("s3", world=quiet_room)
    drift(rig, 0.8)
    before = rig.boot().run(3).imu()[0]
    assert abs(shortest_turn(rig.run(10).imu()[0] - before)) < 0.3


@pytest.mark.parametrize(
    ("rate", "motors"), [(1, (0.05, 0.05, 0.05, 0.05)), (8, OFF)], ids=["driving", "by hand"]
)
def test_a_slow_turn_is_not_taken_for_bias(bench, quiet_room, rate, motors):
    rig = bench("s3", world=quiet_room).boot().run(2)
    rig.devices.set_motors(motors)
    drift(rig, rate)
    assert rig.run(10).imu()[0] == pytest.approx(10 * rate, rel=0.05)


def test_a_wall_is_a_knock_and_driving_is_not(bench, board, quiet_room):
    rig = bench(board, world=quiet_room).boot().run(2)
    rig.devices.set_motors(mix(100, 0, 0))
    while not rig.simulator.touching:
        assert rig.imu()[1:] == (0, 0, False)
        rig.run(0.02)
    assert rig.run(0.02).imu()[3]
    rig.devices.set_motors(OFF)
    rig.run(0.2).imu()
    assert not rig.run(1).imu()[3]


@pytest.mark.parametrize(("volts", "percent"), [(3.0, 0), (3.2, 0), (3.4, 20), (4.2, 100), (5.0, 100)])
def test_battery_percent(bench, board, volts, percent):
    rig = bench(board)
    rig.circuit.battery_volts = volts
    assert (rig.boot().run(0.02).battery, rig.health()["volts"]) == (percent, volts)


@pytest.mark.parametrize(("volts", "is_flat"), [(3.1, True), (3.6, False), (4.2, False)])
def test_an_adc_with_no_calibration_still_tells_a_flat_battery_from_a_good_one(bench, board, volts, is_flat):
    rig = bench(board, ["uncalibrated-adc"])
    rig.circuit.battery_volts = volts
    assert (rig.boot().run(0.3).battery == 0) == is_flat
    assert rig.health()["volts"] == pytest.approx(volts, abs=0.2)


def test_a_dip_is_not_a_flat_battery_but_a_long_one_is(bench):
    rig = bench("s3")
    rig.circuit.battery_volts = 3.7
    rig.boot().run(1).circuit.battery_volts = 3.0
    assert rig.run(0.2).battery > 20
    assert rig.run(2).battery == 0


def test_led_and_servos(bench, board):
    rig = bench(board).boot()
    rig.devices.set_led(1, 2, 3)
    for index, degrees in ((0, 0), (1, 180), (0, 37)):
        rig.devices.set_servo(index, degrees)
    assert (rig.simulator.led, rig.simulator.servos) == ((1, 2, 3), [37, 180])


@pytest.mark.parametrize(
    "content", [None, b"", b'{"board": "p', b"[]", b"{}", b"\xff\xfe", b'{"board": "kit"}']
)
def test_without_a_board_in_the_settings_no_pin_is_touched_until_they_are_mended(bench, board, content):
    rig = bench(board)
    path = rig.folder / settings.FILE
    path.unlink() if content is None else path.write_bytes(content)
    touched = []
    for call in ("set_pin", "set_pwm", "bitstream", "read_microvolts"):
        setattr(
            rig.wires, call, lambda *pin, call=call: touched.append(call) or getattr(rig.circuit, call)(*pin)
        )
    devices = rig.boot().run(0.2).devices
    devices.set_motors(WISH)
    devices.set_led(1, 2, 3)
    devices.set_servo(0, 10)
    assert (touched, rig.transfers, devices.board) == ([], [], "unknown")
    assert "motors" in devices.faults
    assert rig.health()["settings_error"]
    with pytest.raises(ValueError, match="which board"):
        devices.store(messages.SETTINGS, b"{}")

    store(rig, board=board)
    assert (rig.run(0.2).devices.faults, rig.health()["settings_error"]) == ((), None)
    assert settings.load(str(path))["board"] == board


def test_one_bad_setting_keeps_the_name_and_stops_the_motors(bench, board):
    rig = bench(board, name="ada").boot().run(0.2)
    rig.devices.set_motors(WISH)
    settings.save({"name": "ada", "board": board, "motor_signs": [1, 1]}, str(rig.folder / settings.FILE))
    devices = rig.boot().run(0.2).devices
    assert (devices.name, devices.faults, rig.simulator.motors) == ("ada", ("motors",), OFF)
    assert "motor_signs" in rig.health()["settings_error"]


@pytest.mark.parametrize("upload", [b"{", b"\xff", b'{"board": "s3"}', b'{"min_power": 5}', b"7"])
def test_bad_settings_are_refused_and_the_old_ones_kept(bench, upload):
    rig = bench("p4", name="ada").boot()
    before = (rig.folder / settings.FILE).read_bytes()
    with pytest.raises(ValueError):
        rig.devices.store(messages.SETTINGS, upload)
    assert (rig.devices.name, (rig.folder / settings.FILE).read_bytes()) == ("ada", before)


def test_settings_that_leave_out_the_board_keep_it(bench):
    rig = bench("p4").boot()
    rig.devices.store(messages.SETTINGS, b'{"name": "grace", "full_speed": 14}')
    for devices in (rig.devices, rig.boot().devices):
        assert (devices.name, devices.board, devices.full_speed) == ("grace", "p4", 14)
