from bugbot import *

while position()[1] < 140 or distance() > 18:
    seen = readings()
    left_room, right_room = min(seen[0], seen[8], 50), min(seen[7], seen[15], 50)
    steer((right_room - left_room) / 50, 60)
    wait(0.05)
stop()
