"""Driving by sight: it waits to see a road, and keeps count of how long it has been in doubt."""

import re
from collections.abc import Callable
from typing import Any

import numpy as np

from bugbot.learn.retina import retina
from bugbot.pilot import Decision
from bugbot.pilot.driver import NetDriver, pace
from bugbot.robot import Robot
from bugbot.robot.camera import need_camera
from bugbot_sim.fleet import Fleet
from bugbot_sim.tracks import painted
from bugbot_sim.world import World

_TOO_CLOSE_CM = 8  # it does not slow for walls, so it must stop sooner than a range net
PATIENCE = 1.0  # seconds of doubt before the road counts as lost
_REASSURANCE = 0.25  # seconds of doubt that a second of confidence takes away
_REASONS = np.array(["", "wall", "lost road", "lost road"])


class SightDriver(NetDriver):
    """`answer` gives the steering and the confidence for an image, or for many."""

    fleet_size = 64  # each has a camera

    def start(self, robot: Robot) -> None:
        need_camera(robot.connection)
        super().start(robot)
        self._look_with(robot.frame_image)

    def start_fleet(self, fleet: Fleet) -> None:
        self._look_with(lambda: [fleet.image(robot) for robot in range(len(fleet.worlds))])

    def race_world(self, world: World) -> World:
        if not (world.track and world.track.walls):
            return world
        number = re.fullmatch(r"track-(\d+)", world.name)
        return painted(world, f"road-{number[1]}" if number else f"{world.name}, painted")

    def _look_with(self, camera: Callable[[], Any]) -> None:
        self._camera = camera
        self._doubt: Any = 0.0
        self._found_road: Any = False
        self._looked_at: float | None = None

    def decide(self, frame: Any) -> Decision:
        steering, confidence = self.answer(retina(self._camera()))
        passed = 0.0 if self._looked_at is None else frame.time - self._looked_at
        self._looked_at = frame.time
        # One lucky frame must not wipe out the doubt, or a flickering confidence would never stop us.
        self._doubt = np.maximum(0.0, self._doubt + passed * np.where(confidence < 0.5, 1, -_REASSURANCE))
        self._found_road = self._found_road | (confidence >= 0.5)
        reason = (self._doubt >= PATIENCE) * 2 + (np.min(frame.readings, axis=-1) <= _TOO_CLOSE_CM)
        speed = self.speed * pace(confidence) * self._found_road
        return Decision(steering, speed, confidence=confidence, gave_up=_REASONS[reason])
