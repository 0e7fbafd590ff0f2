"""Where a robot has been: truly in a simulator of our own, and otherwise as the robot reckons it."""

from __future__ import annotations

import math
from itertools import zip_longest
from typing import TYPE_CHECKING

from bugbot.connection.frame import Frame
from bugbot.pictures import Point
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, RADIUS

if TYPE_CHECKING:
    from bugbot_sim.simulator import Simulator

_MOST_POINTS = 20_000
_MOST_MARKS = 1000
_LONGEST_STEP = 2 * FULL_SPEED / FRAME_RATE  # cm in a frame; any further, and it was lifted
_SAME_TOUCH_SECONDS = 0.5  # grinding along a wall is one touch
_GAP = (math.nan, math.nan)


class Thinned:
    """Points in order. Past a limit it keeps every second one, then every fourth, so memory stays bounded."""

    def __init__(self) -> None:
        self.points: list[Point] = []
        self._offered, self._step = 0, 1

    def add(self, point: Point) -> None:
        if self._offered % self._step == 0:
            self._keep(point)
        self._offered += 1

    def jump_to(self, point: Point) -> None:
        """No line leads there."""
        self._keep(_GAP)
        self._keep(point)

    def at_most(self, count: int) -> list[Point]:
        """Evenly spaced, and ending with the newest."""
        points = self.points
        return points[:: -max(math.ceil(len(points) / count), 1)][::-1]

    def _keep(self, point: Point) -> None:
        self.points.append(point)
        if len(self.points) > _MOST_POINTS:
            pairs = zip_longest(self.points[::2], self.points[1::2])
            self.points = [_GAP if dropped is _GAP else kept for kept, dropped in pairs]
            self._step *= 2


class Route:
    def __init__(self) -> None:
        self.start((0.0, 0.0))

    def start(self, start: Point) -> None:
        """Forget all that went before."""
        self.path = Thinned()  # NaN marks where it was lifted
        self.distance = 0.0  # cm
        self.marks: list[Point] = []  # where each touch began
        self._touches = {"wall": 0, "box": 0}
        self._first_touch_at, self._touched_at = 0.0, -math.inf
        self._fell_at: float | None = None
        self._place = start
        self.path.add(start)

    def follow_report(self, frame: Frame) -> None:
        self._go_to(frame.raw_pose[:2])

    def follow_simulator(self, simulator: Simulator) -> None:
        place = simulator.pose[:2]
        if math.dist(place, self._place) > _LONGEST_STEP:
            self.path.jump_to(place)
            self._place = place
        self._go_to(place)
        if simulator.touching:
            if simulator.now - self._touched_at > _SAME_TOUCH_SECONDS:
                self._note_touch(simulator)
            self._touched_at = simulator.now
        if simulator.fallen and self._fell_at is None:
            self._fell_at = simulator.now

    def in_words(self, seconds: float) -> str:
        things = [
            f"a {thing}" + {1: "", 2: " twice"}.get(count, f" {count} times")
            for thing, count in self._touches.items()
            if count
        ]
        touched = f"touched {' and '.join(things) or 'nothing'}"
        if things:
            touched += f"{', first' * (len(self.marks) > 1)} at {self._first_touch_at:.1f} s"
        if self._fell_at is not None:
            touched += f", but fell off the desk at {self._fell_at:.1f} s"
        return f"In {seconds:.1f} s the robot went {self.distance:.0f} cm, and {touched}."

    def _go_to(self, place: Point) -> None:
        if place != self._place:
            self.distance += math.dist(place, self._place)
            self._place = place
            self.path.add(place)

    def _note_touch(self, simulator: Simulator) -> None:
        (x, y), reach = self._place, RADIUS + 1
        left, right, near, far = simulator.world.box_bounds.T
        is_box = (abs(left.clip(x).clip(max=right) - x + 1j * (near.clip(y).clip(max=far) - y)) < reach).any()
        self._touches["box" if is_box else "wall"] += 1
        if not self.marks:
            self._first_touch_at = simulator.now
        if len(self.marks) < _MOST_MARKS:
            self.marks.append(self._place)
