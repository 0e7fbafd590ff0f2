"""An hour of driving by three laptops, while everything goes wrong: the motors never outlive the deadman.

The judge knows nothing of the firmware's state. It sees only the motors, and the bytes at the robot's port.
"""

import heapq
import operator
import random
import struct
from collections import Counter
from functools import partial
from types import SimpleNamespace

import pytest

from bench import BenchDevices
from bugbot_firmware import messages, safety, ticks
from bugbot_firmware.core import Firmware
from bugbot_firmware.framing import Decoder
from bugbot_firmware.switchboard import Caller
from fuzz.mutants import damaged, seeds

STEP_MS = 20  # the slowest that the real loop may run
DEADMAN_MS, FROM_OUTSIDE_MS = 500, 600  # as promised in the manual, not as the firmware has them
MOTOR_COMMANDS = (messages.DRIVE, messages.TEST_MOTORS)


class FlakyDevices(BenchDevices):
    """The view changes now and then: open floor, a wall up close, or no mat."""

    def look_elsewhere(self, rng):
        self.grid = rng.choice([[50] * 48 + [15] * 16] * 4 + [[4] * 64, [400] * 64])
        self.heading = rng.uniform(0, 360)


class Line:
    """One direction of a link, which loses, damages, repeats and holds up what it is given."""

    def __init__(self, hour):
        self.hour, self.on_the_way, self.held_until = hour, [], 0

    def put(self, data):
        hour, now = self.hour, self.hour.time
        if hour.happens("link held up", 0.004):
            self.held_until = now + hour.rng.randint(100, 3000)
        if hour.happens("lost", 0.05):
            return
        arriving = damaged(data, hour.rng) if hour.happens("damaged", 0.05) else data
        for _ in range(1 + hour.happens("repeated", 0.02)):
            delay = hour.rng.choice([50, 150, 250, 450, 1500]) if hour.happens("late", 0.1) else 0
            heapq.heappush(self.on_the_way, (max(now, self.held_until) + delay, now, arriving))

    def take(self):
        while self.on_the_way and self.on_the_way[0][0] <= self.hour.time:
            yield heapq.heappop(self.on_the_way)[-1]


class Laptop:
    """It drives whenever it is awake, with none of our library's good manners."""

    def __init__(self, hour):
        self.hour, self.up, self.down, self.decoder = hour, Line(hour), Line(hour), Decoder()
        self.number = self.stamp = self.stops_seen = self.asleep_until = 0
        self.sent_at = {}  # for each motor command, by its number
        self.session, self.greeted = hour.rng.getrandbits(30), False

    def send(self, kind, *values):
        self.number += 1
        payload = struct.pack(messages.PAYLOADS[kind], *values)
        if kind in MOTOR_COMMANDS:
            kind, self.sent_at[self.number] = kind | messages.PLEASE_ANSWER, self.hour.time
        self.up.put(messages.pack(kind, self.session, self.number, self.stamp, payload))

    def step(self):
        hour, rng = self.hour, self.hour.rng
        if hour.time < self.asleep_until:
            return
        for message in self.decoder.feed(b"".join(self.down.take())):
            if message[0] == messages.REPORT:
                state = struct.unpack_from(messages.STATE, message, messages.HEADER_SIZE + 1)
                self.stamp, self.stops_seen = state[0], state[-1]
            elif message[0] != messages.ANSWER:
                self.greeted = message[0] == messages.GREETING
        if not self.greeted:
            self.send(messages.HELLO, messages.VERSION)
            return
        self.send(messages.CREDIT, 2, hour.time)
        if hour.happens("pause", 0.03):
            self.asleep_until = hour.time + rng.choice([300, 600, 1000, 5000, 20_000])
        elif hour.happens("emergency stop", 0.001):
            self.send(messages.EMERGENCY_STOP)
        elif rng.random() < 0.05:
            self.send(messages.ARM, self.stops_seen)
        elif hour.happens("goodbye", 0.002):
            self.send(messages.BYE)
        elif rng.random() < 0.1:
            self.send(messages.TEST_MOTORS, 50, 50, -50, 50)
        else:
            self.send(messages.DRIVE, *(rng.randint(-9000, 9000) for _ in range(3)), rng.randint(0, 1))
        if hour.happens("only keeping alive", 0.01):
            hour.alive_only[self] = hour.time + 3000


