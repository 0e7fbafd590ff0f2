"""What the firmware must do. test_core.py runs each of these in CPython and in real MicroPython."""

import json
import struct

from bench import Bench, Client
from bugbot_firmware import messages, ticks

DONE = bytes([messages.DONE])


def starting_and_connecting_leave_the_motors_off():
    bench = Bench()
    assert bench.devices.motors == (0, 0, 0, 0)
    client = Client(bench)
    greeting = json.loads(client.heard[0][messages.HEADER_SIZE + 1 :])
    assert greeting == {
        "name": "bugbot",
        "board": "unknown",
        "can": [],
        "boot": 1,
        "wifi": None,
        "window": 2,
        "piece": 512,
    }
    client.credit()
    bench.run(1000)
    assert not bench.moving()


def the_deadman_fires_at_500_ms_even_across_the_wrap_of_the_clock():
    for start in (5000, ticks.WRAP - 250, ticks.WRAP - 500, ticks.WRAP - 10):
        bench = Bench(start)
        Client(bench).drive()
        bench.run(490)
        assert bench.moving()
        bench.run(10)
        assert not bench.moving()
        assert bench.firmware.stop_reason == "deadman"
        assert abs(bench.firmware.drivetrain.y - 4) < 0.3  # 5 cm, less what the ramp takes


def only_a_motion_command_feeds_the_deadman():
    bench = Bench()
    client = Client(bench)
    client.drive()
    for _ in range(5):
        client.credit()
        client.ask(messages.PING)
        client.ask(messages.LED, 1, 2, 3)
        client.ask(messages.SERVO, 1, 200)
        bench.run(100)
    assert not bench.moving()
    assert (bench.devices.led, bench.devices.servo) == ((1, 2, 3), (1, 180))


def a_late_command_is_ignored_and_a_slow_one_does_not_last_longer():
    bench = Bench()
    client = Client(bench)
    for age in (401, 3000, -1):
        assert client.drive(age=age) == bytes([messages.LATE])
        assert not bench.moving()
    assert client.drive(age=400) == DONE
    bench.run(170)
    assert bench.moving()
    bench.run(10)
    assert not bench.moving()


def a_repeated_or_overtaken_or_foreign_command_is_ignored():
    bench = Bench()
    client = Client(bench)
    drive = client.frame(messages.DRIVE, 5000, 0, 0, 0)
    client.ask(messages.STOP)
    client.deliver(drive)
    assert not bench.moving()
    client.session = 99
    client.drive()
    assert not bench.moving()
    assert client.heard[-1][0] == messages.STRANGER


def an_emergency_stop_from_anyone_latches_until_armed():
    bench = Bench()
    driver, watcher = Client(bench), Client(bench, 2)
    driver.drive()
    watcher.session = 12345  # not even connected
    watcher.ask(messages.EMERGENCY_STOP)
    assert not bench.moving()
    assert driver.drive() == bytes([messages.REFUSED]) + b"emergency stop"
    assert driver.ask(messages.ARM, 0)[0] == messages.REFUSED  # was queued before the stop
    driver.keep_driving(1000)
    assert not bench.moving()
    assert driver.ask(messages.ARM, 1) == DONE
    bench.run(100)
    assert not bench.moving()
    driver.drive()
    assert bench.moving()


def an_emergency_stop_that_was_overtaken_still_counts():
    bench = Bench()
    client = Client(bench)
    stop = client.frame(messages.EMERGENCY_STOP)
    client.drive()
    client.deliver(stop)
    assert not bench.moving()


def one_caller_drives_until_they_leave_or_fall_silent():
    bench = Bench()
    first, second = Client(bench, 1, b"first"), Client(bench, 2, b"second")
    first.keep_driving(300, 50)
    assert second.drive(-50) == second.ask(messages.STOP) == bytes([messages.BUSY]) + b"first"
    assert bench.devices.motors == (0.5, 0.5, 0.5, 0.5)
    first.deliver(first.frame(messages.BYE))
    assert not bench.moving()
    assert second.drive() == DONE
    third = Client(bench, 3)
    bench.run(1900)
    assert third.drive()[0] == messages.BUSY
    bench.run(200)
    assert third.drive() == DONE


