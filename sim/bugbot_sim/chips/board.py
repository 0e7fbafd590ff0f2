"""The two circuit boards: which chip and which part is on which pin."""

import math
import random
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..simulator import Simulator
from .bmi270 import BMI270
from .bno055 import BNO055
from .chip import NO_CHIP, TIMED_OUT, Chip
from .drv8830 import DRV8830
from .faults import BATTERY_VOLTS, FAULTS, FLAKY_CHANCE, STICKY_POWER, WEAK_MOTOR_GAIN, parse
from .inertia import Inertia
from .motors import MotorWiring
from .optics import Optics
from .pca9685 import PCA9685
from .vl53l5cx import VL53L5CX

__all__ = ["FAULTS", "PINS", "VirtualBoard"]


class Pins(NamedTuple):
    sda: int
    scl: int
    enable: int  # on the S3 it powers every chip; on the P4 it is the range sensor's LPn
    battery: int
    led: int
    servos: tuple[int, int]
    idle_high: tuple[int, ...]
    switch: int | None = None  # off joins it to ground; on leaves it to the processor's pull-up
    piezo: int | None = None


PINS = {
    "s3": Pins(sda=5, scl=6, enable=43, battery=3, led=4, servos=(9, 8), idle_high=(1,), switch=2, piezo=7),
    "p4": Pins(sda=26, scl=27, enable=2, battery=20, led=7, servos=(4, 5), idle_high=(3, 28)),
}
_P4_MOTOR_FAULT_PIN = 28
# Front left, front right, back left, back right.
_S3_MOTOR_CHANNELS = ((15, 13, 14), (1, 4, 2), (8, 12, 9), (7, 5, 6))  # PWM, IN1, IN2
_P4_MOTOR_ADDRESSES = (0x60, 0x61, 0x62, 0x64)
_FORWARD_SIGNS = {"s3": (-1, -1, 1, 1), "p4": (1, 1, 1, 1)}
_POWER_UP_TIME = 0.01
_NOT_SUPPORTED = 95
_CLOCKS_PER_BYTE = 9
_SERVO_PULSE_NS = (500_000, 2_500_000)  # at 0 and 180 degrees
_SERVO_HERTZ = range(40, 334)
_ADC_VOLTS, _ADC_SHORTFALL = 3.3, 0.09  # the maker's full scale, and how low its raw readings are at the pin


