"""A real robot's `Devices`: a board's parts, seen through this robot's calibration."""

import gc
import json
import sys

from .. import messages, power, ticks
from .. import settings as settings_file
from ..devices import Devices
from ..drivers import const
from .calibration import Calibration
from .wiring import BOARDS, Parts

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WATCHDOG_MS = const(2000)
_SWITCH_BOUNCE_MS = const(80)


class Board(Devices):
    """Call `service` before each of the firmware's ticks.

    While `settings_error` is set it answers but will not drive. If the settings do not even say which
    board this is, it touches no pin: one board's LED is the other's servo.
    """

    def __init__(
        self, machine: "Any", settings: "dict[str, Any]", folder: str, settings_error: "str | None" = None
    ) -> None:
        self._machine = machine
        self._folder = folder
        self._parts: Parts | None = None
        self._watchdog: Any = None
        self._outputs = [0.0] * 4
        self._wanted: tuple[float, ...] | None = None  # the corners' outputs, while the chips have them
        self._switched_off_at: int | None = None
        self._adopt(settings, settings_error)

    def service(self, now: int) -> None:
        """Obey the off switch, and give each chip its turn on the bus."""
        if self._watchdog:
            self._watchdog.feed()
        if self._parts:
            if self._parts.switch and not self._parts.switch.value():
                self._switch_off(now)
            else:
                self._switched_off_at = None
            self._parts.bus.begin_tick()
            for chip in self._parts.chips:
                chip.advance(now)
            self._note_faults()

    def stop_motors(self) -> bool:
        """Whether every motor chip has acknowledged a stop. The firmware is ending, so a tone ends too."""
        self._wanted = None
        chips = self._parts.motor_chips if self._parts else ()
        for chip in chips:
            chip.stop()
        self.set_tone(0)
        return not any(chip.may_be_running for chip in chips)

    def set_motors(self, outputs: "tuple[float, float, float, float]") -> None:
        if outputs != self._wanted:
            self._wanted = outputs
            self._calibration.set_outputs(outputs, self._outputs)
            self._drive()

    def test_motors(self, outputs: "tuple[float, float, float, float]") -> None:
        self._wanted, self._outputs[:] = None, list(outputs)
        self._drive()

    def read_ranges(self, now: int) -> "bytes | None":
        if not (self._parts and self._parts.range_sensor.has_news):
            return None
        self._parts.range_sensor.has_news = False
        return self._calibration.ranges(self._parts.range_sensor.frame)

    def read_imu(self, now: int) -> "tuple[float, float, float, bool]":
        if not self._parts:
            return 0.0, 0.0, 0.0, False
        imu = self._parts.imu
        knocked, imu.knocked = imu.knocked, False
        return imu.heading, imu.pitch, imu.roll, knocked

    def read_battery(self, now: int) -> int:
        # With no pin to measure, a flat battery would be blamed for what the settings did.
        return self._parts.battery.percent(now) if self._parts else 100

    def set_led(self, red: int, green: int, blue: int) -> None:
        if self._parts:
            self._parts.led.set(red, green, blue)

    def set_servo(self, index: int, degrees: int) -> None:
        if self._parts:
            self._parts.servos[index].set(degrees)

    def set_tone(self, hertz: int) -> None:
        if self._parts and self._parts.piezo:
            self._parts.piezo.set(hertz)

    def read_truth(self, offset: int, count: int) -> bytes:
        return bytes(self._machine.read_truth(offset, count)) if "truth" in self.abilities else b""

    def fetch(self, item: int) -> bytes:
        if item == messages.SETTINGS:
            return json.dumps(self._settings).encode()
        if item == messages.HEALTH:
            return json.dumps(self._health()).encode()
        return super().fetch(item)

    def store(self, item: int, data: bytes) -> None:
        if item != messages.SETTINGS:
            return super().store(item, data)
        text = data.decode()
        settings = settings_file.parse(text)
        settings["board"] = json.loads(text).get("board", self.board)
        if settings["board"] not in BOARDS:
            raise ValueError("the settings must say which board this is")
        if self._parts and settings["board"] != self.board:
            raise ValueError("the settings are for another board; this is " + self.board)
        try:
            settings_file.save(settings, self._folder + "/" + settings_file.FILE)
        except OSError:
            raise ValueError("it could not save the settings; its flash may be full") from None
        return self._adopt(settings, None)

    def _adopt(self, settings: "dict[str, Any]", error: "str | None") -> None:
        self.board = settings["board"]
        if not self._parts and self.board in BOARDS:
            self._parts = BOARDS[self.board](self._machine, self._folder + "/blobs/")
        self.abilities = ("tone",) if self._parts and self._parts.piezo else ()
        if hasattr(self._machine, "read_truth"):  # only the virtual robot's look-alike has it
            self.abilities += ("truth",)
        self._settings: dict[str, Any] = settings
        self.settings_error = error
        self.name = settings["name"]
        self.full_speed = settings["full_speed"]
        self.dark_floor = settings["dark_floor"]
        # Older settings do not say, but a calibration has measured their speed and their motors.
        self.calibrated = any(
            settings[key] != settings_file.DEFAULTS[key]
            for key in ("calibrated", "full_speed", "motor_gains")
        )
        if settings["gyro_sign"] == 1 and not self.calibrated:
            settings["gyro_sign"] = 0  # 1 was once the default, so nobody has measured it
        if self._parts:
            self._parts.imu.chosen_sign = settings["gyro_sign"]
        self._calibration = Calibration(settings)
        self._wanted = None
        self._note_faults()

    def _switch_off(self, now: int) -> None:
        if self._switched_off_at is None:
            self._switched_off_at = now
        if ticks.since(now, self._switched_off_at) >= _SWITCH_BOUNCE_MS:
            self.stop_motors()
            self.set_led(0, 0, 0)
            power.switch_off(self._machine)

    def _drive(self) -> None:
        if not self._parts:
            return
        moving = any(self._outputs)
        if moving and not self._watchdog:
            # Not sooner: nothing can stop a watchdog, and it would reset the board in the middle of a deploy.
            self._watchdog = self._machine.WDT(timeout=_WATCHDOG_MS)
        self._parts.imu.motors_on = moving
        for chip in self._parts.motor_chips:
            chip.drive(self._outputs)
        self._note_faults()

    def _note_faults(self) -> None:
        parts = self._parts
        if not parts:
            self.faults = messages.FAULTS
            return
        self.faults = ()
        if parts.range_sensor.broken:
            self.faults += ("range sensor",)
        if parts.imu.broken:
            self.faults += ("gyro",)
        for chip in parts.motor_chips:
            if chip.broken or self.settings_error:
                self.faults += ("motors",)
                self._wanted = None  # a chip that fails forgets its powers
                break

    def _health(self) -> "dict[str, object]":
        parts = self._parts
        on_chip = sys.implementation.name == "micropython"
        if on_chip:
            gc.collect()
        chips = parts.chips if parts else ()
        return {
            "board": self.board,
            "micropython": ".".join(str(part) for part in sys.implementation.version[:3])
            if on_chip
            else None,
            "volts": round(parts.battery.volts, 2) if parts else None,
            "rough_volts": parts.battery.is_rough if parts else False,
            "gyro_sign": parts.imu.sign if parts else 1,
            "free_memory": gc.mem_free() if on_chip else None,  # type: ignore[attr-defined, unused-ignore]
            "settings_error": self.settings_error,
            "chips": {chip.name: {"state": chip.state, "retries": chip.retries} for chip in chips},
        }
