"""A whole practice: the tracks, checks along the way, and before and after. The work of `bugbot practice`."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice
from typing import Any

import numpy as np

from bugbot.errors import BugBotError, MemberFileError, ModelError
from bugbot.files import PathLike
from bugbot.league import choose_worlds
from bugbot.learn.history import History, changed_by
from bugbot.learn.model import Model
from bugbot.learn.steering import Steering
from bugbot.learn.steering.memory_model import MemorySteering
from bugbot.pilot.line import has_corners
from bugbot.practice.corners import learn_corners
from bugbot.practice.course import check_has_walls
from bugbot.practice.policy_gradient import LESSONS_A_ROUND, improve
from bugbot.practice.reward import Reward, Step
from bugbot.practice.trial import Trial, mean_reward, try_net
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.race.runs import tracks_of
from bugbot.robot.arguments import number
from bugbot_sim.cardboard import cardboard_track
from bugbot_sim.fleet import Fleet
from bugbot_sim.tracks import generate_track
from bugbot_sim.world import World

ROUNDS, MOST_ROUNDS = 12, 1000
MOST_WORLDS = 20
SECONDS, CHECK_SECONDS = 60, 30  # of each run: before and after; and in a check

_ROBOTS, _ROBOTS_A_TRACK = 512, 4
_TRIED = 60  # robots in a check
_CHECK_EVERY = 2  # rounds
_FIRST_TRACK = 2**42  # far from the numbers that people drive, race or train on
_ROUGH = ", rough robots"
_OWN = "your worlds"
# Mostly ordinary tracks, with enough of the others that the net does not forget how to drive those.
_MIX = {"ordinary": 0.66, "hard": 0.12, "cardboard": 0.12, "ordinary" + _ROUGH: 0.1}
_OWN_MIX = {_OWN: 0.25, _OWN + _ROUGH: 0.75}
_OWN_SHARE = 0.75  # of the robots practise on a member's own worlds, if there are any


@dataclass(frozen=True)
class Check:
    """How the net was doing after that many rounds."""

    rounds: int
    trials: list[Trial]
    model: Steering
    changed: bool  # since it was given to us; learning the corners does that before the first round
    is_best: bool = True  # so far

    @property
    def reward(self) -> float:
        return mean_reward(self.trials)

    @property
    def clean(self) -> int:
        return sum(trial.clean for trial in self.trials)


class RewardError(MemberFileError):
    """A member's reward failed part-way. `best` is the best check before that, if practice had helped."""

    def __init__(self, mistake: MemberFileError, checks: list[Check]) -> None:
        super().__init__(str(mistake))
        self.best = next((check for check in reversed(checks) if check.is_best and check.changed), None)


@dataclass(frozen=True)
class PracticeResult:
    model: Steering  # the one that was given, if practice did not help
    before: list[Trial]  # both are empty if Ctrl-C cut these last runs short
    after: list[Trial]
    improved: bool
    rounds: int  # that were finished
    interrupted: bool

    @property
    def why_unchanged(self) -> str:
        if self.interrupted:
            return "Practice was stopped before it had helped."
        return (
            "Practice found no way to earn more. Try more rounds, or check that the reward changes with how "
            "the robot drives."
        )

    def summary(self) -> dict[str, Any]:
        return {
            **{name: getattr(self, name) for name in ("improved", "rounds", "interrupted")},
            "before": [trial.summary() for trial in self.before],
            "after": [trial.summary() for trial in self.after],
        }


