"""Whole labels, their order, and rows that cannot be read."""

import pytest

import bugbot
from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.mending import bad_rows, mend_row
from bugbot.data.samples import SampleWriter

HEADER = ",".join(f"r{zone}" for zone in range(16)) + ",label\n"
GOOD = "20," * 16 + "near\n"


@pytest.fixture
def start(tmp_path):
    with bugbot.connect("sim") as robot:
        yield lambda *labels: CollectingSession(robot, SampleWriter(tmp_path / "s.csv", "sim"), labels)


def test_labels_keep_their_keys_after_a_restart(start, tmp_path):
    start("given", "on the command line").add_label("more")
    assert not (tmp_path / "s.csv.labels").exists()
    session = start()
    for label in ("hand", "cup", "unused"):
        session.add_label(label)
    session.save("cup"), session.save("hand")
    session.rename_label("open", None)
    session.rename_label("hand", "Palm")
    assert (
        start().labels == session.labels == ["wall-ahead", "gap-left", "gap-right", "Palm", "cup", "unused"]
    )


@pytest.mark.parametrize(("new", "counts"), [("c", {"c": 3, "b": 2}), ("b", {"b": 5}), (None, {"b": 2})])
def test_renaming_merging_and_removing_can_each_be_undone(start, tmp_path, new, counts):
    session = start("a", "b")
    for label in "ababa":
        session.save(label)
    before = (tmp_path / "s.csv").read_bytes()
    session.rename_label("a", new)
    assert session.counts == counts and session.labels == list(counts)
    assert new or (tmp_path / "s.csv.deleted").read_text().count(",a,") == 3
    assert session.undo() == 3
    assert (tmp_path / "s.csv").read_bytes() == before and session.labels == ["a", "b"]


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "bad", [b"x" + GOOD.encode(), b"20,20\n", GOOD.encode()[:-2] + b"\xe9\n", b"\0" + GOOD.encode()]
)
def test_only_the_bad_row_is_found_and_changed(tmp_path, bad, separator):
    path, good = tmp_path / "s.csv", GOOD.replace(",", separator)
    around = [
        each.replace(",", separator).encode() for each in ("My samples\n" + HEADER + GOOD + ",,\n\n", GOOD)
    ]
    path.write_bytes((bad := bad.replace(b",", separator.encode())).join(around))
    (row,) = bad_rows(path)
    assert row.line == 6
    with pytest.raises(bugbot.DataError, match="still cannot be read"):
        mend_row(path, row.line, row.text, row.text)
    with pytest.raises(bugbot.DataError, match="just changed"):
        mend_row(path, 3, row.text, None)
    mend_row(path, row.line, row.text, good.strip())
    assert path.read_bytes() == good.encode().join(around) and not bad_rows(path)
    assert (tmp_path / "s.csv.deleted").read_bytes() == bad


def test_labels_that_only_look_alike_are_not_merged(tmp_path):
    path, labels = tmp_path / "s.csv", ["стена", "дверь"] * 2
    path.write_bytes((HEADER + "".join(GOOD.replace("near", label) for label in labels)).encode("cp1251"))
    for label in labels[:2]:
        row = bad_rows(path)[0]
        mend_row(path, row.line, row.text, GOOD.replace("near", label).strip())
    assert [sample.label for sample in SampleWriter(path, "sim").samples()] == labels


def test_a_header_can_be_mended_but_not_taken_out(tmp_path):
    path, header = tmp_path / "s.csv", HEADER.strip() + ",Größe"
    path.write_bytes(f"{header}\n{GOOD}".encode("cp1252"))
    (row,) = bad_rows(path)
    for text in (None, row.text, GOOD.strip()):
        with pytest.raises(bugbot.DataError, match="names the columns"):
            mend_row(path, row.line, row.text, text)
    mend_row(path, row.line, row.text, header)
    assert path.read_bytes() == f"{header}\n{GOOD}".encode()


def test_a_note_of_several_lines_is_no_bad_row(tmp_path):
    path, header, noted = (
        tmp_path / "s.csv",
        HEADER.strip() + ",note\n",
        GOOD.strip() + ',"a\nb\nc"\n',
    )
    path.write_text(header + noted + GOOD.strip() + ',6" away\n' + GOOD + 'junk"\n' + GOOD + noted)
    assert [row.text for row in bad_rows(path)] == ['junk"']


def test_a_sample_picked_in_one_file_is_not_deleted_from_another(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text(HEADER + GOOD)
    first, second = (SampleWriter(tmp_path / name, "sim") for name in "ab")
    with pytest.raises(bugbot.DataError, match="Pick the sample again"):
        second.delete(0, first.revision)
