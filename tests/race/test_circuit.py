"""`bugbot world`. An ellipse is the independent answer: its tightest bend has radius b * b / a."""

import numpy as np
import pytest

from bugbot.errors import DataError
from bugbot.league import choose_worlds
from bugbot.race.circuit import circuit_world
from bugbot_sim.world_file import load_world

LAP = 510.54 * 22 / (60 * 60 / 100)


def ellipse(turns):
    return np.column_stack([100 * np.cos(2 * np.pi * turns), 60 * np.sin(2 * np.pi * turns)])


EVEN = ellipse(np.arange(100) / 100)


@pytest.fixture
def saved(tmp_path):
    def save(points, **options):
        np.savetxt(tmp_path / "c.csv", points, **{"delimiter": ",", **options})
        return tmp_path / "c.csv"

    return save


@pytest.mark.parametrize("count", [100, 1000, 5000])
@pytest.mark.parametrize("noise", [0, 0.05, 0.5])
@pytest.mark.parametrize("even", [True, False])
def test_spacing_and_noise_do_not_set_the_scale(saved, count, noise, even):
    random = np.random.default_rng(count)
    points = ellipse(np.arange(count) / count if even else np.sort(random.random(count)))
    track = circuit_world(saved(points + random.normal(0, noise, points.shape))).track
    assert track.tightest_bend == pytest.approx(22)
    assert track.length == pytest.approx(LAP, rel=0.15 if noise else 0.03)


@pytest.mark.parametrize(
    ("points", "options"),
    [
        (np.vstack([EVEN, EVEN[:1]]), {}),
        (EVEN.repeat(2, axis=0), {"delimiter": ";"}),
        (EVEN / 1e4 + 500, {"delimiter": "\t"}),
        (np.column_stack([EVEN, EVEN * 0 + 1]), {"header": "x_m, y_m, w_tr_right_m, w_tr_left_m"}),
        (np.column_stack([np.arange(100) / 2, EVEN[:, ::-1]]), {"header": "s,Y (m),X (m)", "comments": ""}),
        (EVEN[:, ::-1] + 5e5, {"header": "Northing,Easting", "comments": ""}),
        (np.column_stack([np.arange(100) / 10, EVEN]), {}),
    ],
)
def test_the_same_line_saved_another_way_is_the_same_world(saved, points, options):
    expected = circuit_world(saved(EVEN)).track.centre
    assert circuit_world(saved(points, **options)).track.centre == pytest.approx(expected, abs=0.1)


def on_the_globe(latitude, longitude):
    """The ellipse, in metres, as a GPS would give it there."""
    east, north = EVEN.T / 111_195
    return latitude + north, (longitude + east / np.cos(np.radians(latitude)) + 180) % 360 - 180


@pytest.mark.parametrize(
    ("header", "coordinates", "place"),
    [
        ("latitude,longitude", None, (60, 10)),
        ("Lng,Lat", None, (-34, 151)),
        ("time,GPS_Lat (deg),alt,gpsLong", None, (47, -122)),
        ("lat_accel,long_accel,accel_x,accel_y,lat,lon", None, (-17, 180)),
        ("a,b", "lat-lon", (60, 10)),
        ("x,y", "lon-lat", (52, 0)),
    ],
)
def test_a_gps_lap_is_neither_mirrored_nor_squashed(saved, header, coordinates, place):
    lat, lon = on_the_globe(*place)
    known = dict.fromkeys(("latitude", "Lat", "GPS_Lat (deg)", "lat", "a", "y"), lat)
    known |= dict.fromkeys(("longitude", "Lng", "gpsLong", "lon", "b", "x"), lon)
    points = np.column_stack([known.get(name, np.sin(np.arange(100))) for name in header.split(",")])
    expected = circuit_world(saved(EVEN)).track.centre
    world = circuit_world(saved(points, header=header, comments=""), coordinates=coordinates)
    assert world.track.centre == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("place", [(51, -3), (-34, 151), (-23, -46), (0.0001, 0.0002)])
