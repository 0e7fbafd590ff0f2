"""What a recording says about its driver: the line that they keep to, and how they meant to steer."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bugbot.learn.data_set import DataSet, joined
from bugbot.learn.net import Array
from bugbot.learn.rows import evenly
from bugbot.learn.steering.memory import memories, nothing_remembered
from bugbot.learn.vision.camera_views import aim_points
from bugbot.pilot.line import DrivingLine, bendiness
from bugbot_firmware.dimensions import FRAME_RATE, READINGS
from bugbot_firmware.odometer import BAND_DEPTH, FIRST_BAND, NO_WALL
from bugbot_sim.geometry import pure_pursuit

_MOST_FRAMES = 60_000  # of one file
_FULL_SAY = 15 * FRAME_RATE  # a file with this many frames of driving counts as much as any
_SETTLED = 2 * FRAME_RATE  # a takeover begins at the net's mistake, and only later shows the driver's line
_CLOSE_CM = 8  # driving that ends this near a wall was a slip
_BESIDE = READINGS + 2 * (-FIRST_BAND // BAND_DEPTH)
_MOST_CM = 8.0


def with_memory(data: DataSet) -> DataSet:
    """The same drive without its slips, and each row followed by what the net's memory would have held.

    Its answers become the steering towards where the driver got to a little later, which has no jerks.
    """
    if drive := data.recording:
        aims = aim_points(drive.position, drive.heading, drive.usable)
        near_a_slip = np.convolve(drive.readings.min(axis=1) <= _CLOSE_CM, np.ones(2 * FRAME_RATE + 1))
        good = data.places[~np.isnan(aims[data.places]) & (near_a_slip[data.places + FRAME_RATE] == 0)]
        good = evenly(good, _MOST_FRAMES)
        steering = np.clip(pure_pursuit(aims[good]), -1, 1)
        data = replace(data, rows=drive.readings[good], answers=steering, places=good)
    return replace(data, rows=np.hstack([data.rows, memory_in(data)]))


def memory_in(data: DataSet) -> Array:
    """What the memory of walls held at each row. A table says nothing of what came before."""
    if data.recording:
        return memories(data.recording, data.places)
    return np.tile(nothing_remembered(), (len(data.rows), 1))


def shares_of_say(data: Sequence[DataSet]) -> Array:
    """How much each row counts. Every file of some length has the same say, so that takeovers matter."""
    shares = []
    for each in data:
        share = np.full(len(each.rows), 1 / max(len(each.rows), _FULL_SAY))
        if each.recording:
            began = np.maximum.accumulate(np.where(each.recording.usable, 0, np.arange(len(each.recording))))
            share *= np.minimum((each.places - began[each.places] + 1) / _SETTLED, 1)
        shares.append(share)
    return np.asarray(np.concatenate(shares) / sum(map(np.sum, shares)))


def fit_line(data: Sequence[DataSet]) -> DrivingLine | None:
    """The line that best explains how far away the walls were, or None if too few were seen.

    Each wall is half the lane's width away, give or take the driver's side and their cut of the bend.
    """
    cm = (joined(data)[0][:, _BESIDE : _BESIDE + 2] + 3) * 8
    bend, say = np.concatenate(list(map(_bends, data))), shares_of_say(data)
    frame, on_right = np.nonzero(cm < NO_WALL - 4)
    if min(np.sum(on_right == 0), np.sum(on_right == 1)) < FRAME_RATE:
        return None
    away = 1 - 2 * on_right
    terms, cm = np.column_stack([np.ones(len(frame)), away, away * bend[frame]]), cm[frame, on_right]
    misses = np.zeros(len(cm))
    for _ in range(5):  # each round trusts less what the last could not explain, such as a corner's far wall
        weighted = terms.T * say[frame] / (1 + (misses / 5) ** 2)
        weighted /= weighted[0].sum()
        best = np.linalg.solve(weighted @ terms + np.diag([0, 0.003, 0.003]), weighted @ cm)
        misses = cm - terms @ best
    return DrivingLine(*np.clip(best[1:], -_MOST_CM, _MOST_CM).tolist())


def _bends(data: DataSet) -> Array:
    """How much the path bends round each frame, over enough of it that weaving does not count."""
    drive = data.recording
    if not drive:
        return np.zeros(len(data.rows))
    along = np.cumsum(np.hypot(*np.diff(drive.position, axis=0, prepend=drive.position[:1]).T) + 1e-6)
    heading = np.unwrap(np.radians(drive.heading))
    turns = [
        np.interp(along + cm, along, heading) - np.interp(along - cm, along, heading) for cm in (10, 15, 20)
    ]
    return bendiness(np.sum(turns, axis=0)[data.places] / 90)
