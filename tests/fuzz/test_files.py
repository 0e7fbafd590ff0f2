"""Valid files, slightly spoilt: each gives one of our own errors, or a result that can be used."""

import io
import json
import math
from contextlib import suppress
from itertools import chain, islice
from types import SimpleNamespace

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer
from PIL import Image

import bugbot
from bugbot.data.recording import RecordingWriter, read_recording
from bugbot.data.recording.export import export
from bugbot.data.samples import SampleWriter
from bugbot.data.table import read_for_model, read_table
from bugbot.errors import BugBotError
from bugbot.files import cuts_file
from bugbot.learn.data_set import read_file
from bugbot.learn.image_steering import ImageSteering
from bugbot.race.circuit import circuit_world
from bugbot_firmware.pilot import Pilot
from fuzz.mutants import altered, damaged, mistyped, seeds

# A warning from numpy is a traceback to a learner, and usually a wrong result too.
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

READINGS = np.random.default_rng(0).integers(5, 200, (40, 16))
HEADER = ",".join(f"r{n}" for n in range(16)) + ",label,take,time,source\n"
SAMPLES = HEADER + "".join(
    ",".join(map(str, row)) + f",{'ab'[n % 2]},{n // 3},{n}.5,sim\n" for n, row in enumerate(READINGS[:8])
)
TABLES = [SAMPLES, "Title\n\nx;y;steering\n1,5;2;0,5\n3;4,25;-1\n5;6;0\n", '1 2 "a b"\n3 4 c\n5 6 c\n']
WORLDS = [
    "size = [100, 100]\nwall_height = 8\nstart = [50, 15, 0]\nnoise = true\n[[box]]\nx = [14, 86]\n"
    "y = [70, 78]\nheight = 3\n[[wall]]\npoints = [[10, 10], [10, 60], [40, 60]]\n",
    "version = 1\n[track]\nwidth = 30\nwalls = true\n"
    "centre = [[50, 50], [150, 50], [190, 100], [150, 150], [50, 150]]\n",
]


def outcomes(mutants, use):
    """Try each. Both outcomes must occur, or the mutants are too wild or too tame to show anything."""
    seen = set()
    for number, mutant in enumerate(mutants):
        try:
            use(mutant)
            seen.add("used")
        except BugBotError as error:
            assert 20 < len(str(error)) < 1000, f"mutant {number}: {str(error)[:200]}"
            seen.add("refused")
        except Exception as error:
            error.add_note(f"mutant {number}: {mutant!r:.600}")
            raise
    assert seen == {"used", "refused"}


@pytest.mark.parametrize("table", TABLES, ids=["samples", "semicolons", "spaces"])
@pytest.mark.parametrize("purpose", ["training", "predicting"])
def test_tables(tmp_path, table, purpose):
    path, target = tmp_path / "t.csv", "steering" if "steering" in table else "label"

    def use(text):
        path.write_bytes(text)
        if purpose == "training":
            read = read_table(path, target)
        else:
            read = read_for_model(path, 16 if table == SAMPLES else 2, target=target)
        assert len(read.inputs) == len(read.targets) == len(read.takes) > 0
        assert not np.isinf(read.inputs).any()

    outcomes((mistyped(table.encode(), rng) for rng in seeds(60)), use)


def test_adding_to_a_spoilt_file_of_samples_keeps_its_whole_lines(tmp_path):
    path = tmp_path / "t.csv"

    def use(text):
        path.write_bytes(text)
        try:
            with SampleWriter(path, "sim") as samples:
                samples.add([9] * 16, "a")
        finally:
            assert path.read_bytes().startswith(text[: text.rfind(b"\n") + 1])

    outcomes((mistyped(SAMPLES.encode(), rng) for rng in seeds(150)), use)


