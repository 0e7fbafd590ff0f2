"""The range sensor as the bus sees it: pages of registers, and a processor that must be given its program."""

import hashlib
import math

from ..geometry import Floats
from .chip import Chip, read_padded
from .vl53l5cx_program import Program

_PAGE_SELECT = 0x7FFF
_PAGE_SIZE = 0x8000
_CONTROL_PAGE, _ACCESS_PAGE, _PROGRAM_PAGE = 0, 1, 2
_FIRMWARE_PAGES = {9: 0x8000, 10: 0x8000, 11: 0x5000}
_FIRMWARE_SHA256 = (
    "c60c61742a138934462e0c55187f085535e35e34804fb8b8e711ef7a9d1b5758",  # from ST's driver 1.1.1
    "fc5e0c9b712e483b516271f1ad5666398f2775b3fb53295c9569af4df8b0b0db",  # 1.3.0
)
_MCU_STATUS, _MCU_CODE, _CLOCK, _STOP_REQUEST, _ACCESS_STATUS = 0x06, 0x07, 0x09, 0x14, 0x21
_HALTED = 0x80


def _writes(script: str) -> list[tuple[int, int, int]]:
    """(page, register, value) for each `register=value`. `Pn` selects a page. All are hexadecimal."""
    writes, page = [], 0
    for word in script.split():
        if word.startswith("P"):
            page = int(word[1:], 16)
        else:
            register, value = word.split("=")
            writes.append((page, int(register, 16), int(value, 16)))
    return writes


_POWER = "101=00 102=00 10A=01 4002=01 4002=00 10A=03 103=01"
_UNLOCK = "P2 3=0D P0 C=01"
_REBOOT = _writes(f"A=03 C=01 {_POWER} C=00 F=43 F=40 A=01")
_WAKE = _writes(
    f"E=01 {_UNLOCK} {_POWER} 400F=00 21A=43 21A=03 21A=01 21A=00 219=00 21B=00 C=00 P1 20=07 20=06"
)
_RESTART = _writes(f"{_UNLOCK} 114=00 115=00 116=42 117=00 B=00 C=00 B=01")
_BOOT = _REBOOT + _WAKE + _RESTART


class VL53L5CX(Chip):
    """Does nothing until it has had ST's boot writes, in order, and ST's firmware, byte for byte.

    ST does not say what most of those writes do, so we ask for them all. Once booted, `Program`
    takes the commands and makes the frames.

    After the restart, register 6 reads 0 for `zeros_seconds` and then 1. One of ST's releases waits for
    the 0 and the other for the 1, so nobody knows how long that is. Unless told, it is too short to see.

    Not modelled: how long booting and commands take, the interrupt pin, sleep, and changing the address.
    """

    name = "VL53L5CX"
    zeros_seconds = 0.0

    def reset(self) -> None:
        self._page = self._pointer = self._boot_step = 0
        self._control = bytearray(_PAGE_SIZE)
        self._control[:2] = b"\xf0\x02"
        self._firmware = {page: bytearray(size) for page, size in _FIRMWARE_PAGES.items()}
        self._program: Program | None = None
        self._zeros_until = -math.inf

    @property
    def is_ranging(self) -> bool:
        return self._program is not None and self._program.is_ranging

    def see(self, depths: Floats) -> None:
        """Call 15 times a second with 64 depths in mm: infinite for no target, NaN for a failed zone."""
        if self._program:
            self._program.see(depths)

    def write(self, data: bytes) -> None:
        if len(data) < 2:
            return
        register = self._pointer = data[0] << 8 | data[1]
        values = data[2:]
        if not values:
            return
        if register == _PAGE_SELECT and len(values) == 1:
            self._page = values[0]
        elif self._page in self._firmware:
            self._upload(self._firmware[self._page], register, values)
        elif self._page == _PROGRAM_PAGE and self._program:
            self._program.write(register, values, clock_is_on=self._control[_CLOCK] == 0x05)
        else:
            for at, value in enumerate(values, register):
                self._store(at, value)

    def read(self, count: int) -> bytes:
        start = self._pointer
        self._pointer += count
        if start == _PAGE_SELECT:
            return bytes([self._page]).ljust(count, b"\0")
        if self._page == _PROGRAM_PAGE and self._program:
            return read_padded(self._program.memory, start, count)
        if self._page == _CONTROL_PAGE and (start != _MCU_STATUS or self.has_reached(self._zeros_until)):
            return read_padded(self._control, start, count)
        if (self._page, start) == (_ACCESS_PAGE, _ACCESS_STATUS) and self._boot_step >= len(_REBOOT) + 2:
            return b"\x10".ljust(count, b"\0")
        return bytes(count)

    def _upload(self, memory: bytearray, start: int, values: bytes) -> None:
        if self._boot_step == len(_REBOOT) + len(_WAKE) and start + len(values) <= len(memory):
            memory[start : start + len(values)] = values

    def _store(self, register: int, value: int) -> None:
        write = (self._page, register, value)
        if write == _BOOT[0]:
            self.reset()
        if self._boot_step < len(_BOOT) and write == _BOOT[self._boot_step]:
            self._boot_step += 1
            if self._boot_step == len(_REBOOT):
                self._control[_MCU_STATUS] = 1
            elif self._boot_step == len(_BOOT):
                self._run_firmware()
        elif write[:2] == (_CONTROL_PAGE, _CLOCK):
            self._control[_CLOCK] = value
        elif write[:2] == (_CONTROL_PAGE, _STOP_REQUEST) and self._program:
            self._control[_MCU_STATUS : _MCU_CODE + 1] = (_HALTED | 1, 0x84) if value else (1, 0)
            if value:
                self._program.is_ranging = False

    def _run_firmware(self) -> None:
        if hashlib.sha256(b"".join(self._firmware.values())).hexdigest() in _FIRMWARE_SHA256:
            self._program, self._zeros_until = Program(), self.clock.now + self.zeros_seconds
        else:
            self._control[_MCU_STATUS : _MCU_CODE + 1] = _HALTED, 0x42
