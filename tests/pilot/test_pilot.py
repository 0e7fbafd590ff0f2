from dataclasses import replace

import numpy as np
import pytest

import bugbot
from bugbot import pilot
from bugbot.connection import Connection
from bugbot.errors import ModelError
from bugbot.hand_driving import SharedDrive
from bugbot.learn.steering.driver import within_the_rules
from bugbot.race import race
from bugbot_firmware.motion import spin_for
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.real_time import wait_for_chips
from bugbot_sim.tracks import generate_track
from bugbot_sim.world_file import world_to_toml
from members import blocked


def read_trace(path):
    return np.genfromtxt(path, delimiter=",", names=True)


def both_ways(numbers, hard=False):
    worlds = [generate_track(number, hard) for number in numbers]
    return worlds + [world.reversed() for world in worlds]


def near_or_far(labels):
    """A classifier whose first label means a wall within 25 cm."""
    ranges = np.arange(5, 70, 0.25)
    return bugbot.Classifier().fit(np.tile(ranges[:, None], 16), np.where(ranges < 25, *labels))


def test_one_recording_steers_unseen_tracks(steering_model):
    ordinary, hard = (
        race(steering_model, both_ways(range(500, 515))),
        race(steering_model, both_ways(range(500, 515), True)),
    )
    assert all(run.clean for run in ordinary)
    assert np.mean([run.offset for run in ordinary]) < 1.7
    assert all(run.clean for run in hard)


@pytest.mark.parametrize("height", [8.03, 30])
def test_it_clears_the_inner_walls_of_the_narrowest_tracks(steering_model, height):
    worlds = [world for world in both_ways(range(500, 560), True) if world.track.width < 21.5]
    runs = race(steering_model, [replace(world, wall_height=height) for world in worlds])
    assert len(runs) > 20
    assert all(run.clean for run in runs)


def test_a_race_tells_of_a_bad_driver():
    x = np.random.default_rng(0).uniform(5, 100, (100, 16))
    wanderer = bugbot.Steering(epochs=20).fit(x, 0.1 + x[:, 0] / 1e4)
    for run in race(wanderer, both_ways([500, 501]), seconds=20):
        assert not run.clean
        assert run.first_contact or run.stopped_at


@pytest.mark.parametrize("speed", [40, 100])
def test_it_stops_short_of_a_wall_across_the_track(steering_model, speed):
    worlds = [blocked(world, 50 + 3 * row) for row, world in enumerate(both_ways(range(500, 515)))]
    runs = race(steering_model, worlds, seconds=30, speed=speed)
    assert [run.first_contact for run in runs] == [None] * 30
    assert all(run.stopped_at for run in runs)


def test_it_slows_as_the_room_ahead_runs_out():
    frames = np.repeat([[60], [42], [21], [10], [9]], 16, axis=1)
    frames[:, 3] = 400  # a dropped zone is not room
    assert within_the_rules(frames, 80, 0).speed == pytest.approx([80, 80, 40, 24, 0])


def test_the_command_laps_and_a_seed_repeats(cli, steering_model, tmp_path):
    steering_model.save(tmp_path / "m.json")
    for name in ("a.csv", "b.csv"):
        options = f"drive m.json --robot sim:track-500 --seed 1 --seconds 65 --speed 80 --trace {name}"
        assert "time was up" in cli(*options.split()).stdout
    assert (tmp_path / "a.csv").read_bytes() == (tmp_path / "b.csv").read_bytes()
    trace, track = read_trace(tmp_path / "a.csv"), generate_track(500).track
    assert track.progress(trace["x"], trace["y"]) > track.length
    assert not trace["touching"].any() and trace["power"][-1] == 0


def test_the_command_says_why_it_stopped(cli, steering_model, tmp_path):
    steering_model.save(tmp_path / "m.json")
    (tmp_path / "w.toml").write_text(world_to_toml(blocked(generate_track(500), 90)), encoding="utf-8")
    assert "wall" in cli("drive", "m.json", "--robot", "sim:w.toml", "--seed", 1, "--trace", "t.csv").stdout
    trace = read_trace(tmp_path / "t.csv")
    assert not trace["touching"].any() and trace["power"][-1] == 0 and trace["t"][-1] < 20


def test_it_slows_as_confidence_falls_and_decides_alike_for_one_or_many(steering_model):
    frames = [[44, 62, 400, 400, 400, 400, 62, 44, 44, 62, 102, 102, 102, 102, 62, 44], [400] * 16, [9] * 16]
    many = within_the_rules(frames, 80, *steering_model.answer(frames))
    assert many.speed[0] == 80 and 0 < many.speed[1] < 64 and many.speed[2] == 0
    for row, frame in enumerate(frames):
        assert within_the_rules(frame, 80, *steering_model.answer(frame))[:2] == pytest.approx(
            [part[row] for part in many[:2]], abs=1e-3
        )


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_the_motors_stop_however_the_drive_ends(steering_model, error):
    def interrupt(frame, confidence):
        if frame.time > 1:
            assert any(robot.simulator.motors)
            raise error

    with bugbot.connect("sim:track", seed=1) as robot:
        with pytest.raises(error):
            pilot.drive(robot, steering_model, on_frame=interrupt)
        assert not any(robot.simulator.motors)