def a_new_session_on_the_same_port_stops_the_old_ones_motion():
    bench = Bench()
    client = Client(bench)
    client.drive()
    client.session = 2
    client.deliver(client.frame(messages.HELLO, messages.VERSION))
    assert not bench.moving()
    assert len(bench.firmware.callers) == 1


def reports_come_only_against_credit():
    bench = Bench()
    client = Client(bench, window=2)
    bench.run(1000)
    assert client.reports() == []
    client.credit(200)
    bench.run(1000)
    assert len(client.reports()) == 2


def a_report_shows_a_watcher_what_the_driver_is_doing():
    bench = Bench()
    driver, watcher = Client(bench, 1, b"first"), Client(bench, 2)
    driver.keep_driving(600, 100, 0, 100)
    watcher.credit()
    report = watcher.reports()[-1]
    assert report[0] == messages.ANOTHER_DRIVES
    assert struct.unpack_from(messages.STATE, report, 1)[10:17] == (5000, 0, 5000, 100, 0, 100, 0)
    assert report[1 + messages.STATE_SIZE :] == struct.pack("<64H", *bench.devices.grid) + b"first"


def a_net_cannot_drive_into_a_wall_but_can_back_away():
    bench = Bench()
    client = Client(bench)
    bench.devices.grid[31] = 6
    client.keep_driving(200, 50, guarded=True)
    assert bench.moving()
    bench.devices.grid[31] = 5
    client.keep_driving(100, 50, guarded=True)
    assert not bench.moving()
    assert bench.firmware.stop_reason == "wall"
    client.keep_driving(300, -50, guarded=True)
    assert bench.devices.motors == (-0.5, -0.5, -0.5, -0.5)
    client.drive(50)  # a person may
    assert bench.moving()


def a_net_stops_when_the_sensor_stalls():
    bench = Bench()
    client = Client(bench)
    bench.devices.sensor_works = False
    client.keep_driving(250, 50, 0, 20, guarded=True)
    assert bench.moving()
    client.keep_driving(50, 50, 0, 20, guarded=True)
    assert not bench.moving()
    assert bench.firmware.stop_reason == "sensor stalled"


def nothing_goes_forward_without_a_mat_in_view_even_after_arm():
    for guarded in (False, True):
        bench = Bench()
        client = Client(bench)
        bench.devices.grid[48:51] = [400] * 3
        client.keep_driving(700, 50, guarded=guarded)
        assert bench.moving()
        bench.devices.grid[48:] = [90] * 16  # the room's floor, far below
        client.keep_driving(150, 50, guarded=guarded)
        assert not bench.moving()
        client.ask(messages.ARM, 0)
        for motion, moves in (((50, 50, 9), False), ((-50, 0, 0), True), ((0, 0, 50), not guarded)):
            client.drive(*motion, guarded=guarded)
            assert bench.moving() == moves
            bench.run(70)
            assert bench.firmware.stop_reason == (None if moves else "no mat")
        bench.devices.dark_floor = True
        client.keep_driving(700, 50, guarded=guarded)
        assert bench.moving()


def two_dead_zones_are_no_edge_even_on_a_floor_that_shows_only_close_by():
    for further_rows in ([34] * 8 + [21] * 8, [400] * 16):
        bench = Bench()
        client = Client(bench)
        for first in range(32, 56):
            for second in range(48, 56):
                bench.devices.grid[32:56] = further_rows + [15] * 8
                bench.devices.grid[first] = bench.devices.grid[second] = 400
                client.drive()
                bench.run(140)
                assert bench.moving()


def only_on_a_dark_floor_may_a_person_drive_forward_blind():
    bench = Bench()
    client = Client(bench)
    bench.devices.sensor_works = False
    client.keep_driving(300)
    assert bench.firmware.stop_reason == "sensor stalled"
    bench.devices.dark_floor = True
    client.drive()
    assert bench.moving()
    client.drive(guarded=True)
    assert not bench.moving()


