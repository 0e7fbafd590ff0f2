"""Our VL53L5CX driver, on the model that ST's driver accepts."""

import math

import numpy as np
import pytest

from bugbot_firmware.power import I2C_HERTZ
from chips.st_driver import run_st_driver, summarise

ADDRESS = 0x29
DEPTHS = 100.0 + 37 * np.arange(64)


def show(rig, depths):
    """From now on the sensor sees these millimetres, whatever the world holds."""
    rig.on_frame = lambda: rig.circuit.chips[ADDRESS].see(np.array(depths))
    return rig.run(0.2).grids[-1]


def ray_cm(depth, zone):
    down, across = (math.radians((place - 3.5) * 45 / 8) for place in divmod(zone, 8))
    return depth / 10 / math.cos(down) / math.cos(across)


def test_our_writes_are_those_of_sts_own_driver(bench):
    theirs = run_st_driver()
    rig = bench("s3").boot().settle()
    ours = summarise(data for address, data, _ in rig.transfers if address == ADDRESS)
    boot_and_set_up = summarise(theirs.boot + theirs.set_up)
    assert ours[: len(boot_and_set_up)] == boot_and_set_up

    # We then ask for the closest target, and for three of the outputs where they take them all.
    start = [(page, register) for page, register, data in summarise(theirs.boot + theirs.start)]
    last_five = [(page, register) for page, register, data in ours[-5:]]
    assert last_five == start[-6:-1]


def test_64_different_depths_arrive_in_order_as_ray_lengths(bench, board):
    grid = show(bench(board).boot().settle(), DEPTHS)
    assert grid == pytest.approx([ray_cm(depth, zone) for zone, depth in enumerate(DEPTHS)], abs=0.56)


@pytest.mark.parametrize("nothing", [math.inf, math.nan], ids=["status 255", "bad status"])
def test_a_zone_with_no_valid_return_does_not_keep_its_old_distance(bench, nothing):
    rig = bench("s3").boot().settle()
    assert max(show(rig, [250.0] * 64)) < 30
    lost = [0, 5, 27, 62]
    grid = show(rig, [nothing if zone in lost else 250.0 for zone in range(64)])
    assert [zone for zone, cm in enumerate(grid) if cm == 400] == lost


def test_the_far_and_the_negative_stay_in_range(bench):
    grid = show(bench("s3").boot().settle(), [3990.0, -3.0] + [500.0] * 62)
    assert grid[:2] == [400, 0]


@pytest.mark.parametrize(
    ("faults", "mend"),
    [
        ([], {}),
        (["mirrored-sensor"], {"flip_columns": True}),
        (["upside-down-sensor"], {"flip_columns": True, "flip_rows": True}),
        (["turned-sensor"], {"transpose": True, "flip_columns": True}),
        (["tilted-sensor"], {"level_row": 3}),
        (["tilted-sensor", "turned-sensor"], {"level_row": 3, "transpose": True, "flip_columns": True}),
    ],
)
def test_the_settings_undo_any_mounting(bench, quiet_room, faults, mend):
    rig = bench("s3", faults, quiet_room, **mend).boot().settle()
    truth = rig.simulator.fleet.ray_lengths()[0]
    if "level_row" in mend:
        truth[56:] = 400  # a sensor that is tilted up has no such row
    assert rig.grids[-1] == pytest.approx(truth, abs=0.56)


@pytest.mark.parametrize("tick", [0.005, 0.02])
def test_every_frame_is_read_once_and_no_tick_hogs_the_bus(bench, board, tick):
    rig = bench(board, tick=tick).boot().settle()
    rig.grids.clear()
    assert len(rig.run(2).grids) in (29, 30, 31)
    room_for_motors = 24
    assert (rig.busiest_tick + room_for_motors) * 9 / {"s3": 400, "p4": 100}[board] <= 35.5


