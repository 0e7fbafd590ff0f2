"""The whole job on the simulator. Each step does just what the command that it shows would do."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bugbot import pilot
from bugbot.data.samples import SampleWriter
from bugbot.data.table import read_table
from bugbot.errors import BugBotError
from bugbot.files import check_output, free_name
from bugbot.learn.classifier_training import ClassifierResult, train_classifier
from bugbot.learn.net import Array
from bugbot.learn.steering_trainer import SteeringResult, train_steering
from bugbot.pilot.teachers import Teacher
from bugbot.progress import OnProgress, Progress
from bugbot.robot.collecting import collect_auto
from bugbot.robot.connect import connect
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

FILES = ("samples.csv", "classifier.json", "drive.mcap", "steering.json", "trace.csv", "report.html")
_SAMPLES = 1200
_SPEED = 80
_RECORD_SECONDS = 120
_DRIVE_SECONDS = 100  # enough for a lap of the longest track


@dataclass(frozen=True)
class Lap:
    """The net's drive, as the simulator's trace tells it."""

    world: World
    path: Array
    touching: Array
    contacts: int
    distance: float
    laps: float
    offset: float

    @classmethod
    def from_trace(cls, world: World, trace: Path) -> "Lap":
        rows = np.genfromtxt(trace, delimiter=",", names=True, encoding="utf-8")
        x, y, track = rows["x"], rows["y"], world.track
        assert track
        contacts = int(np.sum(np.diff(rows["touching"], prepend=0) > 0))
        distance, offset = track.progress(x, y), float(np.abs(track.locate(x, y)[1]).mean())
        path = np.column_stack([x, y])
        return cls(world, path, rows["touching"] > 0, contacts, distance, distance / track.length, offset)


@dataclass(frozen=True)
class Demo:
    commands: list[str]
    classifier: ClassifierResult
    steering: SteeringResult
    lap: Lap


@contextmanager
def own_folder(wanted: Path | None) -> Iterator[Path]:
    """The folder that was asked for, if none of our files would land on the user's; else a new one."""
    wanted = wanted or free_name(Path("demo"), number_first=True)
    wanted.mkdir(parents=True, exist_ok=True)
    for name in FILES:
        check_output(wanted / name, "the demo")
    try:
        yield wanted
    except (OSError, BugBotError):  # such as a full disk; half a demo would only block the next try
        for name in FILES:
            (wanted / name).unlink(missing_ok=True)
        raise


def run(folder: Path, seed: int, say: Callable[[str], None], show: OnProgress) -> Demo:
    """`say` is told each step and its result, and `show` how far that step has got."""
    samples, classifier_file, recording, steering_file, trace, _ = (folder / name for name in FILES)
    commands: list[str] = []

    def step(title: str, command: str) -> None:
        commands.append(f"bugbot {command} --seed {seed}")
        say(f"\n{len(commands)}. {title}\n   $ {commands[-1]}")
        show(Progress(title, 0, 1))

    step("Collect labelled samples", f"collect {samples.name} --auto {_SAMPLES} --robot sim:lesson")
    with connect("sim:lesson", seed) as robot, SampleWriter(samples, robot.source) as writer:
        counts = collect_auto(robot, writer, _SAMPLES, seed, show)
    say("   " + ", ".join(f"{count} {label}" for label, count in counts.items()))

    step("Train a classifier", f"train classifier {samples.name} -o {classifier_file.name}")
    classifier = train_classifier(read_table(samples), show, seed=seed)
    classifier.model.save(classifier_file)
    assert classifier.held_out
    say(f"   right {classifier.held_out.accuracy:.1%} of the time, in places that it had not seen")

    driving = f"--robot sim:track --seconds {_RECORD_SECONDS} --speed {_SPEED}"
    step("Record a drive", f"record {recording.name} --driver teacher {driving}")
    with connect("sim:track", seed) as robot, robot.open_recording(recording) as recorder:
        pilot.drive(robot, Teacher(_SPEED), _RECORD_SECONDS, on_frame=lambda frame, _: recorder.add(frame))
    say(f"   {recorder.frames} frames")

    step("Train a steering net", f"train steering {recording.name} -o {steering_file.name}")
    steering = train_steering([recording], seed=seed, on_progress=show)
    steering.model.save(steering_file)
    clean, runs = sum(each.clean for each in steering.trials), sum(len(each.runs) for each in steering.trials)
    say(f"   {clean} of {runs} trial runs were clean")

    track = f"cardboard-{seed}"
    driving = f"--robot sim:{track} --seconds {_DRIVE_SECONDS} --speed {_SPEED} --trace {trace.name}"
    step("Let it drive a cardboard track that it has never seen", f"drive {steering_file.name} {driving}")
    with connect(f"sim:{track}", seed) as robot:
        pilot.drive(robot, steering.model, _DRIVE_SECONDS, _SPEED, trace=trace)
    lap = Lap.from_trace(load_world(track), trace)
    say(f"   {lap.laps:.1f} laps, {lap.contacts} walls touched, {lap.offset:.1f} cm off the middle")
    return Demo(commands, classifier, steering, lap)