@pytest.mark.parametrize("world", WORLDS, ids=["room", "track"])
def test_worlds(tmp_path, world):
    path = tmp_path / "w.toml"

    def use(text):
        path.write_bytes(text)
        with bugbot.connect(f"sim:{path}", seed=1) as robot:
            robot.forward(100)
            robot.wait(0.3)
            assert all(0 <= reading <= 400 for reading in robot.tof_grid())
            assert np.isfinite(robot.simulator.pose).all() and robot.camera_image(2, 2)

    outcomes((mistyped(world.encode(), rng) for rng in seeds(100)), use)


def test_circuits(tmp_path):
    path = tmp_path / "c.csv"
    line = "x,y\n" + "".join(f"{90 * math.cos(n / 2):.1f},{60 * math.sin(n / 2):.1f}\n" for n in range(12))

    def use(text):
        path.write_bytes(text)
        assert 100 < circuit_world(path).track.length < 110_000

    far_out = [line.replace("90.0,0.0", f"90.0,1e{power}").encode() for power in (4, 6, 8, 20)]
    outcomes(chain(far_out, (mistyped(line.encode(), rng) for rng in seeds(40))), use)


def extremes(value, numbers):
    """Copies with each of `numbers` in turn at the end of each array."""
    if isinstance(value, dict):
        yield from ({**value, key: odd} for key in value for odd in extremes(value[key], numbers))
    elif isinstance(value, list) and value:
        yield from ([*value[:-1], odd] for odd in extremes(value[-1], numbers))
    elif isinstance(value, float):
        yield from numbers


def small_model(kind):
    if kind in ("images", "alvinn"):
        images = np.random.default_rng(0).uniform(-1, 1, (12, 960))
        recipe = "alvinn" if kind == "alvinn" else "default"
        return ImageSteering(hidden=2, epochs=1, recipe=recipe).fit(images, np.linspace(2, 29, 12)), images
    if kind == "steering":
        return bugbot.Steering(hidden=2, epochs=1).fit(READINGS, np.linspace(-1, 1, 40)), READINGS
    settings = {"recipe": "lesson"} if kind == "lesson" else {"scaling": kind, "hidden": 2, "epochs": 1}
    return bugbot.Classifier(**settings).fit(READINGS, ["open", "wall-ahead"] * 20), READINGS


@pytest.mark.parametrize("kind", ["lesson", "standard", "quantile", "steps", "steering", "images", "alvinn"])
def test_models(tmp_path, kind):
    (model, rows), path = small_model(kind), tmp_path / "m.json"
    stored, of_images = {"version": 1, **model.to_dict()}, isinstance(model, ImageSteering)

    def use(mutant):
        path.write_text(json.dumps(mutant), encoding="utf-8")
        loaded = bugbot.load(path)
        answers, confidence = loaded.predict(rows[:3]), loaded.confidence(rows[:3])
        assert ((confidence >= 0) & (confidence <= 1)).all()
        if loaded.kind == "steering":
            assert np.isfinite(answers).all()
        else:
            assert set(map(str, answers)) <= set(map(str, loaded.labels))
            "".join(map(str, answers)).encode()  # as printing them does
        if not of_images:
            json.dumps(loaded.explain(rows[0]), allow_nan=False)
            with suppress(BugBotError):
                Pilot(loaded.pack()).think(bytes(range(128)), 0, 0, 0, 0)

    mutants = (altered(stored, rng) for rng in seeds(8 if of_images else 40))
    outcomes(chain(mutants, extremes(stored, [1e29] if of_images else [1e29, -1e11, 1e-25])), use)


@pytest.fixture
def drive(tmp_path):
    with RecordingWriter(
        tmp_path / "whole.mcap", "sim", camera=lambda: np.full((48, 64, 3), n, np.uint8)
    ) as writer:
        for n in range(1, 41):
            pose = {"heading": n, "position": (0, n), "command": (50, 0, n)}
            frame = SimpleNamespace(time=n / 15, sequence=n, grid=[n] * 64, **pose)
            writer.add(frame)
        writer.drop_last(0.2)
    return writer.path


