"""Real MicroPython, in a process of its own, running the files in a flash folder. Not for Windows."""

import math
import os
import select
import shutil
import struct
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from pathlib import Path

from bugbot.errors import BugBotError
from bugbot_firmware.power import I2C_HERTZ
from bugbot_sim.chips.board import VirtualBoard

from .flash import flash_folder
from .lock_step import LockStepLink
from .microcontroller import INPUT_BUFFER, DeepSleep, Microcontroller, build_board
from .on_chip import calls
from .terminal import Terminal, read_waiting

_REQUEST, _REPLY = struct.Struct(calls.REQUEST), struct.Struct(calls.REPLY)
_IN_CHECKOUT = Path(__file__).parents[3] / ".tools/micropython/bin/micropython"
_RAW_PROMPT = b"raw REPL; CTRL-B to exit"
_PATIENCE_SECONDS = 30.0
_REPL_SECONDS = 0.01
_HEAP = 2_000_000  # bytes; the boards have several times that in their PSRAM
_STAND_IN_HEAP = 48_000  # more than our `machine` takes
_MOST_UNSENT = 4096  # bytes. With more than this waiting, the interpreter's writes are left to block.


def find_micropython() -> str:
    """The interpreter to use. Raises BugBotError, saying how to get one, if there is none."""
    chosen = os.environ.get("BUGBOT_MICROPYTHON")
    found = shutil.which(chosen) if chosen else shutil.which(_IN_CHECKOUT) or shutil.which("micropython")
    if not found:
        problem = f"BUGBOT_MICROPYTHON is {chosen}, which is not a program" if chosen else "It is not here"
        raise BugBotError(
            f"--micropython needs MicroPython 1.27 or later. {problem}. Install it with `conda install -c "
            "conda-forge micropython` or `brew install micropython`, and put it on your PATH or name it in "
            "BUGBOT_MICROPYTHON. Or leave out --micropython."
        )
    return os.path.abspath(found)


