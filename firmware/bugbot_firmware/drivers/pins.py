"""The parts that hang on a pin of their own: the battery's divider, the LED, the servos and the piezo."""

from .. import ticks
from . import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_EMPTY_VOLTS = const(3.2)
_FULL_VOLTS = const(4.2)
_DIVIDER = const(2)
_RAW_VOLTS = const(3.3)  # at the pin, for the largest raw reading; each chip differs a little
_SAMPLE_MS = const(100)
_SMOOTHING = const(0.1)  # so about a second: the dip as the motors start is not a flat battery
_UNSMOOTHED_SAMPLES = const(2)  # the very first may come before the board's power has settled

_WS2812_NANOSECONDS = (400, 850, 800, 450)  # high and low for a 0, then for a 1

_SERVO_HZ = const(50)
# Duties are out of 65536, as the ESP32's PWM() refuses duty_ns until it is running.
_SHORTEST_PULSE = const(1638)  # 0.5 ms
_LONGEST_PULSE = const(8192)  # 2.5 ms
_HALF_DUTY = const(32768)


class Battery:
    def __init__(self, machine: "Any", pin: int) -> None:
        self._adc = machine.ADC(machine.Pin(pin), atten=machine.ADC.ATTN_11DB)
        self._sampled_at: int | None = None
        self._unsmoothed = _UNSMOOTHED_SAMPLES
        self.volts = 0.0
        self.is_rough = False  # whether the volts come from a raw reading

    def percent(self, now: int) -> int:
        if self._sampled_at is None or ticks.since(now, self._sampled_at) >= _SAMPLE_MS:
            self._sampled_at = now
            self._sample()
        return max(0, min(100, round(100 * (self.volts - _EMPTY_VOLTS) / (_FULL_VOLTS - _EMPTY_VOLTS))))

    def _sample(self) -> None:
        try:
            volts = self._pin_volts() * _DIVIDER
        except OSError:
            return  # the converter can be busy; the last reading stands
        self.volts += (volts - self.volts) * (1 if self._unsmoothed else _SMOOTHING)
        self._unsmoothed = max(0, self._unsmoothed - 1)

    def _pin_volts(self) -> float:
        try:
            volts, self.is_rough = self._adc.read_uv() / 1e6, False
        except OSError:  # always, on a chip that left its factory with no calibration
            volts, self.is_rough = self._adc.read_u16() * _RAW_VOLTS / 65535, True
        return float(volts)


class Led:
    def __init__(self, machine: "Any", pin: int, red_first: bool) -> None:
        self._red_first = red_first
        self._bitstream = machine.bitstream
        self._pin = machine.Pin(pin, machine.Pin.OUT, value=0)
        self.set(0, 0, 0)  # it keeps its colour through a reboot

    def set(self, red: int, green: int, blue: int) -> None:
        colour = (red, green, blue) if self._red_first else (green, red, blue)
        self._bitstream(self._pin, 0, _WS2812_NANOSECONDS, bytes(colour))


class Servo:
    """It gets no pulse until it is first asked to move, so that switching on moves nothing."""

    def __init__(self, machine: "Any", pin: int) -> None:
        self._machine = machine
        self._pin = pin
        self._pwm: Any = None

    def set(self, degrees: int) -> None:
        pulse = _SHORTEST_PULSE + (_LONGEST_PULSE - _SHORTEST_PULSE) * degrees // 180
        if self._pwm is None:
            self._pwm = self._machine.PWM(self._machine.Pin(self._pin), freq=_SERVO_HZ, duty_u16=pulse)
        else:
            self._pwm.duty_u16(pulse)


class Piezo:
    def __init__(self, machine: "Any", pin: int) -> None:
        self._machine = machine
        self._pin = machine.Pin(pin, machine.Pin.OUT, value=0)
        self._pwm: Any = None
        self._hertz = 0

    def set(self, hertz: int) -> None:
        if hertz == self._hertz:
            return  # starting again would click
        if self._hertz:
            self._pwm.deinit()  # which leaves the pin low
        if hertz:
            self._pwm = self._machine.PWM(self._pin, freq=hertz, duty_u16=_HALF_DUTY)
        self._hertz = hertz
