"""The score that matters for a steering net: clean runs on simulated tracks that it has not seen."""

from dataclasses import replace
from typing import NamedTuple

from bugbot.data.sheet import READING_NAMES
from bugbot.learn.model import BumpModel
from bugbot.progress import OnProgress, Progress
from bugbot.race import Run, race
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World

TRACKS, SECONDS, SPEED = 10, 45, 80
_FAR_ENOUGH = 500 * SECONDS / 60  # cm; less than a race asks, since a rough robot may be a slow one
_FIRST_TRACK = 2_000_000  # far from those that people type, and from those of training


class Trial(NamedTuple):
    tracks: str  # their kind
    worlds: list[World]
    runs: list[Run]

    @property
    def clean(self) -> int:
        """How many runs went far enough, with no touch and no giving up."""
        return sum(map(is_clean, self.runs))


def is_clean(run: Run) -> bool:
    return run.first_contact is None and run.stopped_at is None and run.distance >= _FAR_ENOUGH


def try_out(model: BumpModel, seed: int, on_progress: OnProgress) -> list[Trial]:
    """There are none for a net that did not learn from the robot's own readings."""
    if model.input_names != list(READING_NAMES) or model.low < -1 or model.high > 1:
        return []
    numbers = range(_FIRST_TRACK + seed * TRACKS, _FIRST_TRACK + (seed + 1) * TRACKS)
    cardboard = list(map(cardboard_track, numbers))
    kinds = {
        "smooth": [generate_track(number, hard=bool(number % 2)) for number in numbers],
        "cardboard": cardboard,
        "cardboard, with rough robots": [replace(world, rough=True) for world in cardboard],
    }
    worlds = [world for each in kinds.values() for world in each]
    runs = race(
        model,
        worlds,
        SECONDS,
        SPEED,
        seed,
        path_every=3,
        on_progress=lambda share: on_progress(Progress("Trying it out", share, 1)),
    )
    return [
        Trial(kind, each, runs[TRACKS * place :][:TRACKS]) for place, (kind, each) in enumerate(kinds.items())
    ]
