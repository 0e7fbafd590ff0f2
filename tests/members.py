"""Simulated members and their mishaps. They share no code with the teacher that training uses."""

from collections import deque
from dataclasses import replace

import numpy as np

import bugbot
from bugbot_sim.world import Wall


def member(robot, look_ahead=13, side=0, keys=False):
    """Aims that many cm up the track, and that far to its right. Looking far ahead cuts bends."""
    track, reacting = robot.simulator.world.track, deque([0.0] * 4)

    def driver(frame):
        x, y, heading = robot.simulator.pose
        here, next_cm = (complex(*track.point_at(track.locate(x, y)[0] + look_ahead + cm)) for cm in (0, 1))
        aim = (here - 1j * (next_cm - here) * side - complex(x, y)) * np.exp(1j * np.radians(heading))
        steering = 20 * aim.real / abs(aim) ** 2
        reacting.append(0.7 * np.sign(steering) * (abs(steering) > 0.3))
        late = reacting.popleft()
        return late if keys else steering

    return driver


def record(path, world="track", seconds=120, seed=1, **style):
    """Gives the member's own mean offset to the right, and distance a minute."""
    with bugbot.connect(f"sim:{world}", seed) as robot, robot.recording(path):
        places, track = [], robot.simulator.world.track
        driver = member(robot, **style)
        bugbot.pilot.drive(
            robot, driver, seconds, 80, on_frame=lambda *_: places.append(robot.simulator.pose)
        )
    x, y, _ = np.transpose(places)
    return track.locate(x, y)[1].mean(), track.progress(x, y) * 60 / seconds


def mean_side(runs, worlds):
    return np.mean(
        [world.track.locate(*run.path.T)[1].mean() for run, world in zip(runs, worlds, strict=True)]
    )


def rough(worlds):
    return [replace(world, rough=True) for world in worlds]


def blocked(world, along, slant=0.0):
    """The same world with a wall across its track, `slant` degrees from square."""
    here, ahead = (complex(*world.track.point_at(distance)) for distance in (along, along + 1))
    across = 1j * (ahead - here) / abs(ahead - here) * (world.track.width_at(along) / 2 + 1)
    across *= np.exp(1j * np.radians(slant)) / np.cos(np.radians(slant)) * (1.3 if slant else 1)
    return replace(
        world, thin_walls=(Wall(tuple((end.real, end.imag) for end in (here - across, here + across))),)
    )
