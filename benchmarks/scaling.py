"""CPU time and peak memory of each command and main call, on a small input and on one ten times larger.

Run `python benchmarks/scaling.py [WORD...]` for the jobs whose names hold a word, or for all of them.
Each job runs in a process of its own. It needs Linux or macOS, which report a child's peak memory.
"""

import argparse
import math
import os
import shlex
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

MOST_GROWTH = 11  # in time, for ten times the input
BUGBOT = [sys.executable, "-m", "bugbot_host"]

SAMPLES, SECONDS, WALLS, POINTS = (10_000, 100_000), (360, 3600), (400, 4000), (2000, 20_000)
PICTURES, TRACKS, WATCHERS = (500, 5000), (102, 1024), (3, 30)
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
    ("train steering, table", SECONDS, "train steering drive{n}.csv -o table{n}.json", "table{n}.json"),
    ("record --camera", FILM, "record f{n}.mcap --driver teacher --seconds {n} --camera " + ROAD, "f{n}"),
    ("train steering, camera", FILM, "train steering f{n}.mcap -o sight{n}.json", "sight{n}.json"),
    ("predict, camera", FILM, "predict sight60.json f{n}.mcap", "confidence"),
    ("train steering, tub", PICTURES, "train steering tub{n} -o tub{n}.json", "tub{n}.json"),
    ("predict, tub", PICTURES, "predict tub500.json tub{n}", "confidence"),
    ("drive", SECONDS, "drive steer360.json --seconds {n} --robot sim:track-8 --trace trace{n}.csv", DROVE),
    ("drive --onboard", (6, 60), "drive steer360.json --seconds {n} --robot sim:track-8 --onboard", DROVE),
    ("drive, walls", WALLS, "drive steer360.json --seconds 60 --robot sim:walls{n}.toml", DROVE),
    ("race", TRACKS, "race steer360.json --tracks {n} --seconds 20 --picture race{n}.png", "steer360"),
    ("world", POINTS, "world centre{n}.csv -o circuit{n}.toml", "Saved"),
    ("run", SECONDS, "run poll{n}.py --robot sim", "done"),
]

# A name, the two sizes, what to set up, and the call to time, which is true if it did the work.
_READ = "from bugbot.data.table import read_table;"
_TABLE = _READ + "t = read_table('{n}.csv');"
_MODEL = _TABLE + "m = bugbot.load('labels10000.json');"
_PLAY = "from bugbot.data.recording import read_recording;"
_DRIVE = _PLAY + "d = read_recording('{n}.mcap'); ok = d.steering == d.steering; m = bugbot.Steering();"
_WORLD = "from bugbot_sim.world_file import load_world;"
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
]
_TIMED = "import time, bugbot\n{}\nbegan = time.process_time()\nassert {}\nprint(time.process_time() - began)"

_POLLING = (
    "from bugbot import *\nconnect()\nwhile clock() < {n}:\n    spin_left(distance())\n    wait(0.1)\n"
    "print('done')\n"
)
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
    for n in PICTURES:
        if not Path(f"tub{n}").exists():
            subprocess.run([sys.executable, "-c", _TUB.format(n=n)], check=True)


def finish(child: "subprocess.Popen[str]") -> tuple[float, float]:
    """Wait for a child. Returns its CPU seconds and its peak megabytes."""
    _, status, used = os.wait4(child.pid, 0)
    child.returncode = os.waitstatus_to_exitcode(status)
    return used.ru_utime + used.ru_stime, used.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)


def run(command: list[str]) -> tuple[float, float, str]:
    with tempfile.TemporaryFile("w+", encoding="utf-8") as output:
        child = subprocess.Popen(command, stdout=output, stderr=output, text=True)
        seconds, megabytes = finish(child)
        output.seek(0)
        printed = output.read()
    if child.returncode:
        raise SystemExit(f"{shlex.join(command)} failed:\n{printed[-2000:]}")
    return seconds, megabytes, printed


def time_command(line: str, expected: str, n: int) -> tuple[float, float]:
    seconds, megabytes, printed = run(BUGBOT + line.format(n=n).split())
    assert expected.format(n=n) in printed, printed[-2000:]
    return seconds, megabytes


def time_call(setup: str, call: str, n: int) -> tuple[float, float]:
    """The best of three, since some calls are over in a few milliseconds."""
    runs = [run([sys.executable, "-c", _TIMED.format(setup, call).format(n=n)]) for _ in range(3)]
    return min((float(printed.split()[-1]), megabytes) for _, megabytes, printed in runs)


def time_bridge(watchers: int, seconds: int = 10) -> tuple[float, float]:
    """What the bridge uses while that many programs each take every frame."""
    command = [*BUGBOT, "serve", "--robot", "sim", "--port", "0"]
    bridge = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert bridge.stdout
    try:
        address = bridge.stdout.readline().strip()
        run([sys.executable, __file__, "--watch", address, str(watchers), str(seconds)])
    finally:
        os.kill(bridge.pid, signal.SIGTERM)
    return finish(bridge)


def watch(address: str, watchers: int, seconds: int) -> None:
    import bugbot

    counts: list[int] = []

    def count_frames() -> None:
        with bugbot.connect(address) as robot:
            counts.append(sum(1 for _ in robot.frames(seconds)))

    threads = [threading.Thread(target=count_frames) for _ in range(watchers)]
    for thread in threads:
        thread.start()
        time.sleep(0.01)
    for thread in threads:
        thread.join()
    assert len(counts) == watchers and min(counts) > 13 * seconds, counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--folder", help="Keep the files here, so that some jobs can be run again alone.")
    parser.add_argument("--watch", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.watch:
        watch(options.watch[0], int(options.watch[1]), int(options.watch[2]))
        return
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    jobs: list[tuple[str, tuple[int, int], Callable[[int], tuple[float, float]]]] = []
    jobs += [(name, sizes, partial(time_command, line, words)) for name, sizes, line, words in COMMANDS]
    jobs += [(name, sizes, partial(time_call, setup, call)) for name, sizes, setup, call in CALLS]
    jobs.append(("serve, watchers", WATCHERS, time_bridge))
    too_slow = []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(options.folder or scratch)
        make_inputs()
        print("| Job | Sizes | CPU seconds | Growth | Peak MB |\n|---|---|---|---|---|")
        for name, (small, large), measure in jobs:
            if options.words and not any(word in name for word in options.words):
                continue
            (took, used), (took_more, used_more) = measure(small), measure(large)
            print(
                f"| {name} | {small:,} / {large:,} | {took:.2f} / {took_more:.2f} | "
                f"{took_more / took:.1f}x | {used:.0f} / {used_more:.0f} |",
                flush=True,
            )
            if took_more > MOST_GROWTH * took:
                too_slow.append(name)
    if too_slow:
        raise SystemExit(f"Over {MOST_GROWTH} times as slow: {'; '.join(too_slow)}")


if __name__ == "__main__":
    main()
