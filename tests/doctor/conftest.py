import pytest

from bugbot.connection import Connection
from bugbot.robot import Robot
from bugbot_host.virtual.in_process import BoardLink


@pytest.fixture
def plug_in(tmp_path):
    """Makes noisy robots 25 cm from a wall at y = 100. They share one flash memory for each board."""
    robots = []

    def plug_in(board="s3", faults=(), seed=1, start=(50, 71, 0), world="size = [100, 100]"):
        path = tmp_path / "wall.toml"
        path.write_text(f"start = {list(start)}\n{world}\n", encoding="utf-8")
        link = BoardLink(str(path), board, faults, seed, tmp_path / board)
        robots.append(Robot(Connection(link, "test")))
        return robots[-1]

    yield plug_in
    for robot in robots:
        robot.close()
