import json

import numpy as np
import pytest
from mcap.reader import make_reader

import bugbot
from bugbot import pilot
from bugbot.data.recording import RecordingWriter, read_recording
from bugbot.errors import DataError
from bugbot.pilot.teachers import Teacher


def teach(path, seconds, also=lambda recording, frame: None):
    with bugbot.connect("sim:track", 1) as robot, RecordingWriter(path, robot.source) as recording:
        pilot.drive(
            robot,
            Teacher(80),
            seconds,
            on_frame=lambda frame, _: (recording.add(frame), also(recording, frame)),
        )


def test_a_standard_reader_opens_it_and_it_holds_no_truth(tmp_path):
    teach(tmp_path / "d.mcap", 4)
    with (tmp_path / "d.mcap").open("rb") as file:
        messages = [json.loads(message.data) for _, _, message in make_reader(file).iter_messages()]
    assert len(messages) == 60
    assert set(messages[0]) == {"time", "sequence", "grid", "heading", "position", "command"}
    assert messages[0]["position"] == [0, 0]
    assert read_recording(tmp_path / "d.mcap").grid.tolist() == [message["grid"] for message in messages]


def test_a_file_cut_at_any_byte_loads_what_was_whole(tmp_path, caplog):
    teach(tmp_path / "d.mcap", 2.5)
    content, whole = (tmp_path / "d.mcap").read_bytes(), read_recording(tmp_path / "d.mcap")
    lengths = []
    for size in range(0, len(content), 3):
        (tmp_path / "cut.mcap").write_bytes(content[:size])
        caplog.clear()
        try:
            cut = read_recording(tmp_path / "cut.mcap")
        except DataError:
            lengths.append(0)
            continue
        assert np.array_equal(cut.grid, whole.grid[: len(cut)])
        assert len(caplog.records) == 1
        lengths.append(len(cut))
    assert lengths == sorted(lengths)
    assert lengths[-1] == len(whole)


def test_a_kill_would_lose_at_most_a_second(tmp_path):
    behind = []
    teach(
        tmp_path / "d.mcap",
        4,
        lambda writer, _: behind.append(writer.frames - len(read_recording(writer.path))),
    )
    assert max(behind) <= 15


def test_a_dropped_stretch_stays_in_the_file(tmp_path):
    teach(tmp_path / "d.mcap", 4, lambda writer, frame: writer.frames == 45 and writer.drop_last(1.01))
    kept = read_recording(tmp_path / "d.mcap").kept
    assert kept.tolist() == [True] * 29 + [False] * 16 + [True] * 15


def test_the_teacher_laps_without_contact():
    with bugbot.connect("sim:hard-1", 2) as robot:
        teacher, track = Teacher(80), robot.simulator.world.track
        teacher.start(robot)
        for frame in robot.frames(60):
            teacher.step(frame)
            assert abs(track.locate(*robot.simulator.pose[:2])[1]) < 3


def test_record_refuses_a_file_that_exists_and_a_world_with_no_track(cli, tmp_path):
    (tmp_path / "old.mcap").write_text("mine")
    assert "already exists" in cli("record", "old.mcap", "--driver", "teacher", fails=True).stderr
    assert (tmp_path / "old.mcap").read_text() == "mine"
    assert (
        "sim:track" in cli("record", "new.mcap", "--driver", "teacher", "--robot", "sim", fails=True).stderr
    )
    assert not (tmp_path / "new.mcap").exists()
    with pytest.raises(DataError, match="not an MCAP"):
        read_recording(tmp_path / "old.mcap")
