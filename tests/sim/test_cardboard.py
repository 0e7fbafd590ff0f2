"""Tracks of straight sheets, and rough robots."""

from dataclasses import replace

import numpy as np
import pytest

from bugbot_sim.errors import WorldError
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world, world_to_toml

ELL = """[track]
corners = "square"
centre = [[30, 30], [30, 190], [110, 190], [110, 110], [190, 110], [190, 30]]
"""
ROOM = World("room", (400, 400), (200, 356, 0), rough=True, wall_height=30)


def load(tmp_path, text):
    (tmp_path / "w.toml").write_text(text, encoding="utf-8")
    return load_world(tmp_path / "w.toml")


def corners_of(world):
    return set(map(tuple, world.walls[:-4].reshape(-1, 2).round(6).tolist()))


def test_square_corners_meet_in_mitres_whichever_way_it_is_driven(tmp_path):
    outer = {(15, 15), (15, 205), (125, 205), (125, 125), (205, 125), (205, 15)}
    inner = {(45, 45), (45, 175), (95, 175), (95, 95), (175, 95), (175, 45)}
    world = load(tmp_path, ELL)
    assert corners_of(world) == corners_of(world.reversed()) == outer | inner


def test_each_leg_has_its_own_width(tmp_path):
    world = load(tmp_path, ELL + "width = [20, 30, 40, 30, 30, 24]")
    for each in (world, world.reversed()):
        middles = np.array([[30, 110], [70, 190], [110, 150], [110, 30]]).T
        assert each.clearance(*middles) == pytest.approx([10, 15, 20, 12])


def test_sheets_have_gaps_and_take_their_heights_in_turn(tmp_path):
    world = load(tmp_path, ELL + "sheet = 40\ngap = 2\nheight = [6, 12]")
    assert world.walls[:2].ravel() == pytest.approx([15, 15, 15, 55, 15, 57, 15, 97])
    assert world.wall_heights[:3].tolist() == [6, 12, 6]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (ELL + "width = [20, 30]", "a list of 6"),
        (ELL + "gap = -1", "a number of cm"),
        (ELL + "gap = 1\nsheet = 0.001\nwidth = 'wide'", "a number of cm"),
        (ELL + "height = 8\nsheet = 0.001", "Use longer ones"),
        (ELL.replace("square", "sharp"), '"round" or "square"'),
        (ELL.replace("square", "round") + "gap = 2", 'Add `corners = "square"`'),
        (ELL.replace("[110, 190], [110, 110]", "[40, 190], [40, 110]"), "too short"),
        (ELL.replace("[110, 190]", "[30, 100]"), "doubles back"),
        ('noise = "bumpy"\n' + ELL, 'true or false or "rough"'),
    ],
)
def test_a_mistake_is_named(tmp_path, text, words):
    with pytest.raises(WorldError, match=words):
        load(tmp_path, text)


def test_generated_tracks_are_what_a_club_builds_and_can_be_saved(tmp_path):
    worlds = [load_world(f"cardboard-{number}") for number in range(60)]
    for world in [load_world("cardboard"), *worlds]:
        track = world.track
        legs = np.diff(track.centre @ [1, 1j], append=track.centre[0] @ [1, 1j])
        assert set(np.degrees(np.angle(legs / np.roll(legs, 1))).round()) == {-90, 90}
        assert abs(legs).min() >= 55 and 26 <= track.widths.min() <= track.widths.max() <= 38
        assert world.clearance(*track.point_at(np.arange(0, track.length, 2))).min() > 6
        saved = load(tmp_path, world_to_toml(replace(world, rough=True)))
        assert saved.rough and saved.walls == pytest.approx(world.walls)
        assert saved.wall_heights == pytest.approx(world.wall_heights)
    assert 5 < sum(bool(world.boxes) for world in worlds) < 30
    assert 20 < sum(bool(world.track.sheets.gaps) for world in worlds) < 50


def test_rough_robots_see_within_the_stated_range():
    fleet, seen = Fleet([ROOM] * 200, seed=1), []
    for _ in range(100):
        seen.append(fleet.readings()[:, [3, 4, 11, 12]])
        fleet.step([0, 0, 0, 0])
    seen = np.where(np.array(seen) < 400, seen, np.nan)
    bias, dropped = np.nanmean(seen, axis=(0, 2)) - 40, np.isnan(seen).mean(axis=(0, 2))
    assert 0.8 < abs(bias).max() < 1.6 and 0.04 < dropped.max() < 0.09
    far = Fleet([ROOM.starting_at(200, 306, 0)] * 200, seed=1).readings()[:, 3]
    assert 0.1 < np.mean(far == 400) < 0.35


def test_a_rough_zone_mixes_two_walls_and_favours_the_nearer(tmp_path):
    text = 'size = [400, 100]\nstart = [200, 26, 0]\nwall_height = 30\nnoise = "rough"\n'
    fleet = Fleet([load(tmp_path, text + "[[box]]\nx = [100, 200]\ny = [60, 70]")] * 300, seed=1)
    seen = fleet.readings()[:, 3:5]
    assert np.mean((seen > 34) & (seen < 45)) > 0.1 and not np.any((seen > 50) & (seen < 58))


def test_a_grazed_matt_wall_counts_for_less_in_a_rough_zone(tmp_path):
    text = 'size = [400, 100]\nstart = [200, 26, 0]\nwall_height = 30\nnoise = "rough"\n'
    seen = {}
    # The same edge hides the far wall from part of a zone, on a wall seen square on or from along it.
    for name, points in {"square": [[100, 70], [186, 70]], "grazed": [[186, 40], [186, 70]]}.items():
        fleet = Fleet([load(tmp_path, f"{text}[[wall]]\npoints = {points}")] * 300, seed=1)
        seen[name] = np.mean((fleet.readings()[:, 0] > 54) & (fleet.readings()[:, 0] < 64))
    assert seen["grazed"] > seen["square"] + 0.1


def test_rough_robots_move_within_the_stated_range_and_alike_alone():
    fleet, alone = Fleet([ROOM.starting_at(200, 50, 0)] * 200, 1), Fleet([ROOM.starting_at(200, 50, 0)], 1, 7)
    moved_at = np.zeros(200)
    for frame in range(45):
        before = fleet.x + 1j * fleet.y
        for each in (fleet, alone):
            each.step([1, 1, 1, 1])
        moved_at += fleet.y == 50
        assert (alone.x, alone.y) == pytest.approx((fleet.x[7], fleet.y[7])), frame
    speeds = abs(fleet.x + 1j * fleet.y - before) * 15
    assert set(moved_at) == {1, 2, 3} and np.array_equal(alone.grid()[0], fleet.grid()[7])
    assert 15 <= speeds.min() < 16 and 24 < speeds.max() <= 25.2
    assert 18 < abs((fleet.heading + 180) % 360 - 180).max() < 40


def test_corners_measured_from_nought_are_told_how_far_to_move(tmp_path):
    def corners(by):
        points = [[x + by, y + by] for x, y in ((0, 0), (0, 150), (100, 150), (100, 0))]
        (tmp_path / "w.toml").write_text(f'[track]\ncorners = "square"\nwidth = 30\ncentre = {points}')
        return load_world(tmp_path / "w.toml")

    with pytest.raises(ValueError, match="Add 20 to every x and y"):
        corners(0)
    assert corners(20).track.length == 500
