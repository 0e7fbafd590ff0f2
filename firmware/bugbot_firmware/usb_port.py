"""The USB port, which the firmware shares with MicroPython's own Ctrl-C."""

from . import ticks
from .drivers import const
from .framing import Decoder

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_CTRL_C = const(3)
_LONGEST_READ = const(260)  # the chip's whole buffer, but no more, so that a flood cannot hold up the deadman
_LONGEST_COMMAND = const(320)
_QUIET_READS = const(8)  # about 40 ms
_UART_BUFFER = const(128)
_UART_BYTES_A_MS = const(11)
_MOST_UNSENT = const(600)  # past this it is better to wait than to run out of memory


def is_ctrl_c(before: bytes, after: bytes) -> bool:
    """Whether a byte 03 was sent on purpose, and is not a frame's byte that noise has changed.

    One that is meant stands alone: it follows silence or a whole frame, and no frame's body follows it.
    """
    before = before.rstrip(b"\r\n\x01\x02\x03\x04")  # mpremote sends these round it
    follows_a_frame = before.endswith(b"~") and Decoder().feed(before[before.rfind(b"~", 0, -1) :])
    return after in (b"", b"~", b"\r", b"\x03") and bool(not before or follows_a_frame)


class PacedWriter:
    """The P4's build copies all output to an unused UART, and a write waits until it fits there.

    A report does not fit. So this writes what does, and `flush` the rest as the UART empties.
    """

    def __init__(self, write: "Any", clock: "Any") -> None:
        self._write, self._clock = write, clock
        self._unsent = b""
        self._room, self._written_at = _UART_BUFFER, clock()

    def write(self, data: bytes) -> None:
        self._unsent += data
        self.flush()

    def flush(self) -> None:
        if self._unsent:
            now = self._clock()
            # Less a millisecond, as the last write may have come at the very end of one.
            emptied = max(0, min(abs(ticks.since(now, self._written_at)), 1000) - 1) * _UART_BYTES_A_MS
            room = min(self._room + emptied, _UART_BUFFER)
            count = len(self._unsent) if len(self._unsent) > _MOST_UNSENT else min(len(self._unsent), room)
            if count:
                self._write(self._unsent[:count])
                self._unsent, self._room, self._written_at = self._unsent[count:], max(0, room - count), now


class UsbPort:
    """Turn MicroPython's handling of Ctrl-C off first. `read` raises KeyboardInterrupt in its place."""

    def __init__(self, poll: "Any", reader: "Any", writer: "Any") -> None:
        self.write = writer.write
        self._poll, self._read_into = poll.poll, reader.readinto
        self._byte = bytearray(1)
        self._received = memoryview(bytearray(_LONGEST_READ + 1))
        self._recent = b""  # since the line was last quiet
        self._empty_reads = 0

    def read(self) -> bytes:
        poll, read_into, byte, received = self._poll, self._read_into, self._byte, self._received
        count = 0
        # One byte at a time, because asking for more waits until they have all come.
        while count < _LONGEST_READ and poll(0) and read_into(byte):
            received[count] = byte[0]
            count += 1
            if byte[0] == _CTRL_C:
                before = self._recent + bytes(received[: count - 1])
                after = bytes(byte) if poll(0) and read_into(byte) else b""
                if is_ctrl_c(before, after):
                    raise KeyboardInterrupt
                received[count] = byte[0]
                count += len(after)
        if not count:
            self._empty_reads = min(self._empty_reads + 1, _QUIET_READS)
            if self._empty_reads == _QUIET_READS:
                self._recent = b""
            return b""
        data = bytes(self._received[:count])
        self._recent, self._empty_reads = (self._recent + data)[-_LONGEST_COMMAND:], 0
        return data
