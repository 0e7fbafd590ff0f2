"""The default net: corners, the member's line, and being driven from a program."""

import json
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import read_recording
from bugbot.learn.data_set import read_to_steer_by
from bugbot.learn.steering.member import fit_line, with_memory
from bugbot.learn.steering.memory import WallMemory, in_a_mirror, memories
from bugbot.learn.steering_trainer import train_steering
from bugbot.race import race
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.tracks import generate_track
from members import mean_side, record, rough

BARE = ("readings", "heading", "position", "time")


def frames_of(recording, count):
    drive = read_recording(recording)
    return [SimpleNamespace(**{name: getattr(drive, name)[row] for name in BARE}) for row in range(count)]


def line_of(*paths):
    return fit_line(list(map(with_memory, read_to_steer_by(paths))))


@pytest.mark.parametrize(("speed", "robots", "least"), [(40, list, 0.9), (100, list, 0.9), (80, rough, 0.75)])
def test_it_laps_cardboard_that_it_has_not_seen(steering_model, speed, robots, least):
    runs = race(steering_model, robots(map(cardboard_track, range(500, 530))), 40, speed)
    assert np.mean([not run.crash and run.distance > 4.1 * speed for run in runs]) >= least


def test_put_down_with_a_corner_out_of_view_it_looks_for_the_way(steering_model):
    worlds = []
    for world in map(cardboard_track, range(500, 800)):  # 40 are too few: another BLAS trains another net
        start, corner = world.track.centre[:2]
        place = corner + 32 * (start - corner) / np.hypot(*(start - corner))
        worlds.append(replace(world, boxes=()).starting_at(*place, world.start[2]))
    assert np.mean([not run.crash and run.distance > 60 for run in race(steering_model, worlds, 9)]) >= 0.8


@pytest.mark.parametrize("odd", [{"position": (np.nan, 0)}, {"heading": np.inf}, {"time": np.nan}])
def test_a_frame_with_no_true_pose_is_refused_and_spoils_nothing(steering_model, recording, odd):
    frames, driver = frames_of(recording, 30), steering_model.driver()
    moves = list(map(driver, frames[:20]))
    with pytest.raises(bugbot.errors.DataError, match="ordinary numbers"):
        driver(SimpleNamespace(**vars(frames[20]) | odd))
    assert [*moves, *map(driver, frames[20:])] == list(map(steering_model.driver(), frames))


def test_a_program_can_drive_with_it_missing_frames_and_being_carried(steering_model, tmp_path):
    steering_model.save(tmp_path / "m.json")
    driver, places = bugbot.load(tmp_path / "m.json").driver(speed=70), []
    with bugbot.connect("sim:cardboard", 1) as robot, robot.ignoring_pauses():
        simulator, start = robot.simulator, robot.simulator.pose
        for number, frame in enumerate(robot.frames(45)):
            if number == 200:
                simulator.place(*start)
            elif number % 3:
                steering, speed = driver(SimpleNamespace(**{name: getattr(frame, name) for name in BARE}))
                robot.steer(steering, speed)
                assert speed <= 70 and not simulator.touching
            places.append(simulator.pose[:2])
    assert simulator.world.track.progress(*np.transpose(places[201:])) > 320
    assert driver(SimpleNamespace(readings=[5] * 16, heading=0, position=(0, 0), time=0)) is None


def test_predict_has_no_memory_and_each_driver_has_its_own(steering_model, recording):
    frames = frames_of(recording, 100)
    rows = [frame.readings for frame in frames]
    before, first, second = steering_model.predict(rows), steering_model.driver(), steering_model.driver()
    assert list(map(first, frames)) == list(map(second, frames))
    assert [steering_model.predict(row) for row in rows[::-1]] == pytest.approx(before[::-1], abs=0.01)


def test_predict_alone_laps_a_smooth_track(steering_model):
    with bugbot.connect("sim:track-500", 1) as robot:
        result = bugbot.pilot.drive(robot, lambda frame: steering_model.predict(frame.readings), 60, 80)
    assert result.reason == "time"


