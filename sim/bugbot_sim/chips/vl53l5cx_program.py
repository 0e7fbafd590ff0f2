"""What ST's firmware does once it runs inside the range sensor: take commands and make frames."""

import struct

import numpy as np

from bugbot_firmware.dimensions import FRAME_RATE, GRID_SIDE, ZONES

from ..geometry import Floats

_ANSWER, _COMMAND_END = 0x2C00, 0x3000
_WRITE, _READ, _START = 1, 2, 3
_END_OF_LIST = 0x0000000F

# Indices of settings and outputs.
_FRAME_SIZE_ECHO, _ZONE_LAYOUT, _RATE, _METADATA = 0x5448, 0x5450, 0x5458, 0x54B4
_SIGNAL_OFFSETS, _CROSSTALK, _BINNING = 0x9E38, 0x9FD8, 0xAD38
_SINGLE_RANGE, _FRAME_SIZE, _ENABLES, _OUTPUTS, _PIPE = 0xCD5C, 0xCD60, 0xCD68, 0xCD78, 0xCF78
_TARGETS, _DISTANCES, _STATUSES = 0xCF7C, 0xD33C, 0xD47C
_LAST_DEFAULT = 0xB668
_NEEDED_TO_START = {_SIGNAL_OFFSETS, _CROSSTALK, _LAST_DEFAULT, _PIPE, _SINGLE_RANGE, _OUTPUTS, _ENABLES}

_INCONSISTENT, _VALID, _NO_WRAP_CHECK = 4, 5, 6
_FAILED_ZONE_MM = 250
_TEMPERATURE = 30
_ZONES_IN_4X4 = np.arange(ZONES).reshape(GRID_SIDE, GRID_SIDE)[::2, ::2].ravel()

# A made-up factory calibration. It differs in every zone, so a driver that garbles it is found out.
_FACTORY_OFFSETS = struct.pack(
    "<64I64h",
    *(9000 + zone * zone * 7 for zone in range(ZONES)),
    *(zone * 37 % 101 - 60 for zone in range(ZONES)),
)


def _swap(data: bytes | bytearray) -> bytes:
    """Between the bus's big-endian words and ordinary little-endian data, either way."""
    return np.frombuffer(data, "<u4").byteswap().tobytes()


def _index_and_length(header: int) -> tuple[int, int]:
    size, kind = header >> 4 & 0xFFF, header & 0xF
    return header >> 16, size * kind if 1 <= kind <= 12 else size


