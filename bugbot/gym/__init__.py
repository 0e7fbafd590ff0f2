"""The task of `bugbot practice` as a Gymnasium environment, for other people's learning algorithms.

env = gymnasium.make("bugbot.gym:BugBotTrack-v0", world="track")
"""

try:
    import gymnasium
except ModuleNotFoundError:
    raise ModuleNotFoundError(
        'bugbot.gym needs Gymnasium. In the bugbot folder, run: pip install ".[gym]"', name="gymnasium"
    ) from None

from bugbot.gym.environments import TrackEnv, TrackVectorEnv

__all__ = ["TrackEnv", "TrackVectorEnv"]

# Gymnasium finds an environment by importing its module, so this one import does have an effect.
gymnasium.register("BugBotTrack-v0", "bugbot.gym:TrackEnv", vector_entry_point="bugbot.gym:TrackVectorEnv")
