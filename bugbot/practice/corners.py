"""Learning which way a member's own square corners turn.

Trial and error finds only small changes, and a wrong turn is a large one. So before practice on such a
track, the simulator's teacher shows the way, as it did on other tracks when the net was trained.
"""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from bugbot.learn import bump
from bugbot.learn.net import squared_loss
from bugbot.learn.optimise import Adam, learn_batch
from bugbot.learn.steering import Steering
from bugbot.learn.steering.recovery import Wanderer, recovery_views
from bugbot.pilot.fleet import drive_fleet
from bugbot.pilot.line import MIDDLE
from bugbot_firmware.dimensions import READINGS
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

_PASSES, _ROBOTS, _LOOKS = 3, 384, 160
_STEPS, _RATE = 3000, 0.006  # for each pass
_OWN_ROWS, _REHEARSED_ROWS = 200, 56  # in a step; on the second kind it must answer as it used to
_REHEARSAL_ROBOTS = 100
_AT_THE_START = 0.4  # the share of the robots that begin where a race would


class _Visitor(Wanderer):
    forgets_at = ()

    def start_fleet(self, fleet: Fleet) -> None:
        super().start_fleet(fleet)
        starts = np.transpose([world.start for world in fleet.worlds])
        chosen = np.arange(len(fleet.worlds)) < _AT_THE_START * len(fleet.worlds)
        fleet.put(*np.where(chosen, starts, [fleet.x, fleet.y, fleet.heading]))


def learn_corners(
    model: Steering, worlds: Sequence[World], rng: np.random.Generator, on_pass: Callable[[], object]
) -> Steering:
    """A copy of the net that has learnt from its own mistakes in those worlds, with rough robots."""
    rehearsal, _ = recovery_views(model, MIDDLE, _REHEARSAL_ROBOTS, True, rng)
    as_before, model = model.net.forward(rehearsal)[1], copy.deepcopy(model)
    robots = list(np.resize(np.array([replace(world, rough=True) for world in worlds]), _ROBOTS))
    visitor = _Visitor(model, MIDDLE, True, rng)
    for _ in range(_PASSES):
        on_pass()
        fleet = Fleet(robots, int(rng.integers(2**32)))
        deque(drive_fleet(fleet, visitor, _LOOKS, lambda: int(rng.integers(1, 4))), maxlen=0)
        # Every second view is a mirror image, and so of another track.
        x, steering = np.concatenate(visitor.inputs[::2]), np.concatenate(visitor.steering[::2])
        bumps = bump.bumps((steering + 1) / 2 * (bump.OUTPUTS - 1), model.spread)
        wanted = np.hstack([bumps, x[:, :READINGS] * bump.rebuilding_gain(READINGS)], dtype=np.float32)
        adam = Adam(model.net)
        for step in range(_STEPS):
            adam.rate = _RATE * min(1, 1.5 * (1 - step / _STEPS))
            own, old = (
                rng.integers(len(x), size=_OWN_ROWS),
                rng.integers(len(rehearsal), size=_REHEARSED_ROWS),
            )
            rows, answers = np.vstack([x[own], rehearsal[old]]), np.vstack([wanted[own], as_before[old]])
            learn_batch(adam, squared_loss, rows, answers)
    return model
