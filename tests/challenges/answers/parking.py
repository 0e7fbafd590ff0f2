from moves import go_until

from bugbot import *

go_until(lambda: distance() > 35, 0, ahead=0, sideways=50)
right(50, distance=8)
go_until(lambda: distance() < 11, 0)