def a_wall_that_never_comes_closer_blocks_it_even_without_a_knock():
    bench = Bench()
    client = Client(bench)
    bench.devices.grid = [1] * 64
    client.keep_driving(900)
    assert bench.moving()
    client.keep_driving(300)
    assert not bench.moving()
    bench.run(1000)
    assert bench.firmware.stop_reason == "blocked"
    assert bench.firmware.drivetrain.y < 6
    client.drive()
    assert not bench.moving()
    client.drive(-50)
    assert bench.moving()


def a_flat_battery_stops_the_robot_until_it_is_charged():
    bench = Bench()
    client = Client(bench)
    for percent, moves in ((20, True), (1, True), (0, False), (10, False), (11, True)):
        bench.devices.battery = percent
        client.keep_driving(100)
        assert bench.moving() == moves
        assert bench.firmware.safety.battery_low


def driving_straight_steers_back_to_the_course():
    bench = Bench()
    client = Client(bench)
    client.keep_driving(300, 50)
    bench.devices.heading = 355.0
    bench.run(100)
    front_left, front_right, _, _ = bench.devices.motors
    assert front_left > 0.5 > front_right


def rubbish_with_a_good_checksum_never_moves_or_crashes_it():
    bench = Bench()
    client = Client(bench)
    for kind in range(256):
        for payload in (b"", b"\xff", b"\xff" * 6):
            client.number += 1
            client.deliver(messages.pack(kind, 1, client.number, bench.now, payload))
            bench.run(10)
            assert not bench.moving()


def a_motor_test_obeys_the_deadman_and_the_latch():
    bench = Bench()
    client = Client(bench)
    client.ask(messages.TEST_MOTORS, 0, -127, 30, 0)
    bench.run(490)
    assert bench.devices.motors == (0, -1, 0.3, 0)
    bench.run(10)
    assert not bench.moving()
    client.ask(messages.TEST_MOTORS, 50, 0, 0, 0)
    client.ask(messages.EMERGENCY_STOP)
    client.ask(messages.TEST_MOTORS, 50, 0, 0, 0)
    assert not bench.moving()


def on_the_bench_the_loop_runs_on_fed_sensors_and_the_real_motors_stay_off():
    bench = Bench()
    client = Client(bench)
    client.drive()
    for nearest, outputs in ((30, (50, 50, 50, 50)), (4, (0, 0, 0, 0))):
        for _ in range(30):
            client.ask(messages.FEED, 9000, 0, data=struct.pack("<64H", *[nearest] * 48 + [15] * 16))
            assert not bench.moving()
            bench.run(10)
            client.ask(messages.DRIVE, 5000, 0, 0, messages.GUARDED | messages.ON_BENCH)
            assert not bench.moving()
        client.credit()
        state = struct.unpack_from(messages.STATE, client.reports()[-1], 1)
        assert (state[3], state[13:17]) == (90, outputs)
    client.ask(messages.FEED, 0, 0, data=struct.pack("<64H", *[15] * 64))
    bench.run(10)
    client.drive(guarded=True)  # for real: what was fed in no longer counts
    assert not bench.moving()


def an_upload_is_kept_only_when_it_is_whole():
    bench = Bench()
    client = Client(bench)
    kept = []
    bench.devices.store = lambda item, data: kept.append((item, data))
    for offset, piece, checksum, status in (
        (0, b"12345", 0, messages.DONE),
        (5, b"6789", 0, messages.REFUSED),
        (0, b"123", 0xCBF43926, messages.DONE),
        (6, b"789", 0xCBF43926, messages.REFUSED),
        (3, b"456", 0xCBF43926, messages.DONE),
        (3, b"456", 0xCBF43926, messages.DONE),
        (6, b"789", 0xCBF43926, messages.DONE),
    ):
        assert client.ask(messages.UPLOAD, 1, offset, 9, checksum, data=piece)[0] == status
    assert kept == [(1, b"123456789")]
    assert client.ask(messages.UPLOAD, 1, 0, 32001, 0)[0] == messages.REFUSED
