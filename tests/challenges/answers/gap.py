from moves import face, go_until

from bugbot import *

go_until(lambda: distance() < 20, 0)
for side in (-90, 90):
    face(side)
    go_until(lambda: distance() < 15, side, ahead=90)
    go_until(lambda: distance() <= 5, side, ahead=20)
    face(0)
    if distance() > 30:
        break
go_until(lambda: distance() < 13, 0)
