"""Learning by trial and error: try something a little different, and if it goes well, do more of it.

The member's net stays as it is. A second, tiny net, the nudger, sees what the first sees and thinks, and
adds to its steering and its speed. A third, the critic, guesses how much reward is to come, so that we
can tell "it went well" from "it was going to go well anyway". The method is called actor-critic.

A look is one decision by every robot. After some looks comes a lesson, in which both nets learn. After
some lessons, which make a round, the robots are put down afresh.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from bugbot.learn.net import Array, Net, squared_loss
from bugbot.learn.optimise import Adam, learn_batch
from bugbot.learn.steering import Steering
from bugbot.learn.steering.driver import RangeDriver
from bugbot.pilot import Decision
from bugbot.pilot.fleet import drive_fleet
from bugbot.practice.course import Course
from bugbot.practice.reward import Reward
from bugbot.practice.whitening import Whitening
from bugbot_firmware.dimensions import READINGS
from bugbot_firmware.integer_net import NUDGER_HIDDEN
from bugbot_sim.fleet import Fleet

FRAMES = 3  # each try is held that long, or the motors would hardly feel it
LOOKS_A_LESSON, LESSONS_A_ROUND = 15, 10
WOBBLE = np.array([0.06, 0.05])  # the usual size of a try: in steering, and as a share of the speed
PATIENCE = 0.95  # a reward counts that much less for each look that we wait: the discount
TRUST_IN_LUCK = 0.7  # lambda in GAE: at 0 the critic judges a try, and at 1 the real rewards do
NUDGER_RATE, CRITIC_RATE = 0.001, 0.005

_CRITIC_HIDDEN, _BATCH = 48, 384
_FIRST_WEIGHTS = 0.7  # times the usual size for a new net
_KEPT_AS_TAUGHT = 0.8  # of a steering nudge, at each lesson, where it is better to steer as taught
_MOST_ADVANTAGE = 50  # times the usual, so that one crash cannot undo all that was learnt
_LOOKS_LOST = 60  # by a robot that gives up. It gets the same reward for each of them
_AT_THE_START = 0.25  # the share of the robots that begin each round where a race would


class Look(NamedTuple):
    """One moment of practice, with a row for each robot."""

    thoughts: Array  # what the nudger was given
    nudges: Array  # what it answered
    wobble: Array  # what we added to that, to see what would happen
    truth: Array  # what the critic is given. It may know the track, as it never drives
    reward: Array  # for the step that led here
    stopped: Array


class Explorer(RangeDriver):
    """Drives with a wobble, and notes all that happens."""

    def __init__(
        self, model: Steering, speed: float, reward: Reward, course: Course, rng: np.random.Generator
    ) -> None:
        super().__init__(model, speed)
        self._reward, self._course, self._rng = reward, course, rng

    def start_fleet(self, fleet: Fleet) -> None:
        super().start_fleet(fleet)
        self._course.put_down(self._rng.random(len(fleet.worlds)) > _AT_THE_START, self._rng)
        fleet.halt(np.ones(len(fleet.worlds), bool))
        self._decision = Decision()
        self.looks: list[Look] = []

    def decide(self, frame: Any) -> Decision:
        step = self._course.step(self._decision, frame.stopped, FRAMES)._replace(touching=frame.touched)
        self._decision = super().decide(frame)  # which calls `nudges`, below
        x, thoughts, nudges, wobble = self._tried
        facts = [*self._course.truth(), step.offset, step.room, step.progress, step.steering, step.touching]
        plan = self._decision.steering - wobble[:, 0]
        seen = x[:, :READINGS:2], x[:, -3:]  # half of the readings; the lane's width, speed and rate of turn
        truth = np.column_stack([*facts, plan, *seen])
        self.looks.append(Look(thoughts, nudges, wobble, truth, self._reward(step), frame.stopped))
        return self._decision

    def nudges(self, x: Array) -> Any:
        assert self.model.nudger
        thoughts = self.model.thoughts(x)
        nudges, wobble = self.model.nudger.forward(thoughts)[1], self._rng.normal(size=(len(x), 2)) * WOBBLE
        self._tried = x, thoughts, nudges, wobble
        return (nudges + wobble).T


class Learner:
    """Holds the nudger and the critic. `first` shows it the usual sizes of things."""

    def __init__(self, nudger: Net, first: Look, rng: np.random.Generator) -> None:
        self._rng = rng
        self._thoughts, self._truth = Whitening(first.thoughts), Whitening(first.truth)
        self._usual_reward, self._reward_spread = first.reward.mean(), first.reward.std() or 1.0
        nudger = self._thoughts.for_white_rows(nudger)
        if not nudger.w2.any():  # it is new, and nudges nothing yet
            nudger.w1[:] = _FIRST_WEIGHTS * Net.random(nudger.inputs, nudger.hidden, 2, rng).w1
        self._nudger = Adam(nudger)
        self._critic = Adam(Net.random(first.truth.shape[-1], _CRITIC_HIDDEN, 1, rng), CRITIC_RATE)

    @property
    def nudger(self) -> Net:
        return self._thoughts.for_plain_rows(self._nudger.net)

    def learn(self, looks: Look, rate: float, as_taught: Array) -> None:
        """Each part of `looks` is (looks, robots, ...). The robots in `as_taught` are hardly to be nudged."""
        truth = self._truth(looks.truth)
        reward = (looks.reward - self._usual_reward) / self._reward_spread
        hoped = self._critic.net.forward(truth.reshape(-1, truth.shape[-1]))[1].reshape(reward.shape)
        hoped = np.where(looks.stopped, reward * _LOOKS_LOST, hoped)

        # How much better than hoped did each try turn out? That is its advantage. We work backwards.
        advantage = np.zeros(reward.shape)
        for now in reversed(range(len(reward) - 1)):
            surprise = reward[now + 1] + PATIENCE * hoped[now + 1] - hoped[now]
            advantage[now] = (
                surprise + PATIENCE * TRUST_IN_LUCK * advantage[now + 1] * ~looks.stopped[now + 1]
            )
        useful = ~looks.stopped
        useful[-1] = False  # we do not know yet how those turned out
        if not useful.any():
            return
        advantage = advantage[useful]

        # The critic learns to hope for what really came.
        self._fit(self._critic, truth[useful], (hoped[useful] + advantage)[:, None], passes=4)

        # The nudger moves towards the wobbles that went well, and away from those that went badly.
        # If it said 0.2, and a wobble of +0.05 had an advantage of 2, it is taught 0.3; at -2, 0.1.
        advantage -= advantage.mean()
        advantage = np.clip(advantage / (np.median(abs(advantage)) + 1e-9), -_MOST_ADVANTAGE, _MOST_ADVANTAGE)
        better = looks.nudges[useful] + looks.wobble[useful] * advantage[:, None]
        better[(useful & as_taught)[useful], 0] *= _KEPT_AS_TAUGHT
        self._nudger.rate = NUDGER_RATE * rate
        self._fit(self._nudger, self._thoughts(looks.thoughts[useful]), better, passes=2)

    def _fit(self, adam: Adam, x: Array, wanted: Array, passes: int) -> None:
        for _ in range(passes):
            for some in np.array_split(self._rng.permutation(len(x)), len(x) // _BATCH + 1):
                learn_batch(adam, squared_loss, x[some], wanted[some].astype(np.float32))


def improve(
    model: Steering,
    fleet: Fleet,
    reward: Reward,
    speed: float,
    rounds: int,
    as_taught: Array,
    rng: np.random.Generator,
) -> Iterator[int]:
    """Give `model` a better and better nudger. After each lesson, this tells how many there have been."""
    model.nudger = model.nudger or Net(model.net.inputs + model.net.hidden, NUDGER_HIDDEN, 2)
    looks_a_round = LESSONS_A_ROUND * LOOKS_A_LESSON + 2  # and two more, to see how the last turned out
    explorer, learner, lessons = Explorer(model, speed, reward, Course(fleet), rng), None, 0
    for _ in range(rounds):
        for _ in drive_fleet(fleet, explorer, looks_a_round, lambda: FRAMES):
            if len(explorer.looks) <= LOOKS_A_LESSON:
                continue
            looks = Look(*map(np.array, zip(*explorer.looks, strict=True)))
            del explorer.looks[:-1]
            lessons += 1
            if lessons > 1:  # in the first, the robots' memories are still empty
                learner = learner or Learner(model.nudger, looks, rng)
                # The critic has two lessons to itself. Late on, the nudger's steps shrink so that it settles.
                left = 1 - lessons / (rounds * LESSONS_A_ROUND)
                learner.learn(looks, 0 if lessons <= 3 else min(1, 1.5 * left), as_taught)
                model.nudger = learner.nudger
            yield lessons
