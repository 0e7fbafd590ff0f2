from threading import Thread
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot.collecting_by_hand import CollectingSession
from bugbot.data.sample_lines import HEADER
from bugbot.data.samples import SampleWriter
from bugbot.errors import DataError

ROW = ";".join(["50"] * 16)
FROM_EXCEL = (
    f"\ufeffOur samples\r\n{';'.join(HEADER)};note\r\n{ROW};été;1;;sim;keep me\r\n\r\n{ROW};open;2;;sim;\r\n"
)
steps = st.tuples(
    st.sampled_from(["add", "relabel", "delete"]), st.integers(0, 9), st.sampled_from(["=x", "a;b", "b"])
)


def open_session(path):
    return CollectingSession(None, SampleWriter(path, "sim"))


def labels_in(session):
    return [sample.label for sample in session.samples.samples()]


def seeing(cm):
    return SimpleNamespace(readings=[cm] * 16)


@given(st.sampled_from([FROM_EXCEL, ",".join(HEADER) + "\n"]), st.lists(steps, max_size=6))
def test_edits_do_what_a_list_would_and_undo_restores_every_byte(tmp_path_factory, old, edits):
    path = tmp_path_factory.mktemp("samples") / "s.csv"
    path.write_bytes(old.encode())
    session = open_session(path)
    expected = ["été", "open"] if old == FROM_EXCEL else []
    for action, number, label in edits:
        if action == "add" or not expected:
            session.add(seeing(number + 10), label)
            expected.append(label)
        elif action == "relabel":
            session.relabel(number % len(expected), label, session.samples.revision)
            expected[number % len(expected)] = label
        else:
            session.delete(number % len(expected), session.samples.revision)
            del expected[number % len(expected)]
        assert labels_in(session) == labels_in(open_session(path)) == expected
    while session.undo():
        pass
    assert path.read_bytes() == old.encode()


def test_undo_and_edits_never_touch_another_programs_rows(tmp_path):
    ours, theirs = open_session(tmp_path / "s.csv"), open_session(tmp_path / "s.csv")
    ours.add(seeing(10), "ours")
    theirs.add(seeing(20), "theirs")
    theirs.add(seeing(30), "theirs too")
    revision = theirs.samples.revision
    assert ours.undo() == 1 and labels_in(ours) == ["theirs", "theirs too"]
    with pytest.raises(DataError, match="just changed"):
        theirs.delete(1, revision)
    theirs.delete(1, theirs.samples.revision)
    assert labels_in(ours) == ["theirs"]
    assert ",theirs too," in (tmp_path / "s.csv.deleted").read_text()


def test_collect_counts_only_the_frames_that_a_replay_had(cli, tmp_path):
    cli("record", "d.mcap", "--driver", "teacher", "--seconds", 2, "--robot", "sim:track")
    said = cli("collect", "s.csv", "--label", "a", "--count", 1000, "--robot", "replay:d.mcap").stdout
    assert f"Added {len(labels_in(open_session(tmp_path / 's.csv')))} a" in said and "1000" not in said


@pytest.mark.parametrize("meanwhile", ["undo", "relabel"])
def test_a_key_that_is_still_held_never_joins_an_older_step(tmp_path, meanwhile):
    session = open_session(tmp_path / "s.csv")
    session.add(seeing(10), "old")
    session.add(seeing(20), "held")
    if meanwhile == "undo":
        session.undo()
    else:
        session.relabel(0, "mended", session.samples.revision)
    before = labels_in(session)
    session.add(seeing(20), "held", same_burst=True)
    session.add(seeing(20), "held", same_burst=True)
    assert session.undo() == 2 and labels_in(session) == before


def test_a_sample_that_arrives_during_an_undo_can_be_undone_too(tmp_path):
    class Interrupted(SampleWriter):
        def apply(self, edits):
            made = super().apply(edits)
            if not other.ident:
                other.start()
                other.join(0.2)
            return made

    session = CollectingSession(None, Interrupted(tmp_path / "s.csv", "sim"))
    other = Thread(target=session.add, args=(seeing(20), "late"))
    session.add(seeing(10), "early")
    session.undo()
    other.join()
    assert session.undo() == 1 and labels_in(session) == []
