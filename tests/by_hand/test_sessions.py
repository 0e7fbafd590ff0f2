"""What a person does at the keys, through the library and on the simulator's own clock."""

import copy
import csv

import numpy as np
import pytest

import bugbot
from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.recording import RecordingWriter, read_recording
from bugbot.data.sample_lines import HEADER
from bugbot.data.samples import SampleWriter
from bugbot.data.table import read_table
from bugbot.errors import ModelError
from bugbot.hand_driving import Controls, SharedDrive
from bugbot.learn.online import BUFFER, OnlineLearner, place_for_learnt
from bugbot.learn.steering.memory import WallMemory
from bugbot.pilot.teachers import Clumsy, Teacher
from bugbot.race import race
from bugbot.robot.collecting import LABELS
from bugbot_sim.tracks import generate_track


def rows(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def test_moving_starts_a_take_and_undo_removes_a_whole_burst(tmp_path):
    path = tmp_path / "s.csv"
    with bugbot.connect("sim", 1) as robot, SampleWriter(path, "sim") as samples:
        session = CollectingSession(robot, samples)
        session.save("open")
        session.save("OPEN")
        session.nudge("forward")
        assert 16 < robot.simulator.pose[1] < 20 and not any(robot.simulator.motors)
        session.save("open")
        robot.simulator.place(50, 50, 0)  # carried by hand
        session.save("open")
        session.save("gap-left", 10)
        assert session.undo() == 10
    assert [row["take"] for row in rows(path)] == ["1", "1", "2", "3"]
    assert session.counts == {"open": 4}


@pytest.mark.parametrize(
    ("held", "given", "labels"),
    [("rock", [], ["rock"]), ("open", [], list(LABELS)), ("rock", ["paper", "Rock"], ["paper", "rock"])],
)
def test_labels_and_counts_include_the_files_own(tmp_path, held, given, labels):
    with SampleWriter(tmp_path / "s.csv", "sim") as samples:
        samples.add([9] * 16, held)
    with bugbot.connect("sim") as robot, SampleWriter(tmp_path / "s.csv", "sim") as samples:
        session = CollectingSession(robot, samples, given)
        assert (session.labels, session.counts, session.undo()) == (labels, {held: 1}, 0)


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("last", ["open", "new"])
def test_a_typed_last_line_is_kept(tmp_path, separator, last):
    path = tmp_path / "s.csv"
    lines = [HEADER, ["9"] * 16 + ["open", "1", "", "sim"], ["7"] * 16 + [last]]
    path.write_text("\n".join(map(separator.join, lines)), encoding="utf-8")
    with SampleWriter(path, "sim") as samples:
        samples.add([5] * 16, "wall")
    assert read_table([path]).inputs[:, 0].tolist() == [9, 7, 5]
    assert [sample.label for sample in samples.samples()] == ["open", last, "wall"]


def test_a_failed_collect_leaves_no_file_and_a_missing_label_is_named(cli, tmp_path):
    (tmp_path / "wide.toml").write_text("size = [90000, 90000]\nstart = [50, 50, 0]", encoding="utf-8")
    cli("collect", "s.csv", "--auto", 20, "--robot", "sim:wide.toml", fails=True)
    assert not (tmp_path / "s.csv").exists()
    (tmp_path / "bare.toml").write_text("size = [16, 50]\nstart = [10, 10, 0]", encoding="utf-8")
    notice = cli("collect", "s.csv", "--auto", 200, "--robot", "sim:bare.toml", "--seed", 1).stderr
    found = {row["label"] for row in rows(tmp_path / "s.csv")}
    assert {label for label in LABELS if label in notice} == set(LABELS) - found != set()


def clumsy_path(seed, seconds):
    with bugbot.connect("sim:track", seed) as robot, robot.ignoring_pauses():
        drive, path, choices = Clumsy(80, seed), [], set()
        drive.start(robot)
        for frame in robot.frames(seconds):
            drive.step(frame)
            assert not robot.simulator.touching
            path.append(robot.simulator.pose[:2])
            choices.add(
                np.sign(frame.command[2]) * round(abs(frame.command[2]) / max(frame.command[0], 1), 2)
            )
        return path, choices, robot.simulator.world.track


def test_clumsy_laps_with_three_choices_and_repeats():
    path, choices, track = clumsy_path(1, 70)
    assert track.progress(*np.transpose(path)) > track.length
    assert len(choices) == 3
    assert clumsy_path(1, 5)[0] == path[:75]


@pytest.mark.parametrize("move", ["forward", "left", "right", "backward", "spin-left"])
def test_the_robot_stops_soon_after_the_last_key(move):
    with bugbot.connect("sim", 1) as robot, robot.ignoring_pauses():
        controls, powered = Controls(robot, 80), []
        for number, frame in enumerate(robot.frames(2)):
            if not number:
                controls.press(move, frame.time)
            controls.apply(frame.time)
            powered.append(any(robot.simulator.motors))
    assert powered[1] and not any(powered[12:])


def test_a_stick_that_is_not_heard_from_again_stops_within_300_ms():
    with bugbot.connect("sim", 1) as robot, robot.ignoring_pauses():
        controls, began = Controls(robot, 80), robot.clock()
        controls.hold(1, 0, 0, began)
        powered = [controls.step(frame) and any(robot.simulator.motors) for frame in robot.frames(0.3)]
    assert powered[0] and not powered[-1]


def test_only_the_persons_driving_is_kept(steering_model, tmp_path):
    with bugbot.connect("sim:track", 1) as robot, RecordingWriter(tmp_path / "c.mcap", "sim") as recording:
        drive = SharedDrive(robot, steering_model, 50, recording=recording)

        def person(frame):
            if 2 < frame.time < 2.6:
                drive.press("forward")
            elif frame.time > 2.6 and drive.person_drives:
                drive.hand_back()

        drive.run(5, person)
        assert not any(robot.simulator.motors)
    saved = read_recording(tmp_path / "c.mcap")
    assert 7 <= saved.kept.sum() <= 10 and saved.time[saved.kept].min() > 2
    assert not saved.command[saved.kept, 2].any()
    assert saved.command[-10:, 0].all() and saved.time[-1] > 4.9


def test_a_net_that_gives_up_hands_over(steering_model):
    with bugbot.connect("sim", 1) as robot:
        robot.simulator.place(50, 60, 0)
        drive = SharedDrive(robot, steering_model, 50)
        drive.run(2, lambda frame: None)
    assert drive.person_drives and "wall" in drive.gave_up


def test_the_nets_confidence_is_shown_while_the_person_drives(steering_model):
    def person(frame):
        drive.press("spin-left")
        expected.append(steering_model.remembering(walls.recall(frame)[0]).confidence(frame.readings))

    with bugbot.connect("sim:track", 1) as robot:
        drive, expected, walls = SharedDrive(robot, steering_model, 50), [], WallMemory()
        drive.run(2, person)
    assert drive.confidence == expected[-2] != expected[0]  # the last frame ends the drive


def after_a_minute_at_the_keys(model):
    learner = OnlineLearner(model, 0)
    with bugbot.connect("sim:track", 2) as robot:
        eyes, late = Teacher(80), ["forward"] * 4
        eyes.start(robot)
        drive = SharedDrive(robot, model, 80, learner=learner)

        def person(frame):
            wanted = eyes.decide(frame).steering
            late.append("right" if wanted > 0.3 else "left" if wanted < -0.3 else "forward")
            drive.press(late.pop(0))

        drive.run(60, person)
    assert len(learner.patterns) == BUFFER
    return learner.model


def clean_and_offset(model):
    runs = race(model, [generate_track(seed) for seed in range(700, 712)])
    return np.mean([(run.clean, run.offset) for run in runs], axis=0)


def test_learning_spares_a_good_net_and_mends_a_bad_one(steering_model):
    before = steering_model.to_dict()
    clean, offset = clean_and_offset(after_a_minute_at_the_keys(steering_model))
    assert clean == 1 and offset < clean_and_offset(steering_model)[1] + 0.5
    assert steering_model.to_dict() == before

    pulling = copy.deepcopy(steering_model)
    for weights in (pulling.net.w2.T, pulling.net.b2):
        weights[:30] = np.roll(weights[:30], 4, axis=0)
    assert clean_and_offset(after_a_minute_at_the_keys(pulling))[1] < 0.9 * clean_and_offset(pulling)[1]


def test_a_pattern_replaces_the_closest_and_a_mistake_can_be_unlearnt(steering_model):
    learner = OnlineLearner(steering_model, 0)
    for frame in range(60):
        learner.watch(frame / 15, [20] * 16, 0.7)
    assert learner.model.to_dict() != steering_model.to_dict()
    learner.forget_since(0)
    assert learner.model.to_dict() == steering_model.to_dict()
    for steering in np.linspace(-1, 1, BUFFER):
        learner.remember([20] * 16, steering)
    learner.remember([33] * 16, 0.999)
    assert learner.patterns[:, 0].tolist() == [20] * (BUFFER - 1) + [33]


def test_what_is_learnt_never_replaces_the_model(steering_model, tmp_path):
    for name in ("net.json", "net-learnt.json"):
        steering_model.save(tmp_path / name)
    assert place_for_learnt(tmp_path / "net.json", None).name == "net-learnt-2.json"
    with pytest.raises(ModelError, match="never replaces"):
        place_for_learnt(tmp_path / "net.json", tmp_path / "net.json")
