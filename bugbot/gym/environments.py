"""The task in Gymnasium's two shapes: for one robot, and for a fleet."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bugbot.errors import BugBotError
from bugbot.gym.task import Task
from bugbot.learn.net import Array
from bugbot_firmware.dimensions import FRAME_RATE, NO_RETURN, READINGS

Info = dict[str, Any]

_METADATA: Info = {"render_modes": ["rgb_array"], "render_fps": FRAME_RATE}


class TrackEnv(gymnasium.Env[Array, Array]):
    """One robot, drawn afresh for each episode. `options` are those of `Task`."""

    metadata = _METADATA

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._task, self.render_mode = Task(1, **options), render_mode
        self.metadata = _metadata(self._task, render_mode)
        self.observation_space, self.action_space = _spaces()

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        super().reset(seed=seed)
        self._task.start(self.np_random)
        return self._task.readings[0], {}

    def step(self, action: Array) -> tuple[Array, float, bool, bool, Info]:
        reward, terminated, truncated, facts = self._task.step([action])
        info = {name: values.item() for name, values in facts.items()}
        return self._task.readings[0], reward.item(), terminated.item(), truncated.item(), info

    def render(self) -> Any:
        """What the robot's camera sees."""
        return self._task.fleet.image(0) if self.render_mode else None


class TrackVectorEnv(VectorEnv[Array, Array, Array]):
    """Many robots, stepped together. Each keeps its world and its quirks until the next `reset()`."""

    metadata = _METADATA

    def __init__(
        self,
        num_envs: int = 1,
        render_mode: str | None = None,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        self._task, self.num_envs, self.render_mode = Task(num_envs, **options), num_envs, render_mode
        self.autoreset_mode = AutoresetMode(autoreset_mode)
        if self.autoreset_mode is AutoresetMode.DISABLED:
            raise BugBotError('A fleet always resets itself. Use autoreset_mode="NextStep" or "SameStep".')
        self.metadata = _metadata(self._task, render_mode) | {"autoreset_mode": self.autoreset_mode}
        self.single_observation_space, self.single_action_space = _spaces()
        self.observation_space, self.action_space = (batch_space(each, num_envs) for each in _spaces())

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Array, Info]:
        if options and "reset_mask" in options:
            raise BugBotError(
                "reset() is for the whole fleet, as each robot resets itself. Give no reset_mask."
            )
        super().reset(seed=seed)
        self._task.start(self.np_random)
        self._ended = np.zeros(self.num_envs, bool)
        return self._task.readings, {}

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, Info]:
        rewards, terminated, truncated, facts = self._task.step(actions)
        if self.autoreset_mode is AutoresetMode.NEXT_STEP:
            # Those that ended in the last step spend this one on their reset, and it counts for nothing.
            resetting, driving = self._ended, ~self._ended
            rewards, terminated, truncated = (
                np.where(driving, rewards, 0),
                terminated & driving,
                truncated & driving,
            )
            self._ended, info = terminated | truncated, _masked(facts, driving)
        else:
            resetting = terminated | truncated
            info = _masked(facts, ~resetting)
            if resetting.any():
                last = np.fromiter(self._task.readings, object)
                info |= _masked({"final_obs": last}, resetting)
                info |= {"final_info": _masked(facts, resetting), "_final_info": resetting.copy()}
        self._task.start_again(resetting, self.np_random)
        return self._task.readings, rewards, terminated, truncated, info

    def render(self) -> Any:
        """What each robot's camera sees."""
        return tuple(map(self._task.fleet.image, range(self.num_envs))) if self.render_mode else None


def _spaces() -> tuple[Box, Box]:
    """The readings, in cm; and steering and speed, both from -1 to 1, as most algorithms expect."""
    return Box(0, NO_RETURN, (READINGS,), np.float32), Box(-1, 1, (2,), np.float32)


def _metadata(task: Task, render_mode: str | None) -> Info:
    if render_mode not in (None, *_METADATA["render_modes"]):
        raise BugBotError(f'There is no render_mode {render_mode!r}. Use "rgb_array", or leave it out.')
    return _METADATA | {"render_fps": FRAME_RATE / task.frames}


def _masked(facts: dict[str, Array], which: Array) -> Info:
    """Gymnasium's layout: beside each array, `_name` says which robots it speaks for."""
    info = {}
    for name, values in facts.items():
        blank: Any = None if values.dtype == object else np.zeros_like(values)
        info[name], info["_" + name] = np.where(which, values, blank), which.copy()
    return info
