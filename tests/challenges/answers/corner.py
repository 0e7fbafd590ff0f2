from bugbot import *

forward(50, distance=45)
turn(90 - (heading() + 180) % 360 + 180)
forward(50, distance=58)
