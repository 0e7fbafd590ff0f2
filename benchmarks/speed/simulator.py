"""One robot through the whole stack, beside ir-sim. A step moves for 1/15 s, collides and senses."""

import contextlib
import io
import json
import math
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

import bugbot
from bugbot_firmware.dimensions import FRAME_RATE, FULL_SPEED, FULL_SPIN, RADIUS, READINGS, SENSOR_AHEAD
from bugbot_sim.world import World

from .scenes import COLUMNS, REACH, SCENES, sees_truly
from .timing import Job, best_times, faster

STEPS = 600
Command = tuple[float, float, float]  # forward, right and clockwise, in percent
CIRCLING: list[Command] = [(50 + step % 2, 0, 60) for step in range(STEPS)]
SLIDING: list[Command] = [(50 if (step + 15) % 60 < 30 else -50, -40, 0) for step in range(STEPS)]


def drove(world: World, poses: list[tuple[float, float, float]], sliding: bool) -> bool:
    """Whether the robot kept moving, stayed out of the walls, and hugged them only if it was meant to."""
    x, y, _ = np.transpose(poses)
    gaps = world.clearance(x, y) - RADIUS
    moved = np.hypot(np.diff(x), np.diff(y)).mean() > 0.4
    return bool(moved and gaps.min() > -1 and (np.mean(gaps < 0.3) > 0.8) == sliding)


def ours(robot: bugbot.Robot, commands: list[Command]) -> Job:
    simulator = robot.simulator
    assert simulator and simulator.world.noise
    world = simulator.world

    def work() -> tuple[list[tuple[float, float, float]], list[int]]:
        simulator.place(*world.start)
        poses = []
        with robot.ignoring_pauses():
            for command, frame in zip(commands, robot.frames(), strict=False):
                readings = frame.readings
                poses.append(simulator.pose)
                robot.drive(*command)
            robot.let_go()  # or the deadman would stop it during the others' turns, and say so
        return poses, readings

    return _checked(work, world, commands, COLUMNS)


def ir_sim(world: World, file: Path) -> Job:
    """Circling, with no drawing, no noise, and each run of walls as one shape. In metres and radians.

    It slides only in its contact mode, which is far slower. So our sliding is held to this step too.
    """
    with contextlib.redirect_stdout(io.StringIO()):
        import irsim

    x, y, heading = world.start
    lidar = {"name": "lidar2d", "number": READINGS, "range_max": REACH / 100, "angle_range": math.pi / 4}
    robot = {
        "kinematics": {"name": "diff"},
        "shape": {"name": "circle", "radius": RADIUS / 100},
        "state": [x / 100, y / 100, math.radians(90 - heading)],
        "vel_min": [-9, -9],
        "vel_max": [9, 9],
        "goal": [99, 99, 0],
        "sensors": [lidar | {"offset": [SENSOR_AHEAD / 100, 0, 0]}],
    }
    walls = world.walls / 100
    runs = np.split(walls, np.flatnonzero(abs(walls[1:, :2] - walls[:-1, 2:]).max(axis=1) > 1e-9) + 1)
    shapes = [
        {"name": "linestring", "vertices": [*run[:, :2].tolist(), run[-1, 2:].tolist()]} for run in runs
    ]
    settings = {"step_time": 1 / FRAME_RATE, "collision_mode": "stop"}
    obstacles = [{"shape": shape, "state": [0, 0, 0], "static": True} for shape in shapes]
    text = json.dumps({"world": settings, "robot": [robot], "obstacle": obstacles})
    file.write_text(text, encoding="utf-8")  # JSON is YAML too
    env = irsim.make(str(file), display=False, disable_all_plot=True, log_level="CRITICAL")
    metres, radians = FULL_SPEED / 10_000, math.radians(FULL_SPIN) / 100
    actions = [np.array([[fwd * metres], [-rot * radians]]) for fwd, _, rot in CIRCLING]

    def work() -> tuple[list[tuple[float, float, float]], list[int]]:
        env.reset()
        poses = []
        for action in actions:
            env.step(action)
            ranges = env.robot.lidar.range_data
            x, y, angle = env.robot.state[:3, 0].tolist()
            poses.append((100 * x, 100 * y, 90 - math.degrees(angle)))
        return poses, (100 * ranges).tolist()

    return _checked(work, world, CIRCLING, np.linspace(22.5, -22.5, READINGS))


def _checked(work: Callable[[], object], world: World, commands: list[Command], angles: np.ndarray) -> Job:
    def check(result: tuple[list[tuple[float, float, float]], list[int]]) -> bool:
        poses, ranges = result
        seen = sees_truly(world, poses[-1], np.array(ranges[-len(angles) :]), angles)
        return seen and drove(world, poses, commands is SLIDING)

    return Job(work, check, STEPS)


def measure() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "world.toml")
        for walls, scene in SCENES.items():
            file.write_text(scene, encoding="utf-8")
            with bugbot.connect(f"sim:{file}", seed=1) as robot:
                assert robot.simulator and len(robot.simulator.world.walls) == walls
                jobs = {"bugbot circling": ours(robot, CIRCLING), "bugbot sliding": ours(robot, SLIDING)}
                times = best_times(
                    jobs | {"ir-sim": ir_sim(robot.simulator.world, file.with_suffix(".yaml"))}
                )
            for name in jobs:
                yield faster(f"One robot, {walls} walls, {name.split()[1]}", times, 3, 5, name)
