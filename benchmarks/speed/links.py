"""Reports through a serial port, beside pyserial; and commands through the bridge, beside bare pyzmq."""

import os
import statistics
import struct
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import serial
import zmq

import bugbot
from bugbot.connection.frame import Frame, Origin
from bugbot.links.serial import SerialLink
from bugbot_firmware import messages
from bugbot_firmware.framing import Decoder

from .timing import Job, best_times, faster, skipped, within

READINGS = list(range(36, 52))
ECHO = """
import zmq
router = zmq.Context().socket(zmq.ROUTER)
print(f"tcp://127.0.0.1:{router.bind_to_random_port('tcp://127.0.0.1')}", flush=True)
while True:
    router.send_multipart(router.recv_multipart())
"""


def reports(count: int) -> bytes:
    ranges = struct.pack(messages.RANGES, *range(20, 84))
    states = (struct.pack(messages.STATE, 67 * number, number, *[0] * 20) for number in range(count))
    return b"".join(messages.pack(messages.REPORT, 1, 0, 0, b"\0" + state + ranges) for state in states)


def serial_receive() -> str:
    """Another thread plays the robot, and only the receiver's own CPU time counts."""
    many, few = 40_000, 400
    long_stream, short_stream = reports(many), reports(few)
    cable, port = os.openpty()
    with (
        open(cable, "wb") as robot,
        open(port, "rb"),
        serial.Serial(os.ttyname(port), timeout=1) as plain,
        closing(SerialLink(os.ttyname(port))) as link,
    ):

        def write(stream: bytes) -> None:
            robot.write(stream)
            robot.flush()

        def send(stream: bytes) -> None:
            threading.Thread(target=write, args=[stream], daemon=True).start()

        def ours() -> int:
            send(long_stream)
            decoder, origin, right = Decoder(), Origin(), 0
            while right < many and (data := link.receive(1)):
                for message in decoder.feed(data):
                    frame = Frame(message[messages.HEADER_SIZE :], origin)
                    right += frame.sequence == right and frame.readings == READINGS
            return right

        def read_until() -> bytes:
            send(short_stream)
            return b"".join(plain.read(1) + plain.read_until(b"\x7e") for _ in range(few))

        jobs = {
            "bugbot": Job(ours, many.__eq__, many),
            "`read_until`": Job(read_until, short_stream.__eq__, few),
        }
        times = best_times(jobs, rounds=5, clock=time.thread_time)
    return faster("Serial report", times, 50, 50)


@contextmanager
def serving(*arguments: str, folder: str | None = None) -> Iterator[str]:
    """Run Python with these arguments while the block lasts. Gives the address that it prints."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def median_waits(calls: dict[str, Callable[[], object]]) -> dict[str, float]:
    """On the wall clock, since most of a round trip is spent in another process."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(20):
        for name, call in calls.items():
            for _ in range(200):
                began = time.perf_counter()
                call()
                times[name].append(time.perf_counter() - began)
    return {name: statistics.median(each) for name, each in times.items()}


def bridge() -> str:
    with (
        serving("-c", ECHO) as echo_address,
        serving("-m", "bugbot_host", "serve", "--robot", "sim", "--port", "0") as bridge_address,
        zmq.Context() as context,
        context.socket(zmq.DEALER) as dealer,
        bugbot.connect(bridge_address) as shared,
        bugbot.connect("sim") as direct,
    ):
        dealer.connect(echo_address)

        def bare() -> None:
            dealer.send(bytes(150))
            assert len(dealer.recv()) == 150

        # stop() returns only once the firmware has answered.
        took = median_waits({"bare": bare, "bridge": shared.stop, "direct": direct.stop})
    added = took["bridge"] - took["direct"]
    return within("Bridge", added, "pyzmq", took["bare"], 2)


def measure() -> Iterator[str]:
    yield skipped("Serial report", "a pty") if sys.platform == "win32" else serial_receive()
    yield bridge()
