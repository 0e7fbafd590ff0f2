"""Runs micropython-bmi270 in MicroPython. The test plays its bus and its sleeps, over stdin and stdout."""

import json
import sys


def ask(*request):
    print("?" + json.dumps(request))
    return json.loads(sys.stdin.readline())


class Outside:
    def sleep(self, seconds):
        ask("sleep", seconds)

    def writeto_mem(self, address, register, data):
        ask("write", address, register, *data)

    def readfrom_mem(self, address, register, count):
        return bytes(ask("read", address, register, count))


def main():
    sys.path.append(sys.argv[1])
    from micropython_bmi270 import bmi270

    bmi270.time = Outside()
    sensor = bmi270.BMI270(Outside())
    ask("drive", -0.5, 0.5, 0.5, -0.5)  # the maker's anticlockwise signs, reversed
    for gyro_range in range(5):
        sensor.gyro_range = gyro_range
        sensor.acceleration_range = gyro_range % 4
        ask("sleep", 0.1)
        ask("report", sensor.gyro, sensor.acceleration)


main()
