"""Fetches the programs that the tests use on Linux.

python fetch_tools.py FOLDER            a browser, and MicroPython into FOLDER/micropython
python fetch_tools.py FOLDER --firefox  those, and Firefox
python fetch_tools.py FOLDER --wine     Wine, and Windows Python into FOLDER/python
"""

import asyncio
import os
import shutil
import subprocess
import sys
from pathlib import Path

import rattler

# Xvfb and xdotool give the browser a real window, and real keys and clicks. The headless shell is the same
# browser with no toolbars, and opens a page in half the time.
DEBIAN = {
    "chromium": "chromium",
    "chromium-headless-shell": "chromium-headless-shell",
    "Xvfb": "xvfb",
    "xdotool": "xdotool",
}
WINE = Path("/usr/lib/wine/wine64")
WINDOWS_PYTHON = "python=3.11"  # 3.12 calls functions that Wine 8 lacks


async def fetch_micropython(folder: Path) -> None:
    this_machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["micropython=1.29.0"], virtual_packages=this_machine)
    await rattler.install(packages, folder, show_progress=False)


async def fetch_windows_python(folder: Path) -> None:
    packages = await rattler.solve(["conda-forge"], [WINDOWS_PYTHON], platforms=["win-64", "noarch"])
    await rattler.install(packages, folder, platform=rattler.Subdir("win-64"), show_progress=False)


def install_from_debian(packages: list[str], *options: str) -> bool:
    """Only where we may, as in CI. Gives whether we could."""
    if os.geteuid() != 0 or not Path("/etc/debian_version").exists():
        return False
    print(f"Installing {', '.join(packages)}.", file=sys.stderr)
    subprocess.run(["apt-get", "update", "-qq"], check=True)
    command = ["apt-get", "install", "-qq", "-y", *options, *packages]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return True


def fetch_for_linux(folder: Path) -> None:
    if not (folder / "micropython/bin/micropython").exists():
        print("Fetching MicroPython from conda-forge.", file=sys.stderr)
        asyncio.run(fetch_micropython(folder / "micropython"))
    missing = [package for program, package in DEBIAN.items() if not shutil.which(program)]
    if missing and not install_from_debian(missing) and "chromium" in missing:
        print("Fetching Chromium.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    if "--firefox" in sys.argv and not shutil.which("firefox") and not install_from_debian(["firefox-esr"]):
        sys.exit("There is no firefox. On Debian: sudo apt install firefox-esr")


def fetch_for_wine(folder: Path) -> None:
    if not WINE.exists() and not install_from_debian(["wine", "wine64"], "--no-install-recommends"):
        sys.exit(f"There is no {WINE}. On Debian: sudo apt install --no-install-recommends wine wine64")
    if not any(folder.glob("python/conda-meta/python-*")):
        print("Fetching Windows Python from conda-forge.", file=sys.stderr)
        asyncio.run(fetch_windows_python(folder / "python"))


if __name__ == "__main__":
    (fetch_for_wine if "--wine" in sys.argv else fetch_for_linux)(Path(sys.argv[1]))
    os._exit(0)  # rattler's threads can crash Python's own shutdown, after the work is done
