"""A virtual board with leads on it, and the kinds of bus that other people's drivers expect."""

import importlib
import importlib.metadata
import importlib.util
import runpy
import struct
from types import SimpleNamespace

import numpy as np

from bugbot_sim.chips.board import VirtualBoard
from bugbot_sim.simulator import Simulator
from bugbot_sim.world import World
from chips.st_driver import run_st_driver
from conftest import missing

# Typed again from the makers' documents, so that a slip in the models' tables shows.
I2C_PINS = {"s3": (5, 6), "p4": (26, 27)}
ENABLE_PIN = {"s3": 43, "p4": 2}
S3_CHANNELS = [(7, 5, 6), (1, 4, 2), (8, 12, 9), (15, 13, 14)]  # in the maker's order: BR, FR, BL, FL


class Workbench:
    def __init__(self, name, faults=(), noise=False, start=(50, 50, 0), powered=True, **world):
        self.simulator = Simulator(World("bench", (100, 100), start, noise=noise, **world), seed=3)
        self.board = VirtualBoard(self.simulator, name, faults)
        self.pins = I2C_PINS[name]
        if powered:
            self.board.set_pin(ENABLE_PIN[name], 1)
            self.sleep(0.012)

    def sleep(self, seconds):
        self.simulator.run_until(self.simulator.now + seconds, self.board.on_frame)

    def next_frame(self):
        self.simulator.run_until(self.simulator.next_frame_at, self.board.on_frame)

    def write(self, address, *data):
        self.board.i2c_write(*self.pins, address, bytes(data))

    def read(self, address, register, count=1):
        self.write(address, *register.to_bytes(2 if address == 0x29 else 1, "big"))
        return self.board.i2c_read(*self.pins, address, count)

    def scan(self):
        found = []
        for address in range(8, 120):
            try:
                self.write(address)
                found.append(address)
            except OSError as error:
                assert error.errno == 19
        return found

    def drive(self, *outputs):
        """Voltages from -1 to 1, in the maker's order."""
        if self.board.name == "p4":
            for address, output in zip((0x60, 0x61, 0x62, 0x64), outputs, strict=True):
                self.write(address, 0, round(abs(output) * 63) << 2 | (1 if output > 0 else 2))
            return
        self.write(0x40, 0, 0x20)
        for channels, output in zip(S3_CHANNELS, outputs, strict=True):
            for channel, duty in zip(channels, (abs(output), output > 0, output < 0), strict=True):
                on_off = (0x1000, 0) if duty == 1 else (0, round(duty * 4096))
                self.write(0x40, 6 + 4 * channel, *struct.pack("<2H", *on_off))

    def start_imu(self, configuration=None):
        if self.board.name == "p4":
            self.write(0x28, 0x3D, 0x08)
        else:
            configuration = configuration or bmi270_configuration()
            self.write(0x68, 0x7C, 0)
            self.sleep(0.001)
            for at in range(0, len(configuration), 100):
                self.write(0x68, 0x5B, at // 2 & 15, at // 2 >> 4)
                self.write(0x68, 0x5E, *configuration[at : at + 100])
            self.write(0x68, 0x59, 1)
            self.write(0x68, 0x7D, 0x0E)
        self.sleep(0.02)

    def clockwise_rate(self):
        address, register, scale = (0x28, 0x18, 16) if self.board.name == "p4" else (0x68, 0x16, -16.384)
        return -struct.unpack("<h", self.read(address, register, 2))[0] / scale

    def acceleration(self):
        """Ahead, left and up. The S3's chip is upside down."""
        address, register, scale = (0x28, 0x08, 981) if self.board.name == "p4" else (0x68, 0x0C, 4096)
        x, y, z = (value / scale for value in struct.unpack("<3h", self.read(address, register, 6)))
        return [x, y, z] if self.board.name == "p4" else [x, -y, -z]

    def start_ranging(self, transfers=None):
        """Replay what ST's driver wrote."""
        st = run_st_driver()
        for transfer in transfers or st.boot + st.set_up + st.start:
            self.board.i2c_write(*self.pins, 0x29, transfer)

    def has_a_frame(self):
        self.write(0x29, 0x7F, 0xFF, 2)
        counter, *marks = self.read(0x29, 0, 4)
        return counter != 0xFF and marks == [0x05, 0x05, 0x10]

    def depths(self):
        """The next frame as 8 x 8 mm, with NaN where a zone is not valid."""
        self.sleep(2 / 15)
        frame = np.frombuffer(self.read(0x29, 0, 1440), ">u4").astype("<u4").tobytes()

        def block(header, kind):
            return np.frombuffer(frame, kind, 64, frame.index(struct.pack("<I", header)) + 4).reshape(8, 8)

        valid = (block(0xCF7C0401, "u1") > 0) & (block(0xD47C0401, "u1") == 5)
        return np.where(valid, block(0xD33C0402, "<i2") / 4, np.nan)

    def oracle(self, module, monkeypatch):
        """Someone else's driver, sleeping on the simulator's clock."""
        if not importlib.util.find_spec(module):
            missing(module)
        driver = importlib.import_module(module)
        monkeypatch.setattr(driver, "time", SimpleNamespace(sleep=self.sleep), raising=False)
        return driver


def installed_file(package, path):
    try:
        return importlib.metadata.distribution(package).locate_file(path)
    except importlib.metadata.PackageNotFoundError:
        return missing(package)


def bmi270_configuration():
    path = installed_file("micropython-bmi270", "micropython_bmi270/config_file.py")
    return bytes(runpy.run_path(str(path))["bmi270_config_file"])


class BusIO:
    """CircuitPython's busio.I2C, and the two calls of SMBus."""

    def __init__(self, bench):
        self.bench = bench

    def try_lock(self):
        return True

    def unlock(self):
        pass

    def writeto(self, address, data, start=0, end=None):
        self.bench.write(address, *data[start:end])

    def readfrom_into(self, address, buffer, start=0, end=None):
        buffer[start:end] = self.bench.board.i2c_read(*self.bench.pins, address, len(buffer[start:end]))

    def writeto_then_readfrom(
        self, address, data, buffer, out_start=0, out_end=None, in_start=0, in_end=None
    ):
        self.writeto(address, data, out_start, out_end)
        self.readfrom_into(address, buffer, in_start, in_end)

    def write_i2c_block_data(self, address, register, values):
        self.bench.write(address, register, *values)

    def read_i2c_block_data(self, address, register, count):
        return list(self.bench.read(address, register, count))
