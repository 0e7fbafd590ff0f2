"""A world whose floor ends."""

import csv
import math
from dataclasses import replace

import numpy as np
import pytest

from bugbot_firmware.dimensions import COLUMN_ANGLES, ROW_ANGLES
from bugbot_sim.fleet import Fleet
from bugbot_sim.simulator import Simulator
from bugbot_sim.world import Box, World
from bugbot_sim.world_file import load_world, world_to_toml

DESK = World("desk", (100, 60), (50, 30, 0), noise=False, desk=True)


def test_a_desk_is_saved_and_has_no_walls_round_it(tmp_path):
    (tmp_path / "desk.toml").write_text(world_to_toml(DESK.starting_at(1, 59, 0)))
    desk = load_world(tmp_path / "desk.toml")
    assert desk.desk and len(desk.walls) == 0
    with pytest.raises(ValueError, match="outside"):
        desk.starting_at(50, 61, 0)


@pytest.mark.parametrize("pose", [(50, 40, 0), (85, 45, 60), (6, 30, 185), (50, 58, 170)])
def test_only_rays_that_come_down_on_the_desk_see_it(pose):
    x, y, heading = pose
    expected = np.full((8, 8), 400.0)
    for row, column in np.ndindex(8, 8):
        down, bearing = math.radians(-ROW_ANGLES[row]), math.radians(heading + COLUMN_ANGLES[column])
        at_x = x + 4 * math.sin(math.radians(heading)) + 5 / math.tan(down) * math.sin(bearing)
        at_y = y + 4 * math.cos(math.radians(heading)) + 5 / math.tan(down) * math.cos(bearing)
        if down > 0 and 0 <= at_x <= 100 and 0 <= at_y <= 60:
            expected[row, column] = 5 / math.sin(down)
    desk = DESK.starting_at(*pose)
    assert Fleet([desk]).ray_lengths()[0] == pytest.approx(expected.ravel())
    walled, among_others = Fleet([load_world("lesson"), desk]).ray_lengths()
    assert among_others == pytest.approx(expected.ravel())
    assert walled == pytest.approx(Fleet([load_world("lesson")]).ray_lengths()[0])


def test_rough_robots_and_the_camera_see_the_edge_and_what_stands_on_the_desk():
    rough = replace(DESK, noise=True, rough=True)
    grids = Fleet([rough.starting_at(50, 52, 0), rough], seed=1).grid()
    assert set(grids[0]) == {400} and np.median(grids[1, 48:56]) < 18
    assert Fleet([replace(DESK, boxes=(Box((0, 100), (54, 60)),))]).readings()[0, 3] == 20
    green, blue = np.moveaxis(Simulator(DESK, 1).image()[..., 1:].astype(float), 2, 0)
    assert (blue / green)[14].mean() > 1.3 * (blue / green)[-1].mean()


def test_a_robot_falls_when_its_centre_passes_the_edge(tmp_path):
    simulator = Simulator(DESK)
    for motors, seconds in ((1, 2), (-1, 4)):  # the second trace replaces the first
        simulator.set_motors((motors,) * 4)
        with simulator.tracing(tmp_path / "trace.csv"):
            simulator.run_until(seconds, lambda: None)
        with open(tmp_path / "trace.csv") as file:
            rows = list(csv.DictReader(file))
        assert [row["fallen"] == "1" for row in rows] == [float(row["y"]) > 60 for row in rows]
        assert simulator.fallen and 60 < simulator.pose[1] < 61.5
    simulator.place(50, 30, 0)
    assert not simulator.fallen
    fleet = Fleet([DESK, DESK.starting_at(5, 30, 270)])
    for _ in range(10):
        fleet.step([np.ones(2)] * 4)
    assert fleet.fallen.tolist() == [False, True]
