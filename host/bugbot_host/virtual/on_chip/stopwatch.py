"""Times the firmware's own code, so that the simulator's clock can be charged for it.

It stops during each call that a board would answer in C, as here those are our stand-ins and system calls.
"""

import struct
import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_THREAD_CPU_CLOCK = 3 if sys.platform == "linux" else 16  # on macOS


class Stopwatch:
    def __init__(self, wires: "Any") -> None:
        self._wires = wires
        self._wall_us = time.ticks_us  # type: ignore[attr-defined, unused-ignore]
        self._read_clock = __import__("ffi").open(None).func("i", "clock_gettime", "ip")
        self._time = bytearray(16)
        self._uncharged_us = 0
        self._cpu_began, self._wall_began = self._cpu_us(), self._wall_us()

    def leaving_out(self, call: "Any", needs_the_time: bool = True) -> "Any":
        """`call`, with the watch stopped. If it `needs_the_time`, the clock is first brought up to date."""
        wall_us = self._wall_us

        def untimed(*arguments: "Any", **options: "Any") -> "Any":
            # The wall clock is quicker to read, but runs on while another program has the processor.
            self._uncharged_us += min(wall_us() - self._wall_began, self._cpu_us() - self._cpu_began)
            try:
                if needs_the_time:
                    self._wires.work(self._uncharged_us)
                    self._uncharged_us = 0
                return call(*arguments, **options)
            finally:
                self._cpu_began = self._cpu_us()
                self._wall_began = wall_us()

        return untimed

    def _cpu_us(self) -> int:
        self._read_clock(_THREAD_CPU_CLOCK, self._time)
        seconds, nanoseconds = struct.unpack("qq", self._time)
        return int(seconds * 1_000_000 + nanoseconds // 1000)
