"""Editors, spreadsheets, other bugbots and Ctrl-C, all at one file of samples."""

import errno
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count
from pathlib import Path
from threading import Timer

import pytest
from click.testing import CliRunner

from bugbot.data.sample_lines import HEADER
from bugbot.data.samples import SampleWriter
from bugbot.data.table import read_table
from bugbot.errors import DataError
from bugbot_host.cli import main

TYPED = ",".join(["50"] * 16)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "s.csv"


@pytest.fixture
def locked(monkeypatch):
    """The files in this set behave as if Excel had them open on Windows."""
    files, really_open = set(), Path.open

    def open_unless_locked(path, mode="r", *arguments, **options):
        if path in files and "r" not in mode:
            raise PermissionError(errno.EACCES, "Permission denied", str(path))
        return really_open(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", open_unless_locked)
    return files


def add(samples, *distances):
    return [samples.add([cm] * 16, "a") for cm in distances]


def on_disk(path):
    return [int(cm) for cm in re.findall(r"(?m)^\d+", path.read_text("utf-8"))]


def by_renaming(path, text):
    path.with_name("draft").write_text(text, "utf-8")
    os.replace(path.with_name("draft"), path)


def as_excel(path, text):
    lines = [line.replace(",", ";").replace("T", " ") + ";note" for line in text.splitlines()]
    path.write_bytes(("\ufeff" + "\r\n".join(lines) + "\r\n").encode())


def slowly(path, text):
    file = path.open("w", encoding="utf-8")
    Timer(0.02, lambda: (file.write(text), file.close())).start()


SAVES = [lambda path, text: path.write_text(text, "utf-8"), by_renaming, as_excel, slowly]


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("distances", [range(10, 19), [10] * 9], ids=["different", "all alike"])
def test_an_older_copy_saved_over_new_samples_loses_none(path, save, distances, caplog):
    with SampleWriter(path, "sim") as samples:
        add(samples, *distances[:3])
        older = path.read_text("utf-8")
        save(path, older)
        add(samples, *distances[3:6])
        assert not caplog.text
        save(path, older)
        add(samples, *distances[6:])
        assert on_disk(path) == list(distances) and "newest 3 samples" in caplog.text
        save(path, older)  # and just before the end
    assert samples.added() == samples.labels() == {"a": 9}
    SampleWriter(path, "sim").add([99] * 16, "b")
    assert read_table(path).inputs[:, 0].tolist() == [*distances, 99]


def test_a_file_that_is_removed_comes_back_with_our_samples(path, caplog):
    with SampleWriter(path, "sim") as samples:
        add(samples, 1, 2)
        path.unlink()
    assert on_disk(path) == [1, 2] and "renamed, moved or deleted" in caplog.text


@pytest.mark.parametrize("distances", [[1, 2, 3, 4, 5], [7] * 5], ids=["different", "all alike"])
def test_what_the_user_removed_is_never_put_back(path, distances):
    with SampleWriter(path, "sim") as ours, SampleWriter(path, "sim") as theirs:
        add(ours, distances[0])
        older = path.read_text("utf-8")
        *_, last = add(ours, *distances[1:])
        ours.apply([last.reversed()])
        (mistake,) = add(theirs, distances[3])
        ours.samples()
        theirs.apply([mistake.reversed()])
        theirs.delete(3, theirs.revision)
        assert len(ours.samples()) == 3
        ours.relabel(1, "b", ours.revision)
        theirs.samples()
        theirs.delete(2, theirs.revision)
        path.write_text(older, "utf-8")
    assert on_disk(path) == distances[:2] and read_table(path).targets == ["a", "b"]


def test_rows_that_are_removed_or_relabelled_in_an_editor_stay_so(path, caplog):
    with SampleWriter(path, "sim") as samples:
        first, *_ = add(samples, 1, 2, 3)
        header, one, _, three = path.read_text("utf-8").splitlines(True)
        as_excel(path, header + one + three.replace(",a,", ",b,"))
        add(samples, 4)
        assert samples.apply([first.reversed()])
    assert on_disk(path) == [3, 4] and samples.added() == {"a": 1, "b": 1} and not caplog.text


def test_writers_that_start_together_share_one_header(path):
    def collect(cm):
        with SampleWriter(path, "sim") as samples:
            add(samples, *[cm] * 30)
        return samples.added().total()

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(collect, [1, 2, 3])) == [30] * 3
    assert sorted(on_disk(path)) == [1] * 30 + [2] * 30 + [3] * 30
    assert path.read_text("utf-8").count("label") == 1


