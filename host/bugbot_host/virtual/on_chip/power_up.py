"""Makes MicroPython's unix port pass for an ESP32 board, and then runs the board's own files."""

import gc
import sys
from collections import namedtuple

from .calls import RemoteWires
from .machine_alike import Machine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# The name of each board's build, and what that build calls its machine.
_BUILDS = {
    "s3": ("SEEED_XIAO_ESP32S3", "Seeed XIAO ESP32S3 with ESP32-S3"),
    "p4": ("ESP32_GENERIC_P4", "Generic ESP32P4 module with ESP32-P4"),
}
_TICKS_WRAP = 1 << 30


class _Altered:
    """A built-in object with some parts changed, since the object itself cannot be."""

    def __init__(self, original: "Any", **parts: "Any") -> None:
        self._original = original
        for name, part in parts.items():
            setattr(self, name, part)

    def __getattr__(self, name: str) -> "Any":
        return getattr(self._original, name)


def power_up(
    board: str, flash: str, requests: int, replies: int, heap: int, is_timed: bool, run_files: bool
) -> None:
    wires: Any = RemoteWires(open(requests, "wb"), open(replies, "rb"))  # noqa: SIM115
    os = __import__("os")
    if "wifi.json" in os.listdir(flash):  # else this stand-in would only take heap from the firmware
        from .network_alike import Network

        __import__("sys").modules["network"] = Network(wires)
    stopwatch = __import__("on_chip.stopwatch").stopwatch.Stopwatch(wires) if is_timed else None
    os.umount("/")
    os.mount(os.VfsPosix(flash), "/")
    os.chdir("/")
    sys.path[:] = ["", ".frozen", "/lib"]
    modules: Any = sys.modules
    modules["machine"] = Machine(wires)
    _alter_identity(board, os)
    _alter_time(wires)
    if stopwatch:
        _time_only_the_firmware(stopwatch.leaving_out, wires)
    # The unix port would die of a Ctrl-C that it was told to ignore, so the terminal is told instead.
    _alter("micropython", kbd_intr=lambda character: wires.hear_ctrl_c(character == 3))
    gc.collect()  # a board starts with a tidy heap
    wires.ballast = bytearray(max(0, __import__("gc").mem_free() - heap))  # so that `heap` is what is left
    try:
        wires.hear_ctrl_c(True)
        for name in ("boot.py", "main.py") if run_files else ():
            if name in os.listdir("/"):
                __import__("builtins").execfile(name, __import__("__main__").__dict__)
    finally:
        wires.enter_repl()


def _alter(module: str, **parts: "Any") -> None:
    modules: Any = sys.modules
    modules[module] = _Altered(__import__(module), **parts)


def _alter_identity(board: str, os: "Any") -> None:
    build, machine = _BUILDS[board]
    release = ".".join(str(part) for part in sys.implementation.version[:3])
    Name = namedtuple("Name", ("sysname", "nodename", "release", "version", "machine"))

    def ilistdir(folder: str = ".") -> "Any":  # the unix port leaves out the sizes
        return (entry[:3] + os.stat(folder + "/" + entry[0])[6:7] for entry in os.ilistdir(folder))

    _alter("os", uname=lambda: Name("esp32", "esp32", release, "v" + release, machine), ilistdir=ilistdir)
    implementation = _Altered(sys.implementation, _machine=machine, _build=build)
    _alter("sys", platform="esp32", implementation=implementation, path=sys.path)


def _alter_time(wires: "Any") -> None:
    """Time is the simulator's, and wraps as the chip's does."""

    def sleep_ms(milliseconds: int) -> None:
        while milliseconds > 1_000_000:  # or its microseconds would not fit a request
            wires.sleep_us(1_000_000_000)
            milliseconds -= 1_000_000
        wires.sleep_us(milliseconds * 1000)

    _alter(
        "time",
        ticks_ms=wires.ticks_ms,
        ticks_us=lambda: wires.ticks_ms() * 1000 % _TICKS_WRAP,
        ticks_add=lambda time, change: (time + change) % _TICKS_WRAP,
        ticks_diff=lambda new, old: (new - old + _TICKS_WRAP // 2) % _TICKS_WRAP - _TICKS_WRAP // 2,
        sleep=lambda seconds: sleep_ms(round(seconds * 1000)),
        sleep_ms=sleep_ms,
        sleep_us=wires.sleep_us,
    )


def _time_only_the_firmware(leaving_out: "Any", wires: "Any") -> None:
    modules: Any = sys.modules
    machine, time, select = modules["machine"], modules["time"], __import__("select")
    for part, names in (
        (machine.I2C, ("writeto_mem", "readfrom_mem_into")),
        (machine.Pin, ("value",)),
        (machine.ADC, ("read_uv", "read_u16")),
        (machine.WDT, ("feed",)),
        (machine, ("bitstream",)),
        (time, ("ticks_ms", "sleep_ms")),
    ):
        for name in names:
            setattr(part, name, leaving_out(getattr(part, name)))

    def poll() -> "Any":
        real = select.poll()

        def register(stream: "Any", events: int) -> None:
            real.register(stream._original if isinstance(stream, _Altered) else stream, events)

        return _Altered(real, poll=leaving_out(real.poll, False), register=register)

    def write(data: bytes) -> None:
        wires.copy_to_uart(len(data))
        sys.stdout.buffer.write(data)

    _alter("select", poll=poll)
    readinto = leaving_out(sys.stdin.buffer.readinto, False)  # type: ignore[union-attr, unused-ignore]
    modules["sys"].stdin = _Altered(sys.stdin, buffer=_Altered(sys.stdin.buffer, readinto=readinto))
    modules["sys"].stdout = _Altered(sys.stdout, buffer=_Altered(sys.stdout.buffer, write=leaving_out(write)))
