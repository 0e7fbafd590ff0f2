"""The simulated camera, against plain trigonometry, and its pictures on their way to a program."""

import base64
import io
import json
import math
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest
from mcap.reader import make_reader

import bugbot
from bridges import running_bridge
from bugbot.data.recording import read_recording
from bugbot.errors import DataError, NoCameraError
from bugbot_sim.camera import Camera
from bugbot_sim.road_scenes import FORK_SHARE, road_scenes
from bugbot_sim.track import Track
from bugbot_sim.world import Box, World
from bugbot_sim.world_file import load_world

FIELD = World("field", (3000, 3000), (1500, 1500, 0), noise=False)


def pixel(right, ahead, up=0.0):
    """Which pixel sees a point, from the figures in docs/methods.md."""
    focal, ahead = 32 / math.tan(math.radians(50)), ahead - 3
    below_axis = math.atan2(7 - up, ahead) - math.radians(30)
    depth = math.hypot(7 - up, ahead) * math.cos(below_axis)
    return round(23.5 + focal * math.tan(below_axis)), round(31.5 + focal * right / depth)


def changed(world, bare, pose):
    return (Camera(world, 1).image(*pose) != Camera(bare, 1).image(*pose)).any(axis=2)


@pytest.mark.parametrize("seed", range(6))
def test_paint_shows_where_the_road_is(seed):
    rng = np.random.default_rng(seed)
    track = Track(load_world(f"road-{seed}").track.centre + 1000, rng.uniform(16, 30), walls=False)
    x, y = track.point_at(rng.uniform(0, 500))
    heading = rng.uniform(0, 360)
    paint = changed(replace(FIELD, track=track), FIELD, (x, y, heading))
    seen = set()
    for right, ahead in rng.uniform((-25, 8), (25, 30), (300, 2)):
        place = complex(x, y) + complex(right, ahead) * np.exp(-1j * np.radians(heading))
        inside = track.width / 2 - abs(track.locate(place.real, place.imag)[1])
        row, column = pixel(right, ahead)
        if abs(inside) > 3 and 0 <= column < 64:
            assert paint[row, column] == (inside > 0)
            seen.add(inside > 0)
    assert seen == {True, False}


def test_boxes_show_their_sides_and_tops_and_hide_only_what_is_behind():
    low, tall = Box((1490, 1510), (1520, 1535), 3), Box((1490, 1510), (1560, 1570), 20)
    box = changed(replace(FIELD, boxes=(low, tall)), FIELD, FIELD.start)
    for point in (0, 20, 1.5), (0, 28, 3), (0, 60, 15):
        assert box[pixel(*point)]
    for point in (0, 17, 0), (0, 8, 0), (14, 20, 1.5), (18, 60, 15), (0, 60, 26):
        assert not box[pixel(*point)]


def test_a_track_with_walls_shows_them_and_no_paint():
    track = Track([(1500, 1000), (1500, 2000), (2000, 1500)], 30)
    walls = changed(replace(FIELD, track=track), FIELD, FIELD.start)
    assert walls[pixel(15, 30, 4)] and walls[pixel(-15, 30, 4)]
    assert not walls[pixel(0, 20)]


def test_there_is_texture_the_light_changes_and_noise_needs_noise():
    camera, pose = Camera(FIELD, 1), FIELD.start
    assert camera.image(*pose)[30:, :, 1].std() > 8
    assert (camera.image(*pose) == camera.image(*pose)).all()
    assert np.ptp([camera.image(*pose, time).mean() for time in range(0, 40, 2)]) > 30
    assert np.ptp([Camera(FIELD, seed).image(*pose).mean() for seed in range(8)]) > 30
    noisy = Camera(replace(FIELD, noise=True), 1).image(*pose)
    assert (noisy - camera.image(*pose).astype(float)).std() == pytest.approx(5, abs=0.3)


@pytest.mark.parametrize("kind", ["one-lane", "forks", "two-lane"])
def test_scenes_repeat_for_a_seed_and_steer_towards_the_dark_road(kind):
    images, steering = road_scenes(kind, 40, 1)
    assert images.shape == (40, 48, 64, 3)
    assert (road_scenes(kind, 40, 1)[0] == images).all()
    left, right = (half[:, 14:28, :, 1].mean(axis=(1, 2)) for half in np.split(images, 2, axis=2))
    assert np.corrcoef(np.log(left / right), steering)[0, 1] > 0.3


