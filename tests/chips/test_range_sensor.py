"""The VL53L5CX model: ST's driver accepts it, and it accepts little else."""

import math

import numpy as np
import pytest

from bugbot_sim.world import Box
from chips.st_driver import run_st_driver, summarise
from chips.workbench import Workbench, installed_file

DISTANCES = tuple(100 + 37 * zone for zone in range(64))
LOPSIDED = {"start": (30, 60, 20), "wall_height": 60, "boxes": (Box((25, 38), (80, 90), 9),)}


def ranging(faults=(), board="p4", **world):
    bench = Workbench(board, faults, **(world or LOPSIDED))
    bench.start_ranging()
    return bench


def makes_frames(transfers):
    bench = Workbench("p4")
    bench.start_ranging(transfers)
    bench.sleep(1.1)
    return bench.has_a_frame()


def test_st_reads_64_different_distances_and_their_statuses():
    damaged = (math.inf, math.nan, *DISTANCES[:1:-1])
    first, second, third = run_st_driver((DISTANCES, DISTANCES, damaged)).frames
    assert first == (list(DISTANCES), [6] * 64)
    assert second == (list(DISTANCES), [5] * 64)
    assert third == ([DISTANCES[0], 250, *damaged[2:]], [255, 4] + [5] * 62)


def test_st_keeps_getting_frames_as_the_counter_wraps():
    frames = run_st_driver(tuple((100 + frame,) * 64 for frame in range(300))).frames
    assert [distances[63] for distances, _ in frames] == list(range(100, 400))


def test_st_gets_only_16_zones_in_4x4():
    ((distances, _),) = run_st_driver((DISTANCES,), resolution=16).frames
    assert distances[:17] == [*np.reshape(DISTANCES, (8, 8))[::2, ::2].ravel(), 0]


def test_the_summary_of_a_boot_ignores_chunk_size_but_not_content():
    boot = run_st_driver().boot
    chunked = [
        (int.from_bytes(transfer[:2], "big") + at).to_bytes(2, "big") + transfer[2 + at : 2 + at + 64]
        for transfer in boot
        for at in range(0, len(transfer) - 2, 64)
    ]
    assert summarise(chunked) == summarise(boot)
    assert summarise(boot)[:3] == [(0, 0x09, b"\x04"), (0, 0x0F, b"\x40"), (0, 0x0A, b"\x03")]
    assert [write for write in summarise(boot) if write[0] > 2] == [
        (9, 0, 0x8000),
        (10, 0, 0x8000),
        (11, 0, 0x5000),
    ]


def test_the_firmware_that_we_ship_is_accepted_unless_one_bit_is_wrong():
    path = installed_file("sparkfun-qwiic-vl53l5cx", "qwiic_vl53l5cx/vl53l5cx_bin/firmware.bin")
    st = run_st_driver()

    def with_firmware(firmware):
        for transfer in st.boot + st.set_up + st.start:
            if len(transfer) == 2050:
                transfer, firmware = transfer[:2] + firmware[:2048], firmware[2048:]
            yield transfer

    firmware = bytearray(path.read_bytes())
    assert makes_frames(with_firmware(firmware))
    firmware[50_000] ^= 1
    assert not makes_frames(with_firmware(firmware))


def test_no_boot_write_can_be_left_out():
    st = run_st_driver()
    needed = [
        at
        for at, transfer in enumerate(st.boot)
        if len(transfer) == 3 and transfer[:2] != b"\x7f\xff" and at >= st.boot.index(b"\x00\x0a\x03")
    ]
    assert len(needed) > 40
    assert [
        at for at in needed if makes_frames(st.boot[:at] + st.boot[at + 1 :] + st.set_up + st.start)
    ] == []


@pytest.mark.parametrize(
    ("stage", "begins"),
    [
        ("boot", "2c34"),  # the defaults
        ("boot", "2ff0cf78"),
        ("set_up", "2fe4ad38"),
        ("set_up", "2e18"),  # the offsets in their 8x8 form
        ("set_up", "2cf8"),  # and the crosstalk
        ("start", "2fc4cd78"),
        ("start", "2feccd60"),
        ("start", "2fe4cd68"),
        ("start", "000905"),
        ("start", "2ffc0003"),
    ],
)
def test_no_command_can_be_left_out(stage, begins):
    stages = dict(vars(run_st_driver()))
    stages[stage] = [transfer for transfer in stages[stage] if not transfer.hex().startswith(begins)]
    assert not makes_frames(stages["boot"] + stages["set_up"] + stages["start"])


