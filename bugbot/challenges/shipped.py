"""The challenges that come with bugbot: their tasks, hints and starter code."""

import json
import os
import textwrap
import tomllib
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache
from pathlib import Path

from bugbot.errors import BugBotError
from bugbot.files import free_name, write_whole
from bugbot_firmware.dimensions import READINGS
from bugbot_sim.challenges import challenge_world, sign_samples
from bugbot_sim.errors import WorldError
from bugbot_sim.world_file import load_world

SAMPLES_FILE, _SAMPLES = "signs.csv", 1500


@dataclass(frozen=True)
class Challenge:
    name: str  # its world's too
    title: str
    task: str
    hint: str
    starter: str
    seconds: float
    samples: bool = False  # whether it needs a classifier, and so comes with samples

    @property
    def full_task(self) -> str:
        return textwrap.fill(f"{self.task} Touch nothing. You have {self.seconds:g} seconds.", 72)

    def start(self, folder: Path, prefix: str = "") -> list[Path]:
        """Write the starter under a free name, and any samples that are not there. Gives the new files."""
        program = free_name(folder / f"{prefix}{Path(self.name).stem}.py")
        heading = f'"""{self.title}.\n\n{self.full_task}\n"""\n\nfrom bugbot import *\n\n'
        address = json.dumps(f"sim:{self.name}", ensure_ascii=False)  # which is a Python string too
        write_whole(program, f"{heading}connect({address})\n{self.starter}".encode())
        samples = folder / SAMPLES_FILE
        if not self.samples or os.path.lexists(samples):
            return [program]
        readings, labels = sign_samples(_SAMPLES)
        rows = [[*(f"r{zone}" for zone in range(READINGS)), "label", "take"]]
        # Each is from a place of its own, and so is a take of its own.
        rows += [[*row, labels[take], str(take)] for take, row in enumerate(readings.tolist())]
        write_whole(samples, "".join(",".join(map(str, row)) + "\n" for row in rows).encode())
        return [program, samples]


@cache
def all_challenges() -> dict[str, Challenge]:
    """From the easiest to the hardest."""
    tables = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
    goals = {name: goal for name in tables if (goal := challenge_world(name, 0).goal)}
    return {name: Challenge(name, seconds=goals[name].seconds, **table) for name, table in tables.items()}


def own_challenge(path: Path) -> Challenge | None:
    """What a world file sets, if it has a goal."""
    with suppress(WorldError):
        if goal := load_world(str(path)).goal:
            task, starter = "Drive into the green box, and stop there.", "forward(50, distance=10)\n"
            return Challenge(path.name, "Your club's own", task, "", starter, goal.seconds)
    return None


def find_challenge(name: str) -> Challenge:
    challenges, wanted = all_challenges(), name.lower().removeprefix("sim:")
    if wanted not in challenges:
        guess = "".join(f" Did you mean {near}?" for near in get_close_matches(wanted, challenges, 1))
        raise BugBotError(f"There is no challenge called {name}.{guess} They are: {', '.join(challenges)}.")
    return challenges[wanted]
