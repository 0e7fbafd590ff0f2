"""The figures in docs/methods.md: what `bugbot practice` gains, on tracks that it has not seen.

python benchmarks/practice_figures.py [distance] [left] [cardboard] [--recordings 3] [--net NET.json]

Each part runs alone. The nets come from two-minute recordings of a careful member, unless one is given.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from steering_figures import FIRST_SEED, FIRST_TRACK, ROOT

from bugbot.learn.load import load
from bugbot.race import Run, race
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

sys.path.append(str(ROOT / "tests"))
from members import mean_side, record, rough  # type: ignore[import-not-found]

SECONDS, SPEED = 60, 100


def cpu_seconds(*words: object) -> float:
    """Run a whole `bugbot` command. What it says is shown only if it fails."""
    command, before = [sys.executable, "-m", "bugbot_host", *map(str, words)], os.times()
    if (done := subprocess.run(command, capture_output=True, text=True)).returncode:
        sys.exit(done.stderr)
    after = os.times()
    return after.children_user + after.children_system - before.children_user - before.children_system


def trained_net(folder: Path, seed: int) -> tuple[Path, float]:
    """Also gives the CPU seconds that training took."""
    recording, net = folder / f"drive-{seed}.mcap", folder / f"net-{seed}.json"
    record(recording, seed=seed)
    return net, cpu_seconds("train", "steering", recording, "-o", net, "--seed", seed)


def ordinary_tracks(count: int) -> list[World]:
    return [generate_track(FIRST_TRACK + each) for each in range(count)]


def distance_of(runs: Sequence[Run]) -> float:
    return float(np.mean([run.distance for run in runs]))


def clean_share(runs: Sequence[Run]) -> float:
    return float(np.mean([run.clean for run in runs]))


class Figures:
    """Practises one net in several ways, and races it before and after."""

    def __init__(self, net: Path, seed: int, folder: Path, options: argparse.Namespace) -> None:
        self._net, self._practised = net, folder / "practised.json"
        self._seed, self._options = seed, options

    def distance(self) -> None:
        self._practise("By default")
        numbers = range(FIRST_TRACK, FIRST_TRACK + self._options.tracks)
        ordinary = ordinary_tracks(len(numbers))
        self._compare("ordinary", ordinary)
        self._compare("hard", [generate_track(number, hard=True) for number in numbers])
        self._compare("cardboard", [cardboard_track(number) for number in numbers])
        self._compare("ordinary, rough", rough(ordinary))

    def left(self) -> None:
        self._practise("Keeping 5 cm left", "--reward", ROOT / "examples/reward_keep_left.py")
        worlds = ordinary_tracks(self._options.tracks)
        before, after = (-mean_side(runs, worlds) for runs in self._compare("ordinary", worlds))
        print(f"    cm to the left: {before:.1f} -> {after:.1f}")

    def cardboard(self) -> None:
        for name in (f"cardboard-{FIRST_TRACK + each}" for each in range(self._options.worlds)):
            self._practise(f"On {name}", "--world", name)
            for way, world in (("forwards", load_world(name)), ("backwards", load_world(name).reversed())):
                self._compare(f"rough robots, {way}", rough([world]) * self._options.tracks)

    def _practise(self, title: str, *words: object) -> None:
        rounds = ["--rounds", self._options.rounds] if self._options.rounds else []
        cpu = cpu_seconds("practice", self._net, "-o", self._practised, "--seed", self._seed, *rounds, *words)
        print(f"  {title}: {cpu:.1f} s of CPU", flush=True)

    def _compare(self, title: str, worlds: list[World]) -> tuple[list[Run], list[Run]]:
        # Practice draws its own robots from its seed and the next, so these are others.
        before, after = (
            race(load(net), worlds, SECONDS, SPEED, self._seed + FIRST_TRACK)
            for net in (self._net, self._practised)
        )
        was, now = distance_of(before), distance_of(after)
        print(
            f"    {title}: {was:.0f} -> {now:.0f} cm ({now / was - 1:+.1%}), "
            f"{clean_share(before):.0%} -> {clean_share(after):.0%} of {len(after)} runs clean",
            flush=True,
        )
        return before, after


PARTS = {part.__name__: part for part in (Figures.distance, Figures.left, Figures.cardboard)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(PARTS)}")
    parser.add_argument("--net", type=Path, help="start from this net, and train none")
    parser.add_argument("--recordings", type=int, default=3, help="each has a seed of its own")
    parser.add_argument("--tracks", type=int, default=100, help="runs for each figure")
    parser.add_argument("--worlds", type=int, default=4, help="cardboard worlds, practised on one at a time")
    parser.add_argument("--rounds", type=int, help="of practice, in place of its default")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part called {unknown.pop()}")
    with tempfile.TemporaryDirectory() as temporary:
        for seed in range(FIRST_SEED, FIRST_SEED + options.recordings):
            net, cpu = (options.net, None) if options.net else trained_net(Path(temporary), seed)
            print(f"Seed {seed}" + (f": training took {cpu:.1f} s of CPU" if cpu else ""), flush=True)
            for name in options.parts or PARTS:
                PARTS[name](Figures(net, seed, Path(temporary), options))


if __name__ == "__main__":
    main()
