"""Renaming and removing users' files: nothing is ever replaced, and cuts go with their recording."""

import sys
from pathlib import Path

import pytest

from bugbot import files
from bugbot.errors import DataError


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def make(folder, *names):
    for name in names:
        (folder / name).write_text(name)


def test_a_rename_takes_the_cuts_and_replaces_nothing(tmp_path):
    make(tmp_path, "a.mcap", "a.mcap.cuts", "b.mcap", "gone.mcap.cuts")
    before = contents(tmp_path)
    for old, new in (("a", "b"), ("b", "gone"), ("missing", "c")):
        with pytest.raises(DataError, match=r"is taken|no longer"):
            files.rename(tmp_path / f"{old}.mcap", tmp_path / f"{new}.mcap")
    files.rename(tmp_path / "a.mcap", tmp_path / "a.mcap")
    assert contents(tmp_path) == before
    files.rename(tmp_path / "a.mcap", tmp_path / "A.mcap")
    assert contents(tmp_path) == {name.replace("a.mcap", "A.mcap"): text for name, text in before.items()}


def test_a_file_that_will_not_move_keeps_its_cuts(tmp_path, monkeypatch):
    def replace(path, new, real=Path.replace):
        if path.suffix == ".mcap":
            raise OSError("in use")
        return real(path, new)

    make(tmp_path, "a.mcap", "a.mcap.cuts")
    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(OSError, match="in use"):
        files.remove(tmp_path / "a.mcap")
    assert set(contents(tmp_path)) == {"a.mcap", "a.mcap.cuts"}


def test_all_that_is_removed_comes_back_even_if_its_name_is_taken(tmp_path):
    make(tmp_path, "a.mcap", "a.mcap.cuts")
    first = files.remove(tmp_path / "a.mcap")
    (tmp_path / "a.mcap").write_text("second")
    second = files.remove(tmp_path / "a.mcap")
    assert [files.put_back(each).name for each in (second, first)] == ["a.mcap", "a-2.mcap"]
    assert contents(tmp_path) == {"a.mcap": "second", "a-2.mcap": "a.mcap", "a-2.mcap.cuts": "a.mcap.cuts"}
    with pytest.raises(DataError, match="never removed"):
        files.put_back(tmp_path / "a.mcap")


@pytest.mark.parametrize("write", [files.write_whole, files.write_keeping_old])
def test_a_read_only_file_is_never_replaced(tmp_path, write):
    (path := tmp_path / "net.json").write_text("old")
    before = contents(tmp_path)
    path.chmod(0o444)
    for attempt in (lambda: write(path, b"new"), lambda: files.check_writable(path)):
        with pytest.raises(PermissionError) as refusal:
            attempt()
        assert "net.json: It is read-only. Use another name" in files.explain(refusal.value)
    assert contents(tmp_path) == before


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no such modes")
@pytest.mark.parametrize("mode", [0o600, 0o664, 0o755])
def test_a_file_and_its_older_copy_keep_their_permissions(tmp_path, mode):
    (path := tmp_path / "mine.py").write_text("old")
    path.chmod(mode)
    files.write_keeping_old(path, b"new")
    assert [each.stat().st_mode & 0o777 for each in tmp_path.iterdir()] == [mode, mode]
