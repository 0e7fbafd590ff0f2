"""What the two virtual microcontrollers share: pins, a clock, a watchdog, USB buffers and resetting."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from bugbot.errors import BugBotError
from bugbot.links.sim import open_simulator
from bugbot_firmware import ticks
from bugbot_sim.chips.board import VirtualBoard
from bugbot_sim.truth import TruthReader

INPUT_BUFFER = 260  # bytes, as on the chip. The rest waits in the laptop.
_UART_BUFFER, _UART_BYTES_A_SECOND = 128, 11_520
_SYSTEM_TICK = 0.01  # seconds; a write that waits for the UART looks again only this often
BOOT_TEXT = b"\xff\x00rst:0x1\r\n"


def build_board(world: str, board: str, faults: Sequence[str], seed: int | None) -> VirtualBoard:
    """A circuit board in a world. Either may be the user's mistake."""
    simulator = open_simulator(world, seed)
    try:
        return VirtualBoard(simulator, board, faults)
    except ValueError as error:
        raise BugBotError(str(error)) from None


class DeepSleep(BaseException):
    """Ends the firmware where it stands."""


class Wires:
    """All that `machine` can reach, from one hard reset to the next."""

    def __init__(self, board: VirtualBoard, first_tick: int) -> None:
        self._board = board
        self._first_tick = first_tick
        self._started_at = board.simulator.now
        self.reset_at = math.inf
        self.wifi_back_at = 0.0
        self.waking_pin: int | None = None  # set during a deep sleep
        self.set_pin, self.get_pin, self.set_pwm = board.set_pin, board.get_pin, board.set_pwm
        self.read_microvolts, self.read_raw = board.read_microvolts, board.read_raw
        self.bitstream = board.bitstream
        self.read_truth = TruthReader(board.simulator).read
        self._uart_empty_at = 0.0

    def i2c_transfer(self, sda: int, scl: int, address: int, count: int, data: bytes) -> bytes:
        """Write `data`, then read `count` bytes."""
        if data or not count:
            self._board.i2c_write(sda, scl, address, data)
        return self._board.i2c_read(sda, scl, address, count) if count else b""

    def ticks_ms(self) -> int:
        return ticks.later(self._first_tick, round((self._board.simulator.now - self._started_at) * 1000))

    def copy_to_uart(self, count: int) -> None:
        """The P4's build sends all output to an unused UART before USB, and waits for room there."""
        if self._board.name == "p4":
            now = self._board.simulator.now
            self._uart_empty_at = max(now, self._uart_empty_at) + count / _UART_BYTES_A_SECOND
            fits_at = self._uart_empty_at - _UART_BUFFER / _UART_BYTES_A_SECOND
            if fits_at > now + 1e-9:
                self._board.pass_time(math.ceil(fits_at / _SYSTEM_TICK) * _SYSTEM_TICK - now)

    def wifi_in_reach(self) -> bool:
        return self._board.simulator.now >= self.wifi_back_at

    def feed_watchdog(self, milliseconds: int) -> None:
        self.reset_at = self._board.simulator.now + milliseconds / 1000

    def reset(self) -> None:
        self.reset_at = self._board.simulator.now

    def deep_sleep(self, waking_pin: int) -> NoReturn:
        self.waking_pin, self.reset_at = waking_pin, math.inf
        raise DeepSleep


class Microcontroller(ABC):
    """Runs the firmware in `flash`. Time passes only in `run_until`. USB is `receive` and `sent`."""

    def __init__(self, board: VirtualBoard, flash: Path, first_tick: int = 0) -> None:
        self.board, self.simulator, self.flash = board, board.simulator, flash
        self.sent = bytearray()  # whoever passes these bytes on removes them
        self.boot_seconds = 0.0  # of silence after a hard reset
        self.wake_at = math.inf  # when the firmware's sleep ends
        self.in_repl = False  # whether main.py has ended
        self.lock_step = True  # whether the clock waits for the firmware to finish its work
        self.wires = Wires(board, first_tick)
        self._boot_at = math.inf

    @property
    def booting(self) -> bool:
        """Whether it is silent and deaf, after a hard reset."""
        return self._boot_at < math.inf

    @property
    def asleep(self) -> bool:
        """Whether it is in a deep sleep, which only a pin can end."""
        return self.wires.waking_pin is not None

    @property
    def resetting(self) -> bool:
        return self.wires.reset_at <= self.simulator.now

    @property
    def next_event_at(self) -> float:
        return min(self.wake_at, self._boot_at, self.wires.reset_at)

    def run_until(self, time: float) -> None:
        self.settle()
        if self.wires.waking_pin is not None and self.board.get_pin(self.wires.waking_pin):
            self.reset()
        while (event_at := self.next_event_at) <= time:
            self.simulator.run_until(event_at, self.board.on_frame)
            if event_at == self.wires.reset_at:
                self.reset()
            elif event_at == self._boot_at:
                self._boot_at = math.inf
                self._start()
            else:
                self._wake()
            self.settle()
        self.simulator.run_until(time, self.board.on_frame)

    def reset(self) -> None:
        """A hard reset. The other chips do not notice it, so the motors keep running."""
        self.close()
        self.board.stop_pwm()
        self.sent += BOOT_TEXT
        self.wires = Wires(self.board, 0)
        self.wake_at, self._boot_at = math.inf, self.simulator.now + self.boot_seconds

    def settle(self) -> None:  # noqa: B027
        """In lock-step, wait until a firmware that runs in another process has done its work."""

    def asks(self) -> list[int]:
        """The descriptors to watch in real time. When any is readable, pass it to `serve`."""
        return []

    def serve(self, ready: Sequence[int]) -> None:  # noqa: B027
        """Answer a firmware that runs in another process."""

    @abstractmethod
    def room(self) -> int:
        """How many bytes `receive` can take now."""

    @abstractmethod
    def receive(self, data: bytes) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Stop the firmware dead."""

    @abstractmethod
    def _start(self) -> None: ...

    @abstractmethod
    def _wake(self) -> None:
        """End the firmware's sleep, and move `wake_at` on."""
