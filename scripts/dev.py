"""Sets up a checkout and runs it. It needs only Python.

python3 scripts/dev.py demo           the whole job on the simulator
python3 scripts/dev.py test           lint, type checks and tests; more arguments go to pytest
python3 scripts/dev.py test-windows   the tests in Windows Python, under Wine; more arguments go to pytest
python3 scripts/dev.py test-firefox   the studio's tests in Firefox, on Linux; more arguments go to pytest
python3 scripts/dev.py bench          speed beside other libraries, which it installs apart, under .tools
"""

import hashlib
import os
import platform
import subprocess
import sys
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = "Scripts/python.exe" if os.name == "nt" else "bin/python"  # within an environment
TOOLS = ROOT / ".tools"
BENCH_VENV = TOOLS / "bench"
PLAYWRIGHT_FOR_FIREFOX = "playwright==1.60.0"  # 1.66 sends a command that Firefox 157 does not know
MICROPYTHON_STUBS = "micropython-esp32-stubs==1.29.0.post1"


def python(*arguments: "str | Path", folder: Path = ROOT, environment: Path = VENV) -> None:
    """Run the project's own Python, and stop here if that fails."""
    status = subprocess.run([environment / PYTHON, *arguments], cwd=folder).returncode
    if status < 0:
        sys.exit(f"`python {' '.join(map(str, arguments))}` was ended by signal {-status}. Try again.")
    if status:
        sys.exit(status)


def install(extras: str, environment: Path = VENV) -> None:
    """Install the project, unless that is done already: the Wi-Fi may be poor or absent."""
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)).hexdigest()[:16]
    done, interpreter = environment / f"installed-{recipe}{extras}", environment / PYTHON
    if done.exists() and interpreter.exists():
        return
    print(f"Installing into {environment}. This needs the internet, once.", file=sys.stderr)
    if not (interpreter.exists() and any(interpreter.parent.glob("pip*"))):
        try:
            venv.create(environment, with_pip=True, symlinks=os.name != "nt")
        except (subprocess.CalledProcessError, SystemExit):
            sys.exit(
                "This Python cannot make environments. On Debian or Ubuntu: sudo apt install python3-venv"
            )
    options = ["--quiet", "--disable-pip-version-check", "--prefer-binary"]
    try:
        python("-m", "pip", "install", *options, "--editable", f".{extras}", environment=environment)
    except SystemExit:
        sys.exit(
            "The install failed. Check the internet, and try again. If it wants a compiler or finds no "
            f"mpy-cross, delete {environment} and use Python 3.14 (on Windows for x64, not for ARM64)."
        )
    compile_checkout(environment)
    done.touch()


def compile_checkout(environment: Path = VENV) -> None:
    """pip compiles the libraries but not a checkout, and some Pythons are told never to keep bytecode."""
    python("-m", "compileall", "-q", "bugbot", "firmware", "host", "sim", environment=environment)


def demo(arguments: list[str]) -> None:
    install("")
    python("-m", "bugbot_host", "demo", *arguments, folder=Path.cwd())


def test(arguments: list[str]) -> None:
    install("[dev]")
    if not (TOOLS / "typings").exists():
        python("-m", "pip", "install", "--quiet", "--target", TOOLS / "typings", MICROPYTHON_STUBS)
    if sys.platform == "linux":
        python("scripts/fetch_tools.py", TOOLS)
    python("-m", "ruff", "check")
    python("-m", "ruff", "format", "--check")
    compile_checkout()
    # Many tests wait for a robot's real clock, which leaves room for more workers than cores, and for mypy.
    with ThreadPoolExecutor() as beside:
        checks = beside.submit(check_types_and_imports)
        python("-m", "pytest", "--numprocesses", "4", "--dist", "worksteal", *arguments)
    checks.result()


def check_types_and_imports() -> None:
    python("-m", "mypy")
    python("-m", "mypy", "--config-file", "scripts/mypy-windows.ini")
    python("-m", "mypy", "--config-file", "firmware/mypy.ini")
    python("-c", "from importlinter.cli import lint_imports_command; lint_imports_command()")


def test_windows(arguments: list[str]) -> None:
    if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
        sys.exit("test-windows needs Debian on x86-64. On Windows itself, run `py scripts/dev.py test`.")
    install("[dev]")
    python("scripts/fetch_tools.py", TOOLS)
    python("scripts/wine.py", *arguments)


def test_firefox(arguments: list[str]) -> None:
    if sys.platform != "linux":
        sys.exit("test-firefox needs Linux.")
    install("[dev]")
    python("scripts/fetch_tools.py", TOOLS, "--firefox")
    if not (TOOLS / "playwright").exists():
        python("-m", "pip", "install", "--quiet", "--target", TOOLS / "playwright", PLAYWRIGHT_FOR_FIREFOX)
    os.environ.update(BUGBOT_TEST_BROWSER="firefox", PYTHONPATH=str(TOOLS / "playwright"))
    python("-m", "pytest", "--numprocesses", "2", *(arguments or ["tests/studio"]))


def bench(arguments: list[str]) -> None:
    install("[bench]", BENCH_VENV)
    python("-m", "speed", *arguments, folder=ROOT / "benchmarks", environment=BENCH_VENV)


if __name__ == "__main__":
    if sys.version_info < (3, 11):  # noqa: UP036 - an older Python must get this far
        sys.exit("bugbot needs Python 3.11 or newer. Get it from python.org.")
    commands = {
        job.__name__.replace("_", "-"): job for job in (demo, test, test_windows, test_firefox, bench)
    }
    if len(sys.argv) < 2 or sys.argv[1] not in commands:
        sys.exit(__doc__)
    try:
        commands[sys.argv[1]](sys.argv[2:])
    except KeyboardInterrupt:
        sys.exit(130)
