"""Episodes on a fleet: what each robot sees, what it may do, what that earns, and when its episode ends."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike as FilePath
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded
from numpy.typing import ArrayLike

from bugbot.errors import BugBotError, WorldFileError
from bugbot.files import PathLike
from bugbot.learn.net import Array
from bugbot.pilot import Decision
from bugbot.pilot.fleet import Robots
from bugbot.practice.course import Course, check_has_walls
from bugbot.practice.reward import Reward, Step
from bugbot.robot.arguments import number
from bugbot_firmware.dimensions import FRAME_RATE
from bugbot_sim.errors import WorldError
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

MOST_ROBOTS = 10_000


class Task:
    """Takes the options of both environments. Arrays have a row for each robot."""

    def __init__(
        self,
        robots: int,
        /,
        world: PathLike | World | Sequence[PathLike | World] = "track",
        reward: Callable[[Step], Any] | PathLike | None = None,
        rough: bool = False,
        anywhere: bool = False,
        seconds: float = 60,
        speed: float = 100,
        frames: int = 1,
    ) -> None:
        self._count, self.frames = (
            _whole("num_envs", robots, MOST_ROBOTS),
            _whole("frames", frames, FRAME_RATE),
        )
        self._most_steps = round(number("seconds", seconds) * FRAME_RATE / frames)
        if self._most_steps < 1:
            raise BugBotError(f"An episode of {seconds} seconds has no steps. Give it longer, such as 60.")
        worlds = list(map(_load, [world] if isinstance(world, str | FilePath | World) else world))
        check_has_walls(worlds)
        self._worlds = [replace(each, rough=True) for each in worlds] if rough else worlds
        self._reward, self._speed = Reward(reward), number("speed", speed, 0, 100)
        self._anywhere = np.full(robots, bool(anywhere))
        self._fleet: Fleet | None = None

    @property
    def fleet(self) -> Fleet:
        if self._fleet is None:
            raise ResetNeeded("There is no robot yet. Call reset() first.")
        return self._fleet

    @property
    def readings(self) -> Array:
        return self._robots.readings.astype(np.float32)

    def start(self, rng: np.random.Generator) -> None:
        """Draw new robots, and deal the worlds out among them."""
        dealt = np.resize(rng.permutation(len(self._worlds)), self._count)
        self._fleet = Fleet([self._worlds[place] for place in dealt], int(rng.integers(2**63)))
        self._course = Course(self._fleet)
        self._course.put_down(self._anywhere, rng)
        self._robots = Robots(self._fleet)
        self._steps, self._distance = np.zeros(self._count, int), np.zeros(self._count)

    def start_again(self, which: Array, rng: np.random.Generator) -> None:
        """Begin another episode for those robots. The others drive on."""
        if which.any():
            self._course.put_down(self._anywhere, rng, which)
            self._robots.restart(which)
            self._steps, self._distance = self._steps * ~which, self._distance * ~which

    def step(self, actions: ArrayLike) -> tuple[Array, Array, Array, dict[str, Array]]:
        """Gives the rewards, who has crashed or been stopped, whose time is up, and the facts of the step."""
        fleet, (steering, throttle) = self.fleet, self._checked(actions).T
        decision = Decision(steering, self._speed * (throttle + 1) / 2)
        self._robots.move(decision, self.frames)
        stopped = self._robots.stopped
        step = self._course.step(decision, stopped, self.frames)._replace(touching=self._robots.touched)
        self._steps, self._distance = self._steps + 1, self._distance + step.progress * self.frames
        facts = step._asdict() | {"stopped": stopped, "distance": self._distance}
        ended = step.touching | stopped | fleet.fallen
        return self._reward(step), ended, self._steps >= self._most_steps, facts

    def _checked(self, actions: ArrayLike) -> Array:
        rows = np.asarray(actions, float)
        if rows.shape != (self._count, 2) or np.isnan(rows).any():
            raise ValueError(
                f"Each robot's action is [steering, speed]: two numbers from -1 to 1. Got {actions!r:.60}."
            )
        return rows.clip(-1, 1)


def _load(world: PathLike | World) -> World:
    try:
        return world if isinstance(world, World) else load_world(world)
    except WorldError as error:
        raise WorldFileError(str(error)) from None


def _whole(name: str, value: int, most: int) -> int:
    if not (isinstance(value, int | np.integer) and 1 <= value <= most):
        raise BugBotError(f"{name} must be a whole number from 1 to {most:,}, not {value!r}.")
    return int(value)
