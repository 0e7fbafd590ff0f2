import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bugbot
from bugbot import Classifier, load
from bugbot.data.table import read_table
from bugbot.errors import DataError, ModelError

ROWS, LABELS = [[50, 52], [9, 10], [48, 55], [11, 8]], ["open", "wall", "open", "wall"]


def scenes(count, seed=0):
    """Range rows with a near wall on neither side, the left, the right or both."""
    rng = np.random.default_rng(seed)
    kind = np.arange(count) % 4
    sides = np.where(
        np.c_[kind % 2, kind // 2], rng.uniform(10, 25, (count, 1)), rng.uniform(45, 60, (count, 1))
    )
    return np.tile(sides.repeat(4, axis=1), 2).round(), np.array(["open", "left", "right", "wall"])[kind]


def each_zone_dropped(x, value=400):
    return np.where(np.tile(np.eye(16, dtype=bool), (len(x), 1)), value, x.repeat(16, axis=0))


@pytest.fixture(scope="module")
def model():
    return Classifier().fit(*scenes(40))


@pytest.fixture(scope="module")
def small():
    return Classifier(hidden=2, epochs=30).fit(ROWS, LABELS, input_names=["a", "b"])


def test_the_lesson_recipe_gives_the_lessons_figures_and_leaves_numpys_seed_alone(shared):
    table = read_table([shared / "data/lesson.csv"])
    np.random.seed(5)
    lesson = Classifier(recipe="lesson").fit(table.inputs, table.targets)
    assert np.random.random() == np.random.RandomState(5).random()
    assert np.round(lesson.losses[49::50], 3).tolist() == [0.124, 0.066, 0.038, 0.024, 0.017, 0.013]
    assert lesson.predict(table.inputs).tolist() == table.targets
    worse = Classifier(recipe="lesson", scaling="hundredth").fit(table.inputs, table.targets)
    assert np.sum(worse.predict(table.inputs) == table.targets) == 30  # the lesson's 88%


def test_the_default_holds_up_on_real_data(shared):
    table = read_table([shared / "data/lesson.csv"])
    answers = Classifier().fit(table.inputs, table.targets).predict(each_zone_dropped(table.inputs))
    assert np.mean(answers == np.repeat(table.targets, 16)) >= 0.99
    table = read_table([shared / "data/uci_wall/sensor_readings_24.csv"])
    answers = Classifier().fit(table.inputs[:3819], table.targets[:3819]).predict(table.inputs[3819:])
    assert np.mean(answers == table.targets[3819:]) >= 0.98


@pytest.mark.parametrize("dropped", [400, np.nan])
def test_a_dropped_zone_changes_neither_answer_nor_trust(model, dropped):
    x, labels = scenes(40, seed=1)
    assert (model.predict(each_zone_dropped(x, dropped)) == labels.repeat(16)).all()
    assert model.confidence(each_zone_dropped(x, dropped)).min() > 0.5


@pytest.mark.parametrize("top", [100, 400])
def test_random_readings_are_not_trusted(model, top):
    random = np.random.default_rng(0).integers(0, top, (500, 16))
    assert np.mean(model.confidence(random) < 0.5) > 0.97
    assert model.confidence([400] * 16) < 0.5


def test_far_off_or_missing_readings_are_not_trusted_in_any_table():
    model = Classifier().fit(ROWS, LABELS)
    assert model.confidence([50, 52]) > 0.9
    assert (model.confidence([[500, 520], [np.nan, np.nan], [np.inf, -np.inf]]) < 0.5).all()


def test_a_sharp_rule_among_useless_inputs_is_learnt():
    x = np.random.default_rng(0).lognormal(size=(2500, 12))
    labels = x[:, :3].min(axis=1) < 0.45
    assert np.mean(Classifier().fit(x[:1500], labels[:1500]).predict(x[1500:]) == labels[1500:]) > 0.985


def test_grids_are_not_mirrored_when_the_label_is_a_side():
    rng = np.random.default_rng(0)
    sides = np.arange(80) // 40
    grids = np.where((np.arange(64) % 8 < 4) == sides[:, None], rng.uniform(20, 40, (80, 1)), 400)
    assert (Classifier(hidden=8).fit(grids, sides).predict(grids) == sides).all()


@pytest.mark.parametrize("labels", [LABELS, [7, 3, 7, 3], np.array([7, 3, 7, 3]), [0.5, 2.0, 0.5, 2.0]])
def test_labels_come_back_as_given_even_from_a_file(labels, tmp_path):
    Classifier(epochs=50).fit(ROWS, labels).save(tmp_path / "m.json")
    model, plain = load(tmp_path / "m.json"), np.asarray(labels).tolist()
    assert type(model.predict(ROWS[0])) is type(plain[0])
    assert type(model.confidence(ROWS[0])) is float
    assert model.predict(ROWS).tolist() == plain
    assert model.predict(ROWS[:1]).shape == model.confidence(ROWS[:1]).shape == (1,)
    np.testing.assert_allclose(model.probabilities(ROWS).sum(axis=1), 1)


@pytest.mark.parametrize("recipe", [None, "lesson"])
def test_a_saved_model_answers_the_same(recipe, tmp_path):
    x, labels = scenes(40)
    model = Classifier(epochs=50, recipe=recipe).fit(x, labels)
    model.save(tmp_path / "m.json")
    rows = each_zone_dropped(x, np.nan)
    np.testing.assert_allclose(load(tmp_path / "m.json").confidence(rows), model.confidence(rows), atol=1e-5)


def test_settings_are_honoured_and_a_seed_repeats():
    heard = []
    model = Classifier(5, 7, 3, seed=2).fit(*scenes(80), on_epoch=lambda *news: heard.append(news))
    assert heard == [(epoch, 7, loss) for epoch, loss in zip(range(1, 8), model.losses, strict=True)]
    assert (model.net.hidden, model.plan.batch) == (5, 3)
    assert Classifier(5, 7, 3, seed=2).fit(*scenes(80)).losses == model.losses
    assert Classifier(5, 7, 3, seed=3).fit(*scenes(80)).losses != model.losses


def test_a_cancelled_fit_leaves_the_model_as_it_was():
    def cancel(*_):
        raise KeyboardInterrupt

    model = Classifier(epochs=5).fit(ROWS, LABELS)
    before = model.to_dict()
    with pytest.raises(KeyboardInterrupt):
        model.fit(*scenes(8), on_epoch=cancel)
    assert model.to_dict() == before


@pytest.mark.parametrize(("recipe", "rate"), [("lesson", 100), ("lesson", 1e300), (None, 1000), (None, 1e38)])
def test_a_diverging_rate_is_explained(recipe, rate):
    rng = np.random.default_rng(0)
    with pytest.raises(ModelError, match="overshoots"):
        Classifier(rate=rate, recipe=recipe, epochs=30).fit(
            rng.normal(30, 20, (50, 4)), rng.integers(0, 3, 50)
        )


@pytest.mark.parametrize(
    ("rows", "labels", "message"),
    [
        ([[1, 2], [3]], ["a", "b"], "differ in length"),
        ([], [], "no readings"),
        ([["1", "2"], ["3", "4"]], ["a", "b"], "the text '1'"),
        ([1, 2], ["a", "b"], "list of rows"),
        (np.ones((2, 2, 2)), ["a", "b"], "shape"),
        ([[1, 2], [3, np.inf]], ["a", "b"], "Row 2 has inf"),
        ([[None], [None]], ["a", "b"], "missing"),
        (ROWS, LABELS[:3], "4 rows but 3 labels"),
        (ROWS, "abab", "list of labels"),
        (ROWS, ["a"] * 4, "two labels"),
        (ROWS, ["a", 1, "a", 1], "all words or all numbers"),
        (ROWS, [1, np.nan, 1, 2], "needs one label"),
        (ROWS, np.eye(4), "needs one label"),
        (np.ones((300, 1)), range(300), "not a reading"),
    ],
)
def test_bad_samples_are_explained(rows, labels, message):
    with pytest.raises(DataError, match=message):
        Classifier().fit(rows, labels)


@pytest.mark.parametrize(
    "setting",
    [{"hidden": 0}, {"epochs": 2.5}, {"rate": np.nan}, {"rate": "1"}, {"scaling": "x"}, {"recipe": "x"}],
)
def test_bad_settings_are_named(setting):
    with pytest.raises(ModelError, match=next(iter(setting))):
        Classifier(**setting)


def test_an_untrained_model_or_the_wrong_width_is_explained(model):
    with pytest.raises(ModelError, match="not been trained"):
        Classifier().predict([1, 2])
    with pytest.raises(ModelError, match="takes rows of 16 inputs, but was given 1"):
        model.confidence([30])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: "r0,label\n1,a\n", "not JSON"),
        (lambda text: text[: len(text) // 2], "cut short"),
        (lambda text: "[1, 2]", "not a model"),
        (lambda text: "[" * 200_000, "too deeply"),
        (lambda text: text + " " * 2**25, "too large"),
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer"),
        (lambda text: text.replace('"classifier"', '"toaster"'), "toaster"),
        (lambda text: text.replace('"b1": [', '"b1": [1, '), "wrong shape: 3, where 2"),
        (lambda text: text.replace('"b1": [', '"b1": [NaN, '), "NaN"),
        (lambda text: text.replace('"open", ', ""), "1 labels for a net with 2"),
    ],
)
def test_a_bad_model_file_is_explained(small, tmp_path, spoil, message):
    path = tmp_path / "m.json"
    small.save(path)
    path.write_text(spoil(path.read_text("utf-8")), "utf-8")
    with pytest.raises(ModelError, match=f"m.json .*{message}"):
        load(path)


