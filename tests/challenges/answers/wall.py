from bugbot import *

while distance() > 18:
    forward(50)
stop()
