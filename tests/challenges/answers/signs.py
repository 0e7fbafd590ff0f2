from moves import face, go_until, read_sign

from bugbot import *

way = {"wedge": -90, "bowl": 90, "flat": 180}[read_sign(load("signs.json"))]
face(way)
go_until(lambda: distance() < 18, way)
