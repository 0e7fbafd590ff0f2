"""The lane and its views, against drives whose geometry we know."""

import numpy as np
import pytest

from bugbot.learn.steering.lane import STEP, trace_lane
from bugbot.learn.steering.recovery import recovery_views
from bugbot_firmware.dimensions import COLUMN_ANGLES


def corridor(left, right, frames=400, weave=0.0):
    """A drive up a straight corridor, with walls at x = -left and x = right."""
    y = np.arange(frames, dtype=float)
    x, heading = weave * np.sin(y / 4), np.arctan(weave / 4 * np.cos(y / 4))
    sideways = np.sin(heading[:, None] + np.radians(COLUMN_ANGLES))
    sensor = (x + 4 * np.sin(heading))[:, None]
    ranges = (np.where(sideways > 0, right, -left) - sensor) / sideways
    return np.column_stack([x, y]), np.degrees(heading) % 360, np.tile(np.where(ranges > 100, 400, ranges), 2)


def test_the_lane_runs_midway_between_the_walls():
    lane = trace_lane([corridor(11, 17)])
    assert np.median(lane.left) == pytest.approx(14, abs=0.1)
    assert np.median(lane.right) == pytest.approx(14, abs=0.1)
    assert np.abs(lane.turning[:-5]).max() < 1e-6


def test_a_circle_has_its_radius_and_open_floor_has_no_walls():
    angle = np.arange(500) / 40
    position = 40 * np.column_stack([1 - np.cos(angle), np.sin(angle)])
    lane = trace_lane([(position, np.degrees(angle) % 360, np.full((500, 16), 400.0))])
    assert STEP / np.median(lane.turning) == pytest.approx(40, rel=0.01)
    assert np.isnan(lane.left).all() and np.isnan(lane.right).all()
    readings, steering = recovery_views(lane, 100, np.random.default_rng(0))
    assert (readings == 400).all() and np.isfinite(steering).all()


def test_a_weaving_driver_gives_a_straighter_lane():
    drive = corridor(15, 15, weave=0.8)
    weaving = np.abs(np.diff(np.unwrap(np.radians(drive[1])))).mean()
    assert np.abs(trace_lane([drive]).turning).mean() / STEP < 0.3 * weaving


def test_no_piece_of_lane_spans_a_gap_in_the_drive():
    kept = np.arange(400) % 100 < 60
    lane = trace_lane([tuple(part[kept] for part in corridor(15, 15))])
    readings, steering = recovery_views(lane, 100, np.random.default_rng(0))
    assert (readings.shape, steering.shape) == ((0, 16), (0,))


def test_views_steer_away_from_the_nearer_wall():
    readings, steering = recovery_views(trace_lane([corridor(15, 15)]), 3000, np.random.default_rng(0))
    left, right = readings[:, [0, 8]].min(axis=1), readings[:, [7, 15]].min(axis=1)
    assert readings.shape == (3000, 16)
    assert np.mean(steering[(left < 18) & (right > 25)] > 0) > 0.95
    assert np.mean(steering[(right < 18) & (left > 25)] < 0) > 0.95