def test_hemispheres_give_the_signs_and_rows_with_no_fix_are_left_out(saved, place, caplog):
    rows = [
        [abs(lat), "NS"[int(lat < 0)], abs(lon), "EW"[int(lon < 0)]]
        for lat, lon in zip(*on_the_globe(*place), strict=True)
    ]
    for row in (100, 40, 0, 0):
        rows.insert(row, [0, "", 0, ""])
    expected = circuit_world(saved(EVEN)).track.centre
    world = circuit_world(saved(rows, fmt="%s", header="LATITUDE,N/S,LONGITUDE,E/W", comments=""))
    assert world.track.centre == pytest.approx(expected, abs=0.1) and "line 2: the GPS had no" in caplog.text


@pytest.mark.parametrize("row", [0, 30, 100])
@pytest.mark.parametrize("far", [3e3, 5e4, 1e5, 1e7, 1e12])
def test_a_stray_point_is_refused_before_it_takes_any_memory(saved, monkeypatch, row, far):
    monkeypatch.delattr("bugbot.race.circuit.centre_line")  # which would need gigabytes
    with pytest.raises(DataError, match=f"line {row + 1} is far" if far >= 1e5 else "far"):
        circuit_world(saved(np.insert(EVEN, row, [far, far / 3], axis=0)))


def test_degrees_that_are_not_named_are_asked_about(saved):
    degrees = np.column_stack(on_the_globe(60, 10))
    for header in ("", "a,b", "x,y"):
        with pytest.raises(DataError, match=r"could be degrees.*--coordinates"):
            circuit_world(saved(degrees, header=header, comments=""))
    assert circuit_world(saved(EVEN / 1e4 + 50), coordinates="x-y").track.length == pytest.approx(LAP, 0.03)
    with pytest.raises(DataError, match="no place on Earth"):
        circuit_world(saved(degrees * 1e7, header="lat,lon", comments=""))


def test_it_is_driven_in_the_order_of_its_points(saved):
    assert (circuit_world(saved(EVEN)).track.curvatures < 0).all()
    assert (circuit_world(saved(EVEN[::-1])).track.curvatures > 0).all()


def test_a_road_that_meets_itself_is_told_of(saved, caplog):
    circuit_world(saved(EVEN))
    assert not caplog.text
    angle = np.arange(100) / 100 * 2 * np.pi
    circuit_world(saved(np.column_stack([2 * np.sin(angle), np.sin(2 * angle)])))
    assert "meets itself" in caplog.text


@pytest.mark.parametrize(
    ("points", "words"),
    [
        (EVEN[:3], "3 points"),
        (EVEN[:50], "line 50: the line ends far"),
        (EVEN * 0, "no loop"),
        (EVEN[:, [0, 0]], "no loop"),
        (EVEN[:, 0], "two columns"),
        (np.insert(EVEN, 6, [1, np.nan], axis=0), "line 7 lacks"),
    ],
)
def test_what_is_no_circuit_is_refused(saved, points, words):
    with pytest.raises(DataError, match=words):
        circuit_world(saved(points))


def test_the_command_replaces_only_its_own_unedited_worlds(cli, saved, tmp_path):
    before, world = saved(EVEN).read_bytes(), tmp_path / "w.toml"
    cli("world", "c.csv", "-o", world)
    cli("world", "c.csv", "-o", world, "--width", 24)
    assert "16 to 42" in cli("world", "c.csv", "-o", world, "--width", 2, fails=True).stderr
    world.write_text(world.read_text("utf-8") + "# mine\n", "utf-8")
    for taken in (world, "c.csv"):
        assert "left alone" in cli("world", "c.csv", "-o", taken, fails=True).stderr
    assert load_world(world).track.width == 24 and (tmp_path / "c.csv").read_bytes() == before


def test_a_long_circuit_is_raced_from_starts_all_round(cli, saved, tmp_path):
    cli("world", saved(EVEN * [1, 0.17]), "-o", "w.toml")
    worlds = choose_worlds(own=[tmp_path / "w.toml"])
    assert len(worlds) == 2 * (worlds[0].track.length // 1000) > 2
    for world in worlds:
        x, y, heading = world.start
        ahead = x + np.sin(np.radians(heading)), y + np.cos(np.radians(heading))
        assert world.track.progress(*zip((x, y), ahead, strict=True)) == pytest.approx(1, abs=0.05)
