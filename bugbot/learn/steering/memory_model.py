"""The steering net for the robot: ALVINN's net again, given its memory of walls beside the 16 readings."""

import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np

from bugbot.data.sheet import READING_NAMES
from bugbot.errors import ModelError
from bugbot.learn import bump, scaling
from bugbot.learn.net import Array, Net
from bugbot.learn.steering.driver import Look
from bugbot.learn.steering.memory import WallMemory, nothing_remembered
from bugbot.learn.steering.model import Steering
from bugbot_firmware.dimensions import GRID_SIDE, READINGS
from bugbot_firmware.odometer import BANDS, MEMORY_INPUTS

_NEAREST, _FURTHEST = 5.0, 80.0  # cm; anything further reads like a dropped zone
_TWO_MINDS = 1.5  # this OARE halves confidence; the usual rule would pass an unknown corner as familiar


class MemorySteering(Steering):
    """`driver()` uses the memory. `predict` answers as if the robot had just been put down."""

    spread = 40.0  # wide bumps, as nobody can tell from 16 readings just where the middle of a bend is
    _memory = nothing_remembered()

    @classmethod
    def untrained(cls, hidden: int, epochs: int | None, rng: np.random.Generator) -> "MemorySteering":
        model = cls(hidden, epochs)
        model.inputs, model.input_names, model.low, model.high = READINGS, list(READING_NAMES), -1.0, 1.0
        model.scaling = scaling.logarithmic(READINGS, _NEAREST, _FURTHEST)
        model.net = Net.random(READINGS + MEMORY_INPUTS, hidden, bump.OUTPUTS + READINGS, rng)
        model.net.w2 *= 0.1
        model.trust = bump.Trust(np.inf, np.inf)
        return model

    def fit(self, *examples: Any, **options: Any) -> Steering:
        """Rows hold no path to remember, so this makes it a plain net."""
        plain = Steering(self.hidden, self.epochs, batch=self.batch, seed=self.seed).fit(*examples, **options)
        self.__class__, self.__dict__ = Steering, vars(plain)  # type: ignore[assignment]
        return self

    def remembering(self, memory: Array) -> Self:
        twin = copy.copy(self)
        twin._memory = memory
        return twin

    def net_inputs(self, rows: Array, memory: Array | None = None) -> Array:
        x = np.empty((*rows.shape[:-1], self.net.inputs), np.float32)
        x[..., :READINGS], x[..., READINGS:] = self.scaling(rows), self._memory if memory is None else memory
        return x

    def start_looking(self, robots: int) -> Look:
        memory = WallMemory(robots)

        def look(frame: Any) -> tuple[Array, Any]:
            rows = np.atleast_2d(self._checked(frame.readings))
            return self.net_inputs(rows, memory.recall(frame)), memory.nearest

        return look

    def inputs_of(self, rows: Array) -> Array:
        """`net_inputs`, for rows that hold the readings and then the memory."""
        return self.net_inputs(rows[:, :READINGS], rows[:, READINGS:])

    def recall_steering(self, rows: Array) -> Array:
        return self.answer_inputs(self.inputs_of(rows))[0]

    def _weights_to_show(self) -> tuple[Array, int | None, str]:
        ranges, walls = self.net.w1[:READINGS], self.net.w1[READINGS : READINGS + 2 * BANDS]
        meaning = (
            "Its top two rows are the 16 readings; the next two are the remembered walls on the left and "
            "the right, from behind the robot to ahead. A far wall"
        )
        return np.vstack([ranges, walls[::2], walls[1::2]]), GRID_SIDE, meaning

    def learn_what_is_familiar(self, x: Array) -> None:
        self.trust = replace(bump.Trust.from_familiar(*self._judge(x)[1:]), oare=_TWO_MINDS)

    def to_dict(self) -> dict[str, Any]:
        return super().to_dict() | {"version": 2, "memory": "walls"}

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> "MemorySteering":
        model = cls()
        model._take_stored(stored)
        shape = stored["memory"], model.net.inputs, model.net.outputs
        if shape != ("walls", READINGS + MEMORY_INPUTS, bump.OUTPUTS + READINGS):
            raise ModelError("its net does not fit its memory")
        model.inputs, model.input_names = READINGS, list(READING_NAMES)
        model.scaling = scaling.from_dict(stored["scaling"], READINGS)
        return model
