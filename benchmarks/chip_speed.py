"""The figures in docs/benchmarks.md, "On a slow chip": does the firmware keep up, with a net on board?

python benchmarks/chip_speed.py NET.json [--seconds 30]

Real MicroPython drives on a lock-step clock that is charged for its code and its wires. It exits with 1
if a must is missed.
"""

import argparse
import json
import math
import statistics
import subprocess
import sys
from binascii import crc32
from pathlib import Path
from typing import NamedTuple

import numpy as np

import bugbot
from bugbot.connection import Connection
from bugbot.connection.frame import Frame
from bugbot.connection.transfers import upload
from bugbot_firmware import messages, settings
from bugbot_firmware.boards.calibration import Calibration
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_firmware.drivers import vl53l5cx_data, vl53l5cx_frame
from bugbot_host.virtual.flash import flash_folder
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.interpreter import MicroPythonLink, find_micropython
from bugbot_host.virtual.real_time import wait_for_chips

SLOWNESS = {"s3": 100, "p4": 50}  # times desktop MicroPython
HEAP = 256_000  # a board's heap grows only when it must, so it collects its garbage often
BOOT_SECONDS = 10
STOPS, REPLAYS = 20, 10
REPLAY = Path(__file__).resolve().with_name("chip_speed_replay.py")
MOST_MICROSECONDS, MOST_DEADMAN_MS = 200, 600


class Round(NamedTuple):
    microseconds: int  # on this computer
    milliseconds: float  # on the chip
    had_frame: bool


class Probe:
    """Watches the bus, the loop and the motors from outside the firmware."""

    def __init__(self, link: MicroPythonLink) -> None:
        self.rounds: list[Round] = []
        self.whole_frames: set[bytes] = set()  # their ranges
        self.torn_reads = 0
        self.stopped_at = 0.0
        self._chip, self._simulator = link.chip, link.simulator
        self._began_at, self._had_frame = 0.0, False
        self._read, self._set_motors = link.board.i2c_read, link.simulator.set_motors
        link.board.i2c_read = self._watch_read  # type: ignore[method-assign]
        link.simulator.set_motors = self._watch_motors  # type: ignore[method-assign, assignment]
        link.chip.on_sleep = self._end_round

    def _watch_read(self, sda: int, scl: int, address: int, count: int) -> bytes:
        frames_before = self._simulator.frames
        data = self._read(sda, scl, address, count)
        frame = vl53l5cx_frame.Frame()
        frame.raw[:] = data
        if count == vl53l5cx_data.FRAME_SIZE and frame.find_blocks():
            self._had_frame = True
            if self._simulator.frames == frames_before:
                self.whole_frames.add(Calibration(settings.DEFAULTS).ranges(frame))
            else:
                self.torn_reads += 1
        return data

    def _watch_motors(self, outputs: tuple[float, float, float, float]) -> None:
        self._set_motors(outputs)
        if not any(outputs):
            self.stopped_at = self._simulator.now

    def _end_round(self) -> None:
        chip = self._chip
        self.rounds.append(
            Round(chip.worked_us, (self._simulator.now - self._began_at) * 1000, self._had_frame)
        )
        chip.worked_us, self._began_at, self._had_frame = 0, chip.wake_at, False


def let_drive(robot: bugbot.Robot, net: bytes, seconds: float) -> list[Frame]:
    frames = []
    for frame in robot.frames(seconds):
        robot.let_net_drive(crc32(net), 80)
        frames.append(frame)
    return frames


def start(robot: bugbot.Robot, net: bytes) -> None:
    wait_for_chips(robot.connection)
    upload(robot.connection, messages.NET, net)
    let_drive(robot, net, 1)


def deadman_ms(robot: bugbot.Robot, link: MicroPythonLink, probe: Probe, net: bytes) -> float:
    """From the last command to the motors' stop. NaN if it never got going."""
    for _ in range(5):
        let_drive(robot, net, 0.7)
        if any(link.simulator.motors):
            break
    else:
        return math.nan
    silent_from = link.simulator.now
    link.run_until(silent_from + 1)
    return math.inf if any(link.simulator.motors) else (probe.stopped_at - silent_from) * 1000


