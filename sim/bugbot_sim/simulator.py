"""One robot's body in a world, on a clock that runs as fast as it is told to."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import cached_property
from pathlib import Path

from bugbot_firmware.dimensions import FRAME_RATE

from .camera import Camera, Image
from .fleet import Fleet
from .trace import Trace
from .world import World

Motors = tuple[float, float, float, float]
_OFF = (0.0, 0.0, 0.0, 0.0)
_ROUNDING = 1e-9


class Simulator:
    """The truth that a real robot never has: `pose`, `touching`, `fallen` and `world`."""

    def __init__(self, world: World, seed: int | None = None) -> None:
        self.world = world
        self.fleet = Fleet([world], seed)
        self.now = 0.0
        self.frames = 0
        self.next_frame_at = 1 / FRAME_RATE
        self.motors: Motors = _OFF
        self.led = (0, 0, 0)
        self.servos = [90, 90]
        self.tone = 0  # hertz
        self.watchers: list[Callable[[], None]] = []  # each is called after every frame
        self._mean_motors: Motors = _OFF  # over this frame, if they are not set again
        self._trace: Trace | None = None
        self._seed = seed
        self._image: tuple[object, Image] | None = None  # the last one, and when and where it was taken

    @property
    def pose(self) -> tuple[float, float, float]:
        """The true x, y and heading."""
        return self.fleet.pose

    @property
    def touching(self) -> bool:
        """Whether the robot touched a wall during the last frame."""
        return bool(self.fleet.touching)

    @property
    def fallen(self) -> bool:
        """Whether the robot has gone over the edge of a desk."""
        return bool(self.fleet.fallen)

    @cached_property
    def camera(self) -> Camera:
        return Camera(self.world, self._seed)

    def image(self) -> Image:
        """What the camera sees. It takes one picture a frame, however many callers ask."""
        moment = self.frames, self.pose
        if self._image is None or self._image[0] != moment:
            self._image = moment, self.camera.image(*self.pose, self.frames / FRAME_RATE)
        return self._image[1]

    def place(self, x: float, y: float, heading: float) -> None:
        """Pick the robot up and put it down. Its next frame shows the new view."""
        self.fleet.place(x, y, heading)

    def hold_hand(self, seconds: float = 1) -> None:
        """Hold a hand just before the sensor, from the next frame on."""
        self.fleet.hand_until = self.fleet.frame + 1 + round(seconds * FRAME_RATE)

    def set_motors(self, motors: Motors) -> None:
        # The body moves a whole frame at a time, so a change part-way counts for the part that is left.
        share_left = self.frames + 1 - self.now * FRAME_RATE
        if share_left > 1 - _ROUNDING:
            self._mean_motors = motors
        else:
            a, b, c, d = (
                mean + (new - old) * share_left
                for mean, new, old in zip(self._mean_motors, motors, self.motors, strict=True)
            )
            self._mean_motors = (a, b, c, d)
        self.motors = motors

    def run_until(self, time: float, on_frame: Callable[[], None]) -> None:
        """Move the clock on, calling `on_frame` each time that the body has moved."""
        while self.next_frame_at <= time + _ROUNDING:
            self.now = self.next_frame_at
            self.frames += 1
            self.next_frame_at = (self.frames + 1) / FRAME_RATE
            self.fleet.step(self._mean_motors)
            self._mean_motors = self.motors
            on_frame()
            if self._trace:
                self._write_trace(self._trace)
            for watcher in self.watchers:
                watcher()
        if time > self.now:
            self.now = time

    @contextmanager
    def tracing(self, path: str | Path) -> Iterator[None]:
        """Write the truth to a CSV file for as long as the block lasts."""
        with closing(Trace(path, self.world.desk)) as trace:
            self._write_trace(trace)
            self._trace = trace
            try:
                yield
            finally:
                self._trace = None

    def _write_trace(self, trace: Trace) -> None:
        trace.add(self.now, self.pose, max(map(abs, self.motors)), self.touching, self.fallen)
