"""The line that a driver takes round a track: which side they keep to, and how far they cut the bends."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from bugbot_sim.geometry import Floats, Ints, Number, Points, as_points
from bugbot_sim.track import Track
from bugbot_sim.world import World

STEP = 2.0  # cm between the points of a line
_NARROWEST = 10.5  # cm from the middle to a wall; with no more room than this, there is only one line
_SQUARE_CORNER = 13.0  # cm over which one is rounded off
_ROOM_TO_PASS = 20.0  # cm beside a box
_FULL_BEND = 60.0  # cm; a bend of this radius is cut three quarters as much as the tightest


class DrivingLine(NamedTuple):
    side: float = 0.0  # cm to the right of the middle
    cut: float = 0.0  # cm further towards the inside of a bend

    def round(self, world: World, cautious: bool = False) -> Points:
        """Points along this line on that world's track, every STEP cm.

        The cautious line is for a robot that cannot tell how wide the lane is. It stays nearer the middle,
        and follows a bend's outer wall, which it can see.
        """
        track = world.track
        assert track
        along, middle = distances_along(track), middle_of(track)
        way = np.exp(1j * np.angle(np.roll(middle, -1) - np.roll(middle, 1)))
        bend = bendiness(_smooth(np.angle(np.roll(way, 1) / np.roll(way, -1)) / 2, 10).real / STEP)
        half = track.width_at(along) / 2
        room = 1.4 * np.maximum(half - _NARROWEST, 0)
        wide = 0.5 * abs(self.side) + 0.7 * np.maximum(half - 11, 0)
        side, cut = (0.6 * self.side, -wide) if cautious else self
        # A square corner is cut as much as is safe already, and its turn shows best from the middle.
        wanted = 0.0 if track.sheets else side + cut * bend
        # The inner wall of a bend is out of sight, so on a narrow track it is wise to keep away from it.
        offset = np.clip(wanted, -room, room) - bend * np.clip((14 - half) / 3, 0, 1)
        for box in world.boxes:
            places, sides = track.locate(np.array(box.x * 2), np.repeat(box.y, 2))
            near = abs(along[:, None] - places).min(axis=1) < 16
            if near.any() and (sides.min() < (edge := half[near].min()) and sides.max() > -edge):
                gaps = {
                    (sides.min() - edge) / 2: sides.min() + edge,
                    (sides.max() + edge) / 2: edge - sides.max(),
                }
                widest = max(gaps, key=gaps.__getitem__)
                # With no room to pass, head straight for it, so that it stays in view.
                offset[near] = widest if gaps[widest] >= _ROOM_TO_PASS else sides.mean()
        return np.asarray(middle - 1j * way * _smooth(offset, 8).real)

    def in_words(self) -> str:
        side = (
            f"{abs(self.side):.0f} cm {'right' if self.side > 0 else 'left'} of"
            if abs(self.side) >= 1
            else "to"
        )
        cut = f"cuts bends by {self.cut:.0f} cm" if self.cut > 0 else f"takes bends {-self.cut:.0f} cm wide"
        return f"keeps {side} the middle" + f", and {cut}" * (abs(self.cut) >= 1)


MIDDLE = DrivingLine()


class Loops:
    """A loop of points for each robot of a fleet. They lie end to end, and robots in one world share one."""

    def __init__(self, worlds: Sequence[World], loop_in: Callable[[World], Points]) -> None:
        self.by_world = loops = {world: loop_in(world) for world in dict.fromkeys(worlds)}
        self.points = np.concatenate(list(loops.values()))
        firsts = dict(zip(loops, np.cumsum([0, *map(len, loops.values())]), strict=False))
        self._first, self.counts = np.array([(firsts[world], len(loops[world])) for world in worlds]).T

    def index(self, number: Number) -> Ints:
        """Where that point of each robot's loop is in `points`. The numbers may go round and round."""
        return np.asarray(self._first + number % self.counts)

    def point(self, number: Number) -> Points:
        return self.points[self.index(number)]

    def nearest(self, robot: int, place: complex) -> int:
        """The number of the point on that robot's loop which is nearest to the place."""
        return int(abs(self.points[self._first[robot] :][: self.counts[robot]] - place).argmin())


def distances_along(track: Track) -> Floats:
    """How far round the track each point of a line is."""
    return np.linspace(0, track.length, max(round(track.length / STEP), 8), endpoint=False)


def has_corners(track: Track) -> bool:
    """Sharp ones, whether of sheets or of a centre line that is drawn that way."""
    return bool(track.sheets or track.tightest_bend < 10 or _sharpest_turn(track) > np.pi / 3)


def _sharpest_turn(track: Track) -> float:
    legs = np.diff(as_points(track.centre).ravel(), append=complex(*track.centre[0]))
    return float(abs(np.angle(legs / np.roll(legs, 1))).max())


def middle_of(track: Track) -> Points:
    """The points of the centre line, with square corners rounded off."""
    x, y = track.point_at(distances_along(track))
    return _smooth(x + 1j * y, _SQUARE_CORNER if has_corners(track) else STEP)


def bendiness(curvature: Floats) -> Floats:
    """From -1 in a tight left bend to 1 in a tight right one."""
    return np.tanh(curvature * _FULL_BEND)


def _smooth(loop: Number, cm: float) -> Points:
    """A gaussian moving average round a closed loop."""
    waves = np.fft.fftfreq(len(loop), STEP)
    return np.fft.ifft(np.fft.fft(loop) * np.exp(-2 * (np.pi * waves * cm) ** 2))
