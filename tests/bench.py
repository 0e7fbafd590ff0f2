"""The firmware core on a bench where the test sets the clock. It runs in CPython and in MicroPython."""

import struct

from bugbot_firmware import messages, ticks
from bugbot_firmware.core import Firmware
from bugbot_firmware.devices import Devices
from bugbot_firmware.framing import Decoder
from bugbot_firmware.switchboard import Caller


class BenchDevices(Devices):
    def __init__(self):
        self.motors = None
        self.grid = [50] * 48 + [15] * 8 + [12] * 8
        self.heading = 0.0
        self.battery = 100
        self.knocked = False
        self.sensor_works = True
        self.led = self.servo = None
        self.ticks = 0

    def set_motors(self, outputs):
        self.motors = outputs

    def read_ranges(self, now):
        self.ticks += 1
        if self.sensor_works and self.ticks % 7 == 1:
            return struct.pack("<64H", *self.grid)
        return None

    def read_imu(self, now):
        return self.heading, 0.0, 0.0, self.knocked

    def read_battery(self, now):
        return self.battery

    def set_led(self, red, green, blue):
        self.led = (red, green, blue)

    def set_servo(self, index, degrees):
        self.servo = (index, degrees)


class Bench:
    def __init__(self, now=5000):
        self.now = now
        self.devices = BenchDevices()
        self.firmware = Firmware(self.devices, 1, now)
        self.firmware.tick(now)

    def run(self, milliseconds):
        for _ in range(milliseconds // 10):
            self.now = ticks.later(self.now, 10)
            self.firmware.tick(self.now)

    def moving(self):
        return any(self.devices.motors)


class Client:
    """A laptop that speaks the protocol by hand."""

    def __init__(self, bench, session=1, name=b"laptop", window=2):
        self.bench = bench
        self.session = session
        self.number = 0
        self.heard = []
        self.decoder = Decoder()
        self.caller = Caller(lambda data: self.heard.extend(self.decoder.feed(data)), window)
        self.deliver(self.frame(messages.HELLO, messages.VERSION, data=name))

    def frame(self, kind, *values, data=b"", age=0):
        self.number += 1
        payload = struct.pack(messages.PAYLOADS[kind & 0x7F], *values) + data
        return messages.pack(kind, self.session, self.number, ticks.later(self.bench.now, -age), payload)

    def deliver(self, data):
        self.bench.firmware.hear(self.caller, data, self.bench.now)

    def ask(self, kind, *values, data=b"", age=0):
        self.deliver(self.frame(kind | messages.PLEASE_ANSWER, *values, data=data, age=age))
        return self.heard[-1][messages.HEADER_SIZE :]

    def drive(self, fwd=50, lat=0, rot=0, guarded=False, age=0):
        return self.ask(messages.DRIVE, fwd * 100, lat * 100, rot * 100, int(guarded), age=age)

    def keep_driving(self, milliseconds, *motion, guarded=False):
        for _ in range(milliseconds // 50):
            self.drive(*motion, guarded=guarded)
            self.bench.run(50)

    def credit(self, reports=1):
        self.deliver(self.frame(messages.CREDIT, reports, 0, age=10000))

    def reports(self):
        return [message[messages.HEADER_SIZE :] for message in self.heard if message[0] == messages.REPORT]
