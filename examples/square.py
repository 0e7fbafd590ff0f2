"""Drive round a square, and see where the robot thinks it ended up."""

from bugbot import *

connect()
for _ in range(4):
    forward(60, distance=20)
    turn(90)
x, y = position()
print(f"ended {x:.0f} cm right and {y:.0f} cm ahead of the start")
