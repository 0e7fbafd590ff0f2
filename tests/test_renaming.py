"""Renaming and removing users' files: nothing is ever replaced, and cuts go with their recording."""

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
