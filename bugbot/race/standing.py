"""One entrant's results over many tracks, and how it compares with another's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from bugbot.race.runs import OUTCOMES, Run, tracks_of
from bugbot_sim.world import World

RANKING = "Most clean runs wins. Then the greatest distance, to the nearest cm. Then the least offset."


@dataclass(frozen=True)
class Standing:
    name: str
    runs: list[Run]
    worlds: Sequence[World]  # one for each run, as this entrant met it: painted, for a camera net
    error: str | None = None  # why it could not run

    @classmethod
    def failed(cls, name: str, worlds: Sequence[World], error: Exception) -> "Standing":
        return cls(name, list(map(Run.failed, worlds)), worlds, str(error))

    def count(self, outcome: str) -> int:
        """How many runs ended in that one of OUTCOMES. The counts add up to all of the runs."""
        return sum(run.outcome == outcome for run in self.runs)

    @property
    def clean(self) -> int:
        return self.count("clean")

    @property
    def crashed(self) -> int:
        return self.count("crashed")

    @property
    def stopped(self) -> int:
        return self.count("stopped")

    @property
    def distance(self) -> float:
        return fmean(run.distance for run in self.runs)

    @property
    def offset(self) -> float:
        return fmean(run.offset for run in self.runs)

    @property
    def lap_time(self) -> float | None:
        """Seconds for a lap of the tracks' mean length, at the pace of the laps that it finished.

        A plain mean would flatter a slow driver, who finishes only the short laps.
        """
        lengths = [track.length for track in tracks_of(self.worlds)]
        laps = [(run.lap_time, cm) for run, cm in zip(self.runs, lengths, strict=True) if run.lap_time]
        return fmean(lengths) * sum(time for time, _ in laps) / sum(cm for _, cm in laps) if laps else None

    @property
    def rank(self) -> tuple[bool, int, int, float]:
        """The least is the best: see RANKING. Those that could not run come last."""
        return bool(self.error), -self.clean, -round(self.distance), self.offset

    @property
    def worst(self) -> int:
        """Which of its runs had the worst outcome, and of those the least distance."""
        badness = [(OUTCOMES.index(run.outcome), -run.distance) for run in self.runs]
        return badness.index(max(badness))

    @property
    def never_moved(self) -> bool:
        """Whether it gave up at the first frame of every run, as a function with no `return` does."""
        return all(run.stopped_at == 1 for run in self.runs)

    def surely_beats(self, other: "Standing") -> bool:
        """Whether its lead, in clean runs or in distance, is more than luck would give on these tracks."""
        pairs = list(zip(self.runs, other.runs, strict=True))
        cleaner = [ours.clean - theirs.clean for ours, theirs in pairs]
        further = [ours.distance - theirs.distance for ours, theirs in pairs]
        return _surely_positive(cleaner) or (round(fmean(further)) > 0 and _surely_positive(further))

    def summary(self) -> dict[str, Any]:
        return {
            "name": self.name,
            **{outcome: self.count(outcome) for outcome in OUTCOMES},
            **{figure: getattr(self, figure) for figure in ("distance", "offset", "lap_time", "error")},
            "not_clean": [
                each.name for each, run in zip(self.worlds, self.runs, strict=True) if not run.clean
            ],
        }


def _surely_positive(gaps: Sequence[float]) -> bool:
    """Student's t-test: whether the 95% confidence interval of their mean lies above zero."""
    if (freedom := len(gaps) - 1) < 1:
        return False
    t = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78}.get(freedom, 1.96 + 2.4 / freedom + 3 / freedom**2)
    return fmean(gaps) > t * stdev(gaps) / math.sqrt(len(gaps))
