"""A whole simulated robot: the real firmware core, on devices that the simulator plays."""

import secrets

import numpy as np

from bugbot_firmware import messages, ticks
from bugbot_firmware.core import Firmware
from bugbot_firmware.devices import Devices

from .simulator import Motors, Simulator
from .truth import TruthReader

_ON_THE_WIRE = np.dtype("<u2")


class SimulatedDevices(Devices):
    """Perfect chips: all the noise comes from the simulator's body and sensor."""

    name = "sim"
    board = "sim"

    def __init__(self, simulator: Simulator, tells_truth: bool = False) -> None:
        self.abilities = ("camera", "tone", "truth") if tells_truth else ("camera", "tone")
        self._truth = TruthReader(simulator) if tells_truth else None
        self.simulator = simulator
        self.battery = 100
        self._frame_read = -1
        self._was_touching = False

    def set_motors(self, outputs: Motors) -> None:
        self.simulator.set_motors(outputs)

    def read_ranges(self, now: int) -> bytes | None:
        if self._frame_read == self.simulator.frames:
            return None
        self._frame_read = self.simulator.frames
        return self.simulator.fleet.grid(_ON_THE_WIRE).tobytes()

    def read_imu(self, now: int) -> tuple[float, float, float, bool]:
        touching = self.simulator.touching
        # Resting against a wall is no knock. Meeting it is, and so is grinding along it.
        knocked = touching and (not self._was_touching or any(self.simulator.motors))
        self._was_touching = touching
        return self.simulator.fleet.gyro, 0.0, 0.0, knocked

    def read_battery(self, now: int) -> int:
        return self.battery

    def set_led(self, red: int, green: int, blue: int) -> None:
        self.simulator.led = (red, green, blue)

    def set_servo(self, index: int, degrees: int) -> None:
        self.simulator.servos[index] = degrees

    def set_tone(self, hertz: int) -> None:
        self.simulator.tone = hertz

    def read_truth(self, offset: int, count: int) -> bytes:
        return self._truth.read(offset, count) if self._truth else b""

    def fetch(self, item: int) -> bytes:
        return self.simulator.image().tobytes() if item == messages.CAMERA else super().fetch(item)


class SimulatedRobot:
    """Talk to it through `firmware.hear`, and let time pass with `run_until`.

    Only with `tells_truth` can a caller ask for its world and its true pose.
    """

    def __init__(self, simulator: Simulator, tells_truth: bool = False) -> None:
        self.simulator = simulator
        self.devices = SimulatedDevices(simulator, tells_truth)
        self.firmware = Firmware(self.devices, secrets.randbits(30), self.milliseconds())
        self._tick()

    def milliseconds(self) -> int:
        """The time as the firmware counts it."""
        return ticks.from_seconds(self.simulator.now)

    def run_until(self, time: float) -> None:
        self.simulator.run_until(time, self._tick)

    def _tick(self) -> None:
        self.firmware.tick(self.milliseconds())
