"""Driving a real robot, or asking for help, never waits for a heavy library to load."""

import subprocess
import sys

import pytest

HEAVY = {"numpy", "rich", "mcap", "zmq", "PIL", "starlette"}


@pytest.mark.parametrize(
    "arguments", [["-c", "import bugbot"], ["-m", "bugbot_host", "--help"]], ids=" ".join
)
def test_nothing_heavy_is_imported(arguments):
    done = subprocess.run([sys.executable, "-X", "importtime", *arguments], capture_output=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "bugbot" in imported and not imported & HEAVY


@pytest.mark.parametrize("given, used", [(None, "1"), ("4", "4")])
def test_commands_use_one_maths_thread_unless_told(given, used, tmp_path, monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    if given:
        monkeypatch.setenv("OPENBLAS_NUM_THREADS", given)
    script = tmp_path / "threads.py"
    script.write_text("import os\nprint(os.environ['OPENBLAS_NUM_THREADS'])", encoding="utf-8")
    command = [sys.executable, "-m", "bugbot_host", "run", script, "--robot", "sim"]
    assert subprocess.check_output(command, text=True).strip() == used