def test_a_missing_model_or_the_other_kind_is_explained(small, tmp_path):
    with pytest.raises(ModelError, match="does not exist"):
        load(tmp_path / "m.json")
    small.save(tmp_path / "m.json")
    with pytest.raises(ModelError, match="needs a steering model"):
        bugbot.load(tmp_path / "m.json", "steering")


@given(st.data(), st.sampled_from([None, "x", -1, 0, [], {}, [[1]], [None], 10**400, True]))
def test_any_spoilt_part_of_a_model_is_refused_or_harmless(small, tmp_path_factory, data, junk):
    stored = part = {"version": 1, **small.to_dict()}
    while True:
        key = data.draw(st.sampled_from(list(part) if isinstance(part, dict) else range(len(part))))
        if not isinstance(part[key], dict | list) or data.draw(st.booleans()):
            break
        part = part[key]
    part[key] = junk
    path = tmp_path_factory.getbasetemp() / "spoilt.json"
    path.write_text(json.dumps(stored), "utf-8")
    try:
        model = load(path)
    except ModelError as error:
        assert "spoilt.json" in str(error)
    else:
        assert 0 <= model.confidence(ROWS[0]) <= 1


@pytest.mark.parametrize("content", [b"r0,label\n1,a\n", b"\x89MCAP0\r\n", b'{"version": 1, "name": "mine"}'])
def test_saving_replaces_a_model_but_nothing_else(small, model, tmp_path, content):
    (tmp_path / "mine.json").write_bytes(content)
    with pytest.raises(ModelError, match="left alone"):
        small.save(tmp_path / "mine.json")
    assert (tmp_path / "mine.json").read_bytes() == content
    model.save(tmp_path / "m.json")
    small.save(tmp_path / "m.json")
    assert load(tmp_path / "m.json").input_names == ["a", "b"]
    assert sorted(path.name for path in tmp_path.iterdir()) == ["m.json", "m.json.old-1", "mine.json"]


