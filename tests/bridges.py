"""`bugbot serve` as a user runs it."""

import subprocess
import sys
from contextlib import contextmanager


@contextmanager
def running_bridge(robot, *options, stderr=None):
    """Gives the process, with the line that it printed as `.address`."""
    command = [sys.executable, "-m", "bugbot_host", "serve", "--robot", robot, "--port", "0", "--seed", "1"]
    with subprocess.Popen(
        [*command, *options], stdout=subprocess.PIPE, stderr=stderr, encoding="utf-8"
    ) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()
