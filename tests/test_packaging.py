"""The product as a stranger gets it: installed outside the checkout."""

import os
import site
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def pip(*arguments):
    options = ["--quiet", "--no-deps", "--no-build-isolation", "--no-index"]
    subprocess.run([sys.executable, "-m", "pip", *map(str, arguments), *options], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_demo(source, tmp_path):
    installed = tmp_path / "installed"
    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
        (wheel,) = tmp_path.glob("*.whl")
        assert "bugbot/py.typed" in zipfile.ZipFile(wheel).namelist()
        pip("install", wheel, "--target", installed)
    elif (ROOT / ".git").exists():
        pip("install", f"git+{ROOT.as_uri()}", "--target", installed)
    else:
        pytest.skip("this is not a git checkout")

    # -S leaves out the editable install, while the libraries that we need stay within reach.
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(installed), *site.getsitepackages()])}
    command = [sys.executable, "-S", "-m", "bugbot_host", "demo"]
    result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "demo-1/report.html").stat().st_size > 50_000

    command = [sys.executable, "-S", "-c", "from bugbot.robot import usb; print(usb.flashing_advice())"]
    advice = subprocess.check_output(command, cwd=tmp_path, env=environment, text=True)
    page = Path(advice.partition(" says ")[0])
    assert page.is_relative_to(installed) and page.is_file()
