"""What scaling.py times, and the files that it starts from. `{n}` stands for the size."""

import math
import subprocess
import sys
from pathlib import Path

from mark_figures import PROGRAM, WORLD
from open_race import RULE

SAMPLES, SECONDS, WALLS, POINTS = (10_000, 100_000), (360, 3600), (400, 4000), (2000, 20_000)
PICTURES, TRACKS, WATCHERS = (500, 5000), (102, 1024), (3, 30)
FEW, FILES, ROUNDS, HIDDEN = (2, 20), (100, 1000), (1, 10), (3, 30)
RACE, LETTERS = "--tracks {n} --seconds 20 --picture {n}", (10_000, 100_000)
FILM, ROAD, DROVE = (60, 600), "--robot sim:road --seed 5", "time was up"

# A name, the two sizes, the command, and words that it prints when it has worked. Later jobs read the
# files that earlier ones make.
COMMANDS = [
    ("collect --auto", SAMPLES, "collect {n}.csv --auto {n} --robot sim --seed 5", "Added"),
    ("collect --label", (5400, 54_000), "collect burst{n}.csv --label a --count {n} --robot sim", "{n} a"),
    ("train classifier", SAMPLES, "train classifier {n}.csv -o labels{n}.json", "labels{n}.json"),
    ("predict, samples", SAMPLES, "predict labels10000.json {n}.csv", "confidence"),
    ("evaluate, samples", SAMPLES, "evaluate labels10000.json {n}.csv", "gap-left"),
    ("record", SECONDS, "record {n}.mcap --driver teacher --seconds {n} --robot sim:track-7 --seed 5", "{n}"),
    ("train steering", SECONDS, "train steering {n}.mcap -o steer{n}.json", "steer{n}.json"),
    ("predict, recording", SECONDS, "predict steer360.json {n}.mcap", "confidence"),
    ("evaluate, recording", SECONDS, "evaluate steer360.json {n}.mcap --json", "error"),
    ("export", SECONDS, "export {n}.mcap drive{n}.csv", "Saved"),
    ("train steering --report", SECONDS, "train steering {n}.mcap -o told{n}.json --report", ".html"),
    (
        "train steering, copy",
        SECONDS,
        "train steering {n}.mcap -o copy{n}.json --recipe copy",
        "copy{n}.json",
    ),
    ("train steering, table", SECONDS, "train steering drive{n}.csv -o table{n}.json", "table{n}.json"),
    ("record --camera", FILM, "record f{n}.mcap --driver teacher --seconds {n} --camera " + ROAD, "f{n}"),
    ("train steering, camera", FILM, "train steering f{n}.mcap -o sight{n}.json", "sight{n}.json"),
    ("predict, camera", FILM, "predict sight60.json f{n}.mcap", "confidence"),
    ("train steering, tub", PICTURES, "train steering tub{n} -o tub{n}.json", "tub{n}.json"),
    ("predict, tub", PICTURES, "predict tub500.json tub{n}", "confidence"),
    ("drive", SECONDS, "drive steer360.json --seconds {n} --robot sim:track-8 --trace trace{n}.csv", DROVE),
    ("drive --onboard", (6, 60), "drive steer360.json --seconds {n} --robot sim:track-8 --onboard", DROVE),
    ("drive, walls", WALLS, "drive steer360.json --seconds 60 --robot sim:walls{n}.toml", DROVE),
    ("drive, driver file", FILM, "drive rule.py --seconds {n} --robot sim:track-8 --seed 5", DROVE),
    ("race", TRACKS, "race steer360.json " + RACE + "race.png", "steer360"),
    ("race --cardboard", TRACKS, "race steer360.json --cardboard " + RACE + "card.png", "steer360"),
    ("race --rough", TRACKS, "race steer360.json --rough " + RACE + "rough.png", "steer360"),
    ("race, driver file", (20, 200), "race rule.py " + RACE + "rule.png", "{n}/{n}"),
    ("race, entrants", FEW, "race club{n}/rule*.py --seconds 20 --picture club{n}.png", "20/20"),
    ("practice", ROUNDS, "practice steer360.json -o practised{n}.json --rounds {n}", "practised{n}.json"),
    ("mark", FEW, "mark goal.toml club{n}/member*.py --picture marks{n}.png", "5/5"),
    ("alvinn --hidden", HIDDEN, "alvinn --hidden {n} --out lab{n}", "report.html"),
    ("world", POINTS, "world centre{n}.csv -o circuit{n}.toml", "Saved"),
    ("run", SECONDS, "run poll{n}.py --robot sim", "done"),
    (
        "run --picture --trace",
        SECONDS,
        "run poll{n}.py --robot sim --picture p{n}.png --trace t{n}.csv",
        "done",
    ),
    ("run, plot and draw", FILM, "run sketch{n}.py --robot sim --picture sketch{n}.png", "done"),
]

