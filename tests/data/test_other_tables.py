"""Other people's files, as loggers and serial monitors write them: each is read rightly, or refused."""

import re

import numpy as np
import pytest

from bugbot.data.file_names import label_from_name
from bugbot.data.table import read_for_model, read_table
from bugbot.errors import DataError

ROWS = 30  # of each label
RANDOM = np.random.default_rng(0)
READINGS = RANDOM.integers(11, 99, (2 * ROWS, 3))
LABELS = ["near"] * ROWS + ["far"] * ROWS
STEERING = RANDOM.uniform(-1, 1, 2 * ROWS).round(2)
N = np.arange(2 * ROWS)


def lines(*columns, header=None):
    """Each of `columns` is one column or several."""
    table = np.column_stack([np.array(each).astype(str) for each in columns])
    return [header] * bool(header) + [",".join(row) for row in table]


@pytest.fixture
def save(tmp_path):
    def save(rows, name="t.csv", end="\n"):
        (tmp_path / name).write_text("\n".join(rows) + end, "utf-8")
        return tmp_path / name

    return save


def read_every_way(paths, **options):
    """What training reads, which `predict` and `evaluate` must read too."""
    table = read_table(paths, **options)
    options.pop("inputs", None)
    model = table.inputs.shape[1], table.input_names
    scored = read_for_model(paths, *model, labelled=True, **options)
    np.testing.assert_array_equal(scored.inputs, table.inputs)
    assert list(scored.targets) == list(table.targets)
    asked = read_for_model(paths, *model, target=options.get("target", "label"))
    np.testing.assert_array_equal(asked.inputs, table.inputs)
    return table


