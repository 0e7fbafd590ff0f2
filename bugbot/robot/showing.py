"""The part of `Robot` that shows what it did: `plot`, `draw` and its picture. None of it moves the robot."""

import math
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from functools import partial
from itertools import chain
from typing import Any

from bugbot.connection import Connection
from bugbot.connection.frame import Origin, printable
from bugbot.pictures import Layer, Point
from bugbot.robot import arguments, lacking
from bugbot.robot.access import exclusive
from bugbot.robot.arguments import number
from bugbot.robot.route import Route
from bugbot.robot.session import Session
from bugbot.robot.sketch import MOST_NAMES, Sketch
from bugbot.robot.truth import Truth, TruthAsker

STYLES = ("dots", "line", "squares")
MOST_POINTS = 2000  # in a drawing
_LONGEST_NAME = 60
_FURTHEST, _LARGEST = 1e6, 1e30  # cm; a plotted value
_CHART_POINTS = 5000


class Showing(Session):
    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._truth = TruthAsker(connection)
        self._last_truth: Truth | None = None
        self._to_world: Origin | None = None  # from the robot's raw pose
        self.route = Route()
        self.start_picture()
        if self.simulator:
            self.simulator.watchers.append(partial(self.route.follow_simulator, self.simulator))
            self.truth()
        else:
            connection.on_report += (self.route.follow_report,)

    @exclusive
    def plot(self, name: str, value: float) -> None:
        """Add a point to the chart of that name, at this moment: plot("gap", distance())."""
        name, value = _name("plot", name), number("plot(): value", value, -_LARGEST, _LARGEST)
        if self._has_room(name, self.sketch.plots, "plot"):
            self.sketch.add_point(name, self._link.now() - self._connection.started_at, value)

    def draw(
        self,
        name: str,
        points: Iterable[Any],
        colour: str = "yellow",
        style: str = "dots",
        size: float | None = None,
    ) -> None:
        """Put (x, y) points on the map, measured as `position()` is. The same name again replaces them.

        The style is "dots", "line" or "squares", and the size is their width in cm.
        """
        name, places = _name("draw", name), _points(points)
        if not isinstance(colour, str):
            raise TypeError(f'draw(): colour must be a name, such as "red", not {colour!r:.40}.')
        if style not in STYLES:
            raise ValueError(f'draw(): style must be "dots", "line" or "squares", not {style!r:.40}.')
        shade = "#" + bytes(arguments.colour(colour, None, None)).hex()
        size = None if size is None else number("draw(): size", size, 0, _FURTHEST)
        if len(places) > MOST_POINTS:
            self._motors.adviser.say(f"draw() shows only the last {MOST_POINTS:,} points of a drawing.")
        with self._access.lock:  # only now, or points that never end would keep stop() out
            if self._has_room(name, self.sketch.layers, "draw"):
                raw = self._connection.origin.raw_positions(places[-MOST_POINTS:])
                self.sketch.set_layer(name, Layer(raw, shade, style, size))

    @exclusive
    def truth(self) -> Truth | None:
        """The world and the true pose of a simulated robot, here or shared. A real one gives None."""
        if self.simulator or not self.closed:
            self._last_truth = truth = self._truth.ask()
            if truth and not self._to_world:
                self._to_world = Origin.matching(
                    self._connection.frame.raw_pose, truth.pose[:2], truth.pose[2]
                )
        return self._last_truth

    @exclusive
    def picture(self) -> bytes:
        """A PNG of its world, its path so far, and what has been drawn and plotted."""
        from bugbot.pictures.runs import path_on_map

        truth, frame, route = self.truth(), self._connection.frame, self.route
        reckoned = self._to_world or self._connection.origin
        pose = (*reckoned.position(*frame.raw_pose[:2]), reckoned.heading(frame.raw_pose[2]))
        return path_on_map(
            truth.world if truth else None,
            route.path.points if self.simulator else self._on_map(route.path.points),
            route.marks,
            truth.pose if truth and (self.simulator or not self.closed) else pose,
            self.drawings(),
            self.sketch.pack(_CHART_POINTS)[0],
            "the path" if self.simulator else "the path, as the robot reckons it",
        )

    def drawings(self) -> list[Layer]:
        """Measured as the map is: from the world's corner if there is one, and else as `position()`."""
        return [each._replace(points=self._on_map(each.points)) for each in self.sketch.layers.values()]

    def start_picture(self) -> None:
        """Forget the path, the drawings and the plots so far."""
        self.sketch = Sketch()
        self.route.start((self.simulator.pose if self.simulator else self._connection.frame.raw_pose)[:2])
        self._to_world = None

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        return self.picture()

    def _on_map(self, raw: list[Point]) -> list[Point]:
        origin = self._to_world or self._connection.origin
        return [origin.position(*point) for point in raw]

    def _has_room(self, name: str, taken: dict[str, Any], call: str) -> bool:
        if name in taken or len(taken) < MOST_NAMES:
            return True
        self._motors.adviser.say(f"{call}() shows only {MOST_NAMES} names, so any more are left out.")
        return False


for _call, _stand_in in lacking.CALLS.items():
    setattr(Showing, _call, _stand_in)


def _name(call: str, name: object) -> str:
    if not isinstance(name, str):
        raise TypeError(
            f'{call}(): the name comes first, in quotes, as in {call}("gap", ...), not {name!r:.40}.'
        )
    return printable(name[:_LONGEST_NAME])


def _points(points: Any) -> list[Point]:
    """Only the last, and one more to show that there were too many. A trail may grow all evening."""
    try:
        pairs = [(x, y) for x, y in deque(points, MOST_POINTS + 1)]
    except (TypeError, ValueError):
        raise TypeError(
            f"draw(): points must be a list of (x, y), such as [(0, 10), (5, 20)], not {points!r:.40}."
        ) from None
    with suppress(TypeError, OverflowError):  # one quick look clears nearly every drawing
        if math.hypot(*chain.from_iterable(pairs)) <= _FURTHEST:
            return [(float(x), float(y)) for x, y in pairs]
    within = partial(number, "draw(): each x and y in points", low=-_FURTHEST, high=_FURTHEST)
    return [(within(x), within(y)) for x, y in pairs]