def test_a_replayed_memory_is_the_one_that_a_drive_builds(recording):
    walls = WallMemory()
    live = np.concatenate([walls.recall(frame) for frame in frames_of(recording, 420)])
    some = np.array([419, 3, 150, 210])
    replayed = memories(read_recording(recording), some)
    assert replayed[1:3] == pytest.approx(live[some[1:3]], abs=1e-3)
    assert abs(replayed - live[some]).mean() < 0.1


def test_a_mirrored_memory_is_that_of_the_mirrored_drive(recording):
    walls, mirror = WallMemory(), WallMemory()
    for frame in frames_of(recording, 150):
        readings, (x, y) = frame.readings.reshape(2, 8)[:, ::-1].ravel(), frame.position
        twin = SimpleNamespace(readings=readings, position=(-x, y), heading=-frame.heading, time=frame.time)
        seen = np.hstack([[frame.readings], walls.recall(frame)])
        assert in_a_mirror(seen) == pytest.approx(np.hstack([[readings], mirror.recall(twin)]), abs=0.01)


def test_the_net_keeps_its_members_side_and_takeovers_move_it(recording, steering_model, tmp_path):
    keys = {"look_ahead": 14, "keys": True}
    record(tmp_path / "left.mcap", seconds=60, side=-5, **keys)
    record(tmp_path / "takeover.mcap", seconds=15, side=5, **keys)
    assert line_of(tmp_path / "left.mcap").side < -3.5
    assert abs(line_of(recording).side) < 1 < line_of(recording, tmp_path / "takeover.mcap").side

    result = train_steering([tmp_path / "left.mcap"], epochs=9)
    assert "cm left of the middle" in result.line_in_words and result.error < result.straight_error
    worlds = [generate_track(number) for number in range(500, 506)]
    left, middle = (mean_side(race(model, worlds, 30), worlds) for model in (result.model, steering_model))
    assert left < middle - 2.5


def test_a_member_who_cuts_bends_is_told_from_one_who_does_not(tmp_path):
    for look_ahead in (13, 40):
        record(tmp_path / f"{look_ahead}.mcap", seconds=60, look_ahead=look_ahead)
    assert line_of(tmp_path / "40.mcap").cut > line_of(tmp_path / "13.mcap").cut + 3


def test_a_takeover_too_short_to_learn_from_is_left_out(recording, tmp_path, caplog):
    record(tmp_path / "blink.mcap", seconds=0.5)
    assert [each.path for each in read_to_steer_by([tmp_path / "blink.mcap", recording])] == [recording]
    assert "blink.mcap holds less than a second" in caplog.text


def test_copy_learns_the_frames_alone_and_the_report_shows_what_that_costs(cli, recording, tmp_path):
    said = cli("train", "steering", recording, "-o", "m.json", "--recipe", "copy", "--report", "--json")
    result = json.loads(said.stdout)
    assert result["views"] == 0 and result["trials"]["cardboard"] <= 0.2
    assert (tmp_path / "m.html").read_text("utf-8").count("data:image/png") == 3


def test_a_program_records_every_frame_whoever_drives(tmp_path):
    with bugbot.connect("sim", 1) as robot:
        with robot.recording(tmp_path / "all.mcap"):
            robot.forward(50, distance=10)
            with robot.recording(tmp_path / "turn.mcap"):
                robot.turn(45)
            robot.wait(1)
        robot.wait(1)
    whole, turn = read_recording(tmp_path / "all.mcap"), read_recording(tmp_path / "turn.mcap")
    assert set(np.diff(whole.sequence)) == {1} and whole.sequence[-1] == turn.sequence[-1] + 15
    assert whole.command[3, 0] == 50 and not turn.command[:, 0].any() and turn.command[:, 2].any()


def test_fitting_it_to_rows_gives_a_plain_net(steering_model, tmp_path):
    steering_model.save(tmp_path / "net.json")
    model = bugbot.load(tmp_path / "net.json")
    model.fit([[10, 50], [30, 30], [50, 10]] * 5, [1, 0, -1] * 5)
    model.save(tmp_path / "net.json")
    assert bugbot.load(tmp_path / "net.json").predict([10, 50]) == pytest.approx(1, abs=0.2)
