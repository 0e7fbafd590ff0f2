"""The robot's size, speed and sensor layout, in centimetres, seconds and degrees.

x is right, y is forward, and headings run clockwise from +y.
"""

import sys

RADIUS = 4.0
FULL_SPEED = 20.0  # cm/s at 100 percent
FULL_SPIN = 225.0  # degrees/s at 100 percent
TIGHTEST_TURN = 10.0  # radius of the path at a steering of 1

SENSOR_AHEAD = 4.0
SENSOR_HEIGHT = 5.0
FRAME_RATE = 15
GRID_SIDE = 8
ZONES = GRID_SIDE * GRID_SIDE
ZONE_ANGLE = 5.625
NO_RETURN = 400  # what a zone reads when it has no valid return

# "The 16 readings" are the two level rows, 2 and 3, of the row-major grid.
READINGS = 2 * GRID_SIDE
FIRST_READING = 2 * GRID_SIDE

if sys.implementation.name != "micropython":  # the robot has no use for these, and little memory
    COLUMN_ANGLES = tuple((column - 3.5) * ZONE_ANGLE for column in range(GRID_SIDE))  # to the right
    ROW_ANGLES = tuple((2.5 - row) * ZONE_ANGLE for row in range(GRID_SIDE))  # upwards

    # The camera, which so far only the simulator has: a pinhole that looks ahead and down.
    CAMERA_AHEAD = 3.0
    CAMERA_HEIGHT = 7.0
    CAMERA_TILT = 30.0  # downwards
    CAMERA_VIEW = 100.0  # from the left edge to the right
    CAMERA_COLUMNS = 64
    CAMERA_ROWS = 48
