"""How MicroPython reaches its wires: it writes a request to a pipe, and reads the reply from another.

Ctrl-C can cut in between the two. So each is written whole, replies are all one size, and a reply
repeats its request's number; one that nobody waits for any longer is skipped.
"""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

REQUEST = "<HB4iH"  # number, place in CALLS, arguments, length of the bytes that follow
REPLY = "<HHi"  # number, errno or 0, result or else a count of the bytes that follow
REPLY_START = struct.calcsize(REPLY)
REPLY_SIZE = 2048

# Each call's name and how many numbers it takes. Bytes, if any, come after them.
CALLS = (
    ("i2c_transfer", 4),
    ("bitstream", 1),
    ("read_truth", 2),
    ("set_pin", 2),
    ("get_pin", 1),
    ("set_pwm", 3),
    ("read_microvolts", 1),
    ("read_raw", 1),
    ("ticks_ms", 0),
    ("work", 1),
    ("copy_to_uart", 1),
    ("wifi_in_reach", 0),
    ("feed_watchdog", 1),
    ("reset", 0),
    ("deep_sleep", 1),
    ("sleep_us", 1),
    ("hear_ctrl_c", 1),
    ("enter_repl", 0),
)
CALLS_WITH_BYTES = 2  # the first two


class RemoteWires:
    """Has a method for each of CALLS."""

    def __init__(self, requests: "Any", replies: "Any") -> None:
        self._requests, self._replies = requests, replies
        self._reply = bytearray(REPLY_SIZE)
        self._number = 0
        for index, (name, _) in enumerate(CALLS):
            if not hasattr(self, name):
                setattr(self, name, self._caller(index))

    def i2c_transfer(self, sda: int, scl: int, address: int, count: int, data: bytes) -> bytes:
        if count > REPLY_SIZE - REPLY_START:
            raise ValueError("the virtual bus cannot read so much at once")
        return self._bytes_read(self._call(0, sda, scl, address, count, data))

    def bitstream(self, pin: int, data: bytes) -> None:
        self._call(1, pin, 0, 0, 0, data)

    def read_truth(self, offset: int, count: int) -> bytes:
        return self._bytes_read(self._call(2, offset, count, 0, 0, b""))

    def _bytes_read(self, count: int) -> bytes:
        return bytes(memoryview(self._reply)[REPLY_START : REPLY_START + count])

    def _caller(self, index: int) -> "Any":
        return lambda a=0, b=0, c=0: self._call(index, a, b, c, 0, b"")

    def _call(self, index: int, a: int, b: int, c: int, d: int, data: bytes) -> int:
        self._number = (self._number + 1) & 0xFFFF
        self._requests.write(struct.pack(REQUEST, self._number, index, a, b, c, d, len(data)) + data)
        while True:
            if not self._replies.readinto(self._reply):
                raise SystemExit
            number, error, result = struct.unpack_from(REPLY, self._reply)
            if number == self._number:
                break
        if error:
            raise OSError(error)
        return int(result)
