"""The Gymnasium environment, held to Gymnasium's own checks and to a race."""

import importlib
import sys
from dataclasses import replace

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from bugbot import BugBotError
from bugbot.pilot import Decision, Driver
from bugbot.race import race
from bugbot_sim.world import Box
from bugbot_sim.world_file import load_world, world_to_toml
from members import blocked

pytestmark = pytest.mark.filterwarnings("error")

NAME = "bugbot.gym:BugBotTrack-v0"
EXACT = replace(load_world("track"), noise=False)
X, Y, _ = EXACT.start
KERB = Box((X - 12, X + 12), (Y + 12, Y + 13), height=0.5)  # too low for the guard to see
STILL, INTO_THE_WALL = [0, -1], [0.4, 1]


def follow(readings):
    """Steering, and 80% of the speed."""
    near = readings.clip(0, 40)
    left, right = near[..., :2].sum(axis=-1), near[..., 6:8].sum(axis=-1)
    steering = 4 * (right - left) / (right + left)
    return np.stack([steering.clip(-1, 1), np.full_like(steering, 0.6)], axis=-1)


def episode(env, policy):
    """Each step's five answers, until the end."""
    steps = [env.step(policy(env.reset(seed=0)[0]))]
    while not any(steps[-1][2:4]):
        steps.append(env.step(policy(steps[-1][0])))
    return steps


@pytest.mark.parametrize(
    "options", [{"world": "track"}, {"world": ["hard-1", "cardboard"], "rough": True, "anywhere": True}]
)
def test_it_passes_gymnasiums_checks(options):
    check_env(gymnasium.make(NAME, **options).unwrapped)


def test_an_episode_goes_as_far_as_the_same_driver_does_in_a_race():
    class Follower(Driver):
        def start_fleet(self, fleet):
            pass

        def decide(self, frame):
            return Decision(follow(frame.readings)[:, 0], np.array([80.0]))

    (run,) = race(Follower(80), [EXACT], 10)
    steps = episode(gymnasium.make(NAME, world=EXACT, seconds=10, reward=lambda step: step.progress), follow)
    assert run.clean and len(steps) == 150 and steps[-1][2:4] == (False, True)
    assert sum(step[1] for step in steps) == pytest.approx(steps[-1][4]["distance"])
    assert steps[-1][4]["distance"] == pytest.approx(run.distance, rel=0.01)


@pytest.mark.parametrize(
    ("world", "action", "why"),
    [(replace(EXACT, boxes=(KERB,)), [0, 1], "touching"), (blocked(EXACT, 25), [0, -0.5], "stopped")],
)
def test_a_wall_ends_an_episode(world, action, why):
    _, reward, terminated, truncated, info = episode(gymnasium.make(NAME, world=world), lambda _: action)[-1]
    assert terminated and not truncated and info[why]
    assert (reward == -30) == (why == "touching")


def test_the_options_reach_the_robot(tmp_path):
    (tmp_path / "w.toml").write_text(world_to_toml(EXACT))
    (tmp_path / "r.py").write_text("def reward(step):\n    return step.speed + step.steering\n")
    options = {"reward": tmp_path / "r.py", "speed": 50, "seconds": 1, "frames": 3}
    env = gymnasium.make(NAME, world=tmp_path / "w.toml", **options)
    assert [step[1] for step in episode(env, lambda _: [-0.25, 7])] == [49.75] * 5
    assert episode(env, lambda _: STILL)[-1][4]["distance"] == 0

    def first_sights(**options):
        return len(np.unique(gymnasium.make_vec(NAME, 6, **options).reset(seed=0)[0], axis=0))

    assert first_sights(world=EXACT) == 1
    assert first_sights(world=[EXACT, blocked(EXACT, 25)]) == 2
    assert first_sights(world=EXACT, anywhere=True) > 3
    usual, rough = (gymnasium.make(NAME, rough=rough).reset(seed=0)[0] for rough in (False, True))
    assert (usual != rough).any()


