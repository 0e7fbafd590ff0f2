"""Every command that writes, when the disk fills: one message, a true count, and nothing in the way."""

import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from unittest import mock

import pytest
from click.testing import CliRunner
from mcap.reader import make_reader

from bugbot.data.recording import read_recording
from bugbot_host.cli import main
from bugbot_host.virtual.flash import flash_folder

resource = pytest.importorskip("resource")


@contextmanager
def room_for(size):
    """Past this limit, a write is cut short and the next one fails, just as on a full disk."""
    limits, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        with mock.patch.object(sys, "dont_write_bytecode", True):  # a cut .pyc would break every later run
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
        signal.signal(signal.SIGXFSZ, handler)


@pytest.fixture
def fails(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fails(line, size):
        with room_for(size):
            result = CliRunner().invoke(main, line.split())
        assert isinstance(result.exception, SystemExit), result.exception
        assert result.stderr.count("Error") == result.stderr.count("Make room") == 1, result.stderr
        return result.output

    return fails


def works(line):
    result = CliRunner().invoke(main, line.split())
    assert result.exit_code == 0, result.output


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("how", ["--auto 60", "--label a --count 60"])
def test_collect_says_how_many_whole_rows_it_added(fails, tmp_path, how):
    assert "Added nothing" in fails(f"collect s.csv {how}", 100) and not contents(tmp_path)
    said = fails(f"collect s.csv {how}", 2000).splitlines()[0]
    assert (
        sum(map(int, re.findall(r"\d+", said)))
        == len((tmp_path / "s.csv").read_bytes().splitlines()[1:])
        > 10
    )
    assert (tmp_path / "s.csv").read_bytes().endswith(b"sim:lesson\n")


def test_record_keeps_what_it_can_and_leaves_the_name_free(fails, tmp_path):
    line = "record d.mcap --driver teacher --robot sim:track --seed 1 --seconds 6"
    for size in (0, 300):
        assert "Nothing was recorded" in fails(line, size) and not contents(tmp_path)
    works(line)
    whole, size = read_recording("d.mcap"), (tmp_path / "d.mcap").stat().st_size
    (tmp_path / "d.mcap").unlink()
    for room in (size // 2, size - 1):
        frames, name = re.search(r"first (\d+) frames are in (.*)\.", fails(line, room)).groups()
        assert read_recording(name).grid.tolist() == whole.grid[: int(frames)].tolist()
    assert (name, int(frames)) == ("d-unfinished-2.mcap", len(whole))
    with open(name, "rb") as file:
        assert len(list(make_reader(file).iter_messages())) == len(whole)
    works(line)


def test_the_other_commands_leave_the_folder_as_it_was(fails, tmp_path, steering_model):
    steering_model.save("net.json")
    (tmp_path / "loop.csv").write_text("0,0\n50,-10\n100,0\n110,50\n100,100\n50,110\n0,100\n-10,50\n")
    works("collect s.csv --auto 24")
    works("record d.mcap --driver teacher --robot sim:track --seconds 8")
    works("drive net.json --robot sim:track --seconds 1 --trace t.csv")
    before = contents(tmp_path)
    for line in (
        "train classifier s.csv -o net.json --recipe lesson --epochs 1",
        "train steering d.mcap -o new.json --epochs 1",
        "drive net.json --robot sim:track --trace t.csv",
        "race net.json --tracks 1 --seconds 1",
        "world loop.csv -o w.toml",
        "export d.mcap d.csv",
        "demo --out first",
    ):
        fails(line, 200)
        assert contents(tmp_path) == before, line
    fails("drive net.json --robot sim:track --trace new.csv", 200)
    assert (tmp_path / "new.csv").read_text().endswith(",0\n")


def test_a_virtual_robots_flash_is_never_left_half_filled(tmp_path):
    with room_for(20_000), pytest.raises(OSError), flash_folder(tmp_path, "s3", program=False):
        pass
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_results_that_go_to_a_full_disk(tmp_path, steering_model, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    steering_model.save(tmp_path / "net.json")
    (tmp_path / "row.csv").write_text(",".join(["50"] * 16) + "\n")
    for line in ("--help", "predict net.json row.csv"):
        with open("/dev/full", "w") as full:
            command = [sys.executable, "-m", "bugbot_host", *line.split()]
            result = subprocess.run(command, cwd=tmp_path, stdout=full, stderr=subprocess.PIPE, text=True)
        assert result.returncode == 1 and result.stderr.endswith("use another one.\n"), result.stderr
