"""What several of the answers share."""

from statistics import mode

from bugbot import *


def off(way):
    return (way - heading() + 180) % 360 - 180


def face(way):
    turn(off(way), 60)


def go_until(done, way, ahead=60, sideways=0):
    while not done():
        drive(ahead, sideways, off(way))
        wait(0.05)
    stop()
    wait(0.4)


def read_sign(net):
    return mode(wait(0.1) or net.predict(readings()) for _ in range(10))
