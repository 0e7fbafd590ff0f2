import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bugbot.data.table import read_for_model, read_table
from bugbot.errors import DataError

CLEAN = "a,b,c,label\n1.5,20,3,open\n4,50.25,6,fermé\n7,80,9,open\n"


@pytest.fixture
def read(tmp_path):
    def read(text, name="samples.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_table(tmp_path / name, **options)

    return read


@given(
    separator=st.sampled_from([",", ";", "\t", " ", ", ", "   "]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    above=st.sampled_from(["", "\ufeff", "Club samples\n", "Tuesday\n\n", "\n\n"]),
    flags=st.tuples(*[st.booleans()] * 4),
    rows=st.lists(st.lists(st.integers(1, 1600), min_size=3, max_size=3), min_size=3, max_size=8),
)
def test_a_file_reads_the_same_however_it_was_saved(
    tmp_path_factory, separator, line_end, above, flags, rows
):
    header, commas, gaps, capitals = flags
    labels = ["open", "fermé", *["open"] * len(rows)][: len(rows)]
    lines = [separator.join(["A", "B", "C", "LABEL" if capitals else "label"])] * header
    for number, (row, label) in enumerate(zip(rows, labels, strict=True)):
        cells = [
            f"{value / 4:.2f}".replace(".", "," if commas and "," not in separator else ".") for value in row
        ]
        lines += [separator.join([*cells, label.upper() if capitals and number == 2 else label])] + [
            ""
        ] * gaps
    path = tmp_path_factory.mktemp("saved") / "samples.csv"
    path.write_bytes((above + "\n".join(lines)).replace("\n", line_end).encode())
    table = read_table(path)
    assert table.inputs.tolist() == (np.array(rows) / 4).tolist()
    assert table.targets == labels


def test_an_empty_reading_is_a_dropped_zone_and_single_letters_keep_their_case(read):
    table = read("a,b,label\n1,,w\n2,3,W\n4,5, Wall \n6,7,wall\n8,9,wall\n")
    assert np.isnan(table.inputs[0, 1])
    assert table.targets == ["w", "W", "wall", "wall", "wall"]


def test_bookkeeping_columns_are_never_inputs(read):
    table = read(",a,b,label,take,time,source\n0,1,2,x,7,0.1,sim\n1,3,4,y,7,0.2,sim\n2,5,6,y,9,0.3,sim\n")
    assert (table.input_names, table.takes.tolist()) == (["a", "b"], [0, 0, 1])


def test_labels_may_come_from_any_column_or_from_names(read, tmp_path):
    assert read("kind,a,b\nx,1,2\ny,3,4\n", column="Kind").targets == ["x", "y"]
    for name in ("rock.csv", "rock2.csv", "paper.csv"):
        (tmp_path / name).write_text("10,20\n30,40\n")
    table = read_table(
        [tmp_path / name for name in ("rock.csv", "rock2.csv", "paper.csv")], "label", None, True
    )
    assert table.targets == ["rock"] * 4 + ["paper"] * 2
    assert table.takes.tolist() == [0, 0, 1, 1, 2, 2]


def test_a_model_finds_its_columns_by_name_with_or_without_labels(tmp_path):
    for text in ("b,a\n2,1\n", "label,b,a\nx,2,1\n", "1,2\n", "1,2,x\n"):
        (tmp_path / "new.csv").write_text(text)
        assert read_for_model(tmp_path / "new.csv", 2, ["a", "b"]).inputs.tolist() == [[1, 2]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN.replace("4,50.25,6", "4,6"), "line 3 has 3 values"),
        (CLEAN.replace("80", "eighty"), "line 4: column 'b' holds 'eighty'"),
        (CLEAN.replace("fermé", "open"), "only one label"),
        (CLEAN.replace("fermé", ""), "line 3 has no label"),
        ("10.5,20,31.5\n11,25.5,12.5\n12,30,40\n", "--labels-from-names"),
        (CLEAN.encode("cp1252"), "line 3 is not UTF-8"),
        ('a,b,label\n"1,234",2,x\n5,6,y\n', "could be 1234"),
        ("", "no rows"),
    ],
)
def test_a_bad_table_names_its_file_and_cause(read, text, cause):
    with pytest.raises(DataError, match=f"samples.csv.*{cause}"):
        read(text)


@given(st.text(alphabet='0123456789,;. \t\n"-#eax', max_size=80))
def test_any_text_gives_a_table_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("fuzz") / "any.csv"
    path.write_text(text)
    try:
        table = read_table(path)
    except DataError as error:
        assert "any.csv" in str(error)
    else:
        assert len(table.inputs) == len(table.targets) > 1


@pytest.mark.parametrize(
    ("name", "shape"),
    [
        ("lesson.csv", (34, 16)),
        ("uci_wall/sensor_readings_24.csv", (5456, 24)),
        ("as_saved/wifi_rooms.csv", (140, 6)),
    ],
)
def test_real_files(shared, name, shape):
    assert read_table(shared / "data" / name).inputs.shape == shape


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("tof_wall.csv", "one more reading"),
        ("as_saved/serial_dump.csv", "label"),
        ("as_saved/torcs_short_header.csv", "24 names, but the rows have 25"),
    ],
)
def test_real_files_that_cannot_be_trained_on(shared, name, cause):
    with pytest.raises(DataError, match=cause):
        read_table(shared / "data" / name)


@given(order=st.permutations(range(17)))
def test_the_robots_readings_are_put_in_the_sensors_order(tmp_path_factory, order):
    names = [f"r{index}" for index in range(16)]
    rows = [[*names, "label"], [*range(10, 26), "near"], [*range(60, 76), "far"]]
    path = tmp_path_factory.mktemp("shuffled") / "samples.csv"
    path.write_text("".join(",".join(str(row[i]) for i in order) + "\n" for row in rows), encoding="utf-8")
    table = read_table(path)
    assert table.input_names == names
    assert table.inputs.tolist() == [row[:16] for row in rows[1:]]


@pytest.mark.parametrize("labels", [(10, 20, 30), (45, 15)])
def test_number_labels_in_blocks_are_labels_but_a_flickering_reading_is_not(read, labels):
    rng = np.random.default_rng(0)
    last = np.repeat(labels, 20)
    readings = rng.integers(5, 60, (len(last), 4))

    def table(column):
        return "".join(",".join(map(str, row)) + "\n" for row in np.column_stack([readings, column]))

    assert list(map(int, read(table(last)).targets)) == last.tolist()
    with pytest.raises(DataError, match="one more reading"):
        read(table(rng.permutation(last)))


def test_a_doubtful_steering_column_is_refused_with_an_option_that_works(read):
    text = "".join(f"{900 + row % 7 * 200},{1000 + row % 5},{1400 + row * 7}\n" for row in range(30))
    with pytest.raises(DataError, match=r"add --label-column 3\.$"):
        read(text, target="steering")
    assert read(text, target="steering", column="3").targets[0] == 1400


def test_a_small_table_takes_little_memory(read):
    tracemalloc.start()
    read(CLEAN)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 5_000_000
