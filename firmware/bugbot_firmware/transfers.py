"""Things too large for one message, such as settings, sent to the robot a piece at a time.

Any piece may be sent twice, as the laptop repeats whatever goes unanswered.
"""

from binascii import crc32

LARGEST_UPLOAD = 32_000


class Upload:
    """Gathers the pieces of one thing on its way to the robot."""

    def __init__(self) -> None:
        self._data = bytearray()

    def add(self, offset: int, size: int, checksum: int, piece: bytes) -> "bytes | None":
        """Returns the whole thing once the last piece is in. Raises ValueError if it does not add up."""
        if size > LARGEST_UPLOAD:
            raise ValueError("it is too large")
        if offset == 0:
            self._data = bytearray()
        if offset == len(self._data) and offset + len(piece) <= size:
            self._data.extend(piece)
        if offset + len(piece) != len(self._data):
            raise ValueError("a piece is missing")
        if len(self._data) < size:
            return None
        if crc32(self._data) != checksum:
            raise ValueError("it arrived damaged")
        return bytes(self._data)