def test_round_borders_are_learnt_from_few_rows():
    x = np.random.default_rng(5).standard_normal((1700, 6))
    shells = np.digitize(np.sum(x * x, axis=1), [4.1, 6.9])
    model = Classifier().fit(x[:700], shells[:700])
    assert np.mean(model.predict(x[700:]) == shells[700:]) > 0.8


def test_giving_epochs_changes_only_the_epochs():
    x = np.random.default_rng(0).lognormal(0, 3, (600, 8))
    labels = (x[:, 0] > 1) & (x[:, 1] < 2)
    chosen, short = Classifier().fit(x, labels).plan, Classifier(epochs=7).fit(x, labels).plan
    assert chosen.scaling != "standard" and vars(short) == vars(chosen) | {"epochs": 7}


def test_walls_are_told_apart_as_far_as_the_sensor_sees():
    rng, labels = np.random.default_rng(0), np.arange(200) % 5
    x = rng.normal(1, 0.02, (200, 16)) * np.array([30, 150, 220, 300, 370])[labels, None]
    model = Classifier().fit(x[:100].round(), labels[:100], input_names=[f"r{n}" for n in range(16)])
    assert (model.predict(each_zone_dropped(x[100:])) == labels[100:].repeat(16)).mean() > 0.97


@pytest.mark.parametrize(
    ("low", "high", "names"),
    [(200, 200, None), (410, 460, None), (50, 350, None), (50, 350, [f"pad{n}" for n in range(16)])],
)
def test_other_tables_of_16_columns_are_not_given_the_robots_noise(low, high, names):
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    x = rng.uniform(low, high, (400, 1)) + rng.normal(0, 0.3, (400, 16))
    x[:, :8] += 3 * labels[:, None]
    model = Classifier().fit(x[:300], labels[:300], input_names=names)
    assert not model.plan.rough_copies and np.mean(model.predict(x[300:]) == labels[300:]) > 0.95
