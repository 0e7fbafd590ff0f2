"""World files and tracks."""

import numpy as np
import pytest

from bugbot_sim.errors import WorldError
from bugbot_sim.track import Track
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world, world_to_toml

SIZE = "size = [100, 100]\n"
SQUARE = "[track]\ncentre = [[20, 20], [20, 80], [80, 80], [80, 20], [20, 20]]\n"


@pytest.fixture
def load_text(tmp_path):
    def load(text):
        (tmp_path / "my.toml").write_bytes(text.encode())
        return load_world(tmp_path / "my.toml")

    return load


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "`size` is missing"),
        ("size = [100,\nnoise = 1", "line 2"),
        ("size = " + "[" * 5000, "nested"),
        ("size = [nan, 100]", "`size` must be"),
        ("size = [1e9, 100]", "up to 1,000,000"),
        (SIZE + "wall_hieght = 8", "Did you mean `wall_height`"),
        (SIZE + "noise = 'no'", "true or false"),
        (SIZE + "version = 2", "Update bugbot"),
        (SIZE + "start = [2, 50, 0]", "inside a wall"),
        (SIZE + "start = [200, 50, 0]", "outside the arena"),
        (SIZE + "[[box]]\nx = [10, 90]\ny = [10, 90]", "inside a box"),
        (SIZE + "[[box]]\nx = [1, 9]\ny = [1, 9]\nnoise = false", "Move it to the top"),
        (SIZE + "[[wall]]\npoints = [[1, 1], [2, '3']]", "point 2"),
        (SIZE + SQUARE + "width = 150", "too wide"),
        (SIZE + SQUARE + "width = 2", "robot's own 8 cm"),
        ("size = [50, 50]\n" + SQUARE, "outside the arena"),
        pytest.param(SIZE + "[[wall]]\npoints = [" + "[1,1]," * 50_002 + "]", "limit", id="many walls"),
        pytest.param("#" * 5_000_001, "5 MB", id="huge file"),
    ],
)
def test_a_bad_world_gets_one_clear_message(load_text, text, message):
    with pytest.raises(WorldError, match=rf"my\.toml: .*{message}"):
        load_text(text)


def test_a_track_with_shuffled_points_is_refused(load_text):
    points = np.random.default_rng(0).uniform(20, 500, (3000, 2)).tolist()
    with pytest.raises(WorldError, match="driving order"):
        load_text(f"[track]\ncentre = {points}")


def test_a_misspelt_name_gets_a_suggestion():
    with pytest.raises(WorldError, match="Did you mean lesson"):
        load_world("leson")


@pytest.mark.parametrize("name", ["lesson", "track", "track-4", "hard-4"])
def test_a_saved_world_loads_the_same_even_from_notepad(load_text, name):
    world = load_world(name)
    loaded = load_text("\ufeff" + world_to_toml(world).replace("\n", "\r\n"))
    assert (loaded.size, loaded.start, loaded.noise) == (world.size, world.start, world.noise)
    assert loaded.walls == pytest.approx(world.walls)


def test_places_on_a_square_track(load_text):
    world = load_text(SQUARE + "width = 20")
    track = world.track
    assert (world.start, track.length) == ((20, 20, 0), 240)
    assert track.locate(23, 50) == pytest.approx((30, 3))
    assert track.locate(20, 85) == pytest.approx((60, -5))
    assert world.clearance(23, 50) == pytest.approx(7)
    path = track.point_at(np.linspace(100, 700, 200))
    assert track.progress(*path) == pytest.approx(600)
    assert world.reversed().track.progress(*path) == pytest.approx(-600)
    assert world.reversed().start == (20, 20, 90)
    assert len(load_text(SQUARE + "walls = false").walls) == 4


@pytest.mark.parametrize(
    ("hard", "widths", "bends"), [(False, (26, 36), (22, 35)), (True, (20, 26), (14, 18))]
)
def test_generated_tracks_keep_to_their_ranges(hard, widths, bends):
    worlds = [generate_track(seed, hard) for seed in range(60)] + [load_world("track")] * (not hard)
    for world in worlds:
        track = world.track
        assert widths[0] <= track.width <= widths[1]
        assert bends[0] <= track.tightest_bend <= bends[1]
        assert track.length < 60 * 16
        assert track.curvatures.min() < -1 / 200 and track.curvatures.max() > 1 / 200
        assert world.clearance(*track.centre.T) == pytest.approx(track.width / 2, rel=0.03)
    assert len({world.track.length for world in worlds}) == len(worlds)


def assert_walls_line_the_road(centre, width):
    track = Track(centre - centre.min(axis=0) + 2 * width, width)
    world = World("test", tuple(track.centre.max(axis=0) + 2 * width), track.start, track=track)
    assert world.clearance(*track.centre.T).min() > 0.45 * width
    # Every place on the road's true edge has a wall beside it.
    random = np.random.default_rng(0)
    places = np.array(track.point_at(np.linspace(0, track.length, 20_000)))
    angles = random.uniform(0, 2 * np.pi, 20_000)
    places += width / 2 * np.array([np.cos(angles), np.sin(angles)])
    on_edge = abs(track.locate(*places)[1]) > 0.499 * width
    assert on_edge.sum() > 100
    assert world.clearance(*places[:, on_edge]).max() < 0.04 * width


@pytest.mark.parametrize("seed", range(12))
def test_hairpins_corners_and_crossings_leave_the_road_open_and_walled(seed):
    random = np.random.default_rng(seed)
    if seed % 2:
        centre = random.uniform(0, 300, (7, 2))
    else:
        angles = np.linspace(0, 2 * np.pi, 300, endpoint=False)
        loop = sum(complex(*random.normal(0, 90 / k**2, 2)) * np.exp(1j * k * angles) for k in (1, -2, 3, -4))
        centre = np.column_stack([loop.real, loop.imag])
    assert_walls_line_the_road(centre, 30)


@pytest.mark.parametrize("circuit", ["Spielberg", "Oschersleben"])
@pytest.mark.parametrize("scale", [8, 30])
def test_real_circuits_are_walled(shared, circuit, scale):
    centre = np.loadtxt(shared / f"data/tracks/{circuit}_centerline.csv", delimiter=",", usecols=(0, 1))
    assert_walls_line_the_road(centre * scale, 30)
