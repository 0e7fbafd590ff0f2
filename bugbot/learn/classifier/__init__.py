"""The classifier: the model, its driver, and how its training is planned and tested."""

from bugbot.learn.classifier.model import Classifier

__all__ = ["Classifier"]
