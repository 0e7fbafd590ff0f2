"""ZeroMQ's wire protocol (ZMTP 3.0), as much as a ROUTER needs to talk to DEALERs. It does no I/O."""

import struct

LONGEST_MESSAGE = 2048

_MORE, _LONG, _COMMAND = 1, 2, 4
_GREETING_SIZE = 64
_GREETING = b"\xff" + bytes(8) + b"\x7f\x03\x00NULL" + bytes(48)


def frame(body: bytes, flags: int = 0) -> bytes:
    """The bytes that carry one message."""
    if len(body) < 256:
        return bytes([flags, len(body)]) + body
    return struct.pack(">BII", flags | _LONG, 0, len(body)) + body


OPENING = _GREETING + frame(b"\x05READY\x0bSocket-Type\x00\x00\x00\x06ROUTER", _COMMAND)


class Reader:
    """Send OPENING first. Then `feed` this what arrives, and hang up if it raises ValueError.

    `first_message` joins `replies` once the peer is ready. libzmq hangs up on one that comes sooner.
    """

    def __init__(self, first_message: bytes) -> None:
        self.greeted = False
        self._first_message = first_message
        self.replies: list[bytes] = []  # bytes that the peer is waiting for
        self._unread = b""

    def feed(self, data: bytes) -> "list[bytes]":
        """The messages that `data` completes."""
        unread = self._unread + data
        if not self.greeted and unread:
            if unread[0] != 0xFF:
                raise ValueError("not ZeroMQ")
            if len(unread) >= _GREETING_SIZE:
                if unread[10] < 3 or unread[12:17] != b"NULL\x00":
                    raise ValueError("another version or kind of security")
                self.greeted, unread = True, unread[_GREETING_SIZE:]
        messages = []
        while self.greeted and len(unread) >= 2:
            flags = unread[0]
            start = 9 if flags & _LONG else 2
            if len(unread) < start:
                break
            size = int.from_bytes(unread[1:start], "big")
            if size > LONGEST_MESSAGE or flags & _MORE or flags > 7:
                raise ValueError("too long, or in several parts")
            if len(unread) < start + size:
                break
            body, unread = unread[start : start + size], unread[start + size :]
            if not flags & _COMMAND:
                messages.append(body)
            elif body.startswith(b"\x05READY"):
                self.replies.append(frame(self._first_message))
            elif body.startswith(b"\x04PING"):
                self.replies.append(frame(b"\x04PONG" + body[7:23], _COMMAND))
        self._unread = unread
        return messages
