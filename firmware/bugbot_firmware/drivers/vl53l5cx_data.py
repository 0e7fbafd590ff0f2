"""The bytes that go to and from the VL53L5CX, with no I/O.

Everything travels as big-endian 32-bit words. With every four bytes reversed, it is ordinary
little-endian data. It comes in blocks, each after a header word: index, size and type in 16, 12 and 4 bits.
"""

import struct

from ..dimensions import ZONES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Bytes

# The header of each block that a frame could hold. All twelve would take too long at 100 kHz.
OUTPUTS = (
    0x0000000D, 0x54B400C0, 0x54C00040, 0x54D00104, 0x55D00404, 0xCF7C0401,
    0xCFBC0404, 0xD2BC0402, 0xD33C0402, 0xD43C0401, 0xD47C0401, 0xCC5008C0,
)  # fmt: skip
ENABLED_OUTPUTS = 0x527  # the three that are always on; targets found, depth and status
FRAME_SIZE = 316

_END_OF_LIST = b"\x00\x00\x00\x0f"


def announces_frame(word: "Bytes") -> bool:
    """Whether the chip's first four bytes are those of a frame. The very first counts the frames."""
    return word[0] != 0xFF and word[1] == 5 and word[2] & 5 == 5 and word[3] & 0x10 != 0


def swapped(data: "Bytes") -> bytearray:
    return bytearray(data[at ^ 3] for at in range(len(data)))


def read_command(index: int, size: int) -> bytes:
    return struct.pack(">HH", index, size << 4) + _END_OF_LIST + b"\x00\x02\x00\x08"


def write_command(index: int, value: "Bytes") -> bytes:
    header = struct.pack(">HH", index, len(value) << 4)
    return header + bytes(swapped(value)) + _END_OF_LIST + struct.pack(">BBH", 5, 1, len(value) + 8)


def offsets_command(nvm: "Bytes") -> bytes:
    return bytes(nvm[8:488]) + _END_OF_LIST + b"\x03\x01\x01\xe4"


def offsets_in_4x4(nvm: "Bytes") -> bytearray:
    plain = swapped(nvm)
    _shrink_grid(plain, 0x3C, "<64I")
    _shrink_grid(plain, 0x140, "<64h")
    offsets = swapped(plain)
    offsets[0x10:0x18] = b"\x0f\x04\x04\x00\x08\x10\x10\x07"
    return offsets


def crosstalk_in_4x4(blob: "Bytes") -> bytearray:
    plain = swapped(blob)
    _shrink_grid(plain, 0x34, "<64I")
    crosstalk = swapped(plain)
    crosstalk[0x08:0x10] = b"\x0f\x04\x04\x17\x08\x10\x10\x07"
    crosstalk[0x20:0x28] = b"\x00\x78\x00\x08\x00\x00\x00\x08"
    crosstalk[0x134:0x138] = b"\xa0\xfc\x01\x00"
    crosstalk[0x78:0x7C] = bytes(4)
    return crosstalk


def _shrink_grid(plain: bytearray, at: int, layout: str) -> None:
    """Replace an 8x8 grid with the 16 means of its 2x2 cells, and then zeros."""
    grid = struct.unpack_from(layout, plain, at)
    means = [0] * ZONES
    for cell in range(16):
        corner = 16 * (cell // 4) + 2 * (cell % 4)
        total = grid[corner] + grid[corner + 1] + grid[corner + 8] + grid[corner + 9]
        # As C does it: a negative mean rounds towards zero, and a sum wraps at 32 bits.
        means[cell] = -(-total // 4) if total < 0 else (total & 0xFFFFFFFF) // 4
    struct.pack_into(layout, plain, at, *means)
