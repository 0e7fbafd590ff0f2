"""Fetches the programs that the tests use on Linux, into the folder that is named. dev.py runs it."""

import asyncio
import sys
from pathlib import Path

import rattler


async def fetch_micropython(folder: Path) -> None:
    this_machine = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], ["micropython=1.29.0"], virtual_packages=this_machine)
    await rattler.install(packages, folder, show_progress=False)


if __name__ == "__main__":
    micropython = Path(sys.argv[1]) / "micropython"
    if not (micropython / "bin/micropython").exists():
        print("Fetching MicroPython from conda-forge.", file=sys.stderr)
        asyncio.run(fetch_micropython(micropython))
