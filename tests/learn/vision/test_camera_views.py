"""Views made from one picture, against what the simulator shows from that other place."""

from dataclasses import replace

import numpy as np
import pytest

from bugbot.learn.vision.camera_views import LOOK_AHEAD, Detour, aim_points
from bugbot_sim.camera import Camera
from bugbot_sim.track import Track
from bugbot_sim.world import World

FIELD = World("field", (3000, 3000), (1500, 1500, 0))


def straight_road(width):
    return replace(FIELD, track=Track([(1500, 500), (1500, 2500), (2500, 1500)], width, walls=False))


def is_road(image):
    return image[14:, :, 1] < 1.2 * image[14:, :, 2].astype(float)


@pytest.mark.parametrize("detour", [Detour(8), Detour(-6, -10), Detour(0, -25), Detour(3, 15, stretch=0.6)])
def test_a_view_shows_the_road_as_from_there_even_where_it_was_never_seen(detour):
    def picture(width, shift, turn):
        camera = Camera(replace(straight_road(width), noise=False), 1)
        camera.light = replace(camera.light, tint=np.ones(3))
        return camera.image(1500 + shift, 1500, turn)

    recorded, true = picture(30, 0, 0), is_road(picture(30 * detour.stretch, detour.shift, detour.turn))
    view = detour.views(recorded[None], np.random.default_rng(0))[0]
    assert np.mean(is_road(view) != true) < 0.025 < 0.06 < np.mean(is_road(recorded) != true)


def test_the_new_steering_drives_through_the_drivers_aim():
    detour, aim = Detour(shift=4, turn=-10), 3 + 15j
    curvature = detour.steering(np.array([aim]))[0] / 10
    headings = np.radians(detour.turn) + curvature * np.arange(2500) * 0.01
    path = detour.shift + np.cumsum(0.01j * np.exp(-1j * headings))
    assert abs(path - aim).min() < 0.02


def test_aims_lie_along_the_path_and_never_across_a_dropped_stretch():
    angles = np.arange(100) / 40  # 1 cm a frame, clockwise round a circle of radius 40
    position = 40 * np.column_stack([1 - np.cos(angles), np.sin(angles)])
    usable = np.arange(100) != 50
    aims = aim_points(position, np.degrees(angles), usable)
    assert Detour().steering(aims[:30]) == pytest.approx(np.full(30, 10 / 40), abs=0.01)
    assert np.isnan(aims[51 - int(LOOK_AHEAD) : 51]).all() and np.isnan(aims[-10:]).all()
