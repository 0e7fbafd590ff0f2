"""Learning while a person drives, from ALVINN's buffer of 200 patterns (Pomerleau, 1990).

A net that learnt only from the latest frames would forget bends on a long straight. So each new pattern
replaces the one closest to it in steering, and the buffer keeps some of every kind of turn.
"""

import copy
import logging
from collections import deque
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from bugbot.errors import ModelError
from bugbot.files import free_name
from bugbot.learn import bump, model_file
from bugbot.learn.history import changed_by
from bugbot.learn.net import Array, squared_loss
from bugbot.learn.optimise import Descent, learn_batch
from bugbot.learn.steering import Steering
from bugbot.learn.steering.memory import nothing_remembered
from bugbot.learn.steering.recovery import recovery_views
from bugbot.pilot.line import MIDDLE
from bugbot_firmware.dimensions import FRAME_RATE, READINGS
from bugbot_firmware.odometer import MEMORY_INPUTS

BUFFER = 200

_RATE = 0.002
_BATCH = 32
_WINDOW = 11  # frames; taps on a key only mean a steering when they are averaged
_SEEN_AT = 3  # the frame of the window that the person was answering: early, as people react late
_REHEARSED, _REHEARSAL_ROBOTS = 64, 50  # recovery views a step, on which the net must answer as it used to
_NOTHING = nothing_remembered()
_LEAST_PATTERNS = 15
_UNDO = 10 * FRAME_RATE  # frames that can be unlearnt


class OnlineLearner:
    """Teaches `model`, a copy of the one that it is given. Show it each frame that the person drives."""

    def __init__(self, model: object, seed: int | None = None) -> None:
        if not isinstance(model, Steering):
            raise ModelError(
                "Only a steering model for the 16 readings can learn from your driving. Leave out --learn."
            )
        self.model = copy.deepcopy(model)
        self.model.history = changed_by("learning while you drove", model.history)
        if model.nudger:
            self.model.nudger = None  # it would be added to every steering that the person teaches
            logging.getLogger("bugbot").warning(
                "Learning from you starts from this net as it was before practice. Practise again afterwards."
            )
        self.patterns = np.empty((0, READINGS + MEMORY_INPUTS + 1))  # readings, memory and steering
        self.steps = 0
        self._before = model.net
        self._optimiser = Descent(self.model.net, _RATE)
        self._rng = np.random.default_rng(seed)
        self._rehearsal, _ = recovery_views(model, MIDDLE, _REHEARSAL_ROBOTS, False, self._rng)
        self._recent: deque[tuple[float, Sequence[int], float, Array]] = deque(maxlen=_WINDOW)
        self._history: deque[tuple[float, Array, Array, int]] = deque(maxlen=_UNDO)

    def watch(self, time: float, readings: Sequence[int], steering: float, memory: Array = _NOTHING) -> None:
        """Take in one frame, with what the memory of walls held then, and learn a little."""
        if self._recent and time - self._recent[-1][0] > 3 / FRAME_RATE:
            self._recent.clear()
        self._recent.append((time, readings, steering, memory))
        if len(self._recent) < _WINDOW:
            return
        self._history.append((time, self.model.net.weights.copy(), self.patterns.copy(), self.steps))
        _, views, turns, memories = zip(*self._recent, strict=True)
        self.remember(views[_SEEN_AT], float(np.mean(turns)), memories[_SEEN_AT])
        if len(self.patterns) >= _LEAST_PATTERNS:
            self._step()

    def remember(self, readings: Sequence[int], steering: float, memory: Array = _NOTHING) -> None:
        """Put a pattern in the buffer."""
        pattern = [*readings, *memory, steering]
        if len(self.patterns) < BUFFER:
            self.patterns = np.vstack([self.patterns, pattern])
        else:
            distance = np.abs(self.patterns[:, -1] - steering)
            closest = np.flatnonzero(distance <= distance.min() + 1e-9)  # keys make many ties
            self.patterns[self._rng.choice(closest)] = pattern

    def forget_since(self, time: float) -> None:
        """Go back to the net and the buffer of that time, up to ten seconds ago."""
        self._recent.clear()
        while self._history and self._history[-1][0] >= time:
            _, self.model.net.weights[:], self.patterns, self.steps = self._history.pop()

    def _step(self) -> None:
        model, chosen = self.model, self._rng.choice(self.patterns, _BATCH)
        own = model.net_inputs(chosen[:, :READINGS], chosen[:, READINGS:-1])
        x = np.concatenate([own, self._rng.choice(self._rehearsal, _REHEARSED)])
        _, wanted = self._before.forward(x)
        place = np.clip((chosen[:, -1] - model.low) / (model.high - model.low), 0, 1)
        wanted[:_BATCH, : bump.OUTPUTS] = bump.bumps(place * (bump.OUTPUTS - 1), model.spread)
        learn_batch(self._optimiser, squared_loss, x, wanted)
        self.steps += 1


def place_for_learnt(original: Path, wanted: Path | None) -> Path:
    """Where to save what was learnt: `wanted`, or a new name beside the original, but never over it."""
    wanted = wanted or free_name(original.with_name(f"{original.stem}-learnt.json"))
    if wanted.exists() and wanted.samefile(original):
        raise ModelError(f"Learning never replaces {original}, in case it gets worse. Give -o another name.")
    model_file.check_model_output(wanted)
    return wanted
