"""What cannot wait the seconds that the firmware takes to load: stopping the motors, and the S3's switch.

So this imports nothing else of ours.
"""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

S3_POWER_PIN = 43  # high to power the other chips
P4_MOTOR_ADDRESSES = (0x60, 0x61, 0x62, 0x64)
I2C_HERTZ = {"s3": 400_000, "p4": 100_000}


def at_boot(machine: "Any", folder: str) -> None:
    """Motor chips run on through a reset. If this cannot stop one, its driver will go on trying."""
    try:
        with open(folder + "/settings.json") as file:
            board = json.loads(file.read())["board"]
        i2c = open_i2c(machine, board)
    except Exception:  # with no board to go by, no pin is touched; `Board` reports what is wrong
        return
    if board == "s3":
        switch = open_switch(machine)
        _write(i2c, 0x40, 0xFD, b"\x10")  # the PCA9685: every channel off
        if not switch.value():
            switch_off(machine)
    else:
        for address in P4_MOTOR_ADDRESSES:
            _write(i2c, address, 0x00, b"\x00")  # a DRV8830: coast


def open_i2c(machine: "Any", board: str) -> "Any":
    sda, scl = {"s3": (5, 6), "p4": (26, 27)}[board]
    timeout = 60_000  # microseconds; twice our longest transfer
    return machine.I2C(0, scl=machine.Pin(scl), sda=machine.Pin(sda), freq=I2C_HERTZ[board], timeout=timeout)


def open_switch(machine: "Any", for_sleep: bool = False) -> "Any":
    """The S3's switch cuts no power. Off only pulls this pin low. A held pin keeps its pull-up in sleep."""
    return machine.Pin(2, machine.Pin.IN, machine.Pin.PULL_UP, hold=for_sleep)


def switch_off(machine: "Any") -> None:
    """This never returns. Switching on again resets the processor."""
    machine.Pin(S3_POWER_PIN, machine.Pin.OUT, value=0)
    open_switch(machine, for_sleep=True).irq(trigger=machine.Pin.WAKE_HIGH, wake=machine.DEEPSLEEP)
    machine.deepsleep()


def _write(i2c: "Any", address: int, register: int, data: bytes) -> None:
    try:
        i2c.writeto_mem(address, register, data)
    except OSError:
        pass  # after power-up the chip is not there yet, and nor is it running
