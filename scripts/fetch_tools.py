"""Fetches the programs that the tests use on Linux, into the folder that is named. dev.py runs it."""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

# Xvfb and xdotool give the browser a real window, and real keys and clicks.
DEBIAN = {"chromium": "chromium", "Xvfb": "xvfb", "xdotool": "xdotool"}


async def fetch_micropython(folder: Path) -> None:
    this_machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["micropython=1.29.0"], virtual_packages=this_machine)
    await rattler.install(packages, folder, show_progress=False)


def fetch_programs() -> None:
    """Debian's own where we may install them, as in CI. Otherwise only Chromium, from Playwright."""
    missing = [package for program, package in DEBIAN.items() if not shutil.which(program)]
    if missing and os.geteuid() == 0 and Path("/etc/debian_version").exists():
        print(f"Installing {', '.join(missing)}.", file=sys.stderr)
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qq", "-y", *missing], check=True, stdout=subprocess.DEVNULL)
    elif "chromium" in missing:
        print("Fetching Chromium.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)


if __name__ == "__main__":
    micropython = Path(sys.argv[1]) / "micropython"
    if not (micropython / "bin/micropython").exists():
        print("Fetching MicroPython from conda-forge.", file=sys.stderr)
        asyncio.run(fetch_micropython(micropython))
    fetch_programs()
    os._exit(0)  # rattler's threads can crash Python's own shutdown, after the work is done
