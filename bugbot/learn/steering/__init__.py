"""Steering by the range readings: the model, its driver, and the views that teach it to recover."""

from bugbot.learn.steering.model import Steering

__all__ = ["Steering"]
