"""The body and the range sensor, against plain one-at-a-time geometry."""

import math
from dataclasses import replace

import numpy as np
import pytest

from bugbot_firmware.motion import mix, spin_for
from bugbot_sim.errors import WorldError
from bugbot_sim.fleet import Fleet
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import Box, Wall, World
from bugbot_sim.world_file import load_world

OPEN_FLOOR = World("open", (4000, 4000), (2000, 2000, 0), noise=False)


def slow_ray(world, x, y, heading, row, column):
    across, up = math.radians(heading + (column - 3.5) * 5.625), math.radians((2.5 - row) * 5.625)
    x, y = x + 4 * math.sin(math.radians(heading)), y + 4 * math.cos(math.radians(heading))
    dx, dy, dz = math.sin(across) * math.cos(up), math.cos(across) * math.cos(up), math.sin(up)
    hits = [400, -5 / dz]
    for (x1, y1, x2, y2), height in zip(world.walls.tolist(), world.wall_heights.tolist(), strict=True):
        slant = dx * (y2 - y1) - dy * (x2 - x1)
        length = ((x1 - x) * (y2 - y1) - (y1 - y) * (x2 - x1)) / slant
        if 0 <= ((x1 - x) * dy - (y1 - y) * dx) / slant <= 1 and 5 + length * dz <= height:
            hits.append(length)
    for box in world.boxes:
        length = (box.height - 5) / dz
        if box.x[0] <= x + length * dx <= box.x[1] and box.y[0] <= y + length * dy <= box.y[1]:
            hits.append(length)
    return min(hit for hit in hits if hit > -1e-3)


def cluttered(seed):
    random = np.random.default_rng(seed)
    corners = random.uniform(20, 170, (8, 2))
    boxes = tuple(Box((x, x + 25), (y, y + 20), random.choice([1, 3, 4.5, 7, 30])) for x, y in corners)
    walls = tuple(Wall(random.uniform(20, 200, (3, 2)), random.uniform(1, 40)) for _ in range(4))
    return World("clutter", (200, 500), (10, 10, 45), noise=False, boxes=boxes, thin_walls=walls)


def wander(random, count):
    return mix(*random.uniform([-40, -60, -30], [100, 60, 30], (count, 3)).T)


def test_the_lessons_readings_are_reproduced(shared):
    poses = np.loadtxt(shared / "data/lesson_poses.csv", delimiter=",", skiprows=1)
    wanted = np.loadtxt(shared / "data/lesson.csv", delimiter=",", skiprows=1, usecols=range(16))
    errors = Fleet([load_world("lesson").starting_at(*pose) for pose in poses], 0).readings() - wanted
    assert abs(errors).max() <= 1
    assert (errors == 0).sum() >= 526


@pytest.mark.parametrize("world", [*map(cluttered, range(4)), replace(generate_track(3), noise=False)])
def test_rays_match_a_brute_force_caster(world):
    random = np.random.default_rng(0)
    fleet = Fleet([world], 0)
    for _ in range(8):
        while world.clearance(*(place := random.uniform(0, 200, 2))) < 4:
            pass
        fleet.place(*place, random.uniform(0, 360))
        motors = wander(random, 1)
        for _ in range(3):
            for _ in range(7):
                fleet.step(motors)
                lengths = fleet.ray_lengths()[0]
            wanted = [slow_ray(world, fleet.x, fleet.y, fleet.heading, *divmod(z, 8)) for z in range(64)]
            assert lengths == pytest.approx(wanted, abs=0.05)


@pytest.mark.parametrize("noise", [False, True])
def test_a_robot_behaves_the_same_alone_and_in_a_fleet(noise):
    worlds = [replace(world, noise=noise) for world in (cluttered(1), generate_track(1, hard=True))]
    worlds += [worlds[1], load_world("lesson")]
    fleet, loners = Fleet(worlds, 5), [Fleet([world], 5, index) for index, world in enumerate(worlds)]
    random = np.random.default_rng(1)
    for frame in range(200):
        if frame % 40 == 0:
            motors = wander(random, len(worlds))
        fleet.step(motors)
        readings = fleet.readings()
        for index, loner in enumerate(loners):
            loner.step([float(motor[index]) for motor in motors])
            assert (type(loner.x), type(loner.heading), type(loner.touching)) == (float, float, bool)
            assert (loner.x, loner.gyro) == pytest.approx((fleet.x[index], fleet.gyro[index]))
            assert loner.touching == fleet.touching[index]
            assert loner.grid()[0, 16:32].tolist() == readings[index].tolist()