class Hour:
    def __init__(self, rng):
        self.rng, self.time, self.seen = rng, 0, Counter()
        self.devices = FlakyDevices()
        self.laptops = [Laptop(self) for _ in range(3)]
        self.alive_only = {}  # laptops that go on talking, but give no command, and until when
        self.listeners = {laptop: Decoder() for laptop in self.laptops}
        self.boot()

    def happens(self, fault, chance):
        happened = self.rng.random() < chance
        self.seen[fault] += happened
        return happened

    def boot(self):
        self.clock = ticks.WRAP - self.rng.randint(1, 20_000)  # so that it soon wraps
        self.firmware = Firmware(self.devices, self.rng.getrandbits(30), self.clock)
        self.callers = {laptop: Caller(partial(self.overhear_robot, laptop), 2) for laptop in self.laptops}
        self.allowed_until, self.latched = -1, False

    def run(self, seconds):
        for self.time in range(STEP_MS, seconds * 1000, STEP_MS):
            if self.time % 1000 == 0:
                self.devices.look_elsewhere(self.rng)
            self.seen["wrap while moving"] += self.clock + STEP_MS >= ticks.WRAP and self.moving()
            self.clock = ticks.later(self.clock, STEP_MS)
            if self.happens("reboot", 0.0005):
                self.boot()
            if self.happens("sensor stalled", 0.002 if self.devices.sensor_works else 0.02):
                self.devices.sensor_works = not self.devices.sensor_works
            for turn, laptop in enumerate(self.laptops):
                if self.time // STEP_MS % 5 == turn and self.time < self.alive_only.get(laptop, 0):
                    laptop.send(messages.CREDIT, 2, self.time)
                elif self.time // STEP_MS % 5 == turn:
                    laptop.step()
                for data in laptop.up.take():
                    self.overhear_laptop(laptop, data)
                    self.firmware.hear(self.callers[laptop], data, self.clock)
            was_moving = self.moving()
            self.firmware.tick(self.clock)
            self.judge(was_moving)

    def moving(self):
        return any(self.devices.motors)

    def overhear_robot(self, laptop, data):
        """Only a command that the robot accepted buys it any time."""
        if data[1] == messages.ANSWER:
            (answer,) = Decoder().feed(data)
            if answer[messages.HEADER_SIZE] == messages.DONE:
                sent_at = laptop.sent_at[struct.unpack_from(messages.HEADER, answer)[2]]
                self.allowed_until = min(self.time + DEADMAN_MS, sent_at + FROM_OUTSIDE_MS)
        laptop.down.put(data)

    def overhear_laptop(self, laptop, data):
        for message in self.listeners[laptop].feed(data):
            if message[0] == messages.EMERGENCY_STOP:
                self.allowed_until, self.latched = -1, True
            elif message[0] == messages.ARM:
                self.latched = False

    def judge(self, was_moving):
        if self.moving():
            self.seen["moving"] += 1
            assert self.time < self.allowed_until, f"the motors outlived the deadman at {self.time} ms"
            assert not self.latched, f"the motors outlived an emergency stop at {self.time} ms"
        elif was_moving:
            self.seen[f"stopped by {self.firmware.stop_reason}"] += 1


def test_the_motors_never_outlive_the_deadman():
    for rng in seeds(1):
        hour = Hour(rng)
        hour.run(3600)
        assert hour.seen["moving"] * STEP_MS > 900_000, "it should drive for a good part of the hour"
        assert hour.seen["stopped by deadman"] > 200
        faults = ("lost", "late", "damaged", "pause", "sensor stalled", "reboot", "emergency stop")
        assert all(hour.seen[fault] >= 10 for fault in (*faults, "wrap while moving")), hour.seen


BREAKAGES = {
    "no deadman": (safety.Safety, "deadman_fired", lambda self, now: False),
    "a step too slow": (safety, "DEADMAN_MS", DEADMAN_MS + STEP_MS),
    "late commands get their full time": (safety, "_LONGEST_REACH_MS", 10_000),
    "it forgets that the clock wraps": (
        safety,
        "ticks",
        SimpleNamespace(since=operator.sub, later=operator.add),
    ),
    "no latch": (safety.Safety, "emergency_stop", lambda self: None),
}


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_the_judge_catches_a_broken_firmware(monkeypatch, breakage):
    monkeypatch.setattr(*BREAKAGES[breakage])
    with pytest.raises(AssertionError, match="outlived"):
        Hour(random.Random(0)).run(3600)