class VirtualBoard:
    """A robot's electronics, below MicroPython's `machine`. Call `on_frame` after each simulator frame.

    The S3's chips answer 10 ms after their power is raised, and forget everything when it drops. The
    P4's range sensor answers only while LPn is high. Motors run until their chip is told otherwise.

    Once `i2c_hertz` is set, a transfer takes time, and a new frame tears a read of the range sensor.

    Not modelled: clock stretching, a transfer that fails half-way, the battery running down or sagging,
    ADC noise, the LED's bit timing, servo travel time, power to the LED and servos, loudness, the
    button, the camera and the floor sensor.
    """

    def __init__(self, simulator: Simulator, board: str, faults: Sequence[str] = ()) -> None:
        if board not in PINS:
            raise ValueError(f"There is no board called {board!r}. Choose from: {', '.join(PINS)}.")
        self.simulator = simulator
        self.name = board
        self.bus_bytes = 0  # with each transfer's address byte
        self.i2c_hertz: int | None = None
        self.battery_volts = 4.2
        self._pins = PINS[board]
        self._levels = dict.fromkeys(self._pins.idle_high, 1)
        self._inertia = Inertia(simulator)
        self._optics = Optics()
        self._wiring = MotorWiring(_FORWARD_SIGNS[board])
        self._dead_chips: set[str] = set()
        self._is_stalled = self._is_switched_off = False
        self._adc_is_calibrated = True
        self._flakiness: random.Random | None = None

        self._range_sensor = VL53L5CX(simulator)
        self._pwm = PCA9685(simulator) if board == "s3" else None
        self._bridges = [] if self._pwm else [DRV8830(simulator) for _ in _P4_MOTOR_ADDRESSES]
        self.chips: dict[int, Chip] = {0x29: self._range_sensor}  # by address
        if self._pwm:
            self.chips |= {0x40: self._pwm, 0x68: BMI270(simulator, self._inertia)}
        else:
            self.chips |= zip(_P4_MOTOR_ADDRESSES, self._bridges, strict=True)
            self.chips[0x28] = BNO055(simulator, self._inertia)
        self._enable(False)
        for fault in faults:
            self.inject(fault)

    def i2c_write(self, sda: int, scl: int, address: int, data: bytes) -> None:
        """One transfer. With no data, it only finds out whether the chip is there."""
        chip = self._address(sda, scl, address)
        self._carry(len(data))
        if data:
            chip.write(bytes(data))
            if isinstance(chip, PCA9685 | DRV8830):
                self._drive()

    def i2c_read(self, sda: int, scl: int, address: int, count: int) -> bytes:
        chip = self._address(sda, scl, address)
        early = count
        if self.i2c_hertz and chip is self._range_sensor:
            until_frame = self.simulator.next_frame_at - self.simulator.now
            early = min(count, int(until_frame * self.i2c_hertz / _CLOCKS_PER_BYTE))
        data = chip.read(early)
        self._carry(count)
        return data + chip.read(count - early) if early < count else data

    def pass_time(self, seconds: float) -> None:
        """While the processor is busy, the world goes on."""
        self.simulator.run_until(self.simulator.now + seconds, self.on_frame)

    def set_pin(self, pin: int, level: int) -> None:
        if pin == self._pins.enable and bool(level) != self.get_pin(pin):
            self._enable(bool(level))
        self._levels[pin] = int(bool(level))

    def get_pin(self, pin: int) -> int:
        if pin == _P4_MOTOR_FAULT_PIN and any(bridge.fault for bridge in self._bridges):
            return 0
        if pin == self._pins.switch and self._is_switched_off:
            return 0
        return self._levels.get(pin, 0)

    def read_microvolts(self, pin: int) -> int:
        if not self._adc_is_calibrated:
            raise OSError(_NOT_SUPPORTED, "EOPNOTSUPP")
        return round(self.battery_volts / 2 * 1e6) if pin == self._pins.battery else 0

    def read_raw(self, pin: int) -> int:
        """What the ADC gives with no calibration, from 0 to 65535."""
        volts = self.battery_volts / 2 - _ADC_SHORTFALL if pin == self._pins.battery else 0
        return round(volts / _ADC_VOLTS * 65535)

    def set_pwm(self, pin: int, freq: int, duty_ns: int) -> None:
        """A servo goes from 0 to 180 degrees for pulses of 0.5 to 2.5 ms, and stays put without any."""
        if pin in self._pins.servos and duty_ns and freq in _SERVO_HERTZ:
            degrees = round(float(np.interp(duty_ns, _SERVO_PULSE_NS, (0, 180))))
            self.simulator.servos[self._pins.servos.index(pin)] = degrees
        if pin == self._pins.piezo:  # it sounds only while the pin goes up and down
            self.simulator.tone = freq if 0 < duty_ns * freq < 1e9 else 0

    def stop_pwm(self) -> None:
        """As the processor resets."""
        self.simulator.tone = 0

    def bitstream(self, pin: int, data: bytes) -> None:
        if pin == self._pins.led and len(data) >= 3:
            first, second, blue = data[:3]
            self.simulator.led = (first, second, blue) if self.name == "s3" else (second, first, blue)

    def on_frame(self) -> None:
        self._inertia.on_frame()
        if self._range_sensor.is_ranging and not self._is_stalled:
            self._range_sensor.see(self._optics.depths(self.simulator.fleet.ray_lengths()[0]))
        if any(bridge.fault for bridge in self._bridges):
            self._drive()

    def inject(self, fault: str) -> None:
        """Break something from now on: one of FAULTS. Raises ValueError for anything else."""
        name, numbers, chip = parse(fault, {chip.name for chip in self.chips.values()})
        optics, wiring = self._optics, self._wiring
        match name:
            case "dead-zone":
                optics.dead_zones += numbers
            case "stalled-sensor":
                self._is_stalled = True
            case "dark-floor":
                self.simulator.fleet.floor.is_dark = True
            case "reversed-motor":
                wiring.signs[numbers[0]] = -_FORWARD_SIGNS[self.name][numbers[0]]
            case "swapped-motors":
                a, b = numbers
                wiring.plugs[a], wiring.plugs[b] = wiring.plugs[b], wiring.plugs[a]
            case "weak-motor":
                wiring.gains[numbers[0]] = WEAK_MOTOR_GAIN
            case "sticky-motors":
                wiring.least_power = STICKY_POWER
            case "mirrored-sensor":
                optics.view = np.fliplr(optics.view)
            case "upside-down-sensor":
                optics.view = np.rot90(optics.view, 2)
            case "turned-sensor":
                optics.view = np.rot90(optics.view)
            case "tilted-sensor":
                optics.is_tilted = True
            case "reversed-gyro":
                self._inertia.sign = -1
            case "flat-battery" | "low-battery":
                self.battery_volts = BATTERY_VOLTS[name]
            case "uncalibrated-adc":
                self._adc_is_calibrated = False
            case "switch-off" | "switch-on":
                if self._pins.switch is None:
                    raise ValueError(f"Only the S3 has a switch that firmware reads. Leave out {name}.")
                self._is_switched_off = name == "switch-off"
            case "dead-chip":
                self._dead_chips.add(chip)
            case "flaky-bus":
                self._flakiness = random.Random(0)  # the same transfers fail in every run
        self._drive()

    def _carry(self, count: int) -> None:
        self.bus_bytes += count
        if self.i2c_hertz:
            self.pass_time(count * _CLOCKS_PER_BYTE / self.i2c_hertz)

    def _address(self, sda: int, scl: int, address: int) -> Chip:
        self._carry(1)
        chip = self.chips.get(address) if (sda, scl) == (self._pins.sda, self._pins.scl) else None
        if chip is None or chip.name in self._dead_chips or not chip.answers():
            raise OSError(NO_CHIP, "ENODEV")
        if self._flakiness and self._flakiness.random() < FLAKY_CHANCE:
            raise OSError(TIMED_OUT, "ETIMEDOUT")
        return chip

    def _enable(self, is_high: bool) -> None:
        if self.name == "p4":
            self._range_sensor.deaf_until = self.simulator.now if is_high else math.inf
            return
        for chip in self.chips.values():
            chip.reset()
            chip.deaf_until = self.simulator.now + _POWER_UP_TIME if is_high else math.inf
        self._drive()

    def _drive(self) -> None:
        if self._pwm:
            duty = self._pwm.duty
            outputs = [duty(pwm) * (duty(in1) - duty(in2)) for pwm, in1, in2 in _S3_MOTOR_CHANNELS]
        else:
            outputs = [bridge.output for bridge in self._bridges]
        effort = self._wiring.effort(outputs)
        if effort != self.simulator.motors:
            self.simulator.set_motors(effort)
            self._inertia.on_motors()
