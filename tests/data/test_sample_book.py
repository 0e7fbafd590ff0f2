import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot.data.sample_book import SampleBook
from bugbot.data.samples import HEADER
from bugbot.errors import DataError

ROW = ";".join(["50"] * 16)
FROM_EXCEL = (
    f"\ufeffOur samples\r\n{';'.join(HEADER)};note\r\n{ROW};été;1;;sim;keep me\r\n\r\n{ROW};open;2;;sim;"
)
steps = st.tuples(
    st.sampled_from(["add", "relabel", "delete"]), st.integers(0, 9), st.sampled_from(["=x", "a;b", "b"])
)


@given(st.sampled_from([FROM_EXCEL, ""]), st.lists(steps, max_size=6))
def test_edits_do_what_a_list_would_and_undo_restores_every_byte(tmp_path_factory, old, edits):
    path = tmp_path_factory.mktemp("book") / "s.csv"
    path.write_bytes(old.encode())
    book = SampleBook(path, "sim")
    expected = ["été", "open"] if old else []
    for action, number, label in edits:
        if action == "add" or not expected:
            book.begin_burst()
            book.add([number + 10] * 16, label)
            expected.append(label)
        elif action == "relabel":
            book.relabel(number % len(expected), label, book.revision)
            expected[number % len(expected)] = label
        else:
            book.delete(number % len(expected), book.revision)
            del expected[number % len(expected)]
        assert book.labels == SampleBook(path, "sim").labels == expected
    while book.undo():
        pass
    assert path.read_bytes() == old.encode()


def test_it_never_undoes_or_edits_over_another_programs_change(tmp_path):
    book = SampleBook(tmp_path / "s.csv", "sim")
    book.add([10] * 16, "ours")
    revision = book.revision
    SampleBook(tmp_path / "s.csv", "sim").add([20] * 16, "theirs")
    assert not book.undo()
    with pytest.raises(DataError, match="just changed"):
        book.delete(0, revision)
    book.delete(0, book.revision)
    assert book.labels == ["theirs"]
    assert ",ours," in (tmp_path / "s.csv.deleted").read_text()
