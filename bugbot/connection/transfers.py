"""Sending things too large for one message to the robot, and fetching them from it."""

import struct
from binascii import crc32

from bugbot.connection import Connection
from bugbot.connection.frame import printable
from bugbot.errors import BugBotError
from bugbot_firmware import messages

_UPLOAD_PIECE = 80  # even fully escaped, this fits the 260 bytes that the chip's USB port can buffer
_LARGEST_FETCH = 100_000  # bytes; ten times a picture
_FETCHED = struct.Struct(messages.FETCHED)


def upload(connection: Connection, item: int, data: bytes) -> None:
    """Raises BugBotError if the robot refuses it."""
    checksum = crc32(data)
    for offset in range(0, len(data), _UPLOAD_PIECE):
        piece = data[offset : offset + _UPLOAD_PIECE]
        _check(*connection.request(messages.UPLOAD, item, offset, len(data), checksum, data=piece))


def fetch(connection: Connection, item: int) -> bytes:
    """Raises BugBotError if the robot has no such thing."""
    for _ in range(5):  # another caller's fetch may replace the thing half-way
        data = b""
        while True:
            answer = _check(*connection.request(messages.FETCH, item, len(data), connection.piece))
            if len(answer) < _FETCHED.size or _FETCHED.unpack_from(answer)[0] > _LARGEST_FETCH:
                raise BugBotError("The robot's answer makes no sense. Run `bugbot deploy` to update it.")
            size, checksum = _FETCHED.unpack_from(answer)
            piece = answer[_FETCHED.size :]
            data += piece
            if len(data) >= size or not piece:
                break
        if crc32(data) == checksum:
            return data
    raise BugBotError("The robot is too busy answering other programs. Try again in a moment.")


def _check(status: int, rest: bytes) -> bytes:
    if status != messages.DONE:
        raise BugBotError(f"The robot refused: {printable(rest) or 'its firmware is too old for that'}.")
    return rest