@pytest.mark.parametrize("address", [ADDRESS, 0x68])
@pytest.mark.parametrize("failures", [1, 3, 6])
def test_timeouts_in_the_middle_of_an_upload_are_survived(bench, address, failures):
    rig = bench("s3")
    chunks = []

    def time_out(to, data, count):
        if to == address and len(data) > 200:
            chunks.append(data)
            if 20 <= len(chunks) < 20 + failures:
                raise OSError(116)

    rig.meddle = time_out
    rig.boot().settle()
    assert sum(chip["retries"] for chip in rig.health()["chips"].values()) >= min(failures, 3)
    assert rig.grids
    if failures <= 3:
        assert chunks.count(chunks[0]) == 1, "it started again from the beginning"


def test_no_chip_no_blob_and_no_memory_are_told_apart(bench):
    def state_of(rig):
        rig.boot().run(1)
        assert rig.devices.faults == ("range sensor",)
        return rig.states()["VL53L5CX"]

    def run_out(address, data, count):
        if address == ADDRESS and len(data) > 200:
            raise MemoryError

    assert state_of(bench("s3", ["dead-chip=VL53L5CX"])) == "no chip"
    rig = bench("s3")
    rig.meddle = run_out
    assert state_of(rig) == "no memory"
    for blob in ("firmware", "configuration", "xtalk", "nvm_command"):
        rig = bench("s3")
        path = rig.folder / f"blobs/vl53l5cx_{blob}.bin"
        path.write_bytes(path.read_bytes()[:-4])
        assert state_of(rig) == "no blob"
        path.unlink()
        assert state_of(rig) == "no blob"


@pytest.mark.parametrize("zeros_seconds", [0, 0.3, math.inf])
def test_one_upload_is_enough_however_long_the_restart_reads_zero(bench, zeros_seconds):
    rig = bench("s3")
    rig.circuit.chips[ADDRESS].zeros_seconds = zeros_seconds
    times = {}
    rig.meddle = lambda address, data, count: times.setdefault(data[:3].hex(), rig.simulator.now)
    assert rig.boot().settle().grids
    assert rig.transfers.count((ADDRESS, b"\x7f\xff\x09", 0)) == 1
    restart, first_command = times["000b01"], min(times[start] for start in times if start[:4] == "2fd8")
    assert 0 <= first_command - restart - min(zeros_seconds, 0.5) < 0.15


def test_a_blob_of_the_right_size_but_wrong_content_is_given_no_command(bench):
    rig = bench("s3")
    (rig.folder / "blobs/vl53l5cx_firmware.bin").write_bytes(bytes(86016))
    assert rig.boot().run(3).states()["VL53L5CX"] == "failed"
    assert not [data for _, data, _ in rig.transfers if data[:2] == b"\x2f\xd8"]


def test_a_stall_is_reported_and_mended_by_a_fresh_start(bench):
    rig = bench("s3").boot().settle()
    rig.circuit.chips[ADDRESS].reset()  # as after a dip in its power
    rig.grids.clear()
    assert rig.run(0.6).states()["VL53L5CX"] == "stalled"
    assert (rig.devices.faults, rig.grids) == (("range sensor",), [])
    assert rig.settle().grids
    assert rig.devices.faults == ()


@pytest.mark.parametrize("pause", [0.005, 0.02, 0.045])
def test_a_frame_that_the_next_one_overtakes_is_not_used(bench, board, pause):
    rig = bench(board).boot().settle()
    rig.circuit.i2c_hertz = I2C_HERTZ[board]
    sensor = rig.circuit.chips[ADDRESS]
    rig.on_frame = rig.circuit.on_frame = lambda: sensor.see(
        np.full(64, 300.0 + rig.simulator.frames % 2 * 900)
    )
    rig.run(0.2).grids.clear()
    rig.tick, first_frame = pause, rig.simulator.frames
    rig.run(100 * pause)
    assert all(max(grid) < 1.2 * min(grid) for grid in rig.grids)
    assert len(rig.grids) >= (rig.simulator.frames - first_frame) * (0.9 if pause < 0.03 else 0.4)
