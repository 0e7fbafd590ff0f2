"""Reports a second through a pty: ours, decoded and checked, beside pyserial's `read_until`."""

import os
import struct
import sys
import time
import tty
from collections.abc import Callable

import serial

from bugbot.frame import Frame
from bugbot.links.serial import SerialLink
from bugbot.origin import Origin
from bugbot_firmware import messages
from bugbot_firmware.framing import Decoder

READINGS = list(range(36, 52))


def report(sequence: int) -> bytes:
    state = struct.pack(messages.STATE, sequence * 67, sequence, *[0] * 20)
    ranges = struct.pack(messages.RANGES, *range(20, 84))
    return messages.pack(messages.REPORT, 1, 0, sequence * 67, b"\0" + state + ranges)


def ours(device: str, start: Callable[[], None], count: int) -> None:
    link, decoder, origin, received = SerialLink(device), Decoder(), Origin(), 0
    start()
    while received < count:
        for message in decoder.feed(link.receive(1)):
            frame = Frame(message[messages.HEADER_SIZE :], origin)
            assert frame.sequence == received and frame.readings == READINGS
            received += 1


def read_until(device: str, start: Callable[[], None], count: int) -> None:
    port = serial.Serial(device, timeout=1)
    start()
    for _ in range(count):
        assert len(port.read_until(b"\x7e") + port.read_until(b"\x7e")) > 190


def rate(receiver: Callable[[str, Callable[[], None], int], None], count: int) -> float:
    """Another process writes, and we count only the receiver's own CPU time."""
    stream = b"".join(map(report, range(count)))
    cable, port = os.openpty()
    tty.setraw(port)

    def start() -> None:
        if os.fork() == 0:
            with open(cable, "wb") as robot:
                robot.write(stream)
            os._exit(0)

    began = time.process_time()
    receiver(os.ttyname(port), start, count)
    seconds = time.process_time() - began
    os.wait()
    return count / seconds


if __name__ == "__main__":
    fast, slow = rate(ours, 200_000), rate(read_until, 2_000)
    sys.stdout.write(f"bugbot {fast:,.0f} a second; read_until {slow:,.0f}; {fast / slow:.0f}x\n")
