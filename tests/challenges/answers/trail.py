from moves import face, go_until, read_sign

from bugbot import *

net, way = load("signs.json"), 0
while True:
    go_until(lambda: distance() < 22, way)
    sign = read_sign(net)
    if sign == "flat":
        break
    way += -90 if sign == "wedge" else 90
    face(way)
