"""A world: an arena with walls, boxes and perhaps a track, and a place for the robot to start."""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bugbot_firmware.dimensions import RADIUS

from .errors import WorldError
from .geometry import Floats, Number, as_points, nearest_segments
from .track import Track

WALL_HEIGHT = 8.03  # as in the lesson's arena
START_ERROR_CM, START_ERROR_DEGREES = 1.0, 2.0  # the most either way, as when a hand puts the robot down
_LEAST_ROOM = 0.5  # cm between the robot and a wall, for a start that has been moved


@dataclass(frozen=True)
class Box:
    """A solid block from x[0] to x[1] and y[0] to y[1]. With no height, it is as tall as the walls."""

    x: tuple[float, float]
    y: tuple[float, float]
    height: float | None = None


@dataclass(frozen=True)
class Wall:
    """A thin wall through some points. With no height, it is as tall as the other walls."""

    points: tuple[tuple[float, float], ...]
    height: float | None = None


@dataclass(frozen=True)
class Goal:
    """What makes a world a challenge: a place for the robot's centre to come to rest, and a time limit."""

    x: tuple[float, float]
    y: tuple[float, float]
    seconds: float


@dataclass(frozen=True, eq=False)
class World:
    """Everything that stands still. The origin is the near left corner."""

    name: str
    size: tuple[float, float]
    start: tuple[float, float, float]  # x, y, heading
    noise: bool = True
    wall_height: float = WALL_HEIGHT
    boxes: tuple[Box, ...] = field(default=(), repr=False)
    thin_walls: tuple[Wall, ...] = field(default=(), repr=False)
    track: Track | None = None
    rough: bool = False  # each run draws a robot that is much less perfect than the usual one
    desk: bool = False  # the floor just ends, where otherwise there are walls all round
    goal: Goal | None = None

    def __post_init__(self) -> None:
        self.check_pose(*self.start, what="the start")

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        from .world_map import world_picture  # Pillow is slow to import

        return world_picture(self, self.name[:40], self.start)

    @property
    def walls(self) -> Floats:
        """Every wall as a row of x1, y1, x2, y2: four for each box first, and any outer four last."""
        return self._walls_and_heights[:, :4]

    @property
    def wall_heights(self) -> Floats:
        """The height of each row of `walls`."""
        return self._walls_and_heights[:, 4]

    @cached_property
    def box_bounds(self) -> Floats:
        """Each box as a row of left, right, near, far."""
        return np.array([(*box.x, *box.y) for box in self.boxes], dtype=float).reshape(-1, 4)

    def clearance(self, x: Number, y: Number) -> Number:
        """The distance to the nearest wall; negative inside a box or outside the arena."""
        places = np.asarray(x) + 1j * np.asarray(y)
        offsets = np.full(places.size, np.inf + 0j)  # a bare desk has no wall
        if len(self.walls):
            starts, ends = as_points(self.walls).T
            _, offsets = nearest_segments(places.ravel(), starts, ends - starts)
        x, y = places.real, places.imag
        solid = (x < 0) | (x > self.size[0]) | (y < 0) | (y > self.size[1])
        for box in self.boxes:
            solid = solid | ((box.x[0] < x) & (x < box.x[1]) & (box.y[0] < y) & (y < box.y[1]))
        distances = abs(offsets).reshape(places.shape) * np.where(solid, -1, 1)
        return distances if places.ndim else float(distances)

    def check_pose(self, x: float, y: float, heading: float, what: str = "the place") -> None:
        """Raise WorldError unless the robot fits there."""
        if not all(map(math.isfinite, (x, y, heading))):
            raise WorldError(f"{what} must be three ordinary numbers, not ({x}, {y}, {heading}).")
        clearance = self.clearance(x, y)
        if clearance >= RADIUS - 1e-9:
            return
        if not (0 <= x <= self.size[0] and 0 <= y <= self.size[1]):
            problem = f"is outside the arena, which is {self.size[0]:g} by {self.size[1]:g} cm"
        elif clearance < 0:
            problem = "is inside a box"
        else:
            problem = f"puts the robot inside a wall, which is only {clearance:.3g} cm from its centre"
        raise WorldError(
            f"{what} ({x:g}, {y:g}) {problem}. Choose a place at least {RADIUS:g} cm from every wall."
        )

    def starting_at(self, x: float, y: float, heading: float) -> "World":
        """The same world with another start."""
        return replace(self, start=(float(x), float(y), float(heading)))

    def as_marked(self, seed: int) -> "World":
        """The same world with noise, and with the robot put down a little differently for each seed."""
        most = np.array([START_ERROR_CM, START_ERROR_CM, START_ERROR_DEGREES])
        starts = self.start + most * np.random.default_rng([seed, 1]).uniform(-1, 1, (20, 3))
        starts = starts[self.clearance(starts[:, 0], starts[:, 1]) >= RADIUS + _LEAST_ROOM]
        return replace(self, noise=True, start=tuple(starts[0].tolist()) if len(starts) else self.start)

    def reversed(self) -> "World":
        """The same world with the robot turned round, and its track driven the other way."""
        x, y, heading = self.start
        if self.track is None:
            return self.starting_at(x, y, (heading + 180) % 360)
        track = self.track.reversed()
        # The first point may be a corner, where turning right round would face a wall.
        start = track.start if self.start == self.track.start else (x, y, (heading + 180) % 360)
        return replace(self, start=start, track=track)

    @cached_property
    def _walls_and_heights(self) -> Floats:
        lines = [_outline(box) for box in self.boxes] + list(self.thin_walls)
        parts = [self._rows(lines)]
        if self.track and self.track.walls:
            parts.append(np.nan_to_num(self.track.edges, nan=self.wall_height))
        if not self.desk:
            parts.append(self._rows([_outline(Box((0, self.size[0]), (0, self.size[1])))]))
        table = np.concatenate(parts)
        table.flags.writeable = False
        return table

    def _rows(self, lines: list[Wall]) -> Floats:
        rows = [
            (*start, *end, line.height or self.wall_height)
            for line in lines
            for start, end in zip(line.points, line.points[1:], strict=False)
        ]
        return np.array(rows, dtype=float).reshape(-1, 5)


def _outline(box: Box) -> Wall:
    (left, right), (near, far) = box.x, box.y
    return Wall(((left, near), (right, near), (right, far), (left, far), (left, near)), box.height)
