"""One recording and one model, made once, through the whole stack."""

import pytest

from bugbot.learn.steering_trainer import train_steering


@pytest.fixture(scope="session")
def recording(tmp_path_factory):
    from click.testing import CliRunner

    from bugbot_host.cli import main

    path = tmp_path_factory.mktemp("steering") / "drive.mcap"
    options = "--driver teacher --robot sim:track --seconds 120 --speed 80 --seed 1"
    result = CliRunner().invoke(main, ["record", str(path), *options.split()])
    assert result.exit_code == 0, result.output
    return path


@pytest.fixture(scope="session")
def trained(recording):
    return train_steering([recording])


@pytest.fixture(scope="session")
def model(trained):
    return trained.model