class MicroPythonChip(Microcontroller):
    """Its `machine` and its clock are ours: each call on them comes here through a pipe.

    With a `slowness`, code takes that many times as long as it does here, and I2C and the UART take
    their time too. That is for lock-step only.
    """

    def __init__(
        self, board: VirtualBoard, flash: Path, first_tick: int = 0, heap: int = _HEAP, slowness: float = 0
    ) -> None:
        super().__init__(board, flash, first_tick)
        self.worked_us = 0  # by this computer, on the firmware's own code; counted only with a slowness
        self.on_sleep: Callable[[], None] = lambda: None
        self._slowness = slowness
        if slowness:
            board.i2c_hertz = I2C_HERTZ[board.name]
        self.shortest_sleep = 0.0  # seconds; more makes for a slower chip, and a faster test
        self._program, self._heap = find_micropython(), heap
        self._terminal: Terminal | None = None
        self._start()
        self._serve_until(lambda: self._listening)

    def settle(self) -> None:
        if self.lock_step:
            self._serve_until(lambda: self.in_repl or self.wake_at < math.inf or self.resetting)
            if self.in_repl:  # which never says when it has finished
                self.serve(select.select(self.asks(), [], [], _REPL_SECONDS)[0])

    def asks(self) -> list[int]:
        if not self._terminal:
            return []
        return [self._requests] + [self._terminal.descriptor] * (len(self.sent) < _MOST_UNSENT)

    def room(self) -> int:
        if not self._terminal:
            return INPUT_BUFFER
        return max(0, INPUT_BUFFER - self._terminal.unread()) if self._listening else 0

    def receive(self, data: bytes) -> None:
        if self._terminal:
            self._terminal.write(data)

    def serve(self, ready: Sequence[int]) -> None:
        if self._terminal and self._terminal.descriptor in ready:
            self._take_output(self._terminal)
        if self._terminal and self._requests in ready:
            data = os.read(self._requests, 65536)
            if not data:
                self._soft_reset(self._terminal)
            self._unanswered += data
            self._answer_requests()

    def close(self) -> None:
        if self._terminal:
            self._terminal.close()
            os.close(self._requests)
            os.close(self._replies)
        self._terminal, self.wake_at = None, math.inf

    def _start(self, raw_repl: bool = False) -> None:
        self._requests, their_requests = os.pipe()
        their_replies, self._replies = os.pipe()
        arguments = (
            self.board.name,
            str(self.flash),
            their_requests,
            their_replies,
            self._heap,
            self._slowness > 0,
            not raw_repl,
        )
        start = f"__import__('on_chip.power_up').power_up.power_up{arguments!r}"
        self._terminal = Terminal(
            [self._program, "-X", f"heapsize={self._heap + _STAND_IN_HEAP}", "-i", "-c", start],
            {"MICROPYPATH": str(Path(__file__).parent)},
            (their_requests, their_replies),
        )
        os.close(their_requests)
        os.close(their_replies)
        self._unanswered = self._last_words = b""
        self._listening = False  # until then a Ctrl-C would interrupt our own start-up code
        self._hiding_banner, self.in_repl = raw_repl, False
        self._sleep_number = 0

    def _soft_reset(self, terminal: Terminal) -> None:
        """On the unix port, a soft reset ends the process."""
        self._take_output(terminal)
        if not self._listening and not self._hiding_banner:
            self.close()
            raise BugBotError(
                f"{self._program} did not start. It must be MicroPython's unix port, 1.27 or later. "
                f"It said: {self._last_words.decode(errors='replace').strip()}"
            )
        was_raw = self._last_words.endswith(b"OK\r\n")
        self.close()
        self.sent += b"MPY: soft reboot\r\n"
        self._start(raw_repl=was_raw)

    def _wake(self) -> None:
        self.wake_at = math.inf
        self._reply(self._sleep_number)

    def _serve_until(self, done: Callable[[], bool]) -> None:
        give_up_at = time.monotonic() + _PATIENCE_SECONDS
        while self._terminal and not done():
            if time.monotonic() > give_up_at:
                raise BugBotError(f"MicroPython has been busy for {_PATIENCE_SECONDS:g} s, and seems stuck.")
            self.serve(select.select([self._requests, self._terminal.descriptor], [], [], 1)[0])

    def _take_output(self, terminal: Terminal) -> None:
        data = read_waiting(terminal.descriptor)
        self._last_words = (self._last_words + data)[-400:]
        if not self._hiding_banner:
            self.sent += data
        elif _RAW_PROMPT in self._last_words:
            self._hiding_banner, self._listening = False, True
            self.sent += self._last_words[self._last_words.index(_RAW_PROMPT) :]
        elif data and self._last_words.endswith(b">>> "):
            terminal.write(b"\x01")

    def _answer_requests(self) -> None:
        while len(self._unanswered) >= _REQUEST.size:
            number, index, *numbers, length = _REQUEST.unpack_from(self._unanswered)
            end = _REQUEST.size + length
            if len(self._unanswered) < end:
                return
            data, self._unanswered = self._unanswered[_REQUEST.size : end], self._unanswered[end:]
            name, count = calls.CALLS[index]
            self.wake_at = math.inf  # if it was asleep, Ctrl-C has woken it
            self._answer(number, name, numbers[:count] + [data] * (index < calls.CALLS_WITH_BYTES))

    def _answer(self, number: int, name: str, arguments: list[int]) -> None:
        if name == "sleep_us":
            self._sleep_number = number
            self.wake_at = self.simulator.now + max(arguments[0] / 1e6, self.shortest_sleep, 1e-4)
            self.on_sleep()
        elif name == "work":
            self.worked_us += arguments[0]
            self.board.pass_time(arguments[0] * self._slowness / 1e6)
            self._reply(number)
        elif name == "reset":
            self.wires.reset()  # which never returns
        elif name == "enter_repl":
            self.in_repl = True
            self._reply(number)
        elif name == "hear_ctrl_c" and self._terminal:
            self._terminal.hear_ctrl_c(bool(arguments[0]))
            self._listening = not self._hiding_banner
            self._reply(number)
        else:
            try:
                self._reply(number, result=getattr(self.wires, name)(*arguments))
            except OSError as error:
                self._reply(number, error=error.args[0])
            except DeepSleep:
                self.close()

    def _reply(self, number: int, error: int = 0, result: bytes | int | None = None) -> None:
        if isinstance(result, bytes | bytearray):
            reply = _REPLY.pack(number, 0, len(result)) + result
        else:
            reply = _REPLY.pack(number, error, result or 0)
        try:
            os.write(self._replies, reply.ljust(calls.REPLY_SIZE))
        except BrokenPipeError:
            return  # it has ended, as `serve` will find


class MicroPythonLink(LockStepLink):
    """Like in_process.BoardLink, but the shipped files run in real MicroPython, with `heap` bytes to use."""

    chip: MicroPythonChip

    def __init__(
        self,
        world: str = "lesson",
        board: str = "s3",
        faults: Sequence[str] = (),
        seed: int | None = None,
        folder: str | Path | None = None,
        first_tick: int = 0,
        heap: int = _HEAP,
        slowness: float = 0,
    ) -> None:
        circuit = build_board(world, board, faults, seed)
        with ExitStack() as stack:
            flash = stack.enter_context(flash_folder(folder, board, program=True))
            chip = stack.enter_context(closing(MicroPythonChip(circuit, flash, first_tick, heap, slowness)))
            super().__init__(chip, stack.pop_all())