def practise(
    model: Model,
    reward: Callable[[Step], Any] | PathLike | None = None,
    worlds: Sequence[PathLike] = (),
    speed: float = 100,
    seed: int = 0,
    rounds: int = ROUNDS,
    *,
    on_progress: OnProgress = unwatched,
    on_check: Callable[[Check], object] = lambda check: None,
) -> PracticeResult:
    """Improve a copy of a steering net. `reward` is a function, or a file with a `reward(step)`.

    A KeyboardInterrupt, from the keys or from `on_progress`, ends it early with the best net so far.
    If a reward's file fails once practice has begun, the RewardError holds that net.
    """
    start, speed, own = _steering(model), number("speed", speed, 0, 100), _own_worlds(worlds)
    if not (isinstance(rounds, int) and 1 <= rounds <= MOST_ROUNDS):
        raise BugBotError(f"Practice takes from 1 to {MOST_ROUNDS:,} rounds, not {rounds!r}.")
    rewards, rng, lessons = Reward(reward), np.random.default_rng(seed), 0
    mix, total = _OWN_MIX if own else _MIX, rounds * LESSONS_A_ROUND
    tried = _TRIED * (2 if own else 1)  # one track's rare mishaps take more runs to count
    for_checks = _choose(mix, tried, own, rng)
    unseen = _choose(mix, tried, own, rng) | _choose(_MIX if own else {}, _TRIED, own, rng)
    checks: list[Check] = []
    # On a club's own track, what the default reward stands for is getting round. Speed comes second.
    clean_first = bool(own) and reward is None

    def merit(check: Check) -> tuple[int, float]:
        return check.clean * clean_first, check.reward

    def tell(doing: str) -> OnProgress:
        return lambda _: on_progress(Progress(doing, lessons, total))

    def check(net: Steering) -> None:
        trials = try_net(net, for_checks, rewards, CHECK_SECONDS, speed, seed, tell("Practising"))
        new = Check(lessons // LESSONS_A_ROUND, trials, copy.copy(net), bool(checks))
        checks.append(replace(new, is_best=all(merit(new) > merit(each) for each in checks)))
        on_check(checks[-1])

    cornered = [world for world in own if world.track and has_corners(world.track)]
    check(start)  # a mistake in the reward shows here, before the wait
    learning, interrupted = copy.copy(start), False
    learning.history = changed_by("practice", start.history)
    try:
        # A nudger that it has already would not fit a net that had changed.
        if cornered and isinstance(learning, MemorySteering) and not learning.nudger:
            learning = learn_corners(
                learning, cornered, rng, lambda: on_progress(Progress("Learning the corners", 0, 1))
            )
            check(learning)
        fleet = _fleet(own, rng)
        # A net that cuts square corners can no longer see which way the next one turns, and it finds that out
        # too late to learn from it. So unless a member's reward says otherwise, it steers as taught there.
        as_taught = np.array([reward is None and has_corners(track) for track in tracks_of(fleet.worlds)])
        for lessons in improve(learning, fleet, rewards, speed, rounds, as_taught, rng):
            on_progress(Progress("Practising", lessons, total))
            if lessons % (_CHECK_EVERY * LESSONS_A_ROUND) == 0 or lessons == total:
                check(learning)
    except KeyboardInterrupt:
        interrupted = True
    except MemberFileError as mistake:
        raise RewardError(mistake, checks) from mistake

    best = max(checks, key=merit).model
    is_new = best is not checks[0].model
    try:
        before = after = try_net(start, unseen, rewards, SECONDS, speed, seed + 1, tell("Trying it out"))
        if is_new:
            after = try_net(best, unseen, rewards, SECONDS, speed, seed + 1, tell("Trying it out"))
    except KeyboardInterrupt:  # the checks are then all that we have to go by
        return PracticeResult(best if is_new else start, [], [], is_new, lessons // LESSONS_A_ROUND, True)
    except MemberFileError as mistake:
        raise RewardError(mistake, checks) from mistake
    improved = mean_reward(after[: len(mix)]) > mean_reward(before[: len(mix)])
    if improved:
        best.history = _with_scores(changed_by("practice", start.history), before, after)
    best, after = (best, after) if improved else (start, before)
    return PracticeResult(best, before, after, improved, lessons // LESSONS_A_ROUND, interrupted)


def _with_scores(history: History, before: list[Trial], after: list[Trial]) -> History:
    """So that the net's file tells what practice did, wherever it goes."""
    notes = [
        f"Practice, on {new.title}: from {old.distance:,.0f} to {new.distance:,.0f} cm a minute, "
        f"and from {old.clean} to {new.clean} clean runs of {len(new.runs)}."
        for old, new in zip(before, after, strict=True)
    ]
    return replace(history, trials={each.tracks: each.clean / len(each.runs) for each in after}, notes=notes)


def _steering(model: Model) -> Steering:
    if not isinstance(model, Steering):
        raise ModelError(
            "Only a steering net for the 16 readings can practise. Train one on a recorded drive."
        )
    model.check_fits_robot()
    return model


def _own_worlds(names: Sequence[PathLike]) -> list[World]:
    """Each both ways round, as in a race."""
    if len(names) > MOST_WORLDS:
        raise BugBotError(f"Practice takes up to {MOST_WORLDS} worlds, not {len(names)}.")
    if not names:
        return []
    worlds = choose_worlds(own=list(map(str, names)))
    check_has_walls(worlds)
    return worlds


def _fleet(own: list[World], rng: np.random.Generator) -> Fleet:
    tracks, share = _ROBOTS // _ROBOTS_A_TRACK, _OWN_SHARE if own else 0
    kinds = _choose(_MIX, tracks * (1 - share), own, rng) | _choose(_OWN_MIX, tracks * share, own, rng)
    return Fleet(
        [world for each in kinds.values() for world in each] * _ROBOTS_A_TRACK, int(rng.integers(2**32))
    )


def _choose(
    mix: dict[str, float], count: float, own: list[World], rng: np.random.Generator
) -> dict[str, list[World]]:
    """About `count` worlds, by kind. Those that are generated are new ones."""
    kinds = {}
    for kind, share in mix.items():
        numbers = (_FIRST_TRACK + rng.integers(2**40, size=round(count * share))).tolist()
        if kind.startswith(_OWN):
            worlds = list(islice(cycle(own[place] for place in rng.permutation(len(own))), len(numbers)))
        else:
            worlds = [
                cardboard_track(each) if kind == "cardboard" else generate_track(each, kind == "hard")
                for each in numbers
            ]
        rough = {world: replace(world, rough=True) for world in worlds if kind.endswith(_ROUGH)}
        kinds[kind] = [rough.get(world, world) for world in worlds]
    return kinds
