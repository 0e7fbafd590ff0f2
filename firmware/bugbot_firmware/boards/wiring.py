"""Which chips each board has, and on which pins. Motors always come first, since making one stops it."""

from .. import power
from ..drivers.chip import Bus
from ..drivers.pins import Battery, Led, Piezo, Servo
from ..drivers.vl53l5cx import VL53L5CX

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..drivers.chip import Chip
    from ..drivers.imu import Imu
    from ..drivers.motor_chip import MotorChip


class Parts:
    """All that is on one board."""

    bus: Bus
    motor_chips: "tuple[MotorChip, ...]"
    imu: "Imu"
    range_sensor: VL53L5CX
    battery: Battery
    led: Led
    servos: "tuple[Servo, Servo]"
    piezo: "Piezo | None" = None
    switch: "Any" = None  # a pin that is low when the robot should be off

    @property
    def chips(self) -> "tuple[Chip, ...]":
        """In the order in which they get the bus."""
        return self.motor_chips + (self.imu, self.range_sensor)


class S3(Parts):
    def __init__(self, machine: "Any", blobs: str) -> None:
        from ..drivers.bmi270 import BMI270  # here, so that the other board's drivers take no memory
        from ..drivers.pca9685 import PCA9685

        machine.Pin(power.S3_POWER_PIN, machine.Pin.OUT, value=1)
        self.switch = power.open_switch(machine)
        self.bus = _open_bus(machine, "s3")
        # Front left, front right, back left, back right. The front motors go forward on IN2.
        self.motor_chips = (PCA9685(self.bus, ((15, 14, 13), (1, 2, 4), (8, 12, 9), (7, 5, 6))),)
        self.imu = BMI270(self.bus, blobs)
        self.range_sensor = VL53L5CX(self.bus, blobs)
        self.battery = Battery(machine, 3)
        self.led = Led(machine, 4, red_first=True)
        self.servos = (Servo(machine, 9), Servo(machine, 8))
        self.piezo = Piezo(machine, 7)


class P4(Parts):
    def __init__(self, machine: "Any", blobs: str) -> None:
        from ..drivers.bno055 import BNO055
        from ..drivers.drv8830 import DRV8830

        self.bus = _open_bus(machine, "p4")
        addresses = power.P4_MOTOR_ADDRESSES
        self.motor_chips = tuple(DRV8830(self.bus, addresses[output], output) for output in range(4))
        self.imu = BNO055(self.bus)
        machine.Pin(2, machine.Pin.OUT, value=1)  # the range sensor ignores the bus until this is high
        self.range_sensor = VL53L5CX(self.bus, blobs)
        self.battery = Battery(machine, 20)
        self.led = Led(machine, 7, red_first=False)
        self.servos = (Servo(machine, 4), Servo(machine, 5))


BOARDS = {"s3": S3, "p4": P4}


def _open_bus(machine: "Any", board: str) -> Bus:
    return Bus(power.open_i2c(machine, board), power.I2C_HERTZ[board])
