import math

from moves import face, go_until

from bugbot import *

cell, way = 0j, 0
while cell != 2 + 2j:
    way += 90
    while face(way) or distance() < 25:
        while abs(distance() - 11) > 1:
            drive(25 if distance() > 11 else -25, 0)
            wait(0.1)
        way -= 90
    start = position()
    go_until(lambda start=start: math.dist(position(), start) > 28 or distance() < 14, way, ahead=80)
    cell += 1j * (-1j) ** (way // 90 % 4)