class Program:
    """Refuses a malformed command, a change while ranging, and a start that lacks any of its set-up.

    A real chip might start anyway and give wrong distances. The first frame has status 6. A zone with
    no target keeps its last distance and status, so only its count of targets tells: the worst case.

    Not modelled: ambient light, signal, sigma, reflectance and motion (all zero); the limits of
    reach and the 20 mm minimum; several targets; the effect of calibration, ranging mode, integration
    time and sharpener; rates above 15 Hz. 4x4 takes every other zone. A frame replaces the last all at once.
    """

    def __init__(self) -> None:
        self.memory = bytearray(_COMMAND_END)  # as the bus sees it: the frame, the answer and the command
        self.memory[0] = 0xFF
        self.is_ranging = False
        self._items = bytearray(0x10000)  # every setting and output, at its index
        self._items[_SIGNAL_OFFSETS : _SIGNAL_OFFSETS + len(_FACTORY_OFFSETS)] = _FACTORY_OFFSETS
        self._items[_METADATA + 8] = _TEMPERATURE
        self._written: set[int] = set()
        self._headers: list[int] = []
        self._frames = self._time_owed = 0
        self._targets = np.frombuffer(self._items, "u1", ZONES, _TARGETS)
        self._distances = np.frombuffer(self._items, "<i2", ZONES, _DISTANCES)
        self._statuses = np.frombuffer(self._items, "u1", ZONES, _STATUSES)

    def write(self, start: int, values: bytes, clock_is_on: bool) -> None:
        end = start + len(values)
        if start < _ANSWER or end > _COMMAND_END:
            return
        self.memory[start:end] = values
        if end == _COMMAND_END:
            tag, operation, length = struct.unpack(">BBH", self.memory[-4:])
            try:
                self._obey(operation, length, clock_is_on)
                answer = (tag, 0x03, 0x00, 0x00)
            except (ValueError, struct.error):
                answer = (0x00, 0x00, 0x7F, 0x00)
            self.memory[_ANSWER : _ANSWER + 4] = answer

    def see(self, depths: Floats) -> None:
        self._time_owed += self._items[_RATE + 1]
        if not self.is_ranging or self._time_owed < FRAME_RATE:
            return
        self._time_owed %= FRAME_RATE
        if self._side() != GRID_SIDE:
            depths = np.resize(depths[_ZONES_IN_4X4], ZONES)
        measured, failed = np.isfinite(depths), np.isnan(depths)
        self._targets[:] = measured | failed
        self._distances[measured] = depths[measured] * 4 + 0.5
        self._statuses[measured] = _VALID if self._frames else _NO_WRAP_CHECK
        self._distances[failed], self._statuses[failed] = _FAILED_ZONE_MM * 4, _INCONSISTENT
        frame = bytes([self._frames % 255, 0x05, 0x05, 0x10]) + bytes(8) + self._blocks(self._headers)
        self.memory[: len(frame)] = frame
        self._frames += 1

    def _obey(self, operation: int, length: int, clock_is_on: bool) -> None:
        """Raises ValueError or struct.error to refuse."""
        if length > _COMMAND_END - _ANSWER - 4:
            raise ValueError("too long")
        body = _swap(self.memory[-4 - length : -4])
        if operation == _READ:
            *headers, last = struct.unpack(f"<{length // 4}I", body)
            answer = self._blocks(headers)
            if last != _END_OF_LIST or len(answer) > _COMMAND_END - _ANSWER - 4:
                raise ValueError("not a list that can be read")
            self.memory[_ANSWER + 4 : _ANSWER + 4 + len(answer)] = answer
        elif operation == _WRITE and not self.is_ranging:
            self._store(body)
        elif operation == _START and clock_is_on:
            self._start()
        else:
            raise ValueError("not now")

    def _blocks(self, headers: list[int]) -> bytes:
        data = bytearray()
        for header in headers:
            index, length = _index_and_length(header)
            data += header.to_bytes(4, "little") + self._items[index : index + length]
        return _swap(data + _END_OF_LIST.to_bytes(4, "little"))

    def _store(self, body: bytes) -> None:
        at = 0
        while (header := struct.unpack_from("<I", body, at)[0]) != _END_OF_LIST:
            index, length = _index_and_length(header)
            if at + 4 + length > len(body) or index + length > len(self._items):
                raise ValueError("the block does not fit")
            self._items[index : index + length] = body[at + 4 : at + 4 + length]
            self._written.add(index)
            at += 4 + length

    def _start(self) -> None:
        items = self._items
        frame_size, _, enables = struct.unpack_from("<3I", items, _FRAME_SIZE)
        outputs = struct.unpack_from("<12I", items, _OUTPUTS)
        headers = [header for bit, header in enumerate(outputs) if enables >> bit & 1]
        if not self._written >= _NEEDED_TO_START or enables & 7 != 7 or not items[_RATE + 1]:
            raise ValueError("not set up")
        if frame_size != 20 + sum(4 + _index_and_length(header)[1] for header in headers):
            raise ValueError("the frame size is wrong")
        if len(self._blocks(headers)) > _ANSWER - 16:
            raise ValueError("the frame does not fit")
        if self._side() == GRID_SIDE and not self._is_set_up_for_8x8():
            raise ValueError("only partly switched to 8x8")
        struct.pack_into("<H", items, _FRAME_SIZE_ECHO, frame_size)
        self._headers, self._frames, self._time_owed, self.is_ranging = headers, 0, 0, True
        self.memory[:4] = b"\xff\0\0\0"

    def _side(self) -> int:
        return self._items[_ZONE_LAYOUT]

    def _is_set_up_for_8x8(self) -> bool:
        items = self._items
        return (
            [items[_ZONE_LAYOUT + at] for at in (1, 4, 5)] == [8, 4, 4]
            and [items[_BINNING + at] for at in (4, 6, 9)] == [16, 16, 1]
            and items.startswith(_FACTORY_OFFSETS, _SIGNAL_OFFSETS)
            and items[_CROSSTALK + 5] == GRID_SIDE
            and items[_RATE + 1] <= FRAME_RATE
        )
