"""Training plus practice, beside the CPU time that Stable-Baselines3's PPO needs to go as far.

pip install ".[bench]"
python benchmarks/practice_vs_ppo.py [--envs 16] [--seed 100]

PPO has its defaults, one thread and our vectorised environment. It gets the help that our nets get: the
logarithms of the readings, normalised; each try held for three frames; and starts all round the tracks.
Its clock leaves out imports and the races that check it. Ours is that of the two whole commands, and leaves
out the member's two minutes of driving, which PPO does not need.
"""

import argparse
import tempfile
import time
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
import torch
from practice_figures import (
    SECONDS,
    SPEED,
    clean_share,
    cpu_seconds,
    distance_of,
    ordinary_tracks,
    trained_net,
)
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from steering_figures import FIRST_SEED

from bugbot.learn.load import load
from bugbot.pilot import Decision, Driver
from bugbot.practice.policy_gradient import FRAMES
from bugbot.race import race
from bugbot_firmware.dimensions import NO_RETURN
from bugbot_sim.fleet import Fleet
from bugbot_sim.tracks import generate_track

CLEAN, MOST_TIMES = 0.95, 10
TRAINING_TRACKS = 128  # as many as practice has


class ForStableBaselines(VecEnv):  # type: ignore[misc]
    """Stable-Baselines3 has a vector interface of its own, which differs from Gymnasium's."""

    def __init__(self, fleet: gymnasium.vector.VectorEnv) -> None:
        self._fleet = fleet
        logarithms = gymnasium.spaces.Box(0, np.log1p(NO_RETURN), fleet.single_observation_space.shape)
        super().__init__(fleet.num_envs, logarithms, fleet.single_action_space)

    def reset(self) -> Any:
        readings, _ = self._fleet.reset(seed=self._seeds[0])
        self._reset_seeds()
        return np.log1p(readings)

    def step_async(self, actions: Any) -> None:
        self._actions = actions

    def step_wait(self) -> Any:
        readings, rewards, terminated, truncated, info = self._fleet.step(self._actions)
        infos: list[dict[str, Any]] = [{} for _ in readings]
        for robot in np.flatnonzero(terminated | truncated):
            infos[robot]["terminal_observation"] = np.log1p(info["final_obs"][robot])
            infos[robot]["TimeLimit.truncated"] = not terminated[robot]
        return np.log1p(readings), rewards, terminated | truncated, infos

    def close(self) -> None:
        self._fleet.close()

    def get_attr(self, attr_name: str, indices: Any = None) -> list[Any]:
        return [getattr(self._fleet, attr_name) for _ in self._get_indices(indices)]

    def env_is_wrapped(self, wrapper_class: Any, indices: Any = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def set_attr(self, *_: Any, **__: Any) -> None:
        raise NotImplementedError("The robots of a fleet are not separate environments.")

    env_method = set_attr


class PolicyDriver(Driver):
    """PPO's policy with no wobble, so that `race` can score it as it scores our net."""

    def __init__(self, ppo: Any, env: Any) -> None:
        super().__init__(SPEED)
        self._ppo, self._env = ppo, env

    def start_fleet(self, fleet: Fleet) -> None:
        """It has no memory to empty."""

    def decide(self, frame: Any) -> Decision:
        seen = self._env.normalize_obs(np.log1p(frame.readings))
        steering, throttle = self._ppo.predict(seen, deterministic=True)[0].astype(float).T
        return Decision(steering, self.speed * (throttle + 1) / 2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--envs", type=int, default=16, help="robots in PPO's fleet")
    parser.add_argument("--seed", type=int, default=FIRST_SEED)
    parser.add_argument("--tracks", type=int, default=100, help="unseen ones, for the races")
    options = parser.parse_args()
    unseen = ordinary_tracks(options.tracks)

    def score(name: str, driver: Any) -> tuple[float, float]:
        runs = race(driver, unseen, SECONDS, SPEED)
        print(f"{name}: {distance_of(runs):.0f} cm, {clean_share(runs):.0%} clean", flush=True)
        return distance_of(runs), clean_share(runs)

    with tempfile.TemporaryDirectory() as temporary:
        net, ours = trained_net(Path(temporary), options.seed)
        score(f"Training, {ours:.0f} s", load(net))
        practised = Path(temporary, "practised.json")
        ours += cpu_seconds("practice", net, "-o", practised, "--seed", options.seed)
        target, clean = score(f"Training plus practice, {ours:.0f} s", load(practised))
    if clean < CLEAN:
        print(f"Our own net is under {CLEAN:.0%} clean, so it sets PPO too hard a target.")

    torch.set_num_threads(1)
    began, worlds = time.process_time(), [generate_track(number) for number in range(TRAINING_TRACKS)]
    settings: dict[str, Any] = {"anywhere": True, "frames": FRAMES, "autoreset_mode": "SameStep"}
    fleet = gymnasium.make_vec("bugbot.gym:BugBotTrack-v0", options.envs, world=worlds, **settings)
    env, theirs = VecNormalize(ForStableBaselines(fleet)), 0.0
    ppo = PPO("MlpPolicy", env, seed=options.seed, device="cpu")
    while theirs < MOST_TIMES * ours:
        ppo.set_env(env)  # which resets it, so that each rollout has other tracks and other robots
        ppo.learn(ppo.n_steps * options.envs, reset_num_timesteps=False)
        theirs += time.process_time() - began
        distance, clean = score(f"PPO, {theirs:.0f} s, {ppo.num_timesteps:,} steps", PolicyDriver(ppo, env))
        if distance >= target and clean >= CLEAN:
            print(f"PPO went as far in {theirs / ours:.1f} times our CPU time.")
            return
        began = time.process_time()
    print(f"PPO had not gone as far in {theirs / ours:.1f} times our CPU time.")


if __name__ == "__main__":
    main()
