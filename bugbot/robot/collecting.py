"""Samples that the simulator places and labels by itself: the work behind `bugbot collect --auto`."""

import logging
from collections import Counter
from dataclasses import replace
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from bugbot.data.samples import SampleWriter
from bugbot.errors import BugBotError
from bugbot.progress import OnProgress, Progress, unwatched
from bugbot.robot import Robot
from bugbot_firmware.dimensions import GRID_SIDE, RADIUS, SENSOR_AHEAD, ZONE_ANGLE
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

LABELS = ("open", "wall-ahead", "gap-left", "gap-right")

_NEAR_CM = 31  # the lesson calls a wall at 25 cm "ahead", and one at 37 cm "open"
_EDGE_CM = 15  # neighbouring rays that differ by this much have passed the end of a wall
_JUMP_CM, _HALVINGS = 5, 7  # at the end of a wall, rays differ by this much however close together they are
_MOST_TURN = 20  # degrees either side of the way that the world's start faces
_POSES_AT_ONCE, _SAMPLES_AT_ONCE = 500, 100
_RAREST = 400  # a label that fewer than one pose in this many shows is not worth the search


def collect_auto(
    robot: Robot, samples: SampleWriter, count: int, seed: int | None, on_progress: OnProgress = unwatched
) -> Counter[str]:
    """Put a simulated robot down in `count` places, as many for each label, and save what it sees."""
    simulator = robot.simulator
    if simulator is None:
        raise BugBotError(
            f"Only the simulator knows the right labels, and {robot.address} is not one. Use --robot sim."
        )
    poses = _balanced_poses(simulator.world, count, np.random.default_rng(seed))
    home = simulator.pose
    with robot.ignoring_pauses():
        for first in range(0, count, _SAMPLES_AT_ONCE):
            on_progress(Progress("Collecting", first, count))
            with samples.held():
                for label, pose in poses[first : first + _SAMPLES_AT_ONCE]:
                    simulator.place(*pose)
                    samples.add(robot.next_frame().readings, label)
                    samples.new_take()
    simulator.place(*home)
    return Counter(label for label, _ in poses)


def true_labels(world: World, poses: NDArray[np.float64]) -> list[str]:
    """The lesson's label for each row of x, y and heading, from what a perfect sensor would see."""
    fleet = Fleet([replace(world, noise=False)] * len(poses))
    fleet.place(*poses.T)
    rays = fleet.readings()[:, GRID_SIDE:]  # the lower level row, which never passes over a wall
    left, right = rays[:, :-1], rays[:, 1:]
    steps = np.where(np.minimum(left, right) < _NEAR_CM, right - left, 0)
    columns = np.abs(steps).argmax(axis=1)
    edge = steps[np.arange(len(steps)), columns]
    if (steep := abs(edge) >= _EDGE_CM).any():  # few are, and only those are worth a closer look
        edge[steep] *= _wall_ends(Fleet(fleet.worlds[: steep.sum()]), poses[steep], columns[steep])
    blocked = rays[:, 3:5].min(axis=1) < _NEAR_CM
    numbers = np.select([edge <= -_EDGE_CM, edge >= _EDGE_CM, blocked], [2, 3, 1], 0)
    return [LABELS[number] for number in numbers]


def _wall_ends(fleet: Fleet, poses: NDArray[np.float64], columns: NDArray[np.intp]) -> NDArray[np.bool_]:
    """Whether the range jumps between each column and the next. Along a slanting wall it only grows fast."""
    x, y, heading = poses.T

    def ranges(turn: NDArray[np.float64]) -> NDArray[np.float64]:
        """Turn about the sensor, so that every ray starts from the same place."""
        was, now = np.radians(heading), np.radians(heading + turn)
        across, along = np.sin(was) - np.sin(now), np.cos(was) - np.cos(now)
        fleet.place(x + SENSOR_AHEAD * across, y + SENSOR_AHEAD * along, heading + turn)
        return fleet.readings()[np.arange(len(poses)), GRID_SIDE + columns].astype(float)

    turn, span = np.zeros(len(poses)), ZONE_ANGLE
    left, right = ranges(turn), ranges(turn + span)
    for _ in range(_HALVINGS):  # keep the half with the larger step
        span /= 2
        middle = ranges(turn + span)
        on_right = abs(right - middle) > abs(middle - left)
        left, right = np.where(on_right, middle, left), np.where(on_right, right, middle)
        turn += span * on_right
    return abs(right - left) >= _JUMP_CM


def _balanced_poses(world: World, count: int, rng: np.random.Generator) -> list[tuple[str, list[float]]]:
    found: dict[str, list[tuple[str, list[float]]]] = {label: [] for label in LABELS}
    tried = 0
    while True:
        low, high = (0, 0, world.start[2] - _MOST_TURN), (*world.size, world.start[2] + _MOST_TURN)
        poses = rng.uniform(low, high, (_POSES_AT_ONCE, 3))
        poses = poses[world.clearance(poses[:, 0], poses[:, 1]) > RADIUS + 1]
        if len(poses):
            for label, pose in zip(true_labels(world, poses), poses.tolist(), strict=True):
                if len(found[label]) < count:
                    found[label].append((label, pose))
        tried += _POSES_AT_ONCE
        if tried < 4 * _POSES_AT_ONCE:
            continue
        common = [each for each in found.values() if len(each) >= min(count, tried / _RAREST)]
        if len(common) < 2:
            raise BugBotError(
                f"The world {world.name} looks much the same from everywhere, so there is nothing to label. "
                "Add a box or make it smaller, or use --robot sim."
            )
        if min(map(len, common)) * len(common) >= count:
            if rare := [label for label, each in found.items() if each not in common]:
                logging.getLogger("bugbot").warning(
                    "The world %s hardly ever shows %s, so none was collected. Try adding a box.",
                    world.name,
                    " or ".join(rare),
                )
            return [pose for one_of_each in zip_longest(*common) for pose in one_of_each][:count]
