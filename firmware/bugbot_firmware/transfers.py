"""Things too large for one message, such as settings, sent to the robot a piece at a time.

Any piece may be sent twice, as the laptop repeats whatever goes unanswered.
"""

from binascii import crc32

LARGEST_UPLOAD = 32_000


class Upload:
    """Gathers the pieces of one thing on its way to the robot."""

    def __init__(self) -> None:
        self._data = bytearray()
        self._received = 0

    def add(self, offset: int, size: int, checksum: int, piece: bytes) -> "bytearray | None":
        """Returns the whole thing once the last piece is in. Raises ValueError if it does not add up."""
        if size > LARGEST_UPLOAD:
            raise ValueError("it is too large")
        if offset == 0:
            self._data = bytearray()  # so that the old one is out of the way
            self._data, self._received = bytearray(size), 0  # growing or copying it would take twice the room
        end = offset + len(piece)
        if offset == self._received and end <= len(self._data):
            self._data[offset:end], self._received = piece, end
        if end != self._received or size != len(self._data):
            raise ValueError("a piece is missing")
        if end < size:
            return None
        if crc32(self._data) != checksum:
            raise ValueError("it arrived damaged")
        return self._data
