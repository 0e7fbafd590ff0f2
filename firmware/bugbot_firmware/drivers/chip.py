"""What every chip on the I2C bus shares: retries, a share of the bus, and a life that never blocks.

A driver's `run` is a generator. It reads like a program with sleeps in it, but `yield 10` hands the
processor back to the control loop for at least 10 ms, and `yield NEXT_TICK` until its next round.
"""

import os

from .. import ticks
from . import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any, TypeAlias

    Steps: TypeAlias = Iterator[int]
    Bytes: TypeAlias = bytes | bytearray | memoryview

NEXT_TICK = 0
CHUNK = 256  # MicroPython's I2C timeout covers a whole transfer, so long ones go in pieces
POWER_UP_MS = 15

_TICK_SHARE_MS = const(33)
_CLOCKS_PER_BYTE = const(9)
_ADDRESSING = const(4)  # at most: the chip's address twice, and a register number of two bytes
_ATTEMPTS = const(4)
_SHORT = const(32)  # bytes; a longer transfer that fails is not repeated within the same tick
_RESTART_MS = const(1000)


class ChipError(Exception):
    """Its one argument is the state to report, such as "no blob"."""


class Bus:
    """Counts the bytes of this tick, so that long transfers can wait and the deadman need not."""

    def __init__(self, i2c: "Any", frequency: int) -> None:
        self.i2c = i2c
        self._share = frequency * _TICK_SHARE_MS // (1000 * _CLOCKS_PER_BYTE)
        self.spent = 0

    def begin_tick(self) -> None:
        self.spent = 0

    def has_room(self, count: int) -> bool:
        return self.spent + count + _ADDRESSING <= self._share


class Chip:
    """A chip that fails keeps that `state` while it is started afresh, until it works again."""

    name = "chip"
    register_bits = 8

    def __init__(self, bus: Bus, address: int) -> None:
        self.bus = bus
        self.address = address
        self.state = "starting"
        self.retries = 0
        self.now = 0
        self._steps: Steps | None = None
        self._found = False
        self._answering = True
        self._wait_ms = 0
        self._waiting_since: int | None = None
        self._byte = bytearray(1)

    def run(self) -> "Steps":
        """Start the chip, set `state` to "ok", and then look after it for ever."""
        raise NotImplementedError

    @property
    def broken(self) -> bool:
        return self.state != "ok" and self.state != "starting"

    def advance(self, now: int) -> None:
        """Do whatever is due. Call on every tick."""
        self.now = now
        if self._wait_ms:
            # Counted from the tick after the yield, as nobody knows how late in its own tick that came.
            if self._waiting_since is None:
                self._waiting_since = now
            if ticks.since(now, self._waiting_since) <= self._wait_ms:
                return
        try:
            if self._steps is None:
                self._found = False
                self._steps = self.run()
            self._wait_ms, self._waiting_since = next(self._steps), None
        except ChipError as error:
            self.fail(error.args[0])
        except MemoryError:
            self.fail("no memory")
        except OSError:
            self.fail("failed" if self._found else "no chip")

    def fail(self, state: str) -> None:
        self.state = state
        self._steps = None
        self._wait_ms, self._waiting_since = _RESTART_MS, None

    def identify(self, is_ours: bool) -> None:
        """Call with whether the chip at our address gave the right identity."""
        if not is_ours:
            raise ChipError("no chip")
        self._found = True

    def write(self, register: int, data: "Bytes") -> None:
        self._transfer(self.bus.i2c.writeto_mem, register, data)

    def read_into(self, register: int, buffer: "Bytes") -> None:
        self._transfer(self.bus.i2c.readfrom_mem_into, register, buffer)

    def write_byte(self, register: int, value: int) -> None:
        self._byte[0] = value
        self.write(register, self._byte)

    def read_byte(self, register: int) -> int:
        self.read_into(register, self._byte)
        return self._byte[0]

    def in_turn(self, transfer: "Callable[[int, Bytes], None]", register: int, data: "Bytes") -> "Steps":
        """Make a long transfer once this tick has room for it. If it fails, try on the next."""
        for attempt in range(1, _ATTEMPTS + 1):
            while not self.bus.has_room(len(data)):
                yield NEXT_TICK
            try:
                transfer(register, data)
                return
            except OSError:
                if attempt == _ATTEMPTS:
                    raise
            self.retries += 1
            yield NEXT_TICK

    def _transfer(self, method: "Any", register: int, data: "Bytes") -> None:
        attempt = 0
        while True:
            self.bus.spent += len(data) + _ADDRESSING
            try:
                method(self.address, register, data, addrsize=self.register_bits)
                self._answering = True
                self.retries += attempt
                return
            except OSError:
                attempt += 1
                # Each failure can cost a whole timeout, so a chip that has gone quiet gets only one try.
                if attempt == _ATTEMPTS or not self._answering or len(data) > _SHORT:
                    self._answering = False
                    raise


def check_blob(path: str, size: int) -> None:
    """A blob is a file of the chip maker's that the chip needs after every power-up."""
    try:
        whole = os.stat(path)[6] == size
    except OSError:
        whole = False
    if not whole:
        raise ChipError("no blob")
