"""A link to a simulated robot in this process. Time passes only when the program waits for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from time import perf_counter, sleep

from bugbot_firmware.switchboard import Caller
from bugbot_sim.errors import WorldError
from bugbot_sim.robot import SimulatedRobot
from bugbot_sim.simulator import Simulator
from bugbot_sim.world_file import load_world

from ..errors import WorldFileError
from . import Link

_PAUSE_SECONDS = 0.05
_WINDOW = 8


def open_simulator(world: str, seed: int | None) -> Simulator:
    """A simulator for a world's name or file."""
    try:
        return Simulator(load_world(world), seed)
    except WorldError as error:
        raise WorldFileError(str(error)) from None


class SimLink(Link):
    """A real pause in the learner's program (`time.sleep`, `input`) passes for the robot too."""

    poll_seconds = 0.002  # so that a loop which only polls still gets somewhere
    simulator: Simulator

    def __init__(self, world: str, seed: int | None) -> None:
        self.simulator = open_simulator(world, seed)
        self.address = f"sim:{world}"
        self.robot = SimulatedRobot(self.simulator)
        self._arrived = bytearray()
        self._caller = Caller(self._arrived.extend, _WINDOW)
        self._pauses_count = True
        self._last_used = perf_counter()

    def send(self, data: bytes) -> None:
        self.robot.firmware.hear(self._caller, data, self.robot.milliseconds())

    def receive(self, timeout: float) -> bytes:
        if timeout > 0 and not self._arrived:
            self.robot.run_until(min(self.simulator.now + timeout, self.simulator.next_frame_at))
            self._last_used = perf_counter()
        data = bytes(self._arrived)
        self._arrived.clear()
        return data

    def close(self) -> None:
        self.robot.firmware.hang_up(self._caller, self.robot.milliseconds())

    def now(self) -> float:
        if self._pauses_count:
            pause = perf_counter() - self._last_used
            if pause > _PAUSE_SECONDS:
                self.robot.run_until(self.simulator.now + pause)
            self._last_used = perf_counter()
        return self.simulator.now

    @contextmanager
    def ignoring_pauses(self) -> Iterator[None]:
        # A pause while the robot drives must still fire its deadman. One while it stands is skipped,
        # so that a seeded run repeats however long its setting up took.
        if any(self.simulator.motors):
            self.now()
        counted, self._pauses_count = self._pauses_count, False
        try:
            yield
        finally:
            self._pauses_count = counted
            self._last_used = perf_counter()


class RealTimeSimLink(SimLink):
    """A simulated robot that keeps pace with the wall clock, for a person to drive or watch."""

    poll_seconds = 0.0

    def __init__(self, world: str, seed: int | None) -> None:
        super().__init__(world, seed)
        self._began = perf_counter()

    def receive(self, timeout: float) -> bytes:
        if timeout > 0 and not self._arrived:
            sleep(min(timeout, self.idle_seconds()))
        self.now()
        return super().receive(0)

    def now(self) -> float:
        self.robot.run_until(perf_counter() - self._began)
        return self.simulator.now

    def idle_seconds(self) -> float:
        return max(0.0, self._began + self.simulator.next_frame_at - perf_counter())
