"""A rule of your own that can race: towards the side with more room. Can a net beat it?

bugbot race examples/rule_driver.py steering.json
"""

steering = 0.0  # globals are the driver's memory, and start afresh for each drive


def driver(frame):
    global steering
    upper, lower = frame.readings[:8], frame.readings[8:]
    room = [min(one, other, 30) for one, other in zip(upper, lower, strict=True)]  # a dropped zone reads 400
    left, right = sum(room[:2]), sum(room[6:])
    steering = (steering + 3 * (right - left) / (right + left)) / 2  # half the old answer smooths the noise
    speed = 100 if min(room[3:5]) > 15 else 50  # slow down when a wall is near
    return steering, speed
