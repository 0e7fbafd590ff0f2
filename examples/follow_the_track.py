"""Steer by a rule of your own: towards the side with more room. rule_driver.py is one that can race."""

import bugbot

with bugbot.connect("sim:track", seed=1) as robot:
    for frame in robot.frames(seconds=20):
        near = [min(reading, 40) for reading in frame.readings]  # a dropped zone reads 400
        left, right = sum(near[:2]), sum(near[6:8])
        robot.steer(4 * (right - left) / (right + left), speed=60)
    print("stopped by:", frame.stop_reason or "the clock")
