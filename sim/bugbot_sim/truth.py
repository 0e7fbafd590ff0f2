"""What a shared simulator tells whoever watches it: a `Moment`, and then its world as zipped JSON.

It is read in pieces, each from an offset, so any number can watch and the robot keeps nothing for them.
"""

import json
import math
import struct
import tomllib
import zlib
from functools import cached_property
from typing import NamedTuple

from .errors import WorldError
from .simulator import Simulator
from .world import World
from .world_file import MAX_FILE_BYTES, world_to_toml
from .world_table import world_from_table

_MOMENT = struct.Struct("<3fII")
MOMENT_SIZE = _MOMENT.size


class Moment(NamedTuple):
    x: float
    y: float
    heading: float
    world_size: int  # bytes
    world_checksum: int


class TruthReader:
    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator

    def read(self, offset: int, count: int) -> bytes:
        world, checksum = self._world
        if offset:
            return world[max(offset - MOMENT_SIZE, 0) :][:count]
        return _MOMENT.pack(*self._simulator.pose, len(world), checksum)

    @cached_property
    def _world(self) -> tuple[bytes, int]:
        world = self._simulator.world
        packed = zlib.compress(json.dumps([world.name, tomllib.loads(world_to_toml(world))]).encode())
        return packed, zlib.crc32(packed)


def unpack_moment(data: bytes) -> Moment | None:
    """None if it makes no sense, here and below."""
    moment = Moment(*_MOMENT.unpack(data)) if len(data) == MOMENT_SIZE else None
    return moment if moment and math.isfinite(sum(moment)) and moment.world_size <= MAX_FILE_BYTES else None


def unpack_world(data: bytes) -> World | None:
    try:
        name, table = json.loads(zlib.decompressobj().decompress(data, 2 * MAX_FILE_BYTES))
        return world_from_table(dict(table), str(name))
    except (zlib.error, WorldError, ValueError, TypeError, RecursionError):
        return None
