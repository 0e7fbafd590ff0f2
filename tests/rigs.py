"""A robot behind each kind of link, with a way to see what it really did."""

from contextlib import contextmanager
from functools import partial

import bugbot
from bridges import running_bridge
from virtual_robots import running_sim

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


class Virtual:
    """A robot in another process. Its truth comes a frame at a time, from its trace."""

    real_time = True

    def __init__(self, sim, robot):
        self.sim, self.robot = sim, robot

    def pose(self):
        return self.sim.next_row()[1:4]

    def power(self):
        return self.sim.next_row().power


@contextmanager
def over_serial(world, request, board, micropython=False):
    options = ["--serial", "--board", board]
    if micropython:
        request.getfixturevalue("micropython")
        options.append("--micropython")
    with running_sim(world.parent, world, *options) as sim, bugbot.connect(sim.address) as robot:
        yield Virtual(sim, robot)


@contextmanager
def through_the_bridge(world, request):
    with (
        running_sim(world.parent, world, "--serial") as sim,
        running_bridge(sim.address) as bridge,
        bugbot.connect(bridge.address) as robot,
    ):
        yield Virtual(sim, robot)


@contextmanager
def over_wifi(world, request):
    request.getfixturevalue("micropython")
    with (
        running_sim(world.parent, world, "--wifi", "--micropython") as sim,
        bugbot.connect(sim.address) as robot,
    ):
        yield Virtual(sim, robot)


@contextmanager
def in_process(world, request):
    rig = InProcess(world)
    with rig.robot:
        yield rig


RIGS = {
    "in-process": in_process,
    "pty-s3": partial(over_serial, board="s3"),
    "pty-p4": partial(over_serial, board="p4"),
    "micropython-s3": partial(over_serial, board="s3", micropython=True),
    "micropython-p4": partial(over_serial, board="p4", micropython=True),
    "bridge": through_the_bridge,
    "wifi-micropython": over_wifi,
}
