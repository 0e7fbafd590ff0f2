"""ST's VL53L5CX range sensor: 8x8 depths, 15 times a second.

The chip has no program of its own, so each start uploads 84 KB. ST does not document the registers
that this takes. They have no names here either, and a test compares our writes with those of ST's driver.
"""

import struct

from .. import ticks
from ..dimensions import FRAME_RATE
from . import const
from . import vl53l5cx_data as data
from .chip import CHUNK, NEXT_TICK, POWER_UP_MS, Bus, Chip, ChipError, check_blob
from .vl53l5cx_frame import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .chip import Bytes, Steps

_BLOB_SIZES = {"firmware": 86016, "configuration": 972, "xtalk": 776, "nvm_command": 40}

_PAGE = const(0x7FFF)
_COMMAND_STATUS = const(0x2C00)
_ANSWER = const(0x2C04)
_COMMAND_END = const(0x3000)  # every command is written so that it ends here
_NVM_SIZE = const(492)

# Each of these is register, value, register, value and so on.
_POWER = (0x101, 0, 0x102, 0, 0x10A, 1, 0x4002, 1, 0x4002, 0, 0x10A, 3, 0x103, 1)
_ANALOGUE = (0x400F, 0, 0x21A, 0x43, 0x21A, 3, 0x21A, 1, 0x21A, 0, 0x219, 0, 0x21B, 0)
_WAKE = (_PAGE, 0, 0x0C, 0, _PAGE, 1, 0x20, 7, 0x20, 6)
_RESTART = (_PAGE, 0, 0x114, 0, 0x115, 0, 0x116, 0x42, 0x117, 0, 0x0B, 0, 0x0C, 0, 0x0B, 1)

_RUNNING = const(0x01)
_HALTED = const(0x80)

_RESTART_MS = const(500)
_POLL_MS = const(10)
_POLLS = const(200)
_QUIET_MS = const(40)  # no need to ask for another frame this soon after one
_STALLED_MS = const(500)
_GIVE_UP_MS = const(3000)  # starting afresh takes seconds, so first see whether it comes back


