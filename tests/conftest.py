"""Fixtures that every test may use."""

import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from filelock import FileLock
from hypothesis import settings

from bugbot_host.cli import main
from laptops import WINE, ThisLaptop, WineLaptop

ROOT = Path(__file__).parent.parent

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Small nets gain nothing from more threads, and parallel tests would fight over them.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

# A shell's background job ignores Ctrl-C, and so would every program that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_collection_modifyitems(config, items):
    """scripts/wine.py runs pytest twice, and each test belongs to one of the two runs."""
    if WINE:
        elsewhere = {item for item in items if ("user_laptop" in item.fixturenames) == (WINE == "inside")}
        config.hook.pytest_deselected(items=list(elsewhere))
        items[:] = [item for item in items if item not in elsewhere]


@pytest.fixture
def user_laptop():
    """For a test that needs Linux's browser or virtual robot beside a program that may be Windows's."""
    laptop = WineLaptop() if WINE else ThisLaptop()
    yield laptop
    laptop.unplug_all()


@pytest.fixture(autouse=True)
def never_a_real_robot(monkeypatch):
    monkeypatch.setenv("BUGBOT_ROBOT", "sim")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout, which is not ours to ship."""
    folder = ROOT.parent / "shared"
    if not folder.is_dir():
        pytest.skip("the real data in ../shared is not here")
    return folder


@pytest.fixture
def cli(tmp_path):
    """Run `bugbot ...` in tmp_path as a user would. With fails=True, expect one clear message."""

    def run(*arguments, fails=False, **options):
        command = [sys.executable, "-m", "bugbot_host", *map(str, arguments)]
        result = subprocess.run(
            command, cwd=tmp_path, capture_output=True, encoding="utf-8", timeout=180, **options
        )
        assert "Traceback" not in result.stderr, result.stderr
        assert (result.returncode != 0) == fails, result.stdout + result.stderr
        return result

    return run


@pytest.fixture(scope="session")
def micropython():
    """The real interpreter, which `scripts/dev.py test` fetches on Linux."""
    if sys.platform == "win32":
        pytest.skip("MicroPython's Unix port does not run on Windows")
    program = ROOT / ".tools/micropython/bin/micropython"
    if not program.exists():
        missing("MicroPython")
    return program


def missing(tool):
    """Skip, except in CI, where a missing tool would hide what it should have tested."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{tool} is not installed here")


@pytest.fixture(scope="session")
def made_once(tmp_path_factory):
    """Gives the file that `make(path)` wrote, which the first worker to ask makes for all of them."""
    folder = tmp_path_factory.getbasetemp()
    folder = folder.parent if os.environ.get("PYTEST_XDIST_WORKER") else folder

    def made_once(name, make):
        with FileLock(folder / f"{name}.lock"):
            if not (folder / name).exists():
                make(folder / name)
        return folder / name

    return made_once


@pytest.fixture(scope="session")
def recording(made_once):
    """Two minutes of the teacher's driving."""
    options = "--driver teacher --robot sim:track --seed 1"
    return made_once(
        "drive.mcap", lambda path: CliRunner().invoke(main, ["record", str(path), *options.split()])
    )


@pytest.fixture(scope="session")
def trained(made_once, recording):
    """The result of training on that, with the default options."""
    from bugbot.learn.steering_trainer import train_steering

    saved = made_once("trained", lambda path: path.write_bytes(pickle.dumps(train_steering([recording]))))
    return pickle.loads(saved.read_bytes())


@pytest.fixture(scope="session")
def steering_model(trained):
    return trained.model


@pytest.fixture
def practised(made_once, steering_model):
    """That net, after a little practice at keeping 5 cm left."""
    from bugbot import load
    from bugbot.practice import practise

    def make(path):
        practise(steering_model, ROOT / "examples/reward_keep_left.py", rounds=2).model.save(path)

    return load(made_once("practised.json", make))
