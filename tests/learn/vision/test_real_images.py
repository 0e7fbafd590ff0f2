"""MAT files and Donkey Car tubs, from the folder on disk to the answers."""

import json
import shutil
import tracemalloc

import numpy as np
import pytest
import scipy.io
from PIL import Image

import bugbot
from bugbot.data import tub as tubs
from bugbot.data.mat import as_images, as_rows
from bugbot.errors import DataError, ModelError
from bugbot.learn import bump
from bugbot.learn.data_set import joined, read_file, read_to_answer
from bugbot.learn.evaluation import evaluate
from bugbot.learn.image_steering import fit_images
from bugbot.learn.retina import retina
from bugbot.learn.steering_trainer import train_steering
from bugbot.learn.vision.features import FEATURES

ANGLES = np.sin(np.arange(60) * 0.9).round(3)
DELETED = [0, 24, 25, 59]
LIVE = np.delete(ANGLES, DELETED)


def road(angle, width=80, height=60):
    down, across = np.mgrid[0 : 1 : height * 1j, -1 : 1 : width * 1j]
    on_road = np.abs(across - 0.6 * angle * (1 - 0.5 * down)) < 0.15 + 0.3 * down
    return np.repeat(np.where(on_road, 190, 50)[..., None], 3, axis=2).astype(np.uint8)


