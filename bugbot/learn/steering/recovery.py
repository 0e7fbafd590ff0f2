"""Recovery views: what the robot would see, and should do, in places that the member never drove.

A good driver never shows how to get out of trouble, so a net that only copies the drive is lost at its
first mistake. As in ALVINN, we invent the missing examples. Simulated robots wander round all kinds of
track, and a teacher says at each look how to get back to the member's line.
"""

from collections import deque
from dataclasses import replace
from typing import Any

import numpy as np

from bugbot.learn.net import Array
from bugbot.learn.steering.corners import CornerTeacher
from bugbot.learn.steering.driver import within_the_rules
from bugbot.learn.steering.memory import WallMemory, in_a_mirror, nothing_remembered
from bugbot.learn.steering.model import Steering
from bugbot.pilot import Decision, Driver
from bugbot.pilot.fleet import drive_fleet
from bugbot.pilot.line import DrivingLine
from bugbot_firmware.dimensions import READINGS
from bugbot_firmware.odometer import NARROW
from bugbot_sim.cardboard import GAPS, HEIGHTS, WIDTHS, cardboard_track, outline
from bugbot_sim.fleet import Fleet
from bugbot_sim.geometry import Points
from bugbot_sim.sheets import Sheets
from bugbot_sim.tracks import generate_track, world_round
from bugbot_sim.world import Box, World

_LOOKS = 110  # for each robot
_JUST_PUT_DOWN = 25  # cm of travel
_ROUGH_SHARE = 0.75
_BOX_SHARE = 0.15
_ROBOTS_A_TRACK = 4
_WANDER = 0.4  # the most that a robot's steering is off, typically
_KINDS = ["cardboard", "twisty"] * 3 + ["twisty", "askew", "arcs"] + ["ordinary", "hard"] * 2
_FIRST_TRACK = 2**40  # far from the numbers that people drive or race on


class Wanderer(Driver):
    """Drives carelessly, by the teacher or by the net so far, and notes what the teacher would have done."""

    forgets_at: tuple[int, ...] = (55, 75, 95)  # looks; so that it often meets a corner with an empty memory

    def __init__(self, model: Steering, line: DrivingLine, by_net: bool, rng: np.random.Generator) -> None:
        super().__init__(100)
        self._model, self._by_net, self._rng = model, by_net, rng
        # In a mirror, a driver who keeps left is one who keeps right.
        self._teacher = CornerTeacher(line, veers_right=True)
        self._mirrored = CornerTeacher(line._replace(side=-line.side), veers_right=False)
        self.inputs: list[Array] = []
        self.steering: list[Array] = []
        self.on_smooth_track: list[Array] = []

    def start_fleet(self, fleet: Fleet) -> None:
        count, rng = len(fleet.worlds), self._rng
        self._teacher.boldness = 0.0
        self._teacher.start_fleet(fleet)
        self._mirrored.start_fleet(fleet)
        here = self._teacher.point(number := rng.integers(10**6, size=count))
        way = self._teacher.point(number + 1) - here
        here = here + 1j * way / abs(way) * rng.uniform(-2.5, 2.5, count)
        fleet.put(here.real, here.imag, 90 - np.degrees(np.angle(way)) + rng.normal(0, 12, count))
        self._memory, self._error, self._looks = WallMemory(count), np.zeros(count), 0
        self._forgot_at = np.zeros(count)
        self._speed, self._wander = rng.triangular(40, 100, 100, count), rng.uniform(0, _WANDER, count)
        self._smooth = np.array([bool(world.track and not world.track.sheets) for world in fleet.worlds])

    def decide(self, frame: Any) -> Decision:
        self._looks += 1
        if self._looks in self.forgets_at:
            self._memory.forget(~self._smooth)
            self._forgot_at = self._memory.travelled
        x = self._model.net_inputs(frame.readings, self._memory.recall(frame))
        # The teacher sees how wide the lane is, but may dare only what the robot could know to be safe.
        self._teacher.boldness = self._mirrored.boldness = np.clip((self._memory.width - NARROW) / 4, 0, 1)
        just_put_down = self._memory.travelled < self._forgot_at + _JUST_PUT_DOWN
        self._teacher.just_put_down = self._mirrored.just_put_down = just_put_down
        taught, mirrored = self._teacher.decide(frame).steering, -self._mirrored.decide(frame).steering
        kept = ~frame.stopped & (self._teacher.astray < 14)
        self.inputs += x[kept], in_a_mirror(x[kept])
        self.steering += taught[kept], mirrored[kept]
        self.on_smooth_track += [self._smooth[kept]] * 2
        self._error = 0.75 * self._error + 0.66 * self._rng.normal(size=len(x))
        steering = self._model.answer_inputs(x)[0] if self._by_net else taught
        steering = np.clip(steering + self._error * self._wander * (0.6 if self._by_net else 1), -1, 1)
        decision = within_the_rules(frame.readings, self._speed, steering)
        return decision._replace(speed=np.maximum(decision.speed, 0.6 * self._speed))