def test_a_cut_or_damaged_recording_gives_the_start_of_the_real_drive(drive):
    whole, path = read_recording(drive), drive.with_name("spoilt.mcap")

    def use(content):
        path.write_bytes(content)
        read = read_recording(path)
        for field in ("time", "grid", "command", "position"):
            assert np.array_equal(getattr(read, field), getattr(whole, field)[: len(read)])

    outcomes((damaged(drive.read_bytes(), rng) for rng in seeds(120)), use)


def test_a_chunk_that_is_no_longer_marked_as_one_is_not_skipped_in_silence(drive, caplog):
    content = bytearray(drive.read_bytes())
    chunks = make_reader(io.BytesIO(content)).get_summary().chunk_indexes
    content[chunks[2].chunk_start_offset] = 0x99
    drive.write_bytes(content)
    assert read_recording(drive).sequence.tolist() == list(range(1, 16))
    assert "damaged" in caplog.text


def test_a_sound_recording_of_odd_messages(drive):
    with drive.open("rb") as file:
        messages = [(c.topic, json.loads(m.data)) for _, c, m in make_reader(file).iter_messages()]
    messages = messages[:8] + messages[-1:]
    path, table = drive.with_name("odd.mcap"), drive.with_name("odd.csv")

    def use(rng):
        content, odd = io.BytesIO(), rng.randrange(len(messages))
        writer = Writer(content)
        writer.start()
        writer.add_metadata("bugbot", {"version": "1", "source": "sim"})
        channels = {topic: writer.register_channel(topic, "json", 0) for topic in dict(messages)}
        for n, (topic, message) in enumerate(messages):
            data = json.dumps(altered(message, rng) if n == odd else message).encode()
            writer.add_message(channels[topic], n, data, n)
        writer.finish()
        path.write_bytes(content.getvalue())
        table.unlink(missing_ok=True)
        assert export(path, table, every_frame=True) == (4, 0)
        assert [read_recording(path).image(n).shape for n in range(4)] == [(48, 64, 3)] * 4
        with bugbot.connect(f"replay:{path}") as robot:
            assert len(list(islice(robot.frames(), 99))) <= 4

    outcomes(seeds(60), use)


def test_cuts(drive):
    def use(stored):
        cuts_file(drive).write_text(json.dumps(stored), encoding="utf-8")
        assert read_recording(drive).kept.shape == (40,)

    outcomes((altered({"version": 1, "cuts": [[0.1, 0.5], [1, 2]]}, rng) for rng in seeds(40)), use)


@pytest.mark.parametrize("layout", ["catalogs", "a file each"])
def test_tubs(tmp_path, layout):
    jpeg = io.BytesIO()
    Image.new("RGB", (40, 30), "red").save(jpeg, "JPEG" if layout == "catalogs" else "PNG")
    records = [{"_index": n, "cam/image_array": "a.jpg", "user/angle": n / 9} for n in range(3)]
    if layout == "catalogs":
        manifest = [[], [], {}, {}, {"paths": ["a.catalog"], "deleted_indexes": [1]}]
        files = {"manifest.json": manifest, "a.catalog": records, "images/a.jpg": jpeg.getvalue()}
    else:
        files = {f"record_{n}.json": [record] for n, record in enumerate(records)}
        files |= {"exclude.json": [[1]], "a.jpg": jpeg.getvalue()}
    (tmp_path / "images").mkdir()

    def use(rng):
        odd = rng.choice(list(files))
        for name, content in files.items():
            spoil = name == odd
            if isinstance(content, list):
                if spoil and rng.random() < 0.7:
                    content, spoil = [*content[:-1], altered(content[-1], rng)], False
                content = "\n".join(map(json.dumps, content)).encode()
            (tmp_path / name).write_bytes(damaged(content, rng) if spoil else content)
        images = read_file(tmp_path)
        assert np.isfinite(images.rows).all() and np.isfinite(images.answers).all()

    outcomes(seeds(50), use)
