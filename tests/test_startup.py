"""Driving a real robot, or asking for help, never waits for a heavy library to load."""

import subprocess
import sys

import pytest

HEAVY = {"numpy", "matplotlib", "rich", "mcap", "zmq", "PIL", "starlette"}


@pytest.mark.parametrize(
    "arguments", [["-c", "import bugbot"], ["-m", "bugbot_host", "--help"]], ids=" ".join
)
def test_nothing_heavy_is_imported(arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "bugbot" in imported and not imported & HEAVY