def test_a_fork_shows_ground_between_its_two_branches():
    def forks(kind):
        row = road_scenes(kind, 60, 1)[0][:, 16:19].mean(axis=(1, 3))
        # The road is dark. At a fork, some bright ground has road on both sides of it.
        left, right = np.minimum.accumulate(row, 1), np.minimum.accumulate(row[:, ::-1], 1)[:, ::-1]
        return np.mean((row / np.maximum(left, right)).max(axis=1) > 1.6)

    assert forks("forks") - forks("one-lane") > FORK_SHARE / 2  # a shadow can look the same


def test_every_size_is_the_same_view_and_sizes_are_checked():
    with bugbot.connect("sim:road", seed=1) as robot, robot.ignoring_pauses():
        small, large = bugbot.camera_image(), np.array(robot.camera_image(64, 48))
        assert type(small[0][0]) is tuple and type(small[0][0][0]) is int
        assert (large == robot.simulator.image()).all()
        assert np.abs(large.reshape(24, 2, 32, 2, 3).mean(axis=(1, 3)) - small).max() <= 1
        assert np.shape(robot.camera_image(7, 1)) == (1, 7, 3)
        for size in (65, 48), (64, 49), (0, 1), (-1, 1), (2.5, 2), (math.nan, 2):
            with pytest.raises(ValueError, match="must be"):
                robot.camera_image(*size)
        with pytest.raises(TypeError):
            robot.camera_image("32")


def test_a_loop_that_only_looks_lets_time_pass_and_does_not_feed_the_deadman():
    with bugbot.connect("sim:road", seed=1) as robot, robot.ignoring_pauses():
        robot.forward(50)
        for _ in range(400):
            robot.camera_image(1, 1)
        assert not any(robot.simulator.motors)


def test_all_who_want_a_frames_picture_share_one_fetch(monkeypatch):
    with bugbot.connect("sim:road", seed=1) as robot, robot.ignoring_pauses():
        taken, take = [], robot.simulator.image
        monkeypatch.setattr(robot.simulator, "image", lambda: taken.append(1) or take())
        for frames, _ in enumerate(robot.frames(0.5), 1):
            robot.forward(50)
            assert all((robot.frame_image() == take()).all() for _ in range(3))
            assert len(taken) == frames
        while robot.clock() < 1.5:  # a program that asks for no more frames gets no stale picture
            pass
        assert (robot.frame_image() == take()).all()


def test_pictures_cross_a_bridge():
    with running_bridge("sim:lesson") as bridge, bugbot.connect(bridge.address) as robot:
        picture = np.array(robot.camera_image(64, 48))
    direct = Camera(load_world("lesson"), 1).image(50, 15.5, 0)
    assert np.corrcoef(picture.ravel(), direct.ravel())[0, 1] > 0.8  # the light has moved on a little


def test_a_robot_without_a_camera_says_so_and_nothing_is_recorded(cli, tmp_path):
    cli("record", "ranges.mcap", "--driver", "teacher", "--seconds", 2, "--robot", "sim:track")
    assert not read_recording(tmp_path / "ranges.mcap").pictures
    blind = f"replay:{tmp_path / 'ranges.mcap'}"
    with bugbot.connect(blind) as robot, pytest.raises(NoCameraError, match="has no camera"):
        robot.camera_image()
    refused = cli("record", "new.mcap", "--driver", "none", "--camera", "--robot", blind, fails=True)
    assert "has no camera" in refused.stderr
    assert not (tmp_path / "new.mcap").exists()


def test_a_standard_reader_opens_the_pictures_and_a_cut_file_keeps_them(cli, tmp_path, monkeypatch):
    monkeypatch.delenv("BUGBOT_ROBOT")
    cli("record", "road.mcap", "--driver", "teacher", "--camera", "--seconds", 4, "--seed", 1)
    path = tmp_path / "road.mcap"
    recording = read_recording(path)
    assert recording.source == "sim:road"
    assert path.stat().st_size < 2000 * len(recording)
    with path.open("rb") as file:
        found = list(make_reader(file).iter_messages("/camera"))
    assert {schema.name for schema, _, _ in found} == {"foxglove.CompressedImage"}
    assert [message.log_time / 1e9 for _, _, message in found] == pytest.approx(recording.time)
    first = np.array(PIL.Image.open(io.BytesIO(base64.b64decode(json.loads(found[0][2].data)["data"]))))
    assert (first == recording.image(0)).all()
    world = load_world("road")
    assert np.abs(first - Camera(world, 1).image(*world.start).astype(float)).mean() < 7

    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    cut = read_recording(path)
    assert 0 < len(cut) == len(cut.pictures) < len(recording)
    for damaged in b"", b"[]", b'{"data": 3}', b'{"data": "AAAA"}':
        with pytest.raises(DataError, match="not a JPEG"):
            replace(cut, pictures=[damaged] * len(cut)).image(0)
