"""A robot behind each kind of link, with a way to see what it really did."""

from contextlib import contextmanager

import bugbot

# Facing a wall from 56 cm, with room to move about. The noise is on.
ROOM = "size = [200, 200]\nwall_height = 20\nstart = [100, 140, 0]\n"


class InProcess:
    real_time = False

    def __init__(self, world):
        self.robot = bugbot.connect(f"sim:{world}", seed=1)

    def pose(self):
        return self.robot.simulator.pose

    def power(self):
        return max(map(abs, self.robot.simulator.motors))


@contextmanager
def in_process(world, request):
    rig = InProcess(world)
    with rig.robot:
        yield rig


RIGS = {"in-process": in_process}
