"""A recording, played back and exported."""

import csv
from types import SimpleNamespace

import numpy as np
import pytest

import bugbot
from bugbot.data.recording import RecordingWriter
from bugbot.data.recording.export import export
from bugbot.data.table import read_table
from bugbot.errors import DataError, RecordingEndedError, RobotConnectError


def write(path, times, commands=None, source="ada"):
    frames = [
        SimpleNamespace(
            time=time,
            sequence=5 + 2 * row,
            grid=[(row + zone) % 400 for zone in range(64)],
            heading=40.5 + row,
            position=(3.25, -1.5 * row),
            command=commands[row] if commands else (50, 0, row),
        )
        for row, time in enumerate(times)
    ]
    with RecordingWriter(path, source) as writer:
        for row, frame in enumerate(frames):
            writer.add(frame)
            if commands and row == 20:
                writer.drop_last(0.3)
    return frames


STEADY = np.arange(1, 41) / 15


@pytest.mark.parametrize("times", [STEADY, [0.0], [9, 9, 9.001, 3, 500, 500.07]])
@pytest.mark.parametrize("meddle", [lambda robot: None, lambda robot: robot.steer(1), bugbot.Robot.stop])
def test_every_frame_comes_back_whatever_is_commanded(tmp_path, times, meddle):
    written = write(tmp_path / "a.mcap", times)
    with bugbot.connect(f"replay:{tmp_path / 'a.mcap'}") as robot:
        assert robot.board == "replay" and robot.simulator is None
        for frame, original in zip(robot.frames(), written, strict=True):
            for part in ("sequence", "grid", "heading", "position", "command"):
                assert getattr(frame, part) == getattr(original, part)
            assert times is not STEADY or frame.time == pytest.approx(original.time, abs=0.001)
            meddle(robot)
        for sense in (robot.distance, robot.heading, robot.next_frame, lambda: robot.forward(50, 10)):
            with pytest.raises(RecordingEndedError, match="played to its end"):
                sense()
        robot.stop()
        robot.wait(3)


def test_a_polling_loop_sees_it_all_and_ends(tmp_path):
    written, seen = write(tmp_path / "a.mcap", STEADY), set()
    with bugbot.connect(f"replay:{tmp_path / 'a.mcap'}") as robot, pytest.raises(RecordingEndedError):
        while True:
            seen.add(robot.tof_grid()[0])
    assert seen == {frame.grid[0] for frame in written}


def test_real_time_follows_the_wall_clock_from_the_first_look(tmp_path, monkeypatch):
    wall = [100.0]
    monkeypatch.setattr("bugbot.links.replay.perf_counter", lambda: wall[0])
    monkeypatch.setattr("bugbot.links.replay.sleep", lambda seconds: wall.__setitem__(0, wall[0] + seconds))
    write(tmp_path / "a.mcap", STEADY)
    with bugbot.connect(f"replay:{tmp_path / 'a.mcap'}", real_time=True) as robot:
        wall[0] = 200.0
        assert [frame.grid[0] for frame in robot.frames()] == list(range(40))
    assert wall[0] - 200 == pytest.approx(STEADY[-1], abs=0.1)


def test_a_missing_recording_is_a_connect_error(tmp_path):
    for address, words in (("replay:", "Name the"), (f"replay:{tmp_path / 'no.mcap'}", "does not exist")):
        with pytest.raises(RobotConnectError, match=words):
            bugbot.connect(address)


def test_an_export_holds_what_a_net_may_learn_from(cli, tmp_path):
    # At speed 50, or 10 cm/s, full steering turns 1 radian a second.
    commands = [(0, 0, 0), (-50, 0, 0), (0, 0, 30)] + [(50, 0, (row - 20) / 2) for row in range(3, 40)]
    written = write(tmp_path / "a.mcap", STEADY, commands, source="=1+1")
    usable = [*range(3, 16), *range(21, 40)]
    assert "8" in cli("export", "a.mcap", "a.csv").stderr
    table = read_table(tmp_path / "a.csv", target="steering")
    assert table.inputs.tolist() == [written[row].grid[16:32] for row in usable]
    assert table.targets == pytest.approx([np.radians(commands[row][2] * 2.25) for row in usable], abs=1e-5)
    cli("train", "steering", "a.csv", "-o", "m.json", "--epochs", 1)

    assert export(tmp_path / "a.mcap", tmp_path / "all.csv", every_frame=True) == (40, 0)
    rows = list(csv.DictReader((tmp_path / "all.csv").read_text("utf-8").splitlines()))
    assert [row for row, cells in enumerate(rows) if cells["steering"]] == usable
    assert rows[0]["source"] == "'=1+1"
    assert cli("predict", "m.json", "all.csv").stdout == cli("predict", "m.json", "a.mcap").stdout


def test_an_export_replaces_nothing_and_is_never_empty(tmp_path):
    path = tmp_path / "a.mcap"
    write(path, [1], [(0, 0, 0)])
    before = path.read_bytes()
    for table, words in ((path, "already exists"), (tmp_path / "a.csv", "--all")):
        with pytest.raises(DataError, match=words):
            export(path, table)
    assert path.read_bytes() == before and list(tmp_path.iterdir()) == [path]
