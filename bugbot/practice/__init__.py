"""Improving a steering net by trial and error in the simulator. policy_gradient.py has the algorithm."""

from bugbot.practice.reward import Step, default_reward
from bugbot.practice.session import PracticeResult, practise

__all__ = ["PracticeResult", "Step", "default_reward", "practise"]
