"""Trying a net with no wobble, to see how it does by its reward."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from bugbot.learn.steering import Steering
from bugbot.learn.steering.driver import RangeDriver
from bugbot.pilot import Decision
from bugbot.practice.course import Course
from bugbot.practice.reward import Reward
from bugbot.progress import OnProgress
from bugbot.race import Run, race
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

_PATH_EVERY = 3  # frames


class Trial(NamedTuple):
    """Runs on one kind of track."""

    tracks: str
    worlds: Sequence[World]
    runs: list[Run]
    reward: float  # the mean for a frame
    side: float  # mean cm to the right of the middle

    @property
    def title(self) -> str:
        """Such as "ordinary tracks with rough robots"."""
        kind, _, robots = self.tracks.partition(", ")
        return (kind if kind.endswith("worlds") else f"{kind} tracks") + (robots and f" with {robots}")

    @property
    def distance(self) -> float:
        return float(np.mean([run.distance for run in self.runs]))

    @property
    def clean(self) -> int:
        return sum(run.clean for run in self.runs)

    def summary(self) -> dict[str, Any]:
        figures = {name: round(getattr(self, name), 3) for name in ("reward", "distance", "side", "clean")}
        return {"tracks": self.tracks, "runs": len(self.runs), **figures}


class _Rewarded(RangeDriver):
    def __init__(self, model: Steering, speed: float, reward: Reward) -> None:
        super().__init__(model, speed)
        self._reward = reward
        self.notes: list[Any] = []  # each frame's rewards and offsets

    def start_fleet(self, fleet: Fleet) -> None:
        super().start_fleet(fleet)
        self._course, self._decision = Course(fleet), Decision()

    def decide(self, frame: Any) -> Decision:
        step = self._course.step(self._decision, frame.stopped)
        self.notes.append((self._reward(step), step.offset))
        self._decision = super().decide(frame)
        return self._decision


def try_net(
    model: Steering,
    kinds: Mapping[str, Sequence[World]],
    reward: Reward,
    seconds: float,
    speed: float,
    seed: int,
    on_progress: OnProgress,
) -> list[Trial]:
    """A trial for each kind of track. All run as one fleet."""
    driver, worlds = _Rewarded(model, speed, reward), [world for each in kinds.values() for world in each]
    assert len(worlds) <= driver.fleet_size
    runs = race(driver, worlds, seconds, speed, seed, path_every=_PATH_EVERY, on_progress=on_progress)
    means, trials, first = np.mean(driver.notes, axis=0), [], 0
    for kind, each in kinds.items():
        own, first = slice(first, first + len(each)), first + len(each)
        trials.append(Trial(kind, each, runs[own], *means[:, own].mean(axis=1).tolist()))
    return trials


def mean_reward(trials: Sequence[Trial]) -> float:
    return float(np.average([each.reward for each in trials], weights=[len(each.runs) for each in trials]))