# A name, the two sizes, what to set up, and the call to time, which is true if it did the work.
_READ = "from bugbot.data.table import read_table;"
_TABLE = _READ + "t = read_table('{n}.csv');"
_MODEL = _TABLE + "m = bugbot.load('labels10000.json');"
_PLAY = "from bugbot.data.recording import read_recording;"
_DRIVE = _PLAY + "d = read_recording('{n}.mcap'); ok = d.steering == d.steering; m = bugbot.Steering();"
_WORLD = "from bugbot_sim.world_file import load_world;"
_ROBOT = "m = bugbot.load('steer360.json'); r = bugbot.connect('sim:track-8', seed=5);"
_DRIVEN = "bugbot.pilot.drive(r, %s, {n}).why == 'the time was up'"
_RACE = _ROBOT + "from bugbot.league import choose_worlds; from bugbot.race import race;"
_RACED = "sum(run.distance for run in race(%s, w, 20)) > 100 * {n}"
_GYM = "import gymnasium; track = 'bugbot.gym:BugBotTrack-v0';"
_TRAIN = "from bugbot.learn.steering_trainer import train_steering;"
CALLS = [
    ("read_table", SAMPLES, _READ, "len(read_table('{n}.csv')) == {n}"),
    ("Classifier.fit", SAMPLES, _TABLE + "m = bugbot.Classifier()", "m.fit(t.inputs, t.targets).labels"),
    ("Classifier.predict", SAMPLES, _MODEL, "len(m.predict(t.inputs)) == {n}"),
    ("Classifier.confidence", SAMPLES, _MODEL, "len(m.confidence(t.inputs)) == {n}"),
    ("read_recording", SECONDS, _PLAY, "len(read_recording('{n}.mcap')) >= 15 * {n}"),
    ("Steering.fit", SECONDS, _DRIVE, "m.fit(d.readings[ok], d.steering[ok]).inputs == 16"),
    ("Steering.predict", SECONDS, _DRIVE + "m = bugbot.load('steer360.json')", "m.predict(d.readings).any()"),
    ("frames, replay", SECONDS, "", "sum(1 for _ in bugbot.connect('replay:{n}.mcap').frames()) > 14 * {n}"),
    ("load_world", WALLS, _WORLD, "load_world('walls{n}.toml').track"),
    ("model.driver", (12, 120), _ROBOT, _DRIVEN % "m.driver()"),
    ("pilot.drive, driver file", FILM, _ROBOT, _DRIVEN % "'rule.py'"),
    ("race(), driver file", (20, 200), _RACE + "w = choose_worlds({n})", _RACED % "'rule.py'"),
    (
        "race(), rough cardboard",
        TRACKS,
        _RACE + "w = choose_worlds({n}, cardboard=True, rough=True)",
        _RACED % "m",
    ),
    ("practise", ROUNDS, _ROBOT + "from bugbot.practice import practise", "practise(m, rounds={n}).model"),
    ("train_steering, copy", SECONDS, _TRAIN, "train_steering('{n}.mcap', recipe='copy').model"),
    (
        "gym, steps",
        (500, 5000),
        _GYM + "e = gymnasium.wrappers.Autoreset(gymnasium.make(track)); e.reset(seed=1)",
        "len([e.step([0, 0.5]) for _ in range({n})]) == {n}",
    ),
    (
        "gym, robots",
        TRACKS,
        _GYM + "e = gymnasium.make_vec(track, {n}); e.reset(seed=1)",
        "all(len(e.step([[0, 0.5]] * {n})[0]) == {n} for _ in range(300))",
    ),
    (
        "mark(), runs",
        FEW,
        "from bugbot.challenges.marking import mark",
        "mark('goal.toml', 'club2/member0.py', {n}).programs[0].passed == {n}",
    ),
    ("plot", SAMPLES, _ROBOT, "len([r.plot('a', k % 9) for k in range({n})]) and r.picture()"),
    ("draw", (200, 2000), _ROBOT, "not r.draw('a', [(k % 50, k / 50) for k in range({n})]) and r.picture()"),
    (
        "run_lab",
        HIDDEN,
        "from bugbot import alvinn; s = alvinn.simulated_sets()",
        "alvinn.run_lab(s, alvinn.Recipe(hidden={n})).figures()",
    ),
]

