"""Use a net to find the gap beside the barrier. Then line up, commit and go through.

Labels alone cannot do it: from inside the gap, the far wall looks like "wall-ahead".
The 34 samples are from BugBotLab's lesson 8.4. Try your own, from `bugbot collect`.
"""

from pathlib import Path

import numpy as np

import bugbot

RAYS = np.radians((np.arange(8) - 3.5) * 5.625)  # how far to the right each column looks
SENSOR_AHEAD, HALF_GAP = 4, 7  # cm


def look(robot, seconds):
    """The 16 readings, steadied: the middle value of several frames."""
    return np.median([frame.readings for frame in robot.frames(seconds)], axis=0)


def square_up(robot):
    """Turn until the walls in view run straight across or straight ahead."""
    points = []  # as complex numbers: ahead + right * 1j
    for turn in (-24, 12, 12, 12, 12):  # one view can mislead, so glance around
        robot.turn(turn)
        seen = SENSOR_AHEAD + look(robot, 1.5)[8:] * np.exp(1j * RAYS)
        points.extend(seen * np.exp(1j * np.radians(robot.heading())))
    steps = np.subtract.outer(points, points)

    def crookedness(turn):
        # From one point to another on a square wall, the step is all across or all ahead.
        turned = steps / np.exp(1j * np.radians(robot.heading() + turn))
        return np.minimum(abs(turned.real), abs(turned.imag)).clip(max=2).sum()

    robot.turn(min(range(-64, 17), key=crookedness))  # up to 40 degrees either side of how it began


samples = bugbot.read_table(Path(__file__).with_name("lesson_samples.csv"))
net = bugbot.Classifier().fit(samples.inputs, samples.targets)

with bugbot.connect() as robot:
    # Find: go up to the barrier, then along it until the net sees a gap.
    square_up(robot)
    while not (label := net.predict(look(robot, 0.2))).startswith("gap"):
        if label == "open":
            robot.forward(50)
        else:
            robot.drive(3 * (robot.distance() - 22), -50)
    robot.stop()

    # Line up: the outermost ray on that side meets the side wall, and tells how far off it is.
    side, give_up_at = -1 if label == "gap-left" else 1, robot.clock() + 8
    while True:
        readings = look(robot, 0.2)
        off_line = min(readings[[0, 8] if side < 0 else [7, 15]]) * np.sin(RAYS[-1]) - HALF_GAP
        lined_up = abs(off_line) < 1.5
        if lined_up and min(readings[11:13]) < 25:
            break  # that ray is about to meet the far wall instead
        if lined_up:
            give_up_at = robot.clock() + 8
        elif robot.clock() > give_up_at:  # in the mouth of a gap, the net can mistake the side
            side, give_up_at = -side, robot.clock() + 20
        robot.drive(40 if lined_up else 0, side * np.clip(8 * off_line, -30, 30))

    # Commit: straight on, whatever the net would say.
    while min(look(robot, 0.2)[11:13]) > 11:
        robot.forward(40)
    print("went through the gap on the", "left" if side < 0 else "right")
