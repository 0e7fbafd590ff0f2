"""Drive up to the wall and stop."""

from bugbot import *

connect()
led("green")
while distance() > 20:
    forward(50)
stop()
led("red")
print("stopped", distance(), "cm from the wall")