def test_a_seed_repeats_a_fleet_through_its_resets():
    def drive(fleet, seed):
        seen = [fleet.reset(seed=seed)[0]]
        for _ in range(12):
            seen.append(fleet.step(follow(seen[-1]))[0])
            assert seen[-1] in fleet.observation_space
        return np.array(seen)

    one, other = (
        gymnasium.make_vec(NAME, 3, world=["track", "hard-1"], anywhere=True, seconds=0.3) for _ in "ab"
    )
    assert type(one).__name__ == "TrackVectorEnv"
    assert (drive(one, 1) == drive(other, 1)).all() and (drive(one, None) == drive(other, None)).all()
    assert (drive(one, 1) == drive(one, 1)).all() and (drive(one, 2) != drive(one, 1)).any()


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_fleet_resets_each_robot_as_gymnasium_resets_separate_ones(mode):
    options = {"world": EXACT, "seconds": 4}
    ours = gymnasium.make_vec(NAME, 3, autoreset_mode=mode, **options)
    theirs = gymnasium.make_vec(NAME, 3, "sync", {"autoreset_mode": mode}, **options)
    ours, theirs = map(RecordEpisodeStatistics, (ours, theirs))
    seen, endings = ours.reset(seed=0)[0], np.zeros((2, 3))
    theirs.reset(seed=0)
    for _ in range(130):
        actions = np.array([follow(seen[0]), INTO_THE_WALL, STILL])
        (*got, info), (*wanted, wanted_info) = ours.step(actions), theirs.step(actions)
        for part, wanted_part in zip(got, wanted, strict=True):
            assert part == pytest.approx(wanted_part)
        assert info.get("_episode", np.zeros(3)).tolist() == (got[2] | got[3]).tolist()
        for name in ("distance", "_distance", "_final_obs"):
            assert info.get(name, np.zeros(3)) == pytest.approx(wanted_info.get(name, np.zeros(3)))
        for robot in np.flatnonzero(info.get("_final_obs", [])):
            assert (info["final_obs"][robot] == wanted_info["final_obs"][robot]).all()
            assert info["final_info"]["room"][robot] == pytest.approx(
                wanted_info["final_info"]["room"][robot]
            )
        seen, endings = got[0], endings + got[2:]
    assert endings[0, 1] >= 2 and endings[1].tolist() == [2, 0, 2]


@pytest.mark.parametrize("robots", [1, 4])
def test_a_robot_that_resets_itself_starts_at_rest(robots):
    fleet = gymnasium.make_vec(NAME, robots, rough=True, seconds=1, autoreset_mode="SameStep")
    fleet.reset(seed=0)
    first = [fleet.step([[0.1, 1]] * robots) for _ in range(15)]
    assert first[-1][3].all() and (first[-1][4]["final_info"]["progress"] > 0.5).all()
    assert all((fleet.step([STILL] * robots)[4]["distance"] == 0).all() for _ in range(5))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"world": "trak"}, "Did you mean track"),
        ({"world": "lesson"}, "has no .track."),
        ({"world": "road"}, "no walls"),
        ({"world": []}, "at least one world"),
        ({"seconds": 0}, "no steps"),
        ({"frames": 0.5}, "frames must be a whole number"),
        ({"num_envs": 10**9}, "from 1 to 10,000"),
        ({"render_mode": "human"}, "rgb_array"),
        ({"autoreset_mode": "Disabled"}, "resets itself"),
    ],
)
def test_a_bad_option_is_refused_at_once(options, message):
    with pytest.raises(BugBotError, match=message):
        gymnasium.make_vec(NAME, **options)


@pytest.mark.parametrize("action", [0.5, [0.5], [0, 1, 0], [np.nan, 1]])
def test_a_bad_action_is_refused(action):
    env = gymnasium.make(NAME).unwrapped
    env.reset()
    with pytest.raises(ValueError, match=r"\[steering, speed\]"):
        env.step(action)


def test_without_the_extra_the_message_names_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "gymnasium", None)
    monkeypatch.delitem(sys.modules, "bugbot.gym", raising=False)
    with pytest.raises(ImportError, match=r'pip install "\.\[gym\]"'):
        importlib.import_module("bugbot.gym")
