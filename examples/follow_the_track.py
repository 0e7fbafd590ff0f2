"""Steer by a rule of your own: towards the side with more room. Can a net beat it?"""

from statistics import median

import bugbot

with bugbot.connect("sim:track", seed=1) as robot:
    for frame in robot.frames(seconds=20):
        left, right = median(frame.readings[:3]), median(frame.readings[5:8])
        robot.steer(2 * (right - left) / (right + left), speed=60)
    print("stopped by:", frame.stop_reason or "the clock")
