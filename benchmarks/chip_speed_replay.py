"""Runs in MicroPython, for chip_speed.py: the firmware on recorded inputs, with nothing between its rounds.

It prints how many microseconds each round took, and the motion at the end, to show that it drove.
"""

# mypy: ignore-errors
import json
import time
from binascii import unhexlify

from bugbot_firmware.boards import open_saved_board
from bugbot_firmware.runner import Runner

with open("inputs.json") as file:
    rounds, reads = json.load(file)
rounds = [(now, unhexlify(heard)) for now, heard in rounds]
reads = iter([data and unhexlify(data) for data in reads])


class Part:
    """Every class in `machine`, and the USB port."""

    IN = OUT = PULL_UP = ATTN_11DB = 0

    def __init__(self, *arguments, **options):
        self.heard = b""

    def readfrom_mem_into(self, address, register, buffer, addrsize):
        data = next(reads)
        if data is None:
            raise OSError
        buffer[:] = data

    def writeto_mem(self, address, register, data, addrsize):
        pass

    def read_uv(self):
        return 2_100_000

    def value(self):
        return 1

    def feed(self):
        pass

    def read(self):
        return self.heard

    def write(self, data):
        pass


class Machine:
    Pin = I2C = ADC = WDT = bitstream = Part


usb, times = Part(), [0] * len(rounds)
runner = Runner(open_saved_board(Machine, "."), usb, 1, 0)
for number, (now, heard) in enumerate(rounds):
    usb.heard = heard
    began = time.ticks_us()
    runner.step(now)
    times[number] = time.ticks_diff(time.ticks_us(), began)
print(json.dumps({"microseconds": times, "motion": runner.firmware.drivetrain.motion}))
