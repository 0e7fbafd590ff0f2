"""Hardware in the loop: a real board runs its real loop, while its body and its world are simulated.

We feed it the simulator's ranges and heading, and move the simulated body by the motor outputs that it
reports. Every motion command is marked as on the bench, so the real motors stay off whatever else fails.
"""

from bugbot.connection import Connection
from bugbot.links import Link
from bugbot_firmware import messages
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.robot import SimulatedDevices
from bugbot_sim.simulator import Simulator


class BenchConnection(Connection):
    """Keeps the simulator in step with the link's clock whenever it listens."""

    def __init__(self, link: Link, caller_name: str, simulator: Simulator) -> None:
        self._world_began: float | None = None
        super().__init__(link, caller_name)
        self.simulator: Simulator = simulator
        self._sensors = SimulatedDevices(simulator)
        self._feed(confirm=True)
        self._world_began = link.now()
        self.refresh(self._world_began)  # from here on, no report shows the real sensors
        self.count_from((0.0, 0.0), 0.0)

    def send(self, kind: int, *values: int, data: bytes = b"", flags: int = 0) -> None:
        if kind in (messages.DRIVE, messages.PILOT):
            values = (*values[:-1], values[-1] | messages.ON_BENCH)
        super().send(kind, *values, data=data, flags=flags)

    def listen(self, timeout: float) -> float:
        if self._world_began is None:
            return super().listen(timeout)
        due = self._world_began + self.simulator.next_frame_at
        now = super().listen(max(0.0, min(timeout, due - self.link.now())))
        if now >= due - 1e-9:
            if now > due + 1 / FRAME_RATE:  # the laptop was busy, so the world waits rather than leap
                self._world_began += now - due
            self.simulator.set_motors(self.frame.motors)
            self.simulator.run_until(self.simulator.next_frame_at, self._feed)
        return now

    def _feed(self, confirm: bool = False) -> None:
        heading, _, _, knocked = self._sensors.read_imu(0)
        values = (messages.FEED, round(heading * 100) % 36000, knocked)
        (self.request if confirm else self.send)(*values, data=self._sensors.read_ranges(0) or b"")
