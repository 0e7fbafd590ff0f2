"""Run ST's own C driver (1.3.0) against the range sensor's model.

    from chips.st_driver import run_st_driver, summarise
    assert summarise(our_transfers) == summarise(run_st_driver().boot)

It runs in a process of its own, because it waits for ever on a chip that does not answer.
"""

import ctypes
import functools
import importlib.util
import pickle
import subprocess
import sys
from types import SimpleNamespace

import numpy as np

from bugbot_sim.chips.vl53l5cx import VL53L5CX

FIRMWARE_PAGES = (9, 10, 11)


@functools.cache
def run_st_driver(scenes=(), resolution=64):
    """Boot, choose the resolution, continuous mode and 15 Hz, start, read each scene of 64 depths, stop.

    `boot`, `set_up`, `start` and `stop` hold each stage's I2C writes as bytes, the register first.
    `frames` holds (distances, statuses) for each scene.
    """
    from conftest import missing

    if not importlib.util.find_spec("vl53l5cx_ctypes"):
        missing("vl53l5cx-ctypes")
    job = pickle.dumps((scenes, resolution))
    result = subprocess.run([sys.executable, __file__], input=job, capture_output=True, timeout=60)
    assert result.returncode == 0, result.stderr.decode()
    assert not result.stderr, result.stderr.decode()  # ctypes only prints what a callback raises
    return pickle.loads(result.stdout)


def summarise(transfers):
    """(page, register, data) for each write, in a form that two drivers can be compared in.

    Page selections and the addressing of reads are left out, and chunks of one block are joined.
    Firmware is given by its length alone, since each of ST's releases has its own.
    """
    writes, page = [], None
    for transfer in transfers:
        register, data = int.from_bytes(transfer[:2], "big"), bytes(transfer[2:])
        if register == 0x7FFF and len(data) == 1:
            page = data[0]
        elif data:
            last_page, last_register, last_data = writes[-1] if writes else (None, 0, b"")
            if len(last_data) > 1 and (last_page, last_register + len(last_data)) == (page, register):
                writes[-1] = (page, last_register, last_data + data)
            else:
                writes.append((page, register, data))
    return [(page, at, len(data) if page in FIRMWARE_PAGES else data) for page, at, data in writes]


class _Bus:
    def __init__(self, chip):
        self.chip, self.writes = chip, []

    def i2c_rdwr(self, *messages):
        for message in messages:
            if message.flags & 1:
                ctypes.memmove(message.buf, self.chip.read(message.len), message.len)
            else:
                self.writes.append(bytes(message))
                self.chip.write(bytes(message))

    def take_writes(self):
        writes, self.writes = self.writes, []
        return writes


class _WholePointer(ctypes.c_void_p):
    """The package cuts its pointer to 32 bits. ctypes leaves a subclass of c_void_p alone."""


def _run(scenes, resolution):
    import vl53l5cx_ctypes as package

    st = package._VL53
    st.get_configuration.restype = _WholePointer
    package.time = SimpleNamespace(sleep=lambda seconds: None)
    chip = VL53L5CX(SimpleNamespace(now=0.0))
    bus = _Bus(chip)
    sensor = package.VL53L5CX(i2c_dev=bus)
    run = SimpleNamespace(boot=bus.take_writes(), frames=[])

    # The package's own methods drop the status, so these go straight to the C.
    assert st.vl53l5cx_set_resolution(sensor._configuration, resolution) == 0
    assert st.vl53l5cx_set_ranging_frequency_hz(sensor._configuration, 15) == 0
    assert st.vl53l5cx_set_ranging_mode(sensor._configuration, package.RANGING_MODE_CONTINUOUS) == 0
    run.set_up = bus.take_writes()
    assert st.vl53l5cx_start_ranging(sensor._configuration) == 0
    run.start = bus.take_writes()
    for depths in scenes:
        assert not sensor.data_ready()
        chip.see(np.array(depths, dtype=float))
        assert sensor.data_ready()
        data = sensor.get_data()
        run.frames.append((list(data.distance_mm[0]), list(data.target_status[0])))
    bus.take_writes()
    assert st.vl53l5cx_stop_ranging(sensor._configuration) == 0
    run.stop = bus.take_writes()
    return run


if __name__ == "__main__":
    sys.stdout.buffer.write(pickle.dumps(_run(*pickle.load(sys.stdin.buffer))))
