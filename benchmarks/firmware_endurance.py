"""The figures in docs/hardware.md: the shipped firmware in a small heap, for a long time.

python benchmarks/firmware_endurance.py [--board s3] [--frames 100000] [--heap-kb 128] [--tick-ms 5]

Real MicroPython drives in circles on a lock-step clock, which wraps half-way through. It prints JSON.
"""

import argparse
import json
import time

from bugbot.connection import Connection
from bugbot.connection.transfers import fetch
from bugbot.robot import Robot
from bugbot_firmware import messages, ticks
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_host.virtual.interpreter import MicroPythonLink
from bugbot_host.virtual.real_time import wait_for_chips

SAMPLES = 10


def endure(link: MicroPythonLink, frames: int) -> dict[str, object]:
    with link.ignoring_pauses(), Robot(Connection(link, "endurance")) as robot:
        wait_for_chips(robot.connection)
        free, seen, stops, wraps = [], 0, 0, 0
        previous = robot.sensors()
        for _ in range(SAMPLES):
            for frame in robot.frames(frames / SAMPLES / FRAME_RATE + 0.1):
                robot.drive(30, 0, 20)
                seen += 1
                stops += frame.stop_reason is not None
                wraps += frame.stamp < previous.stamp
                previous = frame
            free.append(json.loads(fetch(robot.connection, messages.HEALTH))["free_memory"])
        power = max(map(abs, link.simulator.motors))
        return {"frames": seen, "wraps": wraps, "frames_stopped": stops, "power": power, "free_memory": free}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--board", default="s3")
    parser.add_argument("--frames", type=int, default=100_000)
    parser.add_argument("--heap-kb", type=int, default=128)
    parser.add_argument("--tick-ms", type=float, default=5, help="more is a slower chip, and a faster run")
    options = parser.parse_args()
    began = time.perf_counter()
    first_tick = ticks.WRAP - 1000 * options.frames // FRAME_RATE // 2
    link = MicroPythonLink("lesson", options.board, (), 1, None, first_tick, options.heap_kb * 1000)
    link.chip.shortest_sleep = options.tick_ms / 1000
    figures = endure(link, options.frames)
    print(json.dumps(figures | {"seconds": round(time.perf_counter() - began, 1)}))


if __name__ == "__main__":
    main()
