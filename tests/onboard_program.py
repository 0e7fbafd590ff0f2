"""Runs in MicroPython: a packed net on many frames. Prints its answers, what it allocated, and its time."""

import gc
import json
import struct
import sys
import time

from bugbot_firmware.pilot import Pilot

with open(sys.argv[1], "rb") as file:
    pilot = Pilot(file.read())
with open(sys.argv[2], "rb") as file:
    frames = [struct.unpack("<128s4f", file.read(144)) for _ in range(int(sys.argv[3]))]

answers = []
for frame in frames:
    pilot.think(*frame)
    answers.append((pilot.answer, pilot.confidence, pilot.motion(80)[0]))


def think_about_all():
    pilot.forget()
    gc.collect()
    gc.disable()
    before, began = gc.mem_alloc(), time.ticks_us()
    for frame in frames:
        pilot.think(*frame)
    return gc.mem_alloc() - before, time.ticks_diff(time.ticks_us(), began)


allocated, microseconds = think_about_all()
print(
    json.dumps(
        {"answers": answers, "allocated": allocated / len(frames), "microseconds": microseconds / len(frames)}
    )
)
