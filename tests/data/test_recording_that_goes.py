"""A recording's file is moved or deleted during the drive."""

import shutil
import sys

import pytest

import bugbot
from bugbot.data.recording import read_recording
from bugbot.data.recording.cuts import add_cut
from bugbot.errors import DataError

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows lets nobody move an open file")


def record(path, meanwhile, frames=20):
    with bugbot.connect("sim:track", 1) as robot, robot.open_recording(path) as recording:
        for number in range(frames):
            recording.add(robot.next_frame())
            if number == 5:
                meanwhile()
        if not frames:
            meanwhile()


@pytest.mark.parametrize("how", ["deleted", "moved"])
def test_it_is_saved_again_whole(tmp_path, caplog, how):
    path = tmp_path / "drive.mcap"
    record(path, path.unlink if how == "deleted" else lambda: path.rename(tmp_path / "moved.mcap"))
    assert len(read_recording(path)) == 20 and read_recording(path).whole
    assert "saved again" in caplog.text


def test_a_file_that_took_its_name_is_left_alone(tmp_path):
    def replace(path):
        path.unlink()
        path.write_text("mine")

    path, empty = tmp_path / "drive.mcap", tmp_path / "empty.mcap"
    with pytest.raises(DataError, match=r"saved as .*drive-2\.mcap"):
        record(path, lambda: replace(path))
    record(empty, lambda: replace(empty), frames=0)
    assert path.read_text() == empty.read_text() == "mine"
    assert len(read_recording(tmp_path / "drive-2.mcap")) == 20


def test_it_says_so_when_the_folder_has_gone(tmp_path):
    (folder := tmp_path / "stick").mkdir()
    with pytest.raises(DataError, match="could not be saved again"):
        record(folder / "drive.mcap", lambda: shutil.rmtree(folder))


def test_a_new_drive_does_not_inherit_the_cuts_of_one_that_has_gone(tmp_path, caplog):
    add_cut(path := tmp_path / "drive.mcap", (0, 100))
    record(path, lambda: None)
    assert read_recording(path).kept.all()
    assert (tmp_path / "drive.mcap.cuts.removed-1").exists() and "cuts.removed-1" in caplog.text
