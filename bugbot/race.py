"""Trying a steering model on many tracks at once.

The physics, the sensor, the pilot's decisions and the firmware's control laws are those of `drive`.
Only the wire is skipped, so a hundred runs take about as long as a few.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from bugbot.arguments import number
from bugbot.errors import BugBotError
from bugbot.learn.steering import Steering
from bugbot.pilot import check_model, decide
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED
from bugbot_firmware.motion import fit_motors, hold_heading, mix, spin_for
from bugbot_firmware.safety import wall_is_close
from bugbot_sim.fleet import Fleet
from bugbot_sim.world import World

CLEAN_SHARE = 650 / 960  # of the nominal distance: 650 cm in a minute at speed 80


@dataclass(frozen=True)
class Run:
    """One robot's drive on one track. Distances are in cm."""

    clean: bool  # it touched no wall, and got far enough
    distance: float  # along the track
    offset: float  # mean distance from the centre line, while it drove
    path: NDArray[np.float64]  # (frames, 2)
    first_contact: int | None  # the frame, and so the row of `path`
    stopped_at: int | None  # the frame in which the pilot gave up, before a wall or at a dead end


def race(
    model: Steering, worlds: Sequence[World], seconds: float = 60, speed: float = 80, seed: int = 0
) -> list[Run]:
    """Drive each world's track once."""
    check_model(model)
    seconds, speed = number("seconds", seconds, 0), number("speed", speed, 0, 100)
    tracks = [world.track for world in worlds if world.track is not None]
    if not tracks or len(tracks) < len(worlds):
        raise BugBotError("A race needs worlds, and a [track] in each to measure the distance along.")
    frames = round(seconds * FRAME_RATE) + 1
    paths = np.empty((len(worlds), frames, 2))
    touching, stopped = np.zeros((2, len(worlds), frames), bool)

    fleet = Fleet(worlds, seed)
    course, gave_up = fleet.gyro, np.zeros(len(worlds), bool)
    for frame in range(frames):
        readings = np.reshape(fleet.readings(), (len(worlds), -1))
        decision = decide(model, readings, speed)
        gave_up |= decision.dead_end | decision.wall | wall_is_close(readings.min(axis=1))
        paths[:, frame, 0], paths[:, frame, 1] = fleet.x, fleet.y
        touching[:, frame], stopped[:, frame] = fleet.touching, gave_up
        forward = decision.speed * ~gave_up
        fwd, lat, rot = fit_motors(forward, 0.0, spin_for(decision.steering, forward))
        rot, course = hold_heading(fwd, lat, rot, fleet.gyro, course)
        fleet.step(mix(fwd, lat, rot))

    runs = []
    far_enough = CLEAN_SHARE * FULL_SPEED * speed / 100 * seconds
    for track, path, touches, stops in zip(tracks, paths, touching, stopped, strict=True):
        distance, stopped_at = float(track.progress(*path.T)), _first(stops)
        _, offsets = track.locate(*path[: None if stopped_at is None else stopped_at + 1].T)
        clean = not touches.any() and distance >= far_enough
        runs.append(Run(clean, distance, float(np.mean(np.abs(offsets))), path, _first(touches), stopped_at))
    return runs


def _first(flags: NDArray[np.bool_]) -> int | None:
    return int(flags.argmax()) if flags.any() else None
