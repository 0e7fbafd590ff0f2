"""A link to a simulated robot in this process. Time passes only when the program waits for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import perf_counter, sleep

from bugbot.errors import WorldFileError
from bugbot.links import Link
from bugbot_firmware.switchboard import Caller
from bugbot_sim.errors import WorldError
from bugbot_sim.robot import SimulatedRobot
from bugbot_sim.simulator import Simulator
from bugbot_sim.world_file import load_world

_PAUSE_SECONDS = 0.05
_WINDOW = 8


def open_simulator(world: str, seed: int | None) -> Simulator:
    """A simulator for a world's name or file."""
    try:
        return Simulator(load_world(world, seed), seed)
    except WorldError as error:
        raise WorldFileError(str(error)) from None


class VirtualClockLink(Link):
    """A link on a simulator's clock. A real pause in the program (`time.sleep`, `input`) passes there too."""

    poll_seconds = 0.002  # so that a loop which only polls still gets somewhere
    simulator: Simulator

    def __init__(self, simulator: Simulator, run_until: Callable[[float], None]) -> None:
        self.simulator, self._run_until = simulator, run_until
        self._ignoring: list[None] = []  # one entry for each open block, of whichever thread
        self._last_used = perf_counter()

    def run_until(self, time: float) -> None:
        """Move the robot on. The time that this takes is no pause."""
        self._run_until(time)
        self._last_used = perf_counter()

    def now(self) -> float:
        if not self._ignoring:
            pause = perf_counter() - self._last_used
            if pause > _PAUSE_SECONDS:
                self._run_until(self.simulator.now + pause)
            self._last_used = perf_counter()
        return self.simulator.now

    @contextmanager
    def ignoring_pauses(self) -> Iterator[None]:
        # A pause while the robot drives must still fire its deadman. One while it stands is skipped,
        # so that a seeded run repeats however long its setting up took.
        if any(self.simulator.motors):
            self.now()
        self._ignoring.append(None)
        try:
            yield
        finally:
            self._last_used = perf_counter()
            self._ignoring.pop()


class SimLink(VirtualClockLink):
    def __init__(self, world: str, seed: int | None) -> None:
        self.robot = SimulatedRobot(open_simulator(world, seed), tells_truth=True)
        super().__init__(self.robot.simulator, self.robot.run_until)
        self.address = f"sim:{world}"
        self._arrived = bytearray()
        self._caller = Caller(self._arrived.extend, _WINDOW)

    def send(self, data: bytes) -> None:
        self.robot.firmware.hear(self._caller, data, self.robot.milliseconds())

    def receive(self, timeout: float) -> bytes:
        if timeout > 0 and not self._arrived:
            self.run_until(min(self.simulator.now + timeout, self.simulator.next_frame_at))
        if not self._arrived:
            return b""
        data = bytes(self._arrived)
        self._arrived.clear()
        return data

    def close(self) -> None:
        self.robot.firmware.hang_up(self._caller, self.robot.milliseconds())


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
