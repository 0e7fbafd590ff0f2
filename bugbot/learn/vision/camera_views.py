"""ALVINN's shifted and rotated views: what the camera would have seen, had the robot strayed.

The ground is flat and the camera is fixed, so each pixel is a known place on the ground. To see that
ground from somewhere else, we only have to move the pixels. We also stretch and bend it a little, so
that one road stands for many. Places are `right + 1j * ahead` of the robot, in cm.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot.learn.net import Array
from bugbot.learn.retina import retina
from bugbot_firmware.dimensions import (
    CAMERA_AHEAD,
    CAMERA_COLUMNS,
    CAMERA_HEIGHT,
    CAMERA_ROWS,
)
from bugbot_sim import lens
from bugbot_sim.camera import Image
from bugbot_sim.geometry import Floats, Ints, Number, Points, as_points, pure_pursuit

LOOK_AHEAD = 15.0  # cm along the path to the point that the driver was aiming at
_SHIFT, _TURN = 4.0, 16.0  # typical cm to one side, and degrees off course
_STRETCH = (0.52, 1.9)
_BEND_RADIUS, _BEND_LENGTH = 45.0, 40.0  # cm: the tightest bend that is added, and how far it goes on
_GRAIN_PIXELS = 9  # anything finer than this is grain
_LONGEST_STEP = 8.0  # cm between frames; more means that a piece of the drive is missing


@dataclass(frozen=True)
class Detour:
    """Another place for the robot, on a road that is `stretch` times as wide and bends more to the right."""

    shift: float = 0.0  # cm to the right
    turn: float = 0.0  # degrees clockwise
    stretch: float = 1.0
    bend: float = 0.0  # 1 / radius

    @classmethod
    def random(cls, rng: np.random.Generator) -> "Detour":
        stretch = float(np.exp(rng.uniform(*np.log(_STRETCH))))
        shift, turn = np.clip(rng.normal(size=2), -2.5, 2.5) * (_SHIFT * stretch, _TURN)
        return cls(shift, turn, stretch, rng.uniform(-1, 1) / _BEND_RADIUS)

    def steering(self, aims: Points) -> Floats:
        """Pure pursuit: the steering whose arc, from the new place, still meets each aim."""
        moved = aims.real * self.stretch + self._swerve(aims.imag) + 1j * aims.imag
        seen = (moved - self.shift) * np.exp(1j * np.radians(self.turn))
        return np.asarray(np.clip(pure_pursuit(seen), -1, 1))

    def views(self, images: Image, rng: np.random.Generator) -> Image:
        """Each of these images (count, 48, 64), in grey or in colour, as seen from the new place."""
        pixels = images.reshape(len(images), CAMERA_ROWS * CAMERA_COLUMNS, -1)
        return pixels.take(self._sources(rng), axis=1).reshape(images.shape)

    def _sources(self, rng: np.random.Generator) -> NDArray[np.intp]:
        """For each new pixel, the recorded pixel that shows the same ground."""
        directions, falls = lens.rays()
        distances = lens.ground_distance(falls)
        moved = (1j * CAMERA_AHEAD + directions * distances) * np.exp(
            -1j * np.radians(self.turn)
        ) + self.shift
        right, ahead = (moved.real - self._swerve(moved.imag)) / self.stretch, moved.imag - CAMERA_AHEAD
        # Ground that was out of view is borrowed from further along the way that the robot was going,
        # since a road looks much the same along its length. A blank corner, or streaks from repeating
        # the edge pixel, would tell the net the shift, so each pixel goes a random bit further.
        missing = np.maximum(lens.nearest_seen(right) - ahead, 0)
        ahead = ahead + missing + np.minimum(missing, 4) * rng.random(len(ahead))
        rows, columns = lens.pixel_of(right + 1j * ahead, CAMERA_HEIGHT)
        rows, columns = (
            np.clip(np.rint(rows), 0, CAMERA_ROWS - 1),
            np.clip(np.rint(columns), 0, CAMERA_COLUMNS - 1),
        )
        # What is above the horizon says nothing of the road, so it stays where it is.
        sky = distances >= lens.HORIZON
        return np.where(sky, np.arange(len(sky)), rows * CAMERA_COLUMNS + columns).astype(np.intp)

    def _swerve(self, ahead: Number) -> Number:
        """How far the added bend has taken the road to the right, that far ahead."""
        bending = np.clip(ahead, 0, _BEND_LENGTH)
        return self.bend * bending * (ahead - bending / 2)


def aim_points(position: Floats, heading: Floats, usable: NDArray[np.bool_]) -> Points:
    """For each frame, where the robot got to LOOK_AHEAD cm later, by its own reckoning.

    That smooths a keyboard's left, straight and right. NaN where the drive broke off before then.
    """
    places = as_points(position).ravel()
    steps = abs(np.diff(places, prepend=places[0]))
    along = np.cumsum(steps + 1e-9)
    aims = (np.interp(along + LOOK_AHEAD, along, places) - places) * np.exp(1j * np.radians(heading))
    # A stop is no break. Travel that is not to be learnt from is, and so is a spin on the spot.
    turns = abs((np.diff(heading, prepend=heading[0]) + 180) % 360 - 180)
    breaks = np.cumsum((steps > _LONGEST_STEP) | (~usable & ((steps > 0.2) | (turns > 2))))
    reached = np.searchsorted(along, along + LOOK_AHEAD)
    whole = usable & (reached < len(along)) & (breaks[np.minimum(reached, len(along) - 1)] == breaks)
    return np.where(whole & (aims.imag > 0), aims, np.nan)


class ViewMaker:
    """Makes views of some recorded images (count, 48, 64, 3), ready for the net.

    Moving and filling pixels smears the ground's grain, and a net would read the shift from the smear. So
    we keep only an image's broad shapes, and lay over them another's grain, smeared by an unrelated detour.
    """

    def __init__(self, images: Image) -> None:
        import PIL.Image
        from PIL.ImageFilter import MedianFilter  # it wipes out grain, and keeps edges sharp

        greys = [PIL.Image.fromarray(image).convert("L") for image in images]
        self._shapes = np.array([grey.filter(MedianFilter(_GRAIN_PIXELS)) for grey in greys])
        self._grain = np.clip((np.array(greys, np.float32) + 1) / (self._shapes + np.float32(1)), 0.6, 1.4)

    def views(self, chosen: Ints, detour: Detour, rng: np.random.Generator) -> Array:
        """The chosen images as seen from the detour: (count, 30, 32)."""
        grain = self._grain[rng.integers(len(self._grain), size=len(chosen))]
        grey = detour.views(self._shapes[chosen], rng) * Detour.random(rng).views(grain, rng)
        return retina(np.broadcast_to(grey[..., None], (*grey.shape, 3)))
