"""Odd messages with good CRCs, in both directions: never a crash, a hang or motion that nobody asked for."""

import json
import math
import struct
from binascii import crc32
from contextlib import suppress
from itertools import islice

import numpy as np
import pytest
import zmq

import bugbot
from bench import Bench, Client
from bugbot.connection import Connection
from bugbot.errors import BugBotError
from bugbot.links.sim import SimLink
from bugbot_firmware import messages, settings, zmtp
from bugbot_firmware.framing import Decoder, encode
from bugbot_host.bridge import Bridge
from fuzz.mutants import altered, damaged, mistyped, overwritten, seeds

MOTOR_COMMANDS = (messages.DRIVE, messages.PILOT, messages.TEST_MOTORS)


def odd_command(rng, session, number, now, may_move):
    """Any kind of message, nearly always with a header that lets it through."""
    kind = rng.choice([*messages.PAYLOADS, rng.randrange(128)])
    size = messages.PAYLOAD_SIZES.get(kind, 0) + rng.choice([0, 0, 0, 1, messages.RANGES_SIZE, 500])
    payload = rng.choice([rng.randbytes(size), overwritten(bytes(size), rng)])
    message = struct.pack(messages.HEADER, kind | rng.choice([0, 0x80]), session, number, now) + payload
    message = damaged(message, rng) if rng.random() < 0.1 else message
    return encode(message) if message and (may_move or message[0] & 0x7F not in MOTOR_COMMANDS) else b""


@pytest.mark.parametrize("may_move", [False, True])
def test_the_firmware_moves_only_for_a_motor_command_and_then_stops(may_move):
    moved = False
    for rng in seeds(60):
        bench = Bench()
        clients = [Client(bench, session) for session in (1, 2)]
        for number in range(2, 100):
            client = rng.choice(clients)
            client.deliver(odd_command(rng, client.session, number, bench.now, may_move))
            bench.run(10)
            assert all(abs(power) <= 1 + 1e-9 for power in bench.devices.motors)
            moved |= bench.moving()
        bench.run(500)
        assert not bench.moving()
        assert Client(bench, 99).ask(messages.PING) == bytes([messages.DONE])
    assert moved == may_move


def test_the_bridge_outlasts_odd_laptops_and_moves_nothing():
    bridge = Bridge("sim", 1, port=0)
    try:
        with zmq.Context() as context, context.socket(zmq.DEALER) as laptop:
            laptop.linger = 0
            laptop.connect(bridge.address)
            kinds = set()
            for session, rng in enumerate(seeds(20)):
                laptop.send(messages.pack(messages.HELLO, session, 1, 0, b"\x01odd"))
                for number in range(2, 20):
                    frame = odd_command(rng, session, number, bridge.robot.frame.stamp, may_move=False)
                    laptop.send(damaged(frame, rng) if rng.random() < 0.1 else frame)
                    bridge.serve(iter([True, False]).__next__)
                    assert not any(bridge.robot.simulator.motors)
                    while laptop.poll(0):
                        kinds.update(message[0] for message in Decoder().feed(laptop.recv()))
            assert kinds >= {messages.GREETING, messages.ANSWER}
    finally:
        bridge.close()


class OddRobot(SimLink):
    """A simulated robot whose messages of one kind pass through `change` on their way to the laptop."""

    def __init__(self, kind, change):
        super().__init__("lesson", 1)
        self.kind, self.change, self.calls = kind, change, 0

    def receive(self, timeout):
        self.calls += 1
        assert self.calls < 5000, "the laptop is going round for ever"
        arrived = Decoder().feed(super().receive(timeout))
        return b"".join(encode(self.change(each) if each[0] == self.kind else each) for each in arrived)


def lesson(link):
    with link.ignoring_pauses(), bugbot.Robot(Connection(link, "test")) as robot:
        assert robot.name.isprintable()
        for frame in islice(robot.frames(), 3):
            assert all(map(math.isfinite, (*frame.position, frame.heading, *frame.velocity, frame.time)))
        robot.led("red")
        assert len(robot.camera_image(2, 2)) == 2
        assert not any(link.simulator.motors)
        robot.forward(100, distance=3)
        robot.turn(20)
        robot.arm()


@pytest.mark.parametrize("kind", [messages.GREETING, messages.REPORT, messages.ANSWER])
def test_the_laptop_outlasts_an_odd_robot(kind):
    finished = 0
    for rng in seeds(30):
        share = rng.choice([0.1, 0.5, 1])

        def change(message, rng=rng, share=share):
            start = messages.HEADER_SIZE + 1
            if rng.random() > share:
                return message
            if kind == messages.GREETING and rng.random() < 0.7:
                return message[:start] + json.dumps(altered(json.loads(message[start:]), rng)).encode()
            end = start + messages.STATE_SIZE  # past there are only ranges or pixels
            return damaged(message[:end], rng) + message[end:] * (rng.random() < 0.9)

        link = OddRobot(kind, change)
        with suppress(BugBotError):
            lesson(link)
            finished += 1
        link.robot.run_until(link.simulator.now + 0.6)
        assert not any(link.simulator.motors)
    assert finished


