"""A simulated robot's world and true pose, whether its simulator is in this process or shared by another."""

from __future__ import annotations

import zlib
from typing import TYPE_CHECKING, NamedTuple

from bugbot.connection import Connection
from bugbot_firmware import messages

if TYPE_CHECKING:
    from bugbot_sim.world import World


class Truth(NamedTuple):
    world: World
    pose: tuple[float, float, float]


class TruthAsker:
    """It fetches a world once, and again only if the simulator has been started with another."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._world: World | None = None
        self._checksum: int | None = None

    def ask(self) -> Truth | None:
        if simulator := self._connection.simulator:
            return Truth(simulator.world, simulator.pose)
        if not self._connection.can("truth"):
            return None
        from bugbot_sim import truth  # which needs numpy

        moment = truth.unpack_moment(self._read(0, truth.MOMENT_SIZE))
        if moment and moment.world_checksum != self._checksum:
            data = self._read(truth.MOMENT_SIZE, moment.world_size)
            self._world = truth.unpack_world(data) if zlib.crc32(data) == moment.world_checksum else None
            self._checksum = moment.world_checksum
        return Truth(self._world, moment[:3]) if moment and self._world else None

    def _read(self, offset: int, size: int) -> bytes:
        data = bytearray()
        while len(data) < size:
            wanted = min(size - len(data), self._connection.piece)
            _, piece = self._connection.request(messages.TRUTH, offset + len(data), wanted)
            if not piece:
                break
            data += piece
        return bytes(data)
