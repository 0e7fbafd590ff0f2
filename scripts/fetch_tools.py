"""Fetches the programs that the tests use on Linux, into the folder that is named. dev.py runs it."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler


async def fetch_micropython(folder: Path) -> None:
    this_machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["micropython=1.29.0"], virtual_packages=this_machine)
    await rattler.install(packages, folder, show_progress=False)


def fetch_chromium() -> None:
    """Debian's own where we may install it, as in CI. Otherwise Playwright's, which needs no root."""
    if os.geteuid() == 0 and Path("/etc/debian_version").exists():
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "-y", "chromium"], check=True, stdout=subprocess.DEVNULL)
    else:
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    micropython = Path(sys.argv[1]) / "micropython"
    if not (micropython / "bin/micropython").exists():
        print("Fetching MicroPython from conda-forge.", file=sys.stderr)
        asyncio.run(fetch_micropython(micropython))
    if not shutil.which("chromium"):
        print("Fetching Chromium.", file=sys.stderr)
        fetch_chromium()
    os._exit(0)  # rattler's threads can crash Python's own shutdown, after the work is done