def test_an_emergency_stop_ends_the_drive_and_arming_allows_another(steering_model):
    with bugbot.connect("sim:track", seed=1) as robot:
        result = pilot.drive(
            robot, steering_model, on_frame=lambda frame, _: frame.time > 1 and robot.emergency_stop()
        )
        assert result.reason == "emergency stop" and result.seconds < 1.5
        assert pilot.drive(robot, steering_model).seconds == 0
        robot.arm()
        assert pilot.drive(robot, steering_model, 2).reason == "time"


@pytest.mark.parametrize(("inputs", "top", "words"), [(3, 1, "3 inputs"), (16, 30, "from -1 to 1")])
def test_a_model_that_does_not_fit_is_refused_before_moving(inputs, top, words):
    misfit = bugbot.Steering(epochs=1).fit(np.eye(inputs), np.linspace(0, top, inputs))
    with bugbot.connect("sim:track", seed=1) as robot:
        start = robot.simulator.pose
        with pytest.raises(ModelError, match=words):
            pilot.drive(robot, misfit)
        robot.wait(1)
        assert robot.simulator.pose == start


def test_a_classifier_drives_by_its_labels(tmp_path):
    with bugbot.connect("sim:lesson", seed=1) as robot:
        pilot.drive(robot, near_or_far(("wall-ahead", "open")), 8, trace=tmp_path / "t.csv")
    trace = read_trace(tmp_path / "t.csv")
    assert trace["y"].max() > 35 and 45 < trace["heading"][-1] < 315 and not trace["touching"].any()


def test_the_guard_holds_a_classifier_that_only_says_forward(tmp_path):
    with bugbot.connect("sim:lesson", seed=1) as robot:
        moves = {"Near": "forward", "far": "FORWARD"}
        pilot.drive(robot, near_or_far(("near", "far")), 20, moves=moves, trace=tmp_path / "t.csv")
    trace = read_trace(tmp_path / "t.csv")
    assert trace["y"].max() > 58 and not trace["touching"].any()


def test_every_label_needs_a_real_move(cli, tmp_path):
    near_or_far(("fist", "open")).save(tmp_path / "m.json")
    assert "--move fist=" in cli("drive", "m.json", fails=True).stderr
    assert "no move 'fly'" in cli("drive", "m.json", "--move", "fist=fly", fails=True).stderr
    assert "no label 'first'" in cli("drive", "m.json", "--move", "first=stop", fails=True).stderr
    assert "time was up" in cli("drive", "m.json", "--move", "fist=stop", "--seconds", 1).stdout


def test_a_replay_says_whether_the_time_or_the_recording_ran_out(cli, tmp_path):
    cli("record", "d.mcap", "--driver", "teacher", "--seconds", 3, "--robot", "sim:track", "--seed", 1)
    model = bugbot.Steering().fit(np.arange(320).reshape(20, 16), np.linspace(-1, 1, 20))
    for seconds, why in ((1, "the time was up"), (30, "the recording ended")):
        with bugbot.connect(f"replay:{tmp_path / 'd.mcap'}") as robot:
            assert pilot.drive(robot, model, seconds).why == why
    with bugbot.connect(f"replay:{tmp_path / 'd.mcap'}") as robot:
        shared_drive = SharedDrive(robot, model, 50)
        shared_drive.run(30, lambda frame: None)
        assert shared_drive.seconds == pytest.approx(3, abs=0.3)


@pytest.mark.parametrize(
    ("answer", "command"), [(0, (40, 0)), (9, (40, 1)), ((-1, 20), (20, -1)), ([0, 99], (40, 0))]
)
def test_a_plain_function_drives_within_the_limits(answer, command):
    seen = []
    with bugbot.connect("sim", seed=1) as robot:
        result = pilot.drive(
            robot, lambda frame: answer, 1, 40, on_frame=lambda frame, _: seen.append(frame.command)
        )
    speed, steering = command
    assert result.reason == "time" and seen[-1] == pytest.approx(
        (speed, 0, spin_for(steering, speed)), abs=0.01
    )


@pytest.mark.parametrize("answer", [None, "left", (1, 2, 3), float("nan"), {}])
def test_a_function_that_gives_up_or_returns_nonsense_stops_the_robot(answer):
    def driver(frame):
        return answer if frame.time > 0.5 else 0

    with bugbot.connect("sim", seed=1) as robot:
        if answer is None:
            assert pilot.drive(robot, driver).why == "its driver gave up"
        else:
            with pytest.raises(bugbot.BugBotError, match="The driver returned"):
                pilot.drive(robot, driver)
        assert robot.simulator.pose[1] > 17 and not any(robot.simulator.motors)


def test_a_reboot_is_called_a_reboot(steering_model):
    link = BoardLink("track", seed=1)
    with bugbot.Robot(Connection(link, "test")) as robot:
        wait_for_chips(robot.connection)
        left = [link.chip.reset]
        result = pilot.drive(robot, steering_model, on_frame=lambda *_: left and left.pop()())
    assert result.why == "the robot restarted"