_POLLING = (
    "from bugbot import *\nconnect()\nwhile clock() < {n}:\n    spin_left(distance())\n    wait(0.1)\n"
    "print('done')\n"
)
_SKETCHING = """
from bugbot import *
connect()
places = []
while clock() < {n}:
    drive(30, 0, 60)
    places.append(position())
    plot("gap", distance())
    draw("trail", places[-200:])
    wait(0.1)
print("done")
"""
_TUB = """
import json, pathlib, numpy as np, PIL.Image
tub, rng, lines = pathlib.Path('tub{n}'), np.random.default_rng(1), []
(tub / 'images').mkdir(parents=True)
down, across = np.mgrid[0:1:120j, -1:1:160j]
for index in range({n}):
    angle = float(np.sin(index / 9))
    road = abs(across - 0.6 * angle * (1 - down / 2)) < 0.15 + 0.3 * down
    picture = 50 + 140 * road + rng.integers(0, 30, road.shape)
    PIL.Image.fromarray(picture.astype('u1')).convert('RGB').save(tub / 'images' / f'{{index}}.jpg')
    lines.append(json.dumps({{'_index': index, 'cam/image_array': f'{{index}}.jpg', 'user/angle': angle}}))
(tub / 'a.catalog').write_text('\\n'.join(lines))
(tub / 'manifest.json').write_text('[]\\n' * 4 + '{{"paths": ["a.catalog"], "deleted_indexes": []}}')
"""


def loop(points: int, radius: float) -> list[tuple[float, float]]:
    """A wavy closed line, with every x and y above zero."""
    turns = [2 * math.pi * point / points for point in range(points)]
    reaches = [radius * (1 + 0.1 * math.sin(5 * turn)) for turn in turns]
    return [
        (2 * radius + reach * math.cos(turn), 2 * radius + reach * math.sin(turn))
        for turn, reach in zip(turns, reaches, strict=True)
    ]


def make_inputs() -> None:
    for n in WALLS:  # each point of a track makes two walls
        centre = [list(point) for point in loop(n // 2, n / 2)]
        Path(f"walls{n}.toml").write_text(f"[track]\ncentre = {centre}\n", encoding="utf-8")
    for n in POINTS:
        rows = "".join(f"{x},{y}\n" for x, y in loop(n, 500))
        Path(f"centre{n}.csv").write_text("x,y\n" + rows, encoding="utf-8")
    for n in SECONDS:
        Path(f"poll{n}.py").write_text(_POLLING.format(n=n), encoding="utf-8")
    for n in FILM:
        Path(f"sketch{n}.py").write_text(_SKETCHING.format(n=n), encoding="utf-8")
    Path("rule.py").write_text(RULE, encoding="utf-8")
    Path("goal.toml").write_text(WORLD, encoding="utf-8")
    for n in FEW:
        Path(f"club{n}").mkdir(exist_ok=True)
        for member in range(n):
            program = PROGRAM.format(spin=15 + member, pause="wait(1 / 15)")
            Path(f"club{n}/member{member}.py").write_text(program, encoding="utf-8")
            Path(f"club{n}/rule{member}.py").write_text(RULE, encoding="utf-8")
    for n in PICTURES:
        if not Path(f"tub{n}").exists():
            subprocess.run([sys.executable, "-c", _TUB.format(n=n)], check=True)