@pytest.mark.parametrize("ending", ["open,1,,sim", "open", "op"])
def test_a_typed_last_row_is_a_row(path, ending):
    path.write_text(f"{','.join(HEADER)}\n{'9,' * 16}open,1,,sim\n{TYPED},{ending}", "utf-8")
    with SampleWriter(path, "sim") as samples:
        add(samples, 1, 2)
        samples.delete(2, samples.revision)
    table = read_table(path)
    assert table.inputs[:, 0].tolist() == [9, 50, 2] and table.targets[1] == ending.partition(",")[0]


@pytest.mark.parametrize("frees", [True, False])
def test_samples_wait_for_a_locked_file(path, locked, frees, caplog):
    with SampleWriter(path, "sim") as samples:
        add(samples, 1)
        locked.add(path)
        *_, last = add(samples, 2, 3, 4)
        samples.apply([last.reversed()])
        with pytest.raises(DataError, match="locked"):
            samples.delete(0, samples.revision)
        assert caplog.text.count("is locked") == 1 and "locked" in samples.problem()
        assert samples.labels() == {"a": 3} and on_disk(path) == [1]
        if frees:
            locked.clear()
    kept = {each.name: on_disk(each) for each in path.parent.iterdir()}
    assert kept == ({"s.csv": [1, 2, 3]} if frees else {"s.csv": [1], "s-kept.csv": [2, 3]})
    assert ("s-kept.csv" in caplog.text) != frees and samples.added().total() == len(kept["s.csv"])


def test_a_file_that_is_saved_in_another_form_is_left_alone_and_our_samples_go_beside_it(path, caplog):
    with SampleWriter(path, "sim") as samples:
        add(samples, 1)
        path.write_text("r0,été", "utf-16")
        add(samples, 2)
    assert path.read_text("utf-16") == "r0,été" and on_disk(path.with_stem("s-kept")) == [1, 2]
    assert "not UTF-8" in caplog.text and not samples.added()


def test_a_file_that_cannot_be_written_is_refused_before_collecting(path, locked):
    add(SampleWriter(path, "sim"), 1)
    locked.add(path)
    result = CliRunner().invoke(main, ["collect", str(path), "--label", "a"])
    assert result.exit_code and not result.stdout and "Excel" in result.stderr


def test_ctrl_c_at_any_line_leaves_whole_rows_and_a_true_count(tmp_path):
    for moment in count():
        path, lines = tmp_path / f"{moment}.csv", count()

        def interrupt(frame, event, argument, moment=moment, lines=lines):
            ours = Path(frame.f_code.co_filename).name in ("samples.py", "sample_file.py", "files.py")
            if ours and event == "line" and next(lines) == moment:
                raise KeyboardInterrupt
            return interrupt if ours else None

        with suppress(KeyboardInterrupt), SampleWriter(path, "sim") as samples:
            add(samples, 1)
            tracer = sys.gettrace()
            sys.settrace(interrupt)
            try:
                add(samples, 2)
            finally:
                sys.settrace(tracer)
        assert on_disk(path) in ([1], [1, 2]) and path.read_bytes().endswith(b",sim\n")
        assert samples.added().total() == len(on_disk(path))
        if next(lines) <= moment:
            break
    assert moment > 30