def test_no_robot_enters_a_wall_or_squeezes_through_a_narrow_gap():
    pen = (Wall(((46.05, 60), (20, 60), (50, 5), (54, 50), (90, 20), (80, 60), (53.95, 60))),)
    world = World("pen", (100, 100), (50, 52, 0), noise=False, thin_walls=pen).starting_at(50, 55, 0)
    fleet, random, touches = Fleet([world] * 100, 0), np.random.default_rng(2), 0
    for frame in range(400):
        if frame % 50 == 0:
            motors = [50 * motor for motor in wander(random, 100)] if frame else mix(100, 0, 0)
        fleet.step(motors)
        touches += fleet.touching.sum()
        assert world.clearance(fleet.x, fleet.y).min() > 4 - 1e-5
        assert fleet.y.max() < 60
    assert touches > 5000


@pytest.mark.parametrize("pieces", [1, 200])
def test_a_robot_slides_along_a_wall_and_still_sees_it(pieces):
    wall = Wall(tuple((x, 50) for x in np.linspace(0, 200, pieces + 1)))
    fleet = Fleet([World("wall", (200, 100), (20, 46, 0), noise=False, thin_walls=(wall,))], 0)
    for _ in range(30):
        fleet.step(mix(50, 50, 0))
    assert (fleet.x, fleet.y, fleet.touching) == (pytest.approx(40), pytest.approx(46), True)
    assert fleet.grid().max() == 0
    with pytest.raises(WorldError, match="inside a wall"):
        fleet.place(20, 48, 0)


def test_full_steering_drives_a_circle_of_radius_ten():
    fleet = Fleet([OPEN_FLOOR], 0)
    for _ in range(90):
        fleet.step(mix(80, 0, spin_for(1, 80)))
        assert math.hypot(fleet.x - 2010, fleet.y - 2000) == pytest.approx(10, abs=1e-3)
    assert fleet.gyro > 360
    assert fleet.gyro % 360 == pytest.approx(fleet.heading)


def test_a_noisy_body_is_late_slow_to_start_and_a_little_off():
    fleet = Fleet([replace(OPEN_FLOOR, noise=True)] * 200, 0)
    path = [fleet.x + 1j * fleet.y]
    for _ in range(30):
        fleet.step(mix(100, 0, 0))
        path.append(fleet.x + 1j * fleet.y)
    speeds = abs(np.diff(path, axis=0)) * 15
    assert speeds[0].max() == 0
    assert speeds[3] / speeds[-1] == pytest.approx(1 - math.exp(-2.5 / 15 / 0.15), abs=0.01)
    assert (speeds[-1].min(), speeds[-1].max()) == pytest.approx((18, 22), abs=0.1)
    turned = (fleet.heading + 180) % 360 - 180
    assert turned.std() > 3
    assert 0.01 < (fleet.gyro - turned).std() < 1


def test_range_noise_has_the_stated_size_and_follows_the_seed():
    lesson = load_world("lesson")
    true = Fleet([lesson], 0).ray_lengths()[0]
    first, again, other = (Fleet([replace(lesson, noise=True)] * 500, s).ray_lengths() for s in (1, 1, 2))
    assert (first == again).all() and (first != other).any()
    assert (first[:, true == 400] == 400).all()
    first, true = first[:, true < 400], true[true < 400]
    assert (first == 400).mean() == pytest.approx(0.01, abs=0.002)
    assert ((first - true) / np.hypot(0.7, 0.03 * true))[first < 400].std() == pytest.approx(1, abs=0.03)
