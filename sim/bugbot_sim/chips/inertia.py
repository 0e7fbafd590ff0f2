"""What a gyro and an accelerometer would feel, at any moment between the simulator's frames."""

from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPIN

from ..simulator import Simulator
from .chip import saturate

JOLT = 2.0  # g: about what it takes to stop from full speed in 10 ms
RATTLE = 1.0  # g
_LONGEST_MEAN = 0.025  # seconds; a driver that samples less often misses what happened in between


class Inertia:
    """A smooth angle that follows `fleet.gyro`, which itself only moves once a frame.

    Replaying each turn after its frame would make the gyro 67 ms late, which no real one is. So
    we foresee the turn, and make up for what we got wrong during the frame that follows.
    """

    def __init__(self, simulator: Simulator) -> None:
        self._simulator = simulator
        self.sign = 1  # -1 for a chip that is mounted the wrong way
        self.rate = 0.0  # degrees/s clockwise
        self._angle = self._last_gyro = float(simulator.fleet.gyro)
        self._since = simulator.now
        self._catch_up = 0.0
        self._was_touching = self._just_hit = False
        self._rattle = RATTLE

    @property
    def now(self) -> float:
        return self._simulator.now

    @property
    def angle(self) -> float:
        """Degrees clockwise."""
        return self._angle + self.rate * (self._simulator.now - self._since)

    def on_frame(self) -> None:
        simulator = self._simulator
        gyro = simulator.fleet.gyro
        self._catch_up = (gyro - self.angle) * FRAME_RATE
        if simulator.world.noise:  # a body with weight keeps turning much as it did
            self._set_rate((gyro - self._last_gyro) * FRAME_RATE)
        self.on_motors()
        self._last_gyro = gyro
        touching = simulator.touching
        self._just_hit, self._was_touching = touching and not self._was_touching, touching

    def on_motors(self) -> None:
        if not self._simulator.world.noise:  # a perfect body obeys at once
            front_left, front_right, back_left, back_right = self._simulator.motors
            self._set_rate((front_left - front_right + back_left - back_right) / 4 * FULL_SPIN)

    def sample_shock(self) -> float:
        """The acceleration ahead, in g: a jolt on meeting a wall, then a rattle while grinding on it."""
        if self._just_hit:
            return -JOLT
        if self._was_touching and any(self._simulator.motors):
            self._rattle = -self._rattle
            return self._rattle
        return 0.0

    def _set_rate(self, foreseen: float) -> None:
        self._angle, self._since = self.angle, self._simulator.now
        self.rate = foreseen + self._catch_up


class RateGyro:
    """Gives the mean rate since the last sample, standing in for a real chip's low-pass filter."""

    def __init__(self, inertia: Inertia) -> None:
        self._inertia = inertia
        self._time, self._angle = inertia.now, inertia.angle
        self._rate = self._left_over = 0.0

    def sample(self, counts_per_degree: float) -> int:
        """The rate about z, which points up, so clockwise is negative."""
        inertia = self._inertia
        elapsed = inertia.now - self._time
        if elapsed > 1e-6:
            angle = inertia.angle
            clockwise = (angle - self._angle) / elapsed if elapsed <= _LONGEST_MEAN else inertia.rate
            self._time, self._angle = inertia.now, angle
            # Noise lets a real gyro show rates of under one count. Carrying the remainder does the same.
            self._rate = self._left_over - inertia.sign * clockwise
            self._left_over = self._rate - round(self._rate * counts_per_degree) / counts_per_degree
        return saturate(self._rate * counts_per_degree)