class VL53L5CX(Chip):
    name = "VL53L5CX"
    register_bits = 16

    def __init__(self, bus: Bus, blob_folder: str) -> None:
        super().__init__(bus, 0x29)
        self.frame = Frame()
        self.has_news = False  # set when `frame` is refilled; its reader clears it
        self._blob_prefix = blob_folder + "vl53l5cx_"
        self._chunk = bytearray(CHUNK)
        self._word = bytearray(4)

    def run(self) -> "Steps":
        yield POWER_UP_MS
        self.write_byte(_PAGE, 0)
        self.identify(self.read_byte(0) == 0xF0 and self.read_byte(1) == 0x02)
        self.write_byte(_PAGE, 2)
        for blob, size in _BLOB_SIZES.items():
            check_blob(self._path(blob), size)
        yield from self._reboot()
        yield from self._upload_firmware()
        yield from self._configure()
        yield from self._start_ranging()
        yield from self._follow_frames()

    def _reboot(self) -> "Steps":
        yield from self._poke((_PAGE, 0, 0x09, 4, 0x0F, 0x40, 0x0A, 3))
        self.read_byte(_PAGE)
        yield from self._poke((0x0C, 1) + _POWER + (0x0C, 0, 0x0F, 0x43))
        yield 1
        yield from self._poke((0x0F, 0x40, 0x0A, 1))
        yield 100
        self.write_byte(_PAGE, 0)
        yield from self._await_register(0x06, 0xFF, 1)
        self.write_byte(0x0E, 1)
        yield from self._unlock()
        yield from self._poke((_PAGE, 0) + _POWER + _ANALOGUE + _WAKE)

    def _unlock(self) -> "Steps":
        yield from self._poke((_PAGE, 2, 0x03, 0x0D, _PAGE, 1))
        yield from self._await_register(0x21, 0x10, 0x10)
        yield from self._poke((_PAGE, 0, 0x0C, 1))

    def _upload_firmware(self) -> "Steps":
        with open(self._path("firmware"), "rb") as file:
            for page, size in ((9, 0x8000), (10, 0x8000), (11, 0x5000)):
                self.write_byte(_PAGE, page)
                for address in range(0, size, CHUNK):
                    file.readinto(self._chunk)
                    yield from self.in_turn(self.write, address, self._chunk)
        self.write_byte(_PAGE, 1)
        yield from self._unlock()
        yield from self._poke(_RESTART)
        # One of ST's drivers waits for a 0 here, which may pass too quickly to see. So 0 or 1 will do.
        restarted_at = self.now
        while ticks.since(self.now, restarted_at) < _RESTART_MS:
            status = self.read_byte(0x06)
            if status & _HALTED:
                raise ChipError("failed")
            if status & _RUNNING:
                break
            yield _POLL_MS
        self.write_byte(_PAGE, 2)

    def _configure(self) -> "Steps":
        yield from self._command(self._load("nvm_command"), 0, 2)
        nvm = bytearray(_NVM_SIZE)  # the calibration from the factory
        for start in range(0, _NVM_SIZE, CHUNK):
            yield from self.in_turn(self.read_into, _ANSWER + start, memoryview(nvm)[start : start + CHUNK])
        # The chip wakes in 4x4. ST's driver calibrates it that way first, so we do too.
        yield from self._command(data.offsets_command(data.offsets_in_4x4(nvm)))
        yield from self._command(data.crosstalk_in_4x4(self._load("xtalk")))
        yield from self._command(self._load("configuration"))
        yield from self._set(0xCF78, b"\x01\x00\x01\x00")  # one target in each zone
        yield from self._set(0xCD5C, b"\x01\x00\x00\x00")

        yield from self._alter(0xAD38, 16, {4: 16, 6: 16, 9: 1})  # 8x8, in two parts
        yield from self._alter(0x5450, 8, {0: 8, 1: 8, 4: 4, 5: 4})
        yield from self._command(data.offsets_command(nvm))
        yield from self._command(self._load("xtalk"))
        yield from self._alter(0x5458, 4, {1: FRAME_RATE})
        yield from self._alter(0xAD30, 8, {1: 1, 3: 3})  # continuous mode, which sees furthest
        yield from self._set(0xCD5C, bytes(4))
        yield from self._alter(0xAE64, 4, {0: 1})  # the closest target, not the brightest

    def _start_ranging(self) -> "Steps":
        yield from self._set(0xCD78, struct.pack("<12I", *data.OUTPUTS))
        yield from self._set(0xCD60, struct.pack("<2I", data.FRAME_SIZE, len(data.OUTPUTS) + 1))
        yield from self._set(0xCD68, struct.pack("<4I", data.ENABLED_OUTPUTS, 0, 0, 0xC0000000))
        yield from self._poke((_PAGE, 0, 0x09, 5, _PAGE, 2))
        yield from self._command(b"\x00\x03\x00\x00")

    def _follow_frames(self) -> "Steps":
        count, frame_at = 0xFF, self.now
        while True:
            yield NEXT_TICK
            silence = ticks.since(self.now, frame_at)
            if silence < _QUIET_MS:
                continue
            self.read_into(0, self._word)
            if data.announces_frame(self._word) and self._word[0] != count:
                yield from self.in_turn(self.read_into, 0, self.frame.raw)
                count = self.frame.raw[0]
                # If the count has moved on, the next frame came during the read, and this is part of each.
                self.read_into(0, self._word)
                if self._word[0] == count and self.frame.find_blocks():
                    self.state, self.has_news, frame_at = "ok", True, self.now
                    continue
            if silence >= _GIVE_UP_MS:
                raise ChipError("stalled")
            if silence >= _STALLED_MS and self.state == "ok":
                self.state = "stalled"

    def _poke(self, pairs: "tuple[int, ...]") -> "Steps":
        while not self.bus.has_room(3 * len(pairs)):
            yield NEXT_TICK
        for index in range(0, len(pairs), 2):
            self.write_byte(pairs[index], pairs[index + 1])

    def _await_register(self, register: int, mask: int, wanted: int) -> "Steps":
        for _ in range(_POLLS):
            value = self.read_byte(register)
            yield _POLL_MS
            if value & mask == wanted:
                return
        raise ChipError("failed")

    def _command(self, command: "Bytes", status_byte: int = 1, done: int = 3) -> "Steps":
        """Send a command, and wait until that byte of the status says it is done."""
        address = _COMMAND_END - len(command)
        for start in range(0, len(command), CHUNK):
            yield from self.in_turn(self.write, address + start, memoryview(command)[start : start + CHUNK])
        for _ in range(_POLLS):
            yield _POLL_MS
            self.read_into(_COMMAND_STATUS, self._word)
            if self._word[2] >= 0x7F:
                break
            if self._word[status_byte] == done:
                return
        raise ChipError("failed")

    def _set(self, index: int, value: "Bytes") -> "Steps":
        yield from self._command(data.write_command(index, value))

    def _alter(self, index: int, size: int, changes: "dict[int, int]") -> "Steps":
        """Change some bytes of one of the chip's settings, and keep the rest."""
        yield from self._command(data.read_command(index, size))
        answer = bytearray(size + 12)
        self.read_into(_ANSWER, answer)
        value = data.swapped(answer)[4 : 4 + size]
        for position, byte in changes.items():
            value[position] = byte
        yield from self._set(index, value)

    def _path(self, blob: str) -> str:
        return self._blob_prefix + blob + ".bin"

    def _load(self, blob: str) -> bytes:
        with open(self._path(blob), "rb") as file:
            return file.read()