def desktop_microseconds(board: str, net: bytes, seconds: float) -> float:
    """The median round that has a frame. A replay gives it without the simulator's use of the caches."""
    rounds: list[tuple[int, str]] = []
    reads: list[str | None] = []  # None for one that failed
    with_frames = []
    link = BoardLink("track", board, seed=1)
    read_bus, read_usb = link.chip.wires.i2c_transfer, link.chip.read

    def note_usb() -> bytes:
        heard = read_usb()
        rounds.append((link.chip.wires.ticks_ms(), heard.hex()))
        return heard

    def note_bus(sda: int, scl: int, address: int, count: int, data: bytes) -> bytes:
        if not count:
            return read_bus(sda, scl, address, count, data)
        reads.append(None)
        answer = read_bus(sda, scl, address, count, data)
        reads[-1] = answer.hex()
        if count == vl53l5cx_data.FRAME_SIZE and any(link.simulator.motors):
            with_frames.append(len(rounds) - 1)
        return answer

    link.chip.read, link.chip.wires.i2c_transfer = note_usb, note_bus  # type: ignore[method-assign]
    with link.ignoring_pauses(), bugbot.Robot(Connection(link, "benchmark")) as robot:
        start(robot, net)
        let_drive(robot, net, seconds)
        with flash_folder(None, board, program=True) as flash:
            (flash / "inputs.json").write_text(json.dumps([rounds, reads]), encoding="utf-8")
            command = [find_micropython(), "-X", "heapsize=8M", str(REPLAY)]
            replays = [
                json.loads(subprocess.check_output(command, cwd=flash, env={"MICROPYPATH": str(flash)}))
                for _ in range(REPLAYS)
            ]
        assert math.dist(replays[0]["motion"], link.chip.runner.firmware.drivetrain.motion) < 1
    return float(statistics.median(min(each["microseconds"][at] for each in replays) for at in with_frames))


def measure(board: str, slowness: int, net: bytes, seconds: float) -> bool:
    """Prints a row of the table, and says whether all was well."""
    link = MicroPythonLink("track", board, seed=1, heap=HEAP, slowness=slowness)
    probe = Probe(link)
    link.run_until(BOOT_SECONDS)
    with link.ignoring_pauses(), bugbot.Robot(Connection(link, "benchmark")) as robot:
        start(robot, net)
        probe.rounds, probe.torn_reads = [], 0
        frames = let_drive(robot, net, seconds)
        rounds, torn_reads = list(probe.rounds), probe.torn_reads
        deadman = float(np.max([deadman_ms(robot, link, probe, net) for _ in range(STOPS)]))
    stopped = next((f", stopped by {frame.stop_reason}" for frame in frames if frame.stop_reason), "")
    rate = (frames[-1].sequence - frames[0].sequence) / (frames[-1].time - frames[0].time)
    torn = sum(frame.state_and_ranges[messages.STATE_SIZE :] not in probe.whole_frames for frame in frames)
    busy = [each for each in rounds if each.had_frame]
    microseconds = statistics.median(each.microseconds for each in busy)
    print(
        f"| {board.upper()} at {slowness}x{stopped} | {rate:.1f}; {len(frames) / seconds:.1f} "
        f"| {torn_reads}; {torn} | {deadman:.0f} ms | {microseconds:.0f} us "
        f"| {statistics.median(each.milliseconds for each in busy):.0f}; "
        f"{max(each.milliseconds for each in rounds):.0f} ms |",
        flush=True,
    )
    return round(rate, 1) >= FRAME_RATE and not (torn or stopped) and deadman <= MOST_DEADMAN_MS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("net", help="from `bugbot train steering`")
    parser.add_argument("--seconds", type=float, default=30)
    options = parser.parse_args()
    model = bugbot.load(options.net)
    assert isinstance(model, bugbot.Steering)
    net = model.pack()
    print(
        "| Chip | Frames a second: used; reported | Torn frames: read; used | Slowest deadman "
        "| A round with a frame, here | On the chip: median; longest |\n|---|--:|--:|--:|--:|--:|"
    )
    musts = [measure(board, slowness, net, options.seconds) for board, slowness in SLOWNESS.items()]
    for board, slowness in SLOWNESS.items():  # the goal
        measure(board, 2 * slowness, net, options.seconds)
    for board in SLOWNESS:
        microseconds = desktop_microseconds(board, net, options.seconds)
        print(f"{board.upper()}: a round with a frame takes {microseconds:.0f} us in desktop MicroPython")
        musts.append(microseconds <= MOST_MICROSECONDS)
    sys.exit(not all(musts))


if __name__ == "__main__":
    main()
