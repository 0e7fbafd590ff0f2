"""The motors rise no faster than the maker allows, and stop at once."""

import numpy as np
import pytest

import bugbot
from bugbot.connection import Connection
from bugbot_host.virtual.in_process import BoardLink
from bugbot_host.virtual.real_time import wait_for_chips


@pytest.mark.parametrize("board", ["s3", "p4", None])
def test_full_ahead_to_full_back(board):
    robot = (
        bugbot.Robot(Connection(BoardLink("lesson", board, seed=1), "test"))
        if board
        else bugbot.connect("sim")
    )
    with robot, robot.ignoring_pauses():
        if board:
            wait_for_chips(robot.connection)
        for way in (1, -1):
            began, powers = robot.simulator.now, []
            robot.drive(100 * way, 0)
            while robot.simulator.now < began + 0.7:
                robot.wait(0.02)
                powers.append(way * np.mean(robot.simulator.motors))
                assert 0 <= powers[-1] <= 2 * (robot.simulator.now - began) + 0.27
            assert powers[-1] > 0.9
        robot.stop()
        assert not any(robot.simulator.motors)
