"""What a small colour camera would see from any pose in a world.

Each pixel's ray ends on a wall, on the mat or in the room beyond. Not modelled: lens distortion, motion
blur, automatic exposure, and shadows cast by the walls or the robot.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from bugbot_firmware.dimensions import CAMERA_AHEAD, CAMERA_COLUMNS, CAMERA_HEIGHT, CAMERA_ROWS

from . import lens
from .floor import Floor
from .geometry import Floats, Ints, as_points, cross, offset_from
from .scenery import MAT, Light, Paint, blotches
from .world import World

Image = NDArray[np.uint8]  # (rows, columns, 3): red, green and blue, with row 0 at the top

PIXEL_NOISE = 5.0  # standard deviation, in levels out of 255
_WALL, _BOX, _ROOM = (205, 200, 190), (190, 130, 75), (150, 160, 180)
_GRAIN, _STAINS, _GLARE = 0.12, 0.07, 0.12  # each as a share of the brightness
_BEARINGS = 160  # walls are upright, so pixels that look the same way share one search for them
_SIGHT = 500.0  # cm; a wall further off is not drawn
_MOST_LAYERS = 16  # of low walls that a ray can pass over
_STREAM = 0xCA  # keeps the camera's random numbers apart from the body's


class Camera:
    """The seed chooses the light and the noise. `paint` replaces the world's own road."""

    def __init__(self, world: World, seed: int | None = None, paint: Sequence[Paint] | None = None) -> None:
        self._world, self._floor = world, Floor([world])
        self._rng = np.random.default_rng(None if seed is None else [int(seed) % 2**128, _STREAM])
        self.light = Light.random(self._rng)
        self._paint = _road_of(world) if paint is None else paint
        self._starts, ends = as_points(world.walls).T
        self._spans = ends - self._starts
        self._is_box = np.arange(len(ends)) < 4 * len(world.boxes)

        self._directions, self._falls = lens.rays()
        self._distances = lens.ground_distance(self._falls)
        # A far pixel covers more ground, which softens edges and averages the grain away.
        self._footprints = np.hypot(self._distances, CAMERA_HEIGHT) / lens.FOCAL_LENGTH
        self._grain = _GRAIN / np.maximum(1, self._distances / 25)
        angles = np.angle(self._directions)
        self._bearings = np.exp(1j * np.linspace(angles.min(), angles.max(), _BEARINGS))
        self._bearing_of = np.rint((angles - angles.min()) / np.ptp(angles) * (_BEARINGS - 1)).astype(np.intp)

    def image(self, x: float, y: float, heading: float, time: float = 0.0) -> Image:
        """The view from a robot at that pose, `time` seconds into the run."""
        turn = complex(np.exp(-1j * np.radians(heading)))
        eye = complex(x, y) + 1j * CAMERA_AHEAD * turn
        directions = self._directions * turn
        places = eye + directions * self._distances

        colours = self._ground(places, eye, time)  # (3, pixels)
        sky = self._distances >= lens.HORIZON
        if self._floor.ends:  # past a desk's edge there is only the room
            sky = sky | ~self._floor.is_under(places)
        colours[:, sky] = np.outer(_ROOM, 1 + 0.12 * blotches(directions[sky] * 60, blur=5, cell=1.0))
        self._draw_walls(colours, eye, turn)
        colours *= 1 + _GLARE * self.light.towards(directions)
        colours *= self.light.colour(time)[:, None]
        if self._world.noise:
            colours += PIXEL_NOISE * self._rng.standard_normal(colours.shape, np.float32)
        return np.clip(colours + 0.5, 0, 255).astype(np.uint8).T.reshape(CAMERA_ROWS, CAMERA_COLUMNS, 3)

    def _ground(self, places: NDArray[np.complex128], eye: complex, time: float) -> Floats:
        grain, stains = blotches(places, blur=2, cell=0.3), blotches(places, blur=5, cell=1.0)
        colours = np.array(MAT, float)[:, None]
        for paint in self._paint:
            depth = paint.depth(places, eye) + 0.15 * grain  # no brush leaves a perfect edge
            covered = np.clip(depth / self._footprints + 0.5, 0, 1)
            colours = colours + (np.array(paint.colour)[:, None] - colours) * covered
        texture = 1 + self._grain * grain + _STAINS * stains
        return np.asarray(colours * (texture * self.light.on_ground(places, time)))

    def _draw_walls(self, colours: Floats, eye: complex, turn: complex) -> None:
        distances, walls = self._walls_by_bearing(eye, self._bearings * turn)
        for distance, wall in zip(distances[::-1], walls[::-1], strict=True):  # the nearest is drawn last
            outwards = -1j * np.exp(1j * np.angle(self._spans[wall]))
            # A ray that meets a box's side from within has come in through its top.
            top = self._is_box[wall] & (cross(self._bearings * turn, self._spans[wall]) > 0)
            shade = np.where(top, 1.1, 0.85 + 0.15 * self.light.towards(outwards))
            colour = np.where(self._is_box[wall, None], _BOX, _WALL).T * shade
            # Rays that fall more gently than `least` pass over it; those over `most` land short of it.
            least = (CAMERA_HEIGHT - self._world.wall_heights[wall]) / distance
            front = np.where(walls // 4 == wall // 4, distances, np.inf).min(axis=0)  # of the same box
            most = CAMERA_HEIGHT / np.where(top, front, distance)
            hit = (least.take(self._bearing_of) <= self._falls) & (self._falls < most.take(self._bearing_of))
            colours[:, hit] = colour.take(self._bearing_of[hit], axis=1)

    def _walls_by_bearing(self, eye: complex, bearings: NDArray[np.complex128]) -> tuple[Floats, Ints]:
        """The distance and number of the walls on each bearing (layers, bearings), the nearest first."""
        (near,) = np.nonzero(abs(offset_from(eye, self._starts, self._spans)) < _SIGHT)
        starts, spans = self._starts[near, None] - eye, self._spans[near, None]
        slant = cross(bearings, spans) + 1e-30
        distances, along = cross(starts, spans) / slant, cross(starts, bearings) / slant
        crossed = (distances > 0) & (abs(along - 0.5) <= 0.5 + 1e-9)
        distances[~crossed] = np.inf
        order = distances.argsort(axis=0)[: min(crossed.sum(axis=0).max(), _MOST_LAYERS)]
        return np.take_along_axis(distances, order, axis=0), near[order]


def _road_of(world: World) -> list[Paint]:
    if world.track is None or world.track.walls:
        return []
    centre = as_points(world.track.centre).ravel()
    return [Paint([np.append(centre, centre[0])], world.track.width)]
