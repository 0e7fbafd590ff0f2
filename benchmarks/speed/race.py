"""`race` on 1,024 tracks, with its net, noise and scoring, beside MuJoCo casting rays and nothing else."""

import contextlib
import io
import tempfile
from collections.abc import Iterator
from pathlib import Path

import mujoco
import numpy as np

from bugbot.league import choose_worlds, run_league
from bugbot.learn.model import Model
from bugbot.learn.steering.memory_model import MemorySteering
from bugbot.learn.steering_trainer import train_steering
from bugbot.race.runs import count_frames
from bugbot_firmware.dimensions import READINGS, SENSOR_AHEAD, SENSOR_HEIGHT
from bugbot_host.cli import main
from bugbot_sim.geometry import as_points
from bugbot_sim.world import World
from bugbot_sim.world_file import load_world

from .scenes import COLUMNS, REACH, SCENES, sees_truly
from .timing import Job, best_times, faster

TRACKS, SECONDS = 1024, 60
PEER_STEPS = 40_000


def ours(model: Model) -> Job:
    assert isinstance(model, MemorySteering)  # the default net, whose memory is timed too
    worlds = choose_worlds(TRACKS)
    return Job(
        lambda: run_league({"net": model}, worlds, SECONDS).standings[0],
        lambda standing: standing.clean > 0.95 * TRACKS,
        TRACKS * count_frames(SECONDS),
    )


def bare_rays(world: World) -> Job:
    """One `mj_multiRay` call a step, round the ring. Its poses and rays are worked out beforehand."""
    starts, ends = as_points(world.walls).T
    boxes = "".join(
        f'<geom type="box" pos="{middle.real} {middle.imag} 4" size="{abs(span) / 2} 0.01 4" '
        f'euler="0 0 {np.angle(span, deg=True)}"/>'
        for middle, span in zip((starts + ends) / 2, ends - starts, strict=True)
    )
    model = mujoco.MjModel.from_xml_string(f"<mujoco><worldbody>{boxes}</worldbody></mujoco>")
    data = mujoco.MjData(model)
    mujoco.mj_forward(model, data)

    headings, angles = np.arange(PEER_STEPS) * 0.6, np.tile(COLUMNS, 2)
    facings = 1j * np.exp(-1j * np.radians(headings))
    places = complex(*world.size) / 2 + 100j * facings
    eyes, rays = places + SENSOR_AHEAD * facings, facings[:, None] * np.exp(-1j * np.radians(angles))
    points = np.stack([eyes.real, eyes.imag, np.full(PEER_STEPS, SENSOR_HEIGHT)], axis=-1)
    vectors = np.stack([rays.real, rays.imag, np.zeros(rays.shape)], axis=-1).reshape(PEER_STEPS, -1)
    steps = list(zip(points, vectors, strict=True))
    last_pose = places[-1].real, places[-1].imag, headings[-1]

    def work() -> np.ndarray:
        hit, ranges = np.zeros(READINGS, np.int32), np.zeros(READINGS)
        for point, vector in steps:
            mujoco.mj_multiRay(model, data, point, vector, None, True, -1, hit, ranges, None, READINGS, REACH)
        return np.where(hit < 0, REACH, ranges)

    return Job(work, lambda ranges: sees_truly(world, last_pose, ranges, angles), PEER_STEPS)


def measure() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        drive, ring = Path(folder, "drive.mcap"), Path(folder, "ring.toml")
        options = ["--driver", "teacher", "--seconds", "120", "--robot", "sim:track", "--seed", "1"]
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            main(["record", str(drive), *options], standalone_mode=False)
        ring.write_text(SCENES[400], encoding="utf-8")
        jobs = {"bugbot": ours(train_steering([drive]).model), "MuJoCo": bare_rays(load_world(ring))}
    yield faster(f"Race of {TRACKS:,}", best_times(jobs, rounds=3), 2, 4)