def write_tub(folder, angles=ANGLES, deleted=DELETED, size=(80, 60), changes=None):
    """Twelve catalogs, so that catalog_10 sorts before catalog_2 by name."""
    (folder / "images").mkdir(parents=True)
    lines = []
    for index, angle in enumerate(angles):
        name = f"{index}_cam_image_array_.jpg"
        Image.fromarray(road(angle, *size)).save(folder / "images" / name)
        record = {"_index": index, "cam/image_array": name, "user/angle": float(angle)}
        lines.append(json.dumps(record | (changes or {}).get(index, {})) + "\n")
    names = [f"catalog_{number}.catalog" for number in range(len(lines) // 5)]
    for number, name in enumerate(names):
        (folder / name).write_bytes("".join(lines[5 * number : 5 * number + 5]).encode())
    manifest = [["cam/image_array", "user/angle"], ["image_array", "float"], {}, {}]
    manifest.append({"paths": names, "current_index": len(lines), "max_len": 5, "deleted_indexes": deleted})
    (folder / "manifest.json").write_bytes("\n".join(map(json.dumps, manifest)).encode())
    (folder / "._catalog_0.catalog").write_bytes(b"\0\5\26\7")
    return folder


def mat_set(angles, prefix=""):
    patterns = np.array([retina(road(angle)).ravel(order="F") for angle in angles]).T
    return {f"{prefix}Patterns": patterns, f"{prefix}Positions": 15.5 + 12 * angles[None]}


def read_questions(model, paths, mat_set=None):
    return joined(read_to_answer(model, paths, mat_set=mat_set))[0]


@pytest.fixture
def tub(tmp_path):
    return write_tub(tmp_path / "tub")


@pytest.fixture(scope="module")
def model():
    return fit_images(retina([road(angle) for angle in ANGLES]), ANGLES, source="tub", epochs=4)


@pytest.fixture(scope="module")
def mat_model():
    roads = mat_set(ANGLES)
    return fit_images(roads["Patterns"].T, roads["Positions"][0], source="mat", recipe="alvinn", epochs=5)


def test_the_retina_averages_like_pillow_and_lays_rows_out_like_matlab():
    grey = np.random.default_rng(0).integers(0, 256, (120, 96), np.uint8)
    image = retina(np.dstack([grey] * 3))
    expected = np.asarray(Image.fromarray(grey).convert("F").resize((32, 30), Image.Resampling.BOX))
    assert np.allclose(image, expected / 127.5 - 1, atol=1e-4)
    assert np.array_equal(as_rows(image), image.ravel(order="F"))
    assert np.array_equal(as_images(as_rows(image)), image)


def test_a_tub_is_learnt_and_each_live_record_is_answered_in_order(cli, tub):
    (tub / "images/24_cam_image_array_.jpg").unlink()  # a deleted record needs no image
    trained = json.loads(cli("train", "steering", tub, "-o", "m.json", "--epochs", 4, "--json").stdout)
    assert (trained["rows"], trained["held_out"]) == (56, 11)
    header, *rows = cli("predict", "m.json", tub).stdout.splitlines()
    assert header == "prediction,confidence"
    assert [float(row.split(",")[0]) for row in rows] == pytest.approx(LIVE, abs=0.15)
    assert "--set" in cli("predict", "m.json", tub, "--set", "cv", fails=True).stderr


@pytest.mark.parametrize("options", [["--epochs", 4], ["--recipe", "alvinn"]])
def test_a_mat_file_is_answered_in_its_own_units(cli, tmp_path, options):
    scipy.io.savemat(tmp_path / "bare.mat", mat_set(np.tile(ANGLES, 4)))
    scipy.io.savemat(tmp_path / "all.mat", mat_set(ANGLES) | mat_set(np.array([-0.7, 0.1, 0.6]), "CV"))
    cli("train", "steering", "bare.mat", "-o", "m.json", *options)
    rows = cli("predict", "m.json", "all.mat", "--set", "cv").stdout.splitlines()[1:]
    assert [float(row.split(",")[0]) for row in rows] == pytest.approx([7.1, 16.7, 22.7], abs=2)
    score = json.loads(cli("evaluate", "m.json", "all.mat", "--set", "cv", "--json").stdout)
    assert score["rows"] == 3 and score["straight"] == 15.5 and score["error"] < 1.5


@pytest.mark.parametrize("recipe", ["default", "alvinn"])
def test_the_cv_set_has_no_part_in_training(tmp_path, recipe):
    scipy.io.savemat(tmp_path / "a.mat", mat_set(ANGLES))
    scipy.io.savemat(tmp_path / "b.mat", mat_set(ANGLES) | mat_set(ANGLES / 2, "CV"))
    a, b = (train_steering([tmp_path / name], recipe=recipe, epochs=1) for name in ("a.mat", "b.mat"))
    assert a.model.to_dict() == b.model.to_dict()


@pytest.mark.parametrize("size", [(20, 16), (161, 97), (640, 480)])
def test_pictures_may_be_any_size(tmp_path, model, size):
    assert evaluate(model, [write_tub(tmp_path / "tub", size=size)]).error < 0.12


def test_a_tub_from_before_version_4_reads_the_same(tmp_path, tub):
    old = shutil.copytree(tub / "images", tmp_path / "old")
    for index, angle in enumerate(ANGLES):
        record = {"cam/image_array": f"{index}_cam_image_array_.jpg", "user/angle": angle}
        (old / f"record_{index}.json").write_text(json.dumps(record), encoding="utf-8")
    (old / "._record_1.json").write_bytes(b"\0")
    (old / "exclude.json").write_text(json.dumps(DELETED), encoding="utf-8")
    assert np.array_equal(read_file(old).rows, read_file(tub).rows)
    assert np.array_equal(read_file(old).answers, LIVE)


def test_windows_line_ends_and_a_last_line_cut_short_are_read(tub, caplog):
    for path in [tub / "manifest.json", *tub.glob("catalog*")]:
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n"))
    with (tub / "catalog_11.catalog").open("ab") as catalog:
        catalog.write(b'{"_index": 60, "cam/')
    assert np.array_equal(read_file(tub).answers, LIVE)
    assert "catalog_11.catalog line 11 is cut short" in caplog.text


@pytest.mark.parametrize("name", ["images/7_cam_image_array_.jpg", "catalog_3.catalog", "manifest.json"])
@pytest.mark.parametrize("content", [None, b"nonsense\nnonsense", b"[" * 100_000 + b"\n[]"], ids=range(3))
def test_a_missing_or_damaged_file_is_named(tub, name, content):
    (tub / name).unlink() if content is None else (tub / name).write_bytes(content)
    with pytest.raises(DataError, match=name.split("/")[-1]):
        train_steering([tub])


def test_empty_images_are_left_out_and_counted(tub, caplog):
    whole = read_file(tub)
    (tub / "images/7_cam_image_array_.jpg").write_bytes(b"")
    (tub / "images/8_cam_image_array_.jpg").write_bytes(bytes(4096))
    assert read_file(tub).answers.tolist() == np.delete(ANGLES, [7, 8, *DELETED]).tolist()
    assert f"empty for 2 of its {len(whole.rows)} records" in caplog.text
    for image in (tub / "images").iterdir():
        image.write_bytes(b"")
    with pytest.raises(DataError, match="every image is an empty file"):
        read_file(tub)


@pytest.mark.parametrize("angle", [None, "left", True, float("nan"), [1], 10**400], ids=range(6))
def test_a_bad_angle_stops_training_but_not_predicting(tmp_path, model, angle):
    tub = write_tub(tmp_path / "tub", changes={7: {"user/angle": angle}})
    with pytest.raises(DataError, match=r"user/angle .*catalog_1\.catalog line 3"):
        train_steering([tub])
    assert len(read_questions(model, [tub])) == len(LIVE)


def test_a_tub_with_nothing_to_learn_says_why(tmp_path):
    with pytest.raises(DataError, match="user/angle is 0 in every row"):
        train_steering([write_tub(tmp_path / "straight", np.zeros(20))])
    with pytest.raises(DataError, match="all of them are deleted"):
        train_steering([write_tub(tmp_path / "wiped", deleted=list(range(60)))])
    with pytest.raises(DataError, match="Name a tub inside it"):
        train_steering([tmp_path])
    with pytest.raises(DataError, match="Unpack the tub"):
        train_steering([shutil.make_archive(tmp_path / "tub", "zip", tmp_path / "wiped")])


def test_images_stay_inside_the_tub(tmp_path):
    Image.fromarray(road(0)).save(tmp_path / "other.jpg")
    for number, name in enumerate(["../../other.jpg", str(tmp_path / "other.jpg")]):
        with pytest.raises(DataError, match="outside the tub"):
            read_file(write_tub(tmp_path / str(number), changes={3: {"cam/image_array": name}}))


@pytest.mark.parametrize("limit", ["MOST_RECORDS", "MOST_MEGAPIXELS", "MOST_TEXT_BYTES"])
def test_each_limit_is_stated(tub, monkeypatch, limit):
    monkeypatch.setattr(tubs, limit, 0)
    with pytest.raises(DataError, match="limit"):
        read_file(tub)


def test_data_of_another_kind_or_size_is_refused(tmp_path, tub, model):
    scipy.io.savemat(tmp_path / "a.mat", mat_set(ANGLES))
    with pytest.raises(ModelError, match="learnt from a Donkey Car tub"):
        read_questions(model, [tmp_path / "a.mat"])
    with pytest.raises(DataError, match="cannot be mixed"):
        train_steering([tub, tmp_path / "a.mat"])
    with pytest.raises(ModelError, match="holds images"):
        read_questions(bugbot.Steering(epochs=1).fit([[0, 1], [1, 0]], [0, 1]), [tub])
    with pytest.raises(ModelError, match="30x32"):
        model.predict([30] * 16)
    with pytest.raises(DataError, match="from -1 to 1"):
        model.predict(np.full((30, 32), 255))


def test_a_road_is_trusted_but_noise_and_a_covered_lens_are_not(model):
    noise = np.random.default_rng(0).uniform(-1, 1, (30, 32))
    assert model.confidence(retina(road(0.33))) > 0.5
    assert model.confidence([noise, noise * 0, noise * 0.01 - 0.9]).max() < 0.5


def test_a_saved_model_answers_alike_and_a_damaged_one_is_refused(tmp_path, model):
    path, image = tmp_path / "m.json", retina(road(0.4))
    model.save(path)
    assert bugbot.load(path).answer(image) == pytest.approx(model.answer(image), abs=1e-4)
    stored = json.loads(path.read_bytes())
    for part in stored.keys() - {"version", "kind"}:
        path.write_text(json.dumps({**stored, part: [1]}), encoding="utf-8")
        with pytest.raises(ModelError, match="damaged"):
            bugbot.load(path)


def test_the_navlab_images(shared):
    path = shared / "data/alvinn_data.mat"
    model = train_steering([path]).model
    cv, two_lane = (evaluate(model, [path], mat_set=name) for name in ("cv", "two-lane"))
    assert cv.error < 1.05 and cv.doubtful < 0.2 and two_lane.doubtful >= 0.9


@pytest.mark.parametrize("recipe", ["default", "alvinn"])
def test_the_held_out_error_is_told_before_each_scored_epoch(tub, recipe):
    heard = []
    result = train_steering([tub], recipe=recipe, epochs=2, on_progress=heard.append)
    assert heard == [0.5, 1, 0.5, 1] and [done.held_out for done in heard] == [*result.errors, None, None]
    assert result.errors[-1] == pytest.approx(result.error, abs=1e-3)


def test_training_holds_only_the_clues_and_their_noise():
    images = np.resize(retina([road(angle) for angle in ANGLES]), (600, 30, 32))
    tracemalloc.start()
    try:
        fit_images(images, np.resize(ANGLES, 600), epochs=2)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 3 * 12_000 * FEATURES * 4  # under three copies of the views' features, in float32


@pytest.mark.parametrize(("name", "prefix"), [("train", ""), ("cv", "CV"), ("two-lane", "TwoLane")])
def test_predict_needs_no_positions_but_evaluate_does(tmp_path, mat_model, name, prefix):
    variables = mat_set(ANGLES[:5], prefix)
    scipy.io.savemat(tmp_path / "with.mat", variables)
    del variables[f"{prefix}Positions"]
    scipy.io.savemat(tmp_path / "without.mat", variables)
    marked, bare = (
        read_questions(mat_model, [tmp_path / f], mat_set=name) for f in ("with.mat", "without.mat")
    )
    assert len(bare) == 5 and np.array_equal(bare, marked)
    with pytest.raises(DataError, match=f"no variable {prefix}Positions"):
        evaluate(mat_model, [tmp_path / "without.mat"], mat_set=name)


@pytest.mark.parametrize("recipe", ["default", "alvinn"])
def test_explain_shows_the_bump_that_the_answer_was_read_from(recipe):
    images = retina([road(angle) for angle in ANGLES])
    model = fit_images(images, ANGLES, epochs=2, recipe=recipe)
    for image in images[:7]:
        shown = model.explain(image)
        every_bump = bump.bumps(bump.CENTRES, 20 if recipe == "default" else np.pi**2)
        closest = every_bump[((every_bump - shown["bump"]) ** 2).sum(axis=1).argmin()]
        np.testing.assert_allclose(shown["best"], closest, atol=1e-3)
