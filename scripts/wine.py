"""Runs the tests on the Windows builds of Python and our libraries, under Wine. dev.py runs it.

pytest runs twice. Most tests run wholly in Windows Python. Those with the `user_laptop` fixture need a
browser or a virtual robot, which Wine cannot run, so they stay on Linux and start Windows programs there.
"""

import hashlib
import os
import select
import shlex
import signal
import subprocess
import sys
import time
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from subprocess import DEVNULL, PIPE, STDOUT

from filelock import FileLock, Timeout

ROOT = Path(__file__).resolve().parent.parent
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "bugbot-wine"
PYTHON, PREFIX = CACHE / "python", CACHE / "prefix"
# Checkouts share Python and the libraries. Each has only its own editable install.
OWN_INSTALL = CACHE / "checkouts" / hashlib.sha256(bytes(ROOT)).hexdigest()[:16]
WINE, WINESERVER = Path("/usr/lib/wine/wine64"), Path("/usr/lib/wine/wineserver")
SILENT_SECONDS = 600  # after this long with no output, a step is ended
NO_TESTS = 5  # pytest's exit status

# Wine 8's gaps, filled in our own copy of pyserial: the file, its text, and what replaces that.
STAND_INS = [
    # Wine lacks this function, which only words an error.
    ("tools/list_ports_windows.py", "= cfgmgr32.CM_MapCrToWin32Err", "= lambda code, default: default.value"),
    # A read that times out succeeds on Windows, with fewer bytes. Wine fails it with ERROR_TIMEOUT.
    (
        "serialwin32.py",
        "GetLastError() != win32.ERROR_OPERATION_ABORTED:",
        "GetLastError() not in (win32.ERROR_OPERATION_ABORTED, 1460):",
    ),
]


def on_windows(path: Path) -> str:
    return "Z:" + str(path).replace("/", "\\")


SETTINGS = {
    "WINEPREFIX": str(PREFIX),
    "WINEDEBUG": "-all",
    # numpy needs Microsoft's own C library. Wine's debugger, and its offers to install things, would hang.
    "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe,mscoree,mshtml,winemenubuilder.exe=d",
    "WINEPATH": f"{on_windows(PYTHON)};{on_windows(PYTHON / 'Library/bin')}",
    "PYTHONUSERBASE": on_windows(OWN_INSTALL),
    "PYTHONPYCACHEPREFIX": on_windows(CACHE / "bytecode"),  # pytest's holds paths, so Linux's will not do
}
UNSET = [
    "PYTHONPATH",
    "PYTHONDONTWRITEBYTECODE",
    "PYTHONUTF8",
    "PYTHONIOENCODING",
    "PIP_FIND_LINKS",
    "DISPLAY",
]
IN_PREFIX = ["env", *(f"--unset={name}" for name in UNSET), *map("=".join, SETTINGS.items())]
WINDOWS_PYTHON = [*IN_PREFIX, str(WINE), str(PYTHON / "python.exe")]


def run(*command: str | Path, **variables: str) -> int:
    """Pass on what it prints, as Windows Python needs a pipe. Only a long silence counts as a hang."""
    process = subprocess.Popen(
        command, cwd=ROOT, env=os.environ | variables, stdin=DEVNULL, stdout=PIPE, stderr=STDOUT
    )
    assert process.stdout
    give_up_at = time.monotonic() + SILENT_SECONDS
    try:
        while time.monotonic() < give_up_at:
            if not select.select([process.stdout], [], [], 1)[0]:
                if process.poll() is not None:  # a program that it left running still holds the pipe
                    break
            elif output := os.read(process.stdout.fileno(), 4096):
                sys.stdout.buffer.write(output)
                sys.stdout.flush()
                give_up_at = time.monotonic() + SILENT_SECONDS
            else:
                return process.wait(SILENT_SECONDS)
        if process.poll() is None:
            sys.exit(f"\nIt has hung: nothing was printed for {SILENT_SECONDS} s.")
        return process.returncode
    finally:
        process.kill()


def set_up(*command: str | Path) -> None:
    if run(*command):
        sys.exit(f"The set-up failed. Check the internet, and try again. If it fails again, delete {CACHE}.")


@contextmanager
def running_wine() -> Iterator[None]:
    """Our own Wine, for one run at a time, so that ending all of its programs ends nobody else's."""

    def quietly(*command: str | Path, check: bool = True) -> None:
        subprocess.run(
            [*IN_PREFIX, *command], stdin=DEVNULL, stdout=DEVNULL, stderr=DEVNULL, timeout=300, check=check
        )

    PREFIX.mkdir(parents=True, exist_ok=True)
    lock = FileLock(CACHE / "lock")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        print("Waiting for another run of test-windows to end.", file=sys.stderr)
        lock.acquire()
    try:
        quietly(WINESERVER, "--kill", check=False)  # what a run that was killed has left
        quietly(WINESERVER, "--persistent")  # or each program would wait seconds for Wine to start
        quietly(WINE, "winecfg", "-v", "win10")
        yield
    finally:
        quietly(WINESERVER, "--kill", check=False)
        lock.release()


def install() -> None:
    """Windows's own pip chooses the libraries, as on a member's laptop."""
    recipe = (ROOT / "pyproject.toml").read_text("utf-8")
    done = OWN_INSTALL / hashlib.sha256(f"{recipe}{STAND_INS}".encode()).hexdigest()[:16]
    if done.exists():
        return
    print(f"Installing into {CACHE}. This needs the internet, once.", file=sys.stderr)
    if not (PYTHON / "Scripts/pip3.exe").exists():
        set_up(*WINDOWS_PYTHON, "-m", "ensurepip")
    project = tomllib.loads(recipe)["project"]
    libraries = [*project["dependencies"], *project["optional-dependencies"]["dev"], "editables"]
    pip = [*WINDOWS_PYTHON, "-m", "pip", "install", "--quiet", "--no-compile", "--no-warn-script-location"]
    set_up(*pip, "--prefer-binary", *libraries)
    set_up(*pip, "--user", "--no-deps", "--no-build-isolation", "--editable", ".")
    for name, text, stand_in in STAND_INS:
        file = PYTHON / "Lib/site-packages/serial" / name
        file.write_bytes(file.read_bytes().replace(text.encode(), stand_in.encode()))
    done.touch()


def main(arguments: list[str]) -> int:
    if run(sys.executable, "scripts/fetch_tools.py", CACHE, "--wine"):
        return 1
    show_a_hang = f"--override-ini=faulthandler_timeout={SILENT_SECONDS - 60}"
    pytest = ["-m", "pytest", "--numprocesses", "2", "--dist", "worksteal", show_a_hang, *arguments]
    with running_wine():
        install()
        print("Tests that run in Windows Python:", flush=True)
        inside = run(*WINDOWS_PYTHON, *pytest, BUGBOT_WINE="inside")
        print("Tests that drive Windows programs from Linux:", flush=True)
        outside = run(sys.executable, *pytest, BUGBOT_WINE=shlex.join(WINDOWS_PYTHON), WINEPREFIX=str(PREFIX))
    statuses = {inside, outside} - {NO_TESTS} or {NO_TESTS}  # what was asked for may be all in one run
    print("The Windows tests FAILED: see both runs above." if any(statuses) else "The Windows tests passed.")
    return int(any(statuses))


if __name__ == "__main__":
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that Wine is ended too
    sys.exit(main(sys.argv[1:]))
