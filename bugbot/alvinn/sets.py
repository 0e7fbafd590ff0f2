"""Step 1: the three sets of road images, from the homework's file or from the simulator."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bugbot.data.mat import POSITIONS, RoadSet, read_set
from bugbot.learn.retina import retina
from bugbot_sim.road_scenes import Kind, road_scenes


@dataclass(frozen=True)
class Sets:
    train: RoadSet
    cv: RoadSet  # never learnt from: it only says when to stop
    two_lane: RoadSet
    path: Path | None = None  # None for the simulator's


def read_sets(path: str | Path) -> Sets:
    return Sets(read_set(path, "train"), read_set(path, "cv"), read_set(path, "two-lane"), Path(path))


def simulated_sets(seed: int = 0) -> Sets:
    """As many images as the homework has: one-lane roads, roads with some forks, and two-lane roads."""
    return Sets(
        _simulated("one-lane", 250, seed), _simulated("forks", 97, seed), _simulated("two-lane", 14, seed)
    )


def _simulated(kind: Kind, count: int, seed: int) -> RoadSet:
    photos, steering = road_scenes(kind, count, seed)
    # The homework's images show a bright road at full contrast, and step 6 draws its road to match.
    # Our road is dark, so we take the negative, and stretch it.
    images = -retina(photos)
    dark, bright = np.quantile(images, [0.05, 0.95], axis=(1, 2), keepdims=True)
    images = np.clip(2 * (images - dark) / (bright - dark) - 1, -1, 1)
    return RoadSet.from_images(images, np.interp(steering, (-1, 1), (1, POSITIONS)))


def repeats(roads: RoadSet) -> int:
    """How many images are exact copies of an earlier one."""
    return len(roads.patterns) - len({pattern.tobytes() for pattern in roads.patterns})