CLOCKS = {
    "unix": 1_700_000_000 + 2 * N,
    "unix, newest first": 1_700_000_000_000 - 20 * N,
    "unix, standing still": 1_700_000_000 + N // 25,
    "millis": np.cumsum(RANDOM.integers(15, 60, len(N))),
    "seconds": np.cumsum(RANDOM.uniform(0.05, 0.15, len(N))).round(3),
    "whole seconds": N // 4,
    "with pauses": 10 * N + 5000 * (N // 7),
    "spreadsheet days": (45292.5 + N / 86400).round(8),
    "counter": N + 1,
    "restarting": N % ROWS * 10,
    "wrapping": (N + 230) % 256,
    "iso": [f"2025-03-01T18:02:{n:02}Z" for n in N],
    "date and time": [f"01/03/2025 18:02:{n:02}" for n in N],
    "time of day": [f"6:02:{n:02} PM" for n in N],
    "with a unit": [f"{20 * n}ms" for n in N],
}


@pytest.mark.parametrize("clock", CLOCKS.values(), ids=CLOCKS)
@pytest.mark.parametrize("place", [0, 1, 3])
@pytest.mark.parametrize("name", [None, "Zeit", "time"])
def test_a_clock_is_no_input_wherever_it_stands_and_whatever_its_name(save, caplog, clock, place, name):
    columns, names = [*READINGS.T], ["a", "b", "c"]
    columns.insert(place, clock), names.insert(place, name)
    rows, header = lines(*columns), [",".join(names)] if name else []
    files = [save(header + rows[:ROWS], "near.csv"), save(header + rows[ROWS:], "far.csv")]
    joined = save(lines(*columns, LABELS, header=name and header[0] + ",kind"))
    for table in (read_every_way(files, labels_from_names=True), read_every_way(joined)):
        assert (table.inputs.tolist(), table.targets) == (READINGS.tolist(), LABELS)
        for count in (1, 3):  # too few to show that it is a clock
            few = read_for_model(save(header + rows[:count], "few.csv"), 3, table.input_names)
            assert few.inputs.tolist() == READINGS[:count].tolist()
    assert f"Left out: {name or f'column {place + 1}'} (a clock or a counter)" in caplog.text


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("hour,minute,second,", 14 * 3600 + 3 * N),
        ("Hours,Min,Sec,", 14 * 3600 + N // 2 + 600 * (N // ROWS)),  # the minute stands still for each label
        ("Stunde,Minute,Sekunde,", 14 * 3600 + 3 * N),
        ("", 15 * 3600 - 50 + 2 * N),
        ("", 9 * 3600 + 55 + N // 3),
    ],
)
def test_a_time_in_several_columns_is_no_input(save, header, seconds):
    rows = lines(seconds // 3600, seconds // 60 % 60, seconds % 60, READINGS)
    top = [header + "a,b,c"] * bool(header)
    files = [save(top + rows[:ROWS], "near.csv"), save(top + rows[ROWS:], "far.csv")]
    assert read_every_way(files, labels_from_names=True).inputs.tolist() == READINGS.tolist()
    assert read_table(save(lines(READINGS % 24, LABELS, header="hour,min,second,label"))).inputs.shape[1] == 3


@pytest.mark.parametrize(
    ("top", "style"),
    [
        (["--- Terminal on COM3 | 115200 8-N-1", "--- Quit: Ctrl+C | Menu: Ctrl+T"], "18:02:10 > {}\t{}\t{}"),
        (["--- Miniterm on COM3  9600,8,N,1 ---", "--- Quit: Ctrl+] | Menu: Ctrl+T ---"], "{} {} {}"),
        (["ets Jul 29 2019 12:21:46", "", "mode:DIO, clock div:1", "entry 0x400805e4"], "{},{},{}"),
    ],
)
def test_a_banner_is_left_out_and_told_of(save, caplog, top, style):
    files = [save([*top, *(style.format(*row) for row in READINGS)], f"{name}.csv") for name in "ab"]
    assert read_every_way(files, labels_from_names=True).inputs.tolist() == READINGS.tolist() * 2
    assert f"a.csv lines 1 to {len(top)}" in caplog.text


@pytest.mark.parametrize(
    "name", ["index", "id", "time", "t", "frame", "take", "source", "sample", "note", "n"]
)
def test_no_column_is_dropped_for_its_name_alone(save, name):
    table = read_every_way(save(lines(READINGS, LABELS, header=f"{name},b,c,label")))
    assert table.inputs.tolist() == READINGS.tolist() and not table.takes.any()


def test_our_own_bookkeeping_stays_out_whatever_it_holds(save, caplog):
    readings, header = np.tile(READINGS, 6)[:, :16], ",".join(f"r{n}" for n in range(16))
    rows = lines(readings, LABELS, READINGS, header=header + ",label,take,time,source")
    typed = ",".join(["7"] * 16) + ",near"
    for end in ("\n", ""):
        table = read_every_way(save([*rows, typed + ",4", typed], end=end))
        assert table.inputs.tolist() == readings.tolist() + [[7] * 16] * 2
    assert "Inputs (16): r0 to r15\n  Answer: label\n  Left out: take, time, source" in caplog.text


@pytest.mark.parametrize("header", [None, ",a,b,c,label", "Unnamed: 0,a,b,c,label", "id,a,b,c,label"])
def test_row_numbers_are_no_input_even_when_shuffled(save, header):
    rows = lines(RANDOM.permutation(N), READINGS, LABELS, header=header)
    assert read_every_way(save(rows)).inputs.tolist() == READINGS.tolist()


def test_a_reading_that_the_rows_are_sorted_by_is_kept_or_asked_about(save):
    rising = np.sort(np.random.default_rng(1).uniform(5, 90, len(N))).round(2)
    assert read_every_way(save(lines(rising, READINGS, LABELS, header="d,a,b,c,label"))).inputs.shape[1] == 4
    assert read_every_way(save(lines(N + 5, LABELS))).inputs.shape[1] == 1
    path = save(lines(rising, READINGS, LABELS))
    with pytest.raises(DataError, match=r"could be a clock.*--inputs 2-4"):
        read_table(path)
    assert read_every_way(path, inputs="2-4").inputs.tolist() == READINGS.tolist()
    assert read_every_way(path, inputs="1, 3").inputs[:, 0].tolist() == rising.tolist()


def test_a_reading_that_rises_in_just_one_file_is_an_input_in_all(save):
    rows = lines([*range(ROWS), *READINGS[ROWS:, 0]], READINGS[:, 1])
    files = [save(rows[:ROWS], "near.csv"), save(rows[ROWS:], "far.csv")]
    table = read_table(files, labels_from_names=True)
    assert table.inputs.shape[1] == read_for_model(files[0], 2, table.input_names).inputs.shape[1] == 2


STAMPS = [
    "",
    "18:02:{:02}.843 -> ",
    "18:02:{:02}:843 -> ",
    "18:02:{:02}.843 > ",
    "18:02:{:02} ",
    "18:02:{:02}.8\t",
    "6:02:{:02} PM: ",
    "[18:02:{:02}.843] ",
    "[2025-03-01 18:02:{:02}]",
    "(18:02:{:02}) ",
    "2025-03-01T18:02:{:02}.120Z ",
    "2025-03-01 18:02:{:02},120 - ",
    "Mar  1 18:02:{:02} ",
    "[  {}.250000] ",
    "1{}00 -> ",
    "I (1{}0) ",
]
STYLES = {
    "{},{},{}": None,
    "{} {} {}": None,
    "{}\t{}\t{}": None,
    "({}, {}, {})": None,
    "[{} {} {}]": None,
    "left:{} middle:{} right:{}": "left middle right",
    "left:{},middle:{},right:{}": "left middle right",
    "left: {}\tmiddle: {}\tright: {}": "left middle right",
    "d0={}; d1={}; d2={};": "d0 d1 d2",
    "L = {} cm | M = {} cm | R = {} cm": "L M R",
    "x:{}mm y:{}mm z:{}mm": "x y z",
    '{{"left": {}, "middle": {}, "right": {}}}': "left middle right",
    "RX: {},{},{}": None,
}


@pytest.mark.parametrize("stamp", STAMPS)
def test_timestamps_names_units_and_brackets_leave_every_reading(save, stamp):
    for style, names in STYLES.items():
        rows = [stamp.format(n) + style.format(*row) for n, row in enumerate(READINGS)]
        files = [save(rows[:ROWS], "near.csv"), save(rows[ROWS:], "far.csv")]
        table = read_every_way(files, labels_from_names=True)
        assert table.inputs.tolist() == READINGS.tolist(), style
        assert not names or table.input_names == names.split()


@pytest.mark.parametrize(
    "style", ["a:{} b:{} c:{} label:{}", "a={},b={},c={},{}", "t:1{4}0 a:{0} b:{1} c:{2} {3}"]
)
def test_named_values_may_carry_their_label(save, style):
    table = read_every_way(save([style.format(*READINGS[n], LABELS[n], n) for n in N]))
    assert (table.inputs.tolist(), table.targets, table.input_names) == (READINGS.tolist(), LABELS, [*"abc"])


@pytest.mark.parametrize("style", ["{},{},{}", "18:02:10.843 -> {},{},{}", "left:{} middle:{} right:{}"])
@pytest.mark.parametrize("banner", [[], ["=~=~= PuTTY log 2025.03.01 18:02:10 =~=~="]])
@pytest.mark.parametrize(
    ("lost", "end"), [(1, ""), (2, ""), (3, ""), (6, ""), (6, "\n"), (6, "\n--- exit ---\n")]
)
def test_the_cut_ends_of_a_capture_are_left_out_and_told_of(save, caplog, style, banner, lost, end):
    whole = style.format(55, 66, 77)
    files = [
        save([*banner, whole[-4:], *(style.format(*row) for row in rows), whole[:-lost]], name, end)
        for name, rows in (("near.csv", READINGS[:ROWS]), ("far.csv", READINGS[ROWS:]))
    ]
    assert read_every_way(files, labels_from_names=True).inputs.tolist() == READINGS.tolist()
    for line in (1, ROWS + 2):
        assert re.search(rf"far.csv lines? (1 to )?{line + len(banner)} .*cut short", caplog.text)


def test_a_long_scan_may_be_printed_as_a_list(save):
    scans = np.tile(READINGS[:12] / 7, 120)
    rows = [f'{{"ranges": {scan}, "steering": {STEERING[n]}}}' for n, scan in enumerate(scans.tolist())]
    assert read_every_way(save(rows), target="steering").inputs.tolist() == scans.tolist()


ONE_HOT = np.eye(3, dtype=int)[N % 3]


@pytest.mark.parametrize("flags", [ONE_HOT, ONE_HOT * 1.0, ONE_HOT * 2 - 1, ONE_HOT == 1])
def test_one_hot_columns_are_one_answer(save, flags):
    named = ["rock", "paper", "scissors"]
    for rows, options, labels in [
        (lines(READINGS, flags), {}, "012"),
        (lines(READINGS, flags), {"column": 5}, "012"),
        (lines(flags, READINGS), {"column": 1}, "012"),
        (lines(N, READINGS, flags, header="t,a,b,c," + ",".join(named)), {}, named),
        (lines(READINGS, flags, np.array(named)[N % 3]), {}, named),
    ]:
        table = read_every_way(save(rows), **options)
        assert (table.inputs.tolist(), table.targets) == (READINGS.tolist(), [labels[n % 3] for n in N])
    files = [save(lines(READINGS, flags)[n::3], f"{name}.csv") for n, name in enumerate(named)]
    assert read_every_way(files, labels_from_names=True).inputs.shape[1] == 3


@pytest.mark.parametrize("words", [("FALSE", "TRUE"), ("False", "true")])
def test_true_and_false_are_one_and_zero(save, words):
    pressed = READINGS[:, 0] % 2
    table = read_every_way(save(lines(READINGS, np.array(words)[pressed], LABELS, header="a,b,c,d,pose")))
    assert table.inputs[:, 3].tolist() == pressed.tolist()
    assert set(read_every_way(save(lines(READINGS, np.array(words)[pressed]))).targets) == set(words)


def test_switches_are_still_inputs(save):
    assert read_table(save(["0,0,0", "0,1,1", "1,0,1", "1,1,0"])).targets == [*"0110"]
    assert read_every_way(save(lines(READINGS, ONE_HOT, LABELS))).inputs.shape[1] == 6


PICTURES = [rf"C:\sim\IMG\center_{n}.jpg" for n in N]
SPEED = (N / 7).round(2)[::-1]
SERVO = (110 + STEERING * 30).round()
PEOPLE = [f"P{n % 3}" for n in N]


@pytest.mark.parametrize(
    ("rows", "target", "words"),
    [
        (lines(ONE_HOT, READINGS % 9), "label", "columns 1 to 3 could be one-hot.*--label-column"),
        (lines(READINGS, READINGS % 2), "label", "one-hot.*--label-column"),
        (lines(LABELS, READINGS % 9), "label", "column 1 could be the labels.*--label-column"),
        (lines(N % 2, READINGS % 9, header="class,a,b,c"), "label", "'class' could be the labels"),
        (
            lines(READINGS, LABELS, header="a,b,label"),
            "label",
            "3 names, but the rows have 4.*--label-column",
        ),
        (lines([f"{n}cm" for n in READINGS[:, 0]], READINGS, LABELS), "label", "joined to text.*--inputs"),
        (lines([f"RX {n}" for n in READINGS[:, 0]], READINGS, LABELS), "label", "joined to text.*--inputs"),
        *(
            (lines(list(map(marked.format, READINGS[:, 0])), READINGS, LABELS), "label", "joined to text")
            for marked in ("#{}", "{}*", "A{}", "b'{}", r"{}\r\n'")
        ),
        (lines(READINGS, LABELS, PEOPLE), "label", "column 4 could be the labels.*--label-column"),
        (
            lines(N // ROWS, READINGS, PEOPLE, header="class,a,b,c,who"),
            "label",
            "'class' could be the labels",
        ),
        (lines(9000 - 50 * N, READINGS, LABELS), "label", "could be a clock.*--inputs 2-4"),
        *(
            (lines(READINGS, *ending, header=header), "steering", "--label-column")
            for ending, header in [
                ((SERVO, 200 + N * 7 % 50), None),
                ((SERVO, 200 + N * 7 % 50), "a,b,c,d,e"),
                ((READINGS[:, 0], STEERING), "a,b,c,servo,gas"),
                ((STEERING,), "a,b,c,user/throttle"),
                ((N % 3 == 0,), None),
            ]
        ),
        ([*lines(READINGS, LABELS), ",,,", "50,51,49,Average"], "label", "line 62: 'Average' looks like a"),
        ([*lines(READINGS, LABELS), "50,51,49,TOTAL:", "1,1,1,Min"], "label", "line 61.*summary"),
        (lines(N < ROWS, READINGS % 9), "label", "column 1 could be the labels"),
        (lines(READINGS, STEERING, STEERING[::-1]), "steering", "so does column 4.*--label-column 5"),
        ([f">{'ab'[n % 2]}:{n}" for n in N], "label", "line 2 is not laid out as the others"),
        ([f"a:{n},5 b:{n},25" for n in N], "label", "decimal comma"),
        (["1,2,x", "3,4,y", "5,6", "7,8,x", "9,1,y"], "label", "line 3 has 2 values"),
        (lines(PICTURES, STEERING, N % 2, SPEED), "steering", "column 1 names pictures"),
        (lines(PICTURES, STEERING, SPEED, header="center,steering,speed"), "steering", "names pictures"),
        (lines(READINGS, STEERING, SPEED), "steering", "never changes sign, where column 4 does"),
        (["steering,a,b", "0,05,16,2,7", "-0,5,20,1,8"], "steering", "decimal commas"),
    ],
)
def test_what_is_in_doubt_is_refused(save, rows, target, words):
    with pytest.raises(DataError, match=words):
        read_table(save(rows), target)


@pytest.mark.parametrize(
    "rows",
    [
        lines(PEOPLE, READINGS, LABELS),
        lines(READINGS, N // ROWS, LABELS, header="a,b,c,class,name"),
        lines(READINGS, N // ROWS, LABELS, header="a,b,c,pose_id,pose"),
        lines(N * 37 % 60 * 66, READINGS, LABELS, header="millis,a,b,c,pose"),
    ],
)
def test_what_describes_the_rows_is_neither_input_nor_answer(save, rows):
    table = read_every_way(save(rows))
    assert (table.inputs.tolist(), table.targets) == (READINGS.tolist(), LABELS)


def test_readings_may_be_negative_too(save):
    for readings in (READINGS - 50, np.where(READINGS < [30, 0, 0], -1, READINGS)):
        assert read_table(save(lines(readings, STEERING)), "steering").targets.tolist() == STEERING.tolist()


@pytest.mark.parametrize(
    ("rows", "options", "steering"),
    [
        (lines(READINGS, STEERING), {}, STEERING),
        (lines(READINGS, 1500 + STEERING * 400), {}, 1500 + STEERING * 400),
        (lines(STEERING, READINGS), {"column": 1}, STEERING),
        (lines(STEERING, READINGS, header="Steering angle,a,b,c"), {}, STEERING),
        (lines(STEERING, READINGS, header="steering,a,b"), {}, STEERING),
        (["Lap 2,,", ",,", *lines(STEERING, READINGS, header="steering,a,b")], {}, STEERING),
        (lines(STEERING, READINGS + 0.0, header="steering,ranges"), {}, STEERING),
        (lines(N + 1, READINGS, STEERING, header="a,b,c,steering"), {}, STEERING),
        (lines(PICTURES, STEERING, READINGS), {"column": 2, "inputs": "3-5"}, STEERING),
    ],
)
def test_steering_is_found(save, rows, options, steering):
    table = read_every_way(save(rows), target="steering", **options)
    assert (table.inputs.tolist(), table.targets.tolist()) == (READINGS.tolist(), steering.tolist())


def test_a_short_header_is_told_of(save, caplog):
    read_table(save(lines(STEERING, READINGS, header="steering,a,b")), "steering")
    assert "Inputs (3): a, b, column 4" in caplog.text and "column 4 had no name" in caplog.text


@pytest.mark.parametrize("word", ["inf", "Inf", "-inf", "+Infinity", "∞", "nan"])
def test_infinity_is_no_return(save, word):
    gone = READINGS[0, 0] % 3 == READINGS % 3
    table = read_every_way(
        save(lines(np.where(gone, word, READINGS.astype(str)), STEERING)), target="steering"
    )
    np.testing.assert_array_equal(table.inputs, np.where(gone, np.nan, READINGS))


def test_labels_in_file_names(tmp_path, save, caplog):
    names = {
        "near": "near2|near (2)|near - Copy|near_take3|near.1f3a9c0b77de|near.json.3k9xq2mv.s1"
        "|near.1.cbor.1q53q1pl|near.123456|near_1f3a9c0b"
        "|near_20250301_180210|near-2025-03-01T18-02-10|2025-03-01_near|near 2025-03-01 at 14.02.11"
        "|near 2025-03-01 at 2.02.11 PM|near_01-03-2025_14h02|near_14-02-11|near 2025-03-01 14_02_11",
        "gap-left": "gap-left|gap-left.3f9d2c1e",
        "0.5m": "0.5m|0.5m_2|0.5m.3f9d2c1e",
        "class1": "class1.3f9d2c1e",
        "wall_1000mm": "wall_1000mm",
        "7": "7",
    }
    for label, stems in names.items():
        assert {label_from_name(tmp_path / f"{stem}.csv") for stem in stems.split("|")} == {label}
    read_table([save(lines(READINGS), f"{n}.csv") for n in ("near", "Near2", "far")], labels_from_names=True)
    assert "name (far, near)" in caplog.text
    files = [
        save(lines(READINGS), f"{label}.{who}.csv") for label in ("near", "far") for who in ("ada", "bo")
    ]
    with pytest.raises(DataError, match=r"could be 'near\.ada'"):
        read_table(files, labels_from_names=True)


@pytest.mark.parametrize(
    ("name", "content", "helps"),
    [
        ("t.npy", b"\x93NUMPY\x01\x00v\x00", False),
        ("t.csv", b"\x89PNG\r\n\x1a\n\x00\x00", False),
        ("t.bin", bytes(4), False),
        ("t.xlsx", b"PK\x03\x04\x14\x00", True),
        ("t.csv", "1,2,x\n".encode("utf-16"), True),
    ],
)
def test_excel_is_advised_only_where_it_helps(tmp_path, name, content, helps):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(DataError) as error:
        read_table(tmp_path / name)
    assert ("spreadsheet" in str(error.value), "not a table" in str(error.value)) == (helps, not helps)
