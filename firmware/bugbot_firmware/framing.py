"""Turns messages into frames of bytes and back. It does no I/O, so every link and both ends share it.

A frame is FLAG, the message and its CRC-32, FLAG. Three bytes never appear between the flags: the flag
itself, the escape, and 0x03, which MicroPython would take for Ctrl-C. So after boot text, noise or a
cut, the next flag is always a fresh start.
"""

import struct
from binascii import crc32

LONGEST_MESSAGE = 600
_LONGEST_FRAME = 2 * (LONGEST_MESSAGE + 4)  # if every byte were escaped
_FLAG = b"\x7e"
_ESCAPE = b"\x7d"


def encode(message: bytes) -> bytes:
    """The frame that carries `message`."""
    body = message + struct.pack("<I", crc32(message))
    body = body.replace(_ESCAPE, b"\x7d\x5d").replace(_FLAG, b"\x7d\x5e").replace(b"\x03", b"\x7d\x23")
    return _FLAG + body + _FLAG


class Decoder:
    """Finds the whole, undamaged messages in a stream of bytes, however the stream is cut up."""

    def __init__(self) -> None:
        self.damaged = 0  # how many stretches between flags were not a message
        self._unfinished = b""

    def feed(self, data: bytes) -> "list[bytes]":
        """The messages that `data` completes."""
        bodies = (self._unfinished + data).split(_FLAG)
        # One byte too many is enough to remember that this stretch is too long to be a frame.
        self._unfinished = bodies.pop()[: _LONGEST_FRAME + 1]
        messages = []
        for body in bodies:
            if not body:
                continue
            if body.find(_ESCAPE) >= 0:  # `in` is slower
                body = body.replace(b"\x7d\x23", b"\x03").replace(b"\x7d\x5e", _FLAG)
                body = body.replace(b"\x7d\x5d", _ESCAPE)
            message = body[:-4]
            if 0 < len(message) <= LONGEST_MESSAGE and struct.pack("<I", crc32(message)) == body[-4:]:
                messages.append(message)
            else:
                self.damaged += 1
        return messages
