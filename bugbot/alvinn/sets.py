"""Step 1: the three sets of road images, from the homework's file or from the simulator."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from bugbot.data.mat import DIRECTIONS, RoadSet, read_set
from bugbot.learn.retina import retina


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
    from bugbot_sim.road_scenes import road_scenes

    sets = []
    for number, (kind, count) in enumerate([("one-lane", 250), ("forks", 97), ("two-lane", 14)]):
        photos, steering = road_scenes(kind, count, 3 * seed + number)
        positions = np.interp(steering, (-1, 1), (1, DIRECTIONS))
        sets.append(RoadSet.from_images(retina(photos), positions))
    train, cv, two_lane = sets
    return Sets(train, cv, two_lane)


def repeats(roads: RoadSet) -> int:
    """How many images are exact copies of an earlier one."""
    return len(roads.patterns) - len({pattern.tobytes() for pattern in roads.patterns})