def test_garbage_commands_are_refused_without_harm():
    bench, random = ranging(), np.random.default_rng(1)
    for transfer in run_st_driver().stop:
        bench.write(0x29, *transfer)
    for _ in range(300):
        body = random.bytes(random.integers(1, 60))
        command = body + bytes([0, random.integers(4), 0, len(body)])
        bench.write(0x29, *(0x3000 - len(command)).to_bytes(2, "big"), *command)
        assert bench.read(0x29, 0x2C00, 4)[2] == 0x7F


def frames_in(seconds, bench):
    before = bench.read(0x29, 0)[0]
    bench.sleep(seconds)
    return (bench.read(0x29, 0)[0] - before) % 256


def test_frames_come_at_the_rate_that_was_set_until_stopped():
    st, bench, slow = run_st_driver(), ranging(), Workbench("p4")
    assert frames_in(2, bench) == 30
    slow.start_ranging([t for t in st.boot + st.set_up + st.start if not t.hex().startswith("2ff05458")])
    assert frames_in(2, slow) == 2
    bench.start_ranging(st.stop)
    assert frames_in(1, bench) == 0
    bench.start_ranging()  # as after a reset of the processor alone
    assert frames_in(1, bench) == 15


@pytest.mark.parametrize("board", ["s3", "p4"])
def test_a_wall_square_to_the_axis_is_equally_deep_in_every_zone(board):
    # Tilted, the sensor's axis is level, and from 10 cm no ray meets the mat first.
    bench = ranging(["tilted-sensor"], board, start=(50, 86, 0), wall_height=60)
    assert bench.depths() == pytest.approx(np.full((8, 8), 100), abs=0.2)


def test_zones_follow_the_grid():
    bench = ranging(start=(30, 60, 20), boxes=LOPSIDED["boxes"])
    depths, rays = bench.depths(), bench.simulator.fleet.ray_lengths().reshape(8, 8)
    assert (np.isnan(depths) == (rays == 400)).all()
    assert np.isnan(depths).any()
    off_axis = np.cos(np.radians((np.arange(8) - 3.5) * 45 / 8))
    assert (depths / off_axis / off_axis[:, None])[rays < 400] == pytest.approx(
        rays[rays < 400] * 10, abs=0.2
    )


@pytest.mark.parametrize(
    ("fault", "change"),
    [
        ("mirrored-sensor", lambda grid: grid[:, ::-1]),
        ("upside-down-sensor", lambda grid: grid[::-1, ::-1]),
        ("turned-sensor", lambda grid: grid.T[::-1]),
    ],
)
def test_a_wrongly_mounted_sensor(fault, change):
    sound = ranging().depths()
    assert not np.allclose(change(sound), sound)
    assert ranging([fault]).depths() == pytest.approx(change(sound))


def test_a_tilted_sensor_sees_everything_one_row_lower():
    assert ranging(["tilted-sensor"]).depths()[1:] == pytest.approx(ranging().depths()[:-1], rel=0.04)


@pytest.mark.parametrize(
    ("faults", "zones"), [(["dead-zone"], [19]), (["dead-zone=0", "dead-zone=63"], [0, 63])]
)
def test_dead_zones(faults, zones):
    assert np.flatnonzero(np.isnan(ranging(faults).depths())).tolist() == zones


def test_a_stalled_sensor_keeps_showing_its_last_frame():
    bench = ranging()
    last = bench.depths()
    bench.board.inject("stalled-sensor")
    bench.simulator.place(70, 30, 90)
    assert frames_in(1, bench) == 0
    assert (bench.depths() == last).all()


def test_lpn_only_silences_the_sensor_but_losing_power_wipes_it():
    for board, pin, survives in (("p4", 2, True), ("s3", 43, False)):
        bench = ranging(board=board)
        bench.board.set_pin(pin, 0)
        assert 0x29 not in bench.scan()
        bench.board.set_pin(pin, 1)
        bench.sleep(0.2)
        assert bench.has_a_frame() == survives