def recovery_views(
    model: Steering, line: DrivingLine, robots: int, by_net: bool, rng: np.random.Generator
) -> tuple[Array, Array]:
    """The net's inputs, and the steering that each calls for."""
    driver = Wanderer(model, line, by_net, rng)
    tracks = [_some_track(number, rng) for number in range(max(robots // _ROBOTS_A_TRACK, len(_KINDS)))]
    tracks = [_with_box(world, rng) if rng.random() < _BOX_SHARE else world for world in tracks]
    rough = round(len(tracks) * _ROUGH_SHARE)
    for worlds in ([replace(world, rough=True) for world in tracks[:rough]], tracks[rough:]):
        fleet = Fleet(worlds * _ROBOTS_A_TRACK, int(rng.integers(2**32)))
        deque(drive_fleet(fleet, driver, _LOOKS, lambda: int(rng.integers(1, 5))), maxlen=0)
    x, steering = np.concatenate(driver.inputs), np.concatenate(driver.steering)
    # Some are shown again with no memory, so that `predict` can follow a smooth track from one row.
    again = np.concatenate(driver.on_smooth_track) & (rng.random(len(x)) < 0.25)
    forgetful = x[again]
    forgetful[:, READINGS:] = nothing_remembered()[: x.shape[1] - READINGS]
    return np.concatenate([x, forgetful]), np.concatenate([steering, steering[again]])


def _some_track(number: int, rng: np.random.Generator) -> World:
    """All kinds in turn, so that the net leans on no one generator's habits."""
    kind, seed = _KINDS[number % len(_KINDS)], _FIRST_TRACK + int(rng.integers(2**40))
    if kind == "cardboard":
        return cardboard_track(seed)
    if kind == "twisty":  # short legs leave the least time to look, and a gap could pass for the way on
        corners = max((outline(rng, (52, 80)) for _ in range(4)), key=len)
        sheets = Sheets(rng.uniform(22, 45), tuple(rng.uniform(*GAPS, 5)), tuple(rng.uniform(*HEIGHTS, 7)))
        return world_round(corners, rng.uniform(*WIDTHS, len(corners)), kind, sheets)
    height = rng.uniform(6, 20)
    if kind == "askew":
        corners = outline(rng)
        askew = 1.1 * corners + rng.uniform(-0.5, 0.5) * corners.imag
        return world_round(askew, rng.uniform(24, 42), "askew", Sheets(heights=(height,)))
    if kind == "arcs":
        radius = rng.uniform(14, 35)
        world = world_round(_rounded(outline(rng), radius), min(rng.uniform(20, 38), 1.6 * radius), "arcs")
    else:
        world = generate_track(seed, hard=kind == "hard")
    return replace(world, wall_height=height) if rng.random() < 0.4 else world


def _with_box(world: World, rng: np.random.Generator) -> World:
    """A box anywhere across the lane, which may or may not leave room to pass."""
    assert world.track
    x, y = world.track.point_at(rng.uniform(50, world.track.length - 50)) + rng.uniform(-12, 12, 2)
    across, deep = rng.uniform(3, 9, 2)
    return replace(world, boxes=(Box((x - across, x + across), (y - deep, y + deep), rng.uniform(7, 20)),))


def _rounded(corners: Points, radius: float) -> Points:
    """Square corners, each replaced by a quarter circle."""
    arriving = corners - np.roll(corners, 1)
    leaving = np.roll(arriving, -1)
    radii = np.minimum(radius, 0.49 * np.minimum(abs(arriving), abs(leaving)))
    back, on, angles = (
        radii * arriving / abs(arriving),
        radii * leaving / abs(leaving),
        np.linspace(0, np.pi / 2, 7),
    )
    return np.ravel(corners[:, None] + np.outer(back, np.sin(angles) - 1) + np.outer(on, 1 - np.cos(angles)))
