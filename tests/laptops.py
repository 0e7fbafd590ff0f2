"""Where a test starts the programs that a member would: on this system, or on Windows under Wine.

scripts/wine.py sets BUGBOT_WINE. It is "inside" where pytest itself runs under Wine, and otherwise the
command that starts Windows Python.
"""

import os
import shlex
import subprocess
import sys
from pathlib import Path

WINE = os.environ.get("BUGBOT_WINE")


class ThisLaptop:
    is_windows = sys.platform == "win32"
    python = (sys.executable,)

    def address(self, robot):
        """What this laptop calls the robot."""
        return robot

    def start(self, *arguments, **options):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE}
        return subprocess.Popen([*self.python, *arguments], encoding="utf-8", **pipes, **options)

    def bugbot(self, *words, cwd=None):
        command = [*self.python, "-m", "bugbot_host", *words]
        return subprocess.run(command, input="", capture_output=True, encoding="utf-8", timeout=180, cwd=cwd)

    def unplug_all(self):
        pass


class WineLaptop(ThisLaptop):
    is_windows = True

    def __init__(self):
        # Under Wine, Python cannot start with a file for stderr, and pytest's capture is one.
        self.python = ["bash", "-c", 'exec "$@" 2> >(cat >&2)', "bash", *shlex.split(WINE)]
        self.ports = set()

    def address(self, robot):
        """A virtual robot's pty becomes a COM port, numbered above any that the machine has."""
        if not robot.startswith("/dev/pts/"):
            return robot
        name = f"COM{100 + int(Path(robot).name)}"
        port = Path(os.environ["WINEPREFIX"], "dosdevices", name.lower())
        port.unlink(missing_ok=True)
        port.symlink_to(robot)
        self.ports.add(port)
        return name

    def unplug_all(self):
        for port in self.ports:
            port.unlink(missing_ok=True)
