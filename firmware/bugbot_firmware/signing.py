"""Proves that a message over Wi-Fi comes from someone who has the pairing key, and is not a recording.

The robot opens each connection with a challenge: fresh random bytes. Every message after that, either
way, carries a count and a tag made from the key, the challenge, the direction, the count and the message.
Nothing is encrypted.
"""

import struct
from hashlib import sha256

CHALLENGE = b"PAIR"  # then the key's id and the random bytes
ID_SIZE = 8
RANDOM_SIZE = 16
TO_ROBOT, FROM_ROBOT = b">", b"<"
_TAG_SIZE = 16


class Hmac:
    """HMAC-SHA256, which MicroPython does not have. The key is at most 64 bytes."""

    def __init__(self, key: bytes) -> None:
        padded = key + bytes(64 - len(key))
        self._inner = bytes([byte ^ 0x36 for byte in padded])
        self._outer = bytes([byte ^ 0x5C for byte in padded])

    def digest(self, message: bytes) -> bytes:
        return sha256(self._outer + sha256(self._inner + message).digest()).digest()


def key_id(key: bytes) -> bytes:
    """Lets a laptop pick the right key, and gives nothing of it away."""
    return Hmac(key).digest(b"id")[:ID_SIZE]


class Signer:
    """One end of one connection. `direction` is the way that this end sends."""

    def __init__(self, key: bytes, challenge: bytes, direction: bytes) -> None:
        self._hmac = Hmac(Hmac(key).digest(challenge))
        self._sending = direction
        self._receiving = FROM_ROBOT if direction == TO_ROBOT else TO_ROBOT
        self._sent = 0
        self._received = 0

    def wrap(self, data: bytes) -> bytes:
        self._sent += 1
        message = self._sending + struct.pack("<I", self._sent) + data
        return message + self._hmac.digest(message)[:_TAG_SIZE]

    def unwrap(self, signed: bytes) -> "bytes | None":
        """The data, or None if it is forged, damaged, or has been seen before."""
        message, tag = signed[:-_TAG_SIZE], signed[-_TAG_SIZE:]
        if len(message) < 5 or message[:1] != self._receiving:
            return None
        difference = 0  # comparing every byte takes the same time, however many of a guess are right
        for given, expected in zip(tag, self._hmac.digest(message)):
            difference |= given ^ expected
        count = struct.unpack_from("<I", message, 1)[0]
        if difference or count <= self._received:
            return None
        self._received = count
        return message[5:]