@pytest.mark.parametrize("field", range(7))
@pytest.mark.parametrize("value", [math.nan, math.inf])
def test_reports_of_impossible_numbers_count_as_silence(field, value):
    at = messages.HEADER_SIZE + 1 + struct.calcsize("<IIH") + 4 * field
    with pytest.raises(bugbot.RobotConnectError):
        lesson(OddRobot(messages.REPORT, lambda m: m[:at] + struct.pack("<f", value) + m[at + 4 :]))


def test_an_answer_to_a_question_that_was_never_asked_confirms_nothing():
    link = OddRobot(messages.ANSWER, lambda m: m[:5] + b"\xff" * 4 + m[9:])
    with pytest.raises(TimeoutError):
        bugbot.Robot(Connection(link, "test")).emergency_stop()


def test_one_report_from_the_future_does_not_hide_a_robot_that_falls_silent():
    link = OddRobot(messages.REPORT, lambda m: m[:9] + struct.pack("<I", 10**8) + m[13:])
    robot = bugbot.Robot(Connection(link, "test"))
    link.change = lambda message: b"lost"
    with pytest.raises(TimeoutError):
        while robot.clock() < 3:
            robot.distance()


def test_an_endless_download_is_refused():
    link = OddRobot(messages.ANSWER, lambda m: m[:14] + b"\xff" * 8 + b"more")
    with pytest.raises(BugBotError):
        bugbot.Robot(Connection(link, "test")).camera_image()


def test_zmtp_reads_a_spoilt_stream_alike_however_it_is_cut():
    stream = zmtp.OPENING + zmtp.frame(b"\x04PING\0\0hi", 4) + zmtp.frame(b"short") + zmtp.frame(bytes(300))

    def read(data, piece):
        reader = zmtp.Reader(b"first")
        with suppress(ValueError):
            heard = [m for at in range(0, len(data), piece) for m in reader.feed(data[at : at + piece])]
            return heard, reader.replies

    for rng in seeds(500):
        spoilt = damaged(stream[:130], rng) + stream[130:]
        assert read(spoilt, rng.randint(1, 20)) == read(spoilt, 1000)


@pytest.mark.parametrize("kind", ["classifier", "steering"])
def test_a_spoilt_net_is_refused_or_drives_within_the_rules(kind):
    readings = np.random.default_rng(0).integers(5, 200, (40, 16))
    if kind == "steering":
        packed = bugbot.Steering(hidden=2, epochs=1).fit(readings, np.linspace(-1, 1, 40)).pack()
    else:
        packed = bugbot.Classifier(hidden=2, epochs=1).fit(readings, ["open", "wall-ahead"] * 20).pack()
    rules = len(packed) - 2 * 291 - 36 if kind == "steering" else len(packed) - 12
    answers = set()
    for rng in seeds(80):
        start, size = rng.choice([(0, 8), (0, len(packed)), (rules - 300, 300), (rules, 36)])
        net = packed[:start] + damaged(packed[start : start + size], rng) + packed[start + size :]
        if rng.random() < 0.1:  # every weight, shift and table entry at random
            net = packed[:8] + rng.randbytes(rules - 8) + packed[rules:]
        bench = Bench()
        client = Client(bench)
        for at in range(0, len(net), 500):
            client.ask(messages.UPLOAD, messages.NET, at, len(net), crc32(net), data=net[at : at + 500])
        assert not bench.moving()
        answers.add(client.ask(messages.PILOT, crc32(net), 5000, 0)[0])
        assert all(abs(power) <= 1 + 1e-9 for power in bench.devices.motors)
        bench.devices.grid = [4] * 64
        bench.run(80)
        assert sum(bench.devices.motors) < 1e-9, "it drove on into a wall"
        bench.devices.sensor_works = False
        bench.run(420)
        assert not bench.moving()
    assert answers == {messages.DONE, messages.REFUSED}


def test_spoilt_settings_are_refused_or_in_range():
    text, accepted = json.dumps(settings.DEFAULTS), 0
    mutants = [json.dumps(altered(settings.DEFAULTS, rng)) for rng in seeds(500)]
    mutants += [mistyped(text.encode(), rng).decode(errors="replace") for rng in seeds(500)]
    for mutant in [*mutants, "[" * 30_000, '{"a":' * 6000]:
        with suppress(ValueError):
            parsed = settings.parse(mutant)
            accepted += 1
            assert sorted(parsed["motor_order"]) == [0, 1, 2, 3] and parsed["name"].isascii()
            assert all(0 < gain <= 1 for gain in parsed["motor_gains"]) and 0 <= parsed["min_power"] < 1
    assert 0 < accepted < len(mutants)
